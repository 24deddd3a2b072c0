"""What a function does with its variables, read from its bytecode.

Whatever is not recognised counts as a read, which at worst costs calls.
"""

import dis
from collections.abc import Iterator, Sequence
from functools import lru_cache
from types import CodeType
from typing import Any, Literal, NamedTuple, TypeAlias

_GLOBALS = ("LOAD_GLOBAL", "LOAD_NAME", "STORE_GLOBAL")
_VARIABLES = ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_DEREF", "LOAD_FAST")
_STORES = ("STORE_GLOBAL", "STORE_DEREF")
_CONSTANTS = ("LOAD_CONST", "LOAD_SMALL_INT")
_ADDING = ("append", "appendleft", "add", "extend")
_IDLE = ("EXTENDED_ARG", "NOP", "PUSH_NULL", "PRECALL")

# "count": `x += 1`. "log": `x.append(y)` or `x[y] = z`. Neither lets the old value out.
Action: TypeAlias = Literal["read", "set", "count", "log", "import"]


class Item(NamedTuple):
    """A step that is `[key]`. An attribute's step is its name."""

    key: Any


class Use(NamedTuple):
    """As in `self.stats["calls"] += 1`: a variable, the steps from it, and what is done there."""

    variable: str
    is_global: bool
    steps: tuple[str | Item, ...]
    action: Action


class _Operation(NamedTuple):
    name: str
    argument: Any = None


@lru_cache(maxsize=4096)
def uses(code: CodeType) -> tuple[Use, ...]:
    """Those of the code and of the functions within it, in order."""
    operations, found = list(_operations(code)), []
    for place, (name, argument) in enumerate(operations):
        if name in _STORES:
            found.append(Use(argument, name in _GLOBALS, (), "set"))
        elif name == "IMPORT_NAME":
            dots = "." * operations[place - 2].argument
            found.append(Use(dots + argument, True, (), "import"))
        elif name in _VARIABLES:
            steps, action = _path(operations[place + 1 :])
            if _is_added_to(argument, operations[place + 1 : place + 4]):
                action = "count"
            found.append(Use(argument, name in _GLOBALS, tuple(steps), action))
    inner = (use for own in code.co_consts if isinstance(own, CodeType) for use in uses(own))
    return (*found, *inner)


def _operations(code: CodeType) -> Iterator[_Operation]:
    """Without the variants and the fused pairs of one Python or another."""
    for each in dis.get_instructions(code):
        if "LOAD_FAST" in each.opname:
            names = each.argval if isinstance(each.argval, tuple) else (each.argval,)
            for name in names[each.opname.startswith("STORE") :]:
                yield _Operation("LOAD_FAST", name)
        elif each.opname == "BINARY_OP" and each.argrepr == "[]":
            yield _Operation("BINARY_SUBSCR")
        elif each.opname not in _IDLE:
            yield _Operation(each.opname.replace("LOAD_METHOD", "LOAD_ATTR"), each.argval)


def _is_added_to(variable: str, after: Sequence[_Operation]) -> bool:
    if len(after) < 3:
        return False
    amount, addition, store = after
    is_stored = store.name in _STORES and store.argument == variable
    return is_stored and amount.name in _CONSTANTS and addition.name == "BINARY_OP"


def _path(after: Sequence[_Operation]) -> tuple[list[str | Item], Action]:
    """From the operations that follow a variable's load."""
    if len(after) < 2:
        return [], "read"
    first, second = after[:2]
    if first.name == "STORE_ATTR":
        return [first.argument], "set"
    if first == ("COPY", 1) and second.name == "LOAD_ATTR":
        return [second.argument], "count"
    if first.name == "LOAD_ATTR":
        if first.argument in _ADDING:
            return [first.argument], "log"
        steps, action = _path(after[1:])
        return [first.argument, *steps], action
    is_augmented = list(after[1:3]) == [("COPY", 2)] * 2
    if first.name in _CONSTANTS and isinstance(first.argument, str | int):
        if second.name == "BINARY_SUBSCR":
            steps, action = _path(after[2:])
            return [Item(first.argument), *steps], action
        if is_augmented or second.name == "STORE_SUBSCR":
            return [Item(first.argument)], "count" if is_augmented else "set"
    elif first.name in _VARIABLES and (is_augmented or second.name == "STORE_SUBSCR"):
        return [], "log"
    return [], "read"
