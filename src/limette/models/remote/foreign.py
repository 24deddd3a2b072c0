"""Which code is a library's, and what of a library's object says how it will behave."""

import copyreg
import inspect
import itertools
import os
import pickle
import site
import socket
import sysconfig
from collections.abc import Iterator, Sized
from contextlib import suppress
from enum import Enum
from functools import cache, cached_property
from pathlib import Path
from types import FunctionType, MemberDescriptorType, ModuleType
from typing import Any

from limette.models.remote.inputs import digest_of_data
from limette.models.remote.uses import uses

# Locks, logs, streams, queues and generators of numbers change with use, and configure no model.
_MACHINERY = (
    *("_thread", "threading", "asyncio", "_asyncio", "concurrent", "multiprocessing", "queue"),
    *("_queue", "_io", "logging", "loguru", "tqdm", "rich", "random", "numpy.random"),
    *("ssl", "selectors", "http.cookiejar", "weakref", "_abc", "filelock"),
)
_CONSTRUCTORS = ("__init__", "__new__", "__post_init__", "__setstate__")


@cache
def _library_folders() -> tuple[str, ...]:
    folders = [sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages()]
    folders.append(str(Path(__file__).parents[2]))
    return (*(folder + os.sep for folder in folders), "<frozen")


def is_library_file(path: str) -> bool:
    """Whether it is installed or compiled. A notebook's cell or the prompt is not."""
    return path.startswith(_library_folders()) or path.endswith((".so", ".pyd"))


def is_machinery(value: object) -> bool:
    """Whether it is of a kind that has no bearing on an answer."""
    modules = [f"{kind.__module__}." for kind in type(value).__mro__]
    prefixes = tuple(f"{name}." for name in _MACHINERY)
    is_known = value is os.environ or isinstance(value, itertools.count) or type(value) is object
    return is_known or any(module.startswith(prefixes) for module in modules)


def attributes(value: object) -> dict[str, Any]:
    """Those of the instance, in its dict or its slots."""
    found = dict(vars(value)) if hasattr(value, "__dict__") else {}
    for kind in type(value).__mro__:
        for name, member in vars(kind).items():
            if isinstance(member, MemberDescriptorType) and hasattr(value, name):
                found[name] = getattr(value, name)
    return {name: found[name] for name in sorted(found) if not name.startswith("__")}


class _Trial(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        is_code = isinstance(value, FunctionType | type | ModuleType) and value is not int
        return (int, ()) if is_code else NotImplemented


class _Nowhere:
    def write(self, _: bytes) -> None:
        pass


def is_plain(value: object) -> bool:
    """Whether it is data, like a fitted model. A client holds locks or connections."""
    try:
        _Trial(_Nowhere(), 5).dump(value)
    except Exception:
        return False
    return True


def state(value: Any) -> Any:
    """All that a pickle would keep of a plain object. No pickle is made, as its bytes vary."""
    reduce: Any = copyreg.dispatch_table.get(type(value))
    parts = reduce(value) if reduce else value.__reduce_ex__(4)
    if isinstance(parts, str):
        return parts
    return [list(part) if isinstance(part, Iterator) else part for part in parts]


def keeps_own_state(kind: type) -> bool:
    """Whether a pickle of the class may hold more than its attributes."""
    return kind is not object and bool({"__getstate__", "__reduce__"} & vars(kind).keys())


def settings(client: object) -> dict[str, Any]:
    """Its attributes, but for its pools, counters and flags: what its own methods change.

    Empty where compiled code holds them.
    """
    if isinstance(client, socket.socket):
        with suppress(OSError):
            return {"peer": client.getpeername()}
    if not (hasattr(client, "__dict__") or hasattr(client, "__slots__")):
        return {}
    given, changed = _given_and_changed(type(client))
    return {
        name: value
        for name, value in attributes(client).items()
        if not isinstance(inspect.getattr_static(type(client), name, None), cached_property)
        and (name not in changed or name.lstrip("_") in given or _is_substance(name, value))
    }


def part(name: str, value: object) -> object:
    """A client's inner part may look like data until its first use, so only its settings count."""
    is_simple = (
        name.startswith("_")
        and hasattr(value, "__dict__")
        and not (callable(value) or isinstance(value, Sized | Enum | ModuleType))
        and not any(map(keeps_own_state, type(value).__mro__))
    )
    return [type(value), settings(value)] if is_simple and is_plain(value) else value


def _is_substance(name: str, value: object) -> bool:
    if isinstance(value, str):
        return not name.startswith("_")
    if isinstance(value, Sized):
        return bool(getattr(value, "shape", None) or len(value)) and is_plain(value)
    is_empty = getattr(value, "__dict__", None) == {}
    return not is_empty and digest_of_data(value) is None and is_plain(value)


def _given_and_changed(kind: type) -> tuple[set[str], set[object]]:
    given: set[str] = set()
    changed: set[object] = set()
    for name, member in (pair for base in kind.__mro__ for pair in vars(base).items()):
        method = member.fget if isinstance(member, property) else member
        code = getattr(inspect.unwrap(method), "__code__", None) if callable(method) else None
        if code is None or not code.co_argcount:
            continue
        if name in _CONSTRUCTORS:
            given.update(code.co_varnames[: code.co_argcount + code.co_kwonlyargcount])
            continue
        for use in uses(code):
            if use.variable == code.co_varnames[0] and use.action in ("set", "count", "log"):
                changed.update(use.steps[:1] if len(use.steps) <= 1 + (use.action == "log") else ())
    return given, changed
