"""A hash of what a user's object would compute, so that changed code never meets old results."""

import hashlib
import inspect
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any
from uuid import uuid4

import joblib

_INSTALLED = tuple(sysconfig.get_paths()[name] for name in ("stdlib", "purelib", "platlib"))


def fingerprint(value: Any) -> str:
    """Users' code counts with all that it refers to; a library's, by its name and version."""
    return hashlib.sha256("\0".join(_parts(value, {})).encode()).hexdigest()[:32]


def _parts(value: Any, seen: dict[int, tuple[int, Any]]) -> Iterator[str]:
    if value is None or isinstance(value, bool | int | float | str | bytes):
        yield repr(value)
    elif id(value) in seen:
        yield f"as number {seen[id(value)][0]}"
    else:
        seen[id(value)] = len(seen), value  # kept alive, so that its id is not used again
        yield type(value).__qualname__
        for inner in _inside(value):
            yield from _parts(inner, seen)


def _inside(value: Any) -> list[Any]:
    if isinstance(value, Mapping):
        return [each for pair in value.items() for each in pair]
    if isinstance(value, list | tuple | set | frozenset):
        return list(value) if isinstance(value, list | tuple) else sorted(value, key=repr)
    if isinstance(value, CodeType):
        return [value.co_code, value.co_names, *value.co_consts]
    if isinstance(value, partial):
        return [value.func, value.args, value.keywords]
    if isinstance(value, MethodType):
        return [value.__func__, value.__self__]
    if isinstance(value, staticmethod | classmethod | property):
        return [getattr(value, "__func__", None) or getattr(value, "fget", None)]
    if isinstance(value, ModuleType):
        file = getattr(value, "__file__", None)
        return [_library(value.__name__) or (Path(file).read_bytes() if file else value.__name__)]
    if isinstance(value, type | FunctionType):
        return _code(value)
    # Estimators may hold users' functions, which a pickle knows only by their names.
    if hasattr(value, "__dict__") and (hasattr(value, "get_params") or _holds_code(value)):
        return [type(value), vars(value)]
    try:
        return [joblib.hash(value)]
    except Exception:  # what cannot be compared must count as changed
        return [uuid4().hex]


def _holds_code(value: Any) -> bool:
    return not _library(type(value).__module__) or any(
        map(inspect.isfunction, vars(value).values())
    )


def _code(value: type | FunctionType) -> list[Any]:
    library = _library(value.__module__)
    if library and "<locals>" not in value.__qualname__:
        return [library, value.__qualname__]
    if isinstance(value, type):
        own = {key: each for key, each in vars(value).items() if callable(each) or key[0] != "_"}
        return [value.__bases__, own]
    cells = [cell.cell_contents for cell in value.__closure__ or () if cell != CellType()]
    names = () if library else _names(value.__code__)
    used = [value.__globals__[name] for name in names if name in value.__globals__]
    return [value.__code__, value.__defaults__, value.__kwdefaults__, cells, used]


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _library(module: str | None) -> str | None:
    """The name and version of an installed module, or None for a user's own."""
    top = (module or "").partition(".")[0]
    file = getattr(sys.modules.get(module or ""), "__file__", None) or ""
    installed = file.startswith(_INSTALLED) or "site-packages" in file
    if top == "__main__" or not (installed or top in ("riskcurve", *sys.stdlib_module_names)):
        return None
    return f"{module} {getattr(sys.modules.get(top), '__version__', '')}"
