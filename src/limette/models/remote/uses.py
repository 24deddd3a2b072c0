"""What a function does with its variables, read from its bytecode.

Whatever is not recognised counts as a read. That can cost calls, but cannot confuse two models.
"""

import dis
from collections.abc import Iterator, Sequence
from functools import lru_cache
from types import CodeType
from typing import Any, Literal, NamedTuple, TypeAlias

_GLOBALS = ("LOAD_GLOBAL", "LOAD_NAME", "STORE_GLOBAL")
_VARIABLES = ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_DEREF", "LOAD_FAST")
_CONSTANTS = ("LOAD_CONST", "LOAD_SMALL_INT")
_ADDING = ("append", "appendleft", "add", "extend")
_IDLE = ("EXTENDED_ARG", "NOP", "PUSH_NULL", "PRECALL")

# "count": `x += 1`. "log": `x.append(y)` or `x[y] = z`. "peek": `len(x)`, `y in x` or `x[y]`.
Action: TypeAlias = Literal["read", "set", "count", "log", "peek", "import"]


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
        before = operations[place - 1]
        if name in ("STORE_GLOBAL", "STORE_DEREF"):
            action: Action = "count" if before.name == "BINARY_OP" else "set"
            found.append(Use(argument, name in _GLOBALS, (), action))
        elif name == "IMPORT_NAME":
            dots = "." * operations[place - 2].argument
            found.append(Use(dots + argument, True, (), "import"))
        elif name in _VARIABLES:
            steps, action = _path(operations[place + 1 :])
            if action == "read" and before == ("LOAD_GLOBAL", "len"):
                action = "peek"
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


def _path(after: Sequence[_Operation]) -> tuple[list[str | Item], Action]:
    """From the operations that follow a variable's load."""
    if len(after) < 2:
        return [], "read"
    first, second = after[:2]
    if first.name == "STORE_ATTR":
        return [first.argument], "set"
    if first == ("COPY", 1) and second.name == "LOAD_ATTR":
        return [second.argument], "count"
    if first.name == "CONTAINS_OP":
        return [], "peek"
    if first.name == "LOAD_ATTR":
        if first.argument == "get" and second.name in _VARIABLES:
            return [], "peek"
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
    elif first.name in _VARIABLES:
        if is_augmented or second.name == "STORE_SUBSCR":
            return [], "log"
        if second.name == "BINARY_SUBSCR":
            return [], "peek"
    return [], "read"
