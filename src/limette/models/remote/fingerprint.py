"""A digest of a function's code and of all that it reads, by which a cache tells models apart.

It is the same in every process, and leaves out the function's bookkeeping: its counters, its logs,
and what it makes on first use. In doubt a value counts, as a miss only costs calls.
"""

import importlib
import importlib.util
import inspect
import numbers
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
from typing import Any, TypeAlias, final

from limette.errors import LimetteError, give_up
from limette.models.remote import foreign
from limette.models.remote.inputs import digest_of_data, hashed
from limette.models.remote.uses import Item, Use, uses

# An object's id, and the attribute or item of it.
_Place: TypeAlias = tuple[int, str | Item]
_CONTAINERS = (dict, list, tuple, set, frozenset, deque, MappingProxyType)
_LOGS = (list, set, deque)
_ABSENT, _OPAQUE = object(), object()
# What the function itself assigns counts as it was first seen: None, for a client made on demand.
# Each entry holds its object, so that no other can take its id.
_first_seen: dict[_Place, tuple[object, bytes]] = {}
_MAX_FIRST_SEEN = 1024


def fingerprint(function: Callable[[Any], Any]) -> bytes:
    """Refuses a function that uses something whose settings cannot be read."""
    walk = _Walk(function)
    try:
        # One function may read what another, found later, turns out to change.
        while True:
            known = walk.knowledge()
            walk.digest(is_final=False)
            if walk.knowledge() == known:
                return walk.digest(is_final=True)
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
        self._counted: set[_Place] = set()
        self._assigned: set[_Place] = set()
        self._logs: set[int] = set()
        self._names: set[str] = {"__call__"}
        self._texts: set[str] = set()
        self._done: dict[Hashable, tuple[object, bytes]] = {}
        self._is_final, self._is_reached = False, True

    def knowledge(self) -> tuple[int, ...]:
        return len(self._counted), len(self._assigned), len(self._logs), len(self._names)

    def digest(self, *, is_final: bool) -> bytes:
        self._done, self._texts, self._is_final = {}, set(), is_final
        found = self._call(self._root, (), {})
        if self._names & {"environ", "getenv"}:
            variables = sorted(self._texts & os.environ.keys())
            found = hashed(found, *(f"{name}={os.environ[name]}" for name in variables))
        return found

    def _is_own(self, thing: FunctionType | type | ModuleType) -> bool:
        name = thing.__name__ if isinstance(thing, ModuleType) else thing.__module__ or ""
        if isinstance(thing, FunctionType):  # A decorator's wrapper takes on another's module.
            name, path = thing.__globals__.get("__name__", ""), thing.__code__.co_filename
        else:
            path = getattr(sys.modules.get(name), "__file__", None) or ""
        package = name.partition(".")[0]
        if not path:
            return package in (self._package, "__main__", "__mp_main__")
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
            return self._once((*key, self._is_reached), (callee, given, named), compute)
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
        parts = [self._code(code), self._whole(others)]
        for use in uses(code):
            if self._is_reached:
                self._names.update(s for s in (use.variable, *use.steps) if isinstance(s, str))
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
        if self._is_reached:
            self._names.update(code.co_names)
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
            names = vars(module := importlib.import_module(name))
            return hashed(*(self._member(names, Item(n), names[n]) for n in self._named(module)))
        return b"absent"

    def _named(self, module: ModuleType) -> list[str]:
        return sorted(name for name in self._names & vars(module).keys() if name[:2] != "__")

    def _use(self, value: Any, steps: tuple[str | Item, ...], use: Use) -> bytes:
        """Follow the steps as far as they can be without running code, and digest what is there."""
        for left, step in zip(range(len(steps), 0, -1), steps, strict=True):
            place = _place(value, step)
            if left == 1 and use.action in ("set", "count"):
                if self._is_reached:
                    (self._assigned if use.action == "set" else self._counted).add(place)
                return b"written"
            if use.action == "log" and isinstance(step, str) and type(value) in _LOGS:
                break  # The step is its `append`.
            found = self._step(value, step)
            if found is _OPAQUE:
                return self._whole(value)
            if place in self._assigned or place in self._counted:
                return self._member(value, step, found)
            value = found
        if use.action == "log" and isinstance(value, _CONTAINERS) and self._is_reached:
            self._logs.add(id(value))
        if use.action in ("log", "peek") and id(value) in self._logs:
            return b"log"
        return self._whole(value)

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
            if (getter := _getter(member)) is not None:
                # What it returns may be stepped into further, so all of that counts.
                return partial(getter, holder) if self._is_own(getter) else _OPAQUE
            if isinstance(member, MemberDescriptorType) or step in getattr(holder, "__dict__", ()):
                return getattr(holder, step, _ABSENT)
        if isinstance(member, FunctionType | staticmethod | classmethod):
            method = getattr(holder, step)
            inner = getattr(method, "__func__", method)
            return method if isinstance(inner, FunctionType) and self._is_own(inner) else _OPAQUE
        if member is _ABSENT and _place(holder, step) in self._assigned:
            return _ABSENT
        return _OPAQUE if member is _ABSENT or hasattr(member, "__get__") else member

    def _member(self, holder: object, step: str | Item, value: object) -> bytes:
        """Of an attribute or an item. Empty if it is bookkeeping."""
        place = _place(holder, step)
        if place in self._counted and (value is _ABSENT or isinstance(value, numbers.Number)):
            return b""
        if place not in self._assigned and place not in self._counted:
            return b"" if id(value) in self._logs else self._whole(value)
        if (first := _first_seen.get(place)) is not None:
            return first[1]
        found = b"" if value is _ABSENT or value is None else self._whole(value)
        if self._is_final:
            _first_seen[place] = holder, found
            for oldest in list(_first_seen)[:-_MAX_FIRST_SEEN]:
                _first_seen.pop(oldest, None)
        return found

    def _members(self, holder: object, members: Mapping[Any, Any]) -> bytes:
        parts = []
        for step, value in members.items():
            if found := self._member(holder, step, value):
                parts += [self._whole(step.key if isinstance(step, Item) else step), found]
        # What has yet to be assigned is seen too.
        for own, step in self._assigned if self._is_final else ():
            if own == id(holder) and step not in members:
                self._member(holder, step, _ABSENT)
        return hashed(*parts)

    def _whole(self, value: Any) -> bytes:
        if isinstance(value, str):
            self._texts.add(value)
        if not isinstance(value, Enum) and (found := digest_of_data(value)) is not None:
            return found
        compute = partial(self._composite, value)
        return self._once((id(value), self._is_reached), value, lambda: hashed(*compute()))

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
            yield self._class(value, None)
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
        return self._members(module, {name: vars(module)[name] for name in self._named(module)})

    def _instance(self, value: Any) -> Iterator[str | bytes]:
        kind = type(value)
        yield self._class(kind, value)
        if isinstance(value, dict | MappingProxyType):
            yield self._members(value, {Item(key): item for key, item in list(value.items())})
        elif isinstance(value, set | frozenset):
            yield from sorted(map(self._whole, list(value)))
        elif isinstance(value, _CONTAINERS):
            yield self._members(value, {Item(at): item for at, item in enumerate(list(value))})
        if self._is_own(kind) or isinstance(value, _CONTAINERS):
            yield self._members(value, foreign.attributes(value))
            bases = [base for base in kind.__mro__ if not self._is_own(base)]
            if not isinstance(value, _CONTAINERS) and any(map(foreign.keeps_own_state, bases)):
                yield self._whole(foreign.state(value))
        elif "__wrapped__" in getattr(value, "__dict__", ()):
            yield self._whole(value.__wrapped__)
        elif foreign.is_plain(value):
            yield self._whole(foreign.state(value))
        elif settings := foreign.settings(value):
            yield self._members(value, {n: foreign.part(n, own) for n, own in settings.items()})
        elif self._is_final and not getattr(value, "__dict__", None):
            raise LookupError(f"it uses a {kind.__name__}, whose settings cannot be read")

    def _class(self, kind: type, instance: object) -> bytes:
        """All of the user's own. A method that nothing names may be a setter, and marks nothing."""
        parts: list[str | bytes] = [kind.__qualname__]
        was_reached = self._is_reached
        for base in kind.__mro__:
            if not self._is_own(base):
                parts.append(f"{base.__module__}.{base.__qualname__}")
                continue
            for name, member in sorted(vars(base).items()):
                method = _getter(member) or getattr(member, "__func__", member)
                if isinstance(method, FunctionType):
                    self._is_reached = was_reached and name in self._names and name != "__init__"
                    is_bound = self._is_reached and not isinstance(member, staticmethod)
                    owner = kind if isinstance(member, classmethod) else instance
                    given = (owner,) if is_bound and owner is not None else ()
                    parts += [name, self._call(method, given, {})]
                    self._is_reached = was_reached
                elif not (name.startswith("__") or inspect.isdatadescriptor(member)):
                    parts += [name, self._member(base, name, member)]
            # Pydantic takes a class's defaults out of it.
            fields = getattr(base, "model_fields", {})
            parts += [self._whole(field.default) for field in fields.values()]
        return hashed(*parts)


def _place(holder: object, step: str | Item) -> _Place:
    """A module's attribute is the same place as its own functions' global."""
    if isinstance(holder, ModuleType) and isinstance(step, str):
        return id(vars(holder)), Item(step)
    return id(holder), step


def _getter(member: object) -> FunctionType | None:
    found = member.func if isinstance(member, cached_property) else getattr(member, "fget", None)
    return found if isinstance(found, FunctionType) else None
