"""A digest of a function's code and of all that it reads, by which a cache tells models apart.

It is the same in every process. Only what the function writes and never reads is left out. In doubt
a value counts, as a miss only costs calls.
"""

import importlib
import importlib.util
import inspect
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import suppress
from enum import Enum
from functools import cached_property, partial
from types import (
    BuiltinMethodType,
    CellType,
    CodeType,
    FunctionType,
    MappingProxyType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
)
from typing import Any, final

from limette.errors import LimetteError, give_up
from limette.models.remote import foreign
from limette.models.remote.inputs import digest_of_data, hashed
from limette.models.remote.uses import Item, Use, uses

_CONTAINERS = (dict, list, tuple, set, frozenset, deque, MappingProxyType)
_LOGS = (list, set, deque)
_ABSENT, _OPAQUE = object(), object()
# Environment variables that end so choose a server or a model, and a client may read them unasked.
_CHOOSING = ("_BASE_URL", "_API_BASE", "_ENDPOINT", "_MODEL")


def fingerprint(function: Callable[[Any], Any]) -> bytes:
    """Refuses a function that uses something whose settings cannot be read."""
    walk = _Walk(function)
    try:
        # A module that one function imports may be used by another, which is found later.
        while True:
            known, found = len(walk.names), walk.digest()
            if len(walk.names) == known:
                return found
    except Exception as error:
        refusal = LimetteError(
            f"The cache cannot tell this function from another ({error}). Give the Remote a name, "
            "such as name='spam-v2', and change it whenever the model changes."
        )
        raise give_up(refusal, on_everything=True) from error


@final
class _Walk:
    """Follows the user's own code, and takes a library's on trust, by its name."""

    def __init__(self, root: Any) -> None:
        self._root = inner = root
        while isinstance(inner, partial):
            inner = inner.func
        # The user's own package may be installed.
        package = (getattr(inner, "__module__", None) or "").partition(".")[0]
        self._package = None if package in sys.stdlib_module_names else package
        self.names: set[str] = set()
        self._texts: set[str] = set()
        self._done: dict[Hashable, tuple[object, bytes]] = {}

    def digest(self) -> bytes:
        self._done, self._texts = {}, set()
        found = self._call(self._root, (), {})
        variables = (name for name in os.environ if name in self._texts or name.endswith(_CHOOSING))
        return hashed(found, *(f"{name}={os.environ[name]}" for name in sorted(variables)))

    def _is_own(self, thing: FunctionType | type | ModuleType) -> bool:
        name = thing.__name__ if isinstance(thing, ModuleType) else thing.__module__ or ""
        if isinstance(thing, FunctionType):  # A decorator's wrapper takes on another's module.
            name, path = thing.__globals__.get("__name__", ""), thing.__code__.co_filename
        else:
            path = getattr(sys.modules.get(name), "__file__", None) or ""
        package = name.partition(".")[0]
        if not path:
            return package in (self._package, "__main__", "__mp_main__") or name not in sys.modules
        return package == self._package or not foreign.is_library_file(path)

    def _once(self, key: Hashable, owner: object, compute: Callable[[], bytes]) -> bytes:
        if key not in self._done:
            self._done[key] = owner, b"cycle"
            self._done[key] = owner, compute()
        return self._done[key][1]

    def _call(self, callee: Any, given: tuple[Any, ...], named: dict[str, Any]) -> bytes:
        """Of something that will be called with these arguments, among others."""
        if isinstance(callee, partial):
            return self._call(callee.func, (*callee.args, *given), callee.keywords | named)
        if isinstance(callee, MethodType):
            return self._call(callee.__func__, (callee.__self__, *given), named)
        if isinstance(callee, FunctionType) and self._is_own(callee):
            key = "call", id(callee), *map(id, given), *((n, id(v)) for n, v in named.items())
            compute = partial(self._function, callee, given, named)
            return self._once(key, (callee, given, named), compute)
        method = inspect.getattr_static(type(callee), "__call__", None)
        if isinstance(method, FunctionType) and self._is_own(method):
            return self._call(method, (callee, *given), named)
        return hashed(self._whole(callee), self._whole(given), self._whole(named))

    def _function(
        self, function: FunctionType, given: tuple[Any, ...], named: dict[str, Any]
    ) -> bytes:
        code = function.__code__
        placed = code.co_varnames[: code.co_argcount]
        parameters = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
        bound = dict(zip(placed[::-1], (function.__defaults__ or ())[::-1], strict=False))
        bound |= (function.__kwdefaults__ or {}) | dict(zip(placed, given, strict=False)) | named
        cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
        others = [given[len(placed) :], {n: v for n, v in named.items() if n not in parameters}]
        parts = [self._code(code), self._whole(others), self._whole(foreign.attributes(function))]
        for use in uses(code):
            self.names.update(step for step in (use.variable, *use.steps) if isinstance(step, str))
            if use.action == "import":
                parts.append(self._imported(use.variable, function))
            elif use.is_global and use.variable in function.__globals__:
                parts.append(self._use(function.__globals__, (Item(use.variable), *use.steps), use))
            elif use.is_global:
                if use.variable in ("globals", "eval", "exec"):
                    raise LookupError(f"it calls {use.variable}")
                if use.variable in ("locals", "vars", "super"):
                    parts.append(self._whole([bound, list(cells.values())]))
            elif use.variable in cells:
                parts.append(self._use(cells[use.variable], ("cell_contents", *use.steps), use))
            elif use.variable in bound and (use.steps or use.action not in ("set", "count")):
                parts.append(self._use(bound[use.variable], use.steps, use))
        return hashed(*parts)

    def _code(self, code: CodeType) -> bytes:
        """Without its file and lines."""
        self.names.update(code.co_names)
        names = code.co_names, code.co_varnames, code.co_freevars
        return hashed(code.co_code, self._whole([names, code.co_consts]))

    def _imported(self, name: str, function: FunctionType) -> bytes:
        """An import within a function. A library is not loaded for this."""
        name = importlib.util.resolve_name(name, function.__globals__.get("__package__"))
        package = name.partition(".")[0]
        if package != self._package:
            top = importlib.util.find_spec(package)
            places = [top.origin or "", *(top.submodule_search_locations or ())] if top else []
            if package in sys.stdlib_module_names or any(map(foreign.is_library_file, places)):
                return b"library"
        with suppress(ImportError):
            members = vars(importlib.import_module(name))
            return self._members({n: members[n] for n in sorted(self.names & members.keys())})
        return b"absent"

    def _use(self, value: Any, steps: tuple[str | Item, ...], use: Use) -> bytes:
        """Follow the steps as far as they can be without running code, and digest what is there."""
        for left, step in zip(range(len(steps), 0, -1), steps, strict=True):
            if left == 1 and use.action in ("set", "count"):
                return b"written"
            if use.action == "log" and isinstance(step, str) and type(value) in _LOGS:
                break  # The step is its `append`.
            if (found := self._step(value, step)) is _OPAQUE:
                return self._whole(value)
            value = found
        is_written = use.action == "log" and isinstance(value, _CONTAINERS)
        return b"written" if is_written else self._whole(value)

    def _step(self, holder: Any, step: str | Item) -> Any:
        if isinstance(step, Item):
            if isinstance(holder, dict):
                return dict.get(holder, step.key, _ABSENT) if type(holder) is dict else _OPAQUE
            is_index = isinstance(holder, list | tuple) and isinstance(step.key, int)
            return holder[step.key] if is_index and abs(step.key) < len(holder) else _OPAQUE
        if isinstance(holder, CellType):
            with suppress(ValueError):
                return holder.cell_contents
            return _ABSENT
        if isinstance(holder, ModuleType):
            return getattr(holder, step, _ABSENT)
        if isinstance(holder, threading.local):  # The calls are made in other threads.
            return _OPAQUE
        kind = holder if isinstance(holder, type) else type(holder)
        member = inspect.getattr_static(kind, step, _ABSENT)
        if kind is not holder:
            is_stored = step in getattr(holder, "__dict__", ())
            if (getter := _getter(member)) is not None:
                # What it returns may be stepped into further, so all of that counts.
                is_followed = self._is_own(getter) and not is_stored
                return partial(getter, holder) if is_followed else _OPAQUE
            if isinstance(member, MemberDescriptorType) or is_stored:
                return getattr(holder, step, _ABSENT)
        if isinstance(member, FunctionType | staticmethod | classmethod):
            method = getattr(holder, step)
            inner = getattr(method, "__func__", method)
            return method if isinstance(inner, FunctionType) and self._is_own(inner) else _OPAQUE
        return _OPAQUE if member is _ABSENT or hasattr(member, "__get__") else member

    def _members(self, members: Mapping[Any, Any]) -> bytes:
        return hashed(*(self._whole(part) for pair in list(members.items()) for part in pair))

    def _whole(self, value: Any) -> bytes:
        if isinstance(value, str):
            self._texts.add(value)
        if not isinstance(value, Enum) and (found := digest_of_data(value)) is not None:
            return found
        compute = partial(self._composite, value)
        return self._once(id(value), value, lambda: hashed(*compute()))

    def _composite(self, value: Any) -> Iterator[str | bytes]:
        if isinstance(value, partial | MethodType):
            yield self._call(value, (), {})
        elif isinstance(value, FunctionType):
            if self._is_own(value):
                yield self._call(value, (), {})
            else:
                yield from (value.__code__.co_qualname, self._whole(value.__closure__))
                yield str(value.__module__).replace("__mp_main__", "__main__")
        elif isinstance(value, CodeType):
            yield self._code(value)
        elif isinstance(value, CellType):
            yield self._whole(self._step(value, "cell_contents"))
        elif isinstance(value, ModuleType):
            yield self._module(value)
        elif isinstance(value, type):
            yield self._class(value)
        elif isinstance(value, Enum):
            yield from (str(value), self._whole(value.value))
        elif isinstance(value, BuiltinMethodType):
            yield from (value.__qualname__, self._whole(value.__self__))
        elif foreign.is_machinery(value) and not self._is_own(type(value)):
            yield "machinery"
        else:
            yield from self._instance(value)

    def _module(self, module: ModuleType) -> bytes:
        if not self._is_own(module):
            return hashed(module.__name__)
        return self._members(foreign.attributes(module))

    def _instance(self, value: Any) -> Iterator[str | bytes]:
        kind = type(value)
        yield self._whole(kind)
        if isinstance(value, dict | MappingProxyType):
            yield self._members(value)
        elif isinstance(value, set | frozenset):
            yield from sorted(map(self._whole, list(value)))
        elif isinstance(value, _CONTAINERS):
            yield from map(self._whole, list(value))
        if self._is_own(kind) or isinstance(value, _CONTAINERS):
            yield self._members(foreign.attributes(value))
            bases = [base for base in kind.__mro__ if not self._is_own(base)]
            if not isinstance(value, _CONTAINERS) and any(map(foreign.keeps_own_state, bases)):
                yield self._whole(foreign.state(value))
        elif "__wrapped__" in getattr(value, "__dict__", ()):
            yield self._whole(value.__wrapped__)
        elif foreign.is_plain(value):
            yield self._whole(foreign.state(value))
        elif settings := foreign.settings(value):
            yield self._members({n: foreign.part(n, own) for n, own in settings.items()})
        elif not getattr(value, "__dict__", None):
            raise LookupError(f"it uses a {kind.__name__}, whose settings cannot be read")

    def _class(self, kind: type) -> bytes:
        """All of the user's own."""
        parts: list[str | bytes] = [kind.__qualname__]
        for base in kind.__mro__:
            if not self._is_own(base):
                parts.append(f"{base.__module__}.{base.__qualname__}")
                continue
            for name, member in sorted(vars(base).items()):
                method = _getter(member) or getattr(member, "__func__", member)
                if isinstance(method, FunctionType):
                    parts += [name, self._call(method, (), {})]
                elif not (name.startswith("__") or inspect.isdatadescriptor(member)):
                    parts += [name, self._whole(member)]
            # Pydantic takes a class's defaults out of it.
            fields = getattr(base, "model_fields", {})
            parts += [self._whole(field.default) for field in fields.values()]
        return hashed(*parts)


def _getter(member: object) -> FunctionType | None:
    found = member.func if isinstance(member, cached_property) else getattr(member, "fget", None)
    return found if isinstance(found, FunctionType) else None
