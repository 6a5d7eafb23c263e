"""A hash of what a user's object would compute, so that changed code never meets old results."""

import hashlib
import inspect
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from functools import cache, partial
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any
from uuid import uuid4

import joblib

_INSTALLED = tuple(sysconfig.get_paths()[name] for name in ("stdlib", "purelib", "platlib"))


def fingerprint(value: Any) -> str:
    """Users' code counts with all that it refers to; a library's, by its name and version."""
    return hashlib.sha256("\0".join(_parts(value, {})).encode()).hexdigest()[:32]


def _parts(value: Any, seen: dict[int, Any]) -> Iterator[str]:
    if value is None or isinstance(value, bool | int | float | str | bytes):
        yield repr(value)
    elif id(value) in seen:
        yield "again"
    else:
        seen[id(value)] = value  # kept alive, so that its id is not used again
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
        library = _library(value.__name__)
        return [library or Path(value.__file__ or "").read_bytes()]
    if isinstance(value, type | FunctionType):
        return _code(value)
    if hasattr(value, "get_params") and not hasattr(value, "__sklearn_is_fitted__"):
        return [type(value), value.get_params(deep=False)]
    if hasattr(value, "__dict__") and (
        hasattr(value, "get_params") or not _library(type(value).__module__) or _holds_code(value)
    ):
        return [type(value), vars(value)]
    try:
        return [joblib.hash(value)]
    except Exception:  # what cannot be compared must count as changed
        return [uuid4().hex]


def _holds_code(value: Any) -> bool:
    return any(map(inspect.isfunction, vars(value).values()))


def _code(value: type | FunctionType) -> list[Any]:
    if library := _library(value.__module__):
        return [library, value.__qualname__, getattr(value, "__wrapped__", None)]
    if isinstance(value, type):
        own = {key: each for key, each in vars(value).items() if callable(each) or key[0] != "_"}
        return [value.__bases__, own]
    cells = [cell.cell_contents for cell in value.__closure__ or () if cell != type(cell)()]
    used = [value.__globals__[name] for name in _names(value.__code__) if name in value.__globals__]
    return [value.__code__, value.__defaults__, value.__kwdefaults__, cells, used]


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


@cache
def _library(module: str | None) -> str | None:
    """The name and version of an installed module, or None for a user's own."""
    top = (module or "").partition(".")[0]
    package = sys.modules.get(top)
    file = getattr(package, "__file__", None)
    installed = (
        file.startswith(_INSTALLED) or "site-packages" in file if file else package is not None
    )
    if top == "__main__" or not (installed or top == "riskcurve"):
        return None
    return f"{module} {getattr(package, '__version__', '')}"
