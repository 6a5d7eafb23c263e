"""A hash of what a user's object would compute, so that changed code never meets old results."""

import hashlib
import inspect
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from functools import cached_property, partial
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
    if isinstance(value, staticmethod | classmethod):
        return [value.__func__]
    if isinstance(value, property | cached_property):
        return [value.fget if isinstance(value, property) else value.func]
    if isinstance(value, ModuleType):
        return [_library(value.__name__) or _members(value)]
    if hasattr(type(value), "detach"):  # a tensor's pickle holds its address
        return [value.detach().cpu().double().numpy()]
    if isinstance(value, type | FunctionType):
        return _code(value)
    # Estimators and modules may hold users' functions, which a pickle knows only by their names.
    if hasattr(value, "__dict__") and _holds_code(value):
        return [type(value), vars(value)]
    try:
        return [joblib.hash(value)]
    except Exception:  # what cannot be compared must count as changed
        return [uuid4().hex]


def _holds_code(value: Any) -> bool:
    is_model = hasattr(value, "get_params") or hasattr(value, "state_dict")
    is_own = not _library(type(value).__module__)
    return is_model or is_own or any(map(inspect.isfunction, vars(value).values()))


def _members(owner: type | ModuleType) -> dict[str, Any]:
    """Without Python's own bookkeeping."""
    return {
        key: each
        for key, each in vars(owner).items()
        if inspect.isfunction(each) or not key.startswith(("__", "_abc_"))
    }


def _code(value: type | FunctionType) -> list[Any]:
    library = _library(value.__module__)
    if library and "<locals>" not in value.__qualname__:
        return [library, value.__qualname__]
    if isinstance(value, type):
        return [value.__bases__, _members(value)]
    cells = [cell.cell_contents for cell in value.__closure__ or () if cell != CellType()]
    names = () if library else _names(value.__code__)
    used = [value.__globals__[name] for name in names if name in value.__globals__]
    return [value.__code__, value.__defaults__, value.__kwdefaults__, cells, used, vars(value)]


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
