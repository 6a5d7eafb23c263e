"""Finding the code that a study names. This runs it, so nothing that only reads results may."""

import inspect
import sys
from collections.abc import Callable, Collection
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

from riskcurve.errors import NOT_STORED, InputError, unknown
from riskcurve.given import Given

IN_PYTHON = "<{} in Python>"


def load(factory: str) -> Any:
    """The object for "module:name", "path.py:name", or one that was passed in Python."""
    if isinstance(factory, Given):
        return factory.value
    if factory.startswith("<"):
        raise InputError(NOT_STORED.format(factory))
    where, colon, name = factory.rpartition(":")
    if not (where and colon and name):
        raise InputError(f'model.factory must be written "module:name", not {factory!r}')
    try:
        if where.endswith(".py"):
            return getattr(_module_from(Path(where), Path(where).read_bytes()), name)
        return resolve_name(factory)
    except Exception as error:
        raise InputError(f"cannot load {factory}: {type(error).__name__}: {error}") from None


def parameters(function: Callable[..., Any]) -> list[str] | None:
    """The names that it takes, or None if it takes any."""
    found = inspect.signature(function).parameters.values()
    if any(each.kind is each.VAR_KEYWORD for each in found):
        return None
    return [each.name for each in found]


def check_names(keys: Collection[str], known: Collection[str] | None) -> None:
    for key in keys:
        if known is not None and key not in known:
            raise InputError(f"model: {unknown('setting', key, known)}")


@cache
def _module_from(path: Path, source: bytes) -> ModuleType:
    """Keyed by its source, so that an edit counts at once. Its folder serves its own imports."""
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    module = ModuleType(path.stem)
    module.__file__ = str(path)
    # Pickling finds a class through its module, but a file must not displace a library.
    known = sys.modules.get(path.stem)
    if known is None or getattr(known, "__file__", None) == str(path):
        sys.modules[path.stem] = module
    exec(compile(source, path, "exec"), module.__dict__)
    return module
