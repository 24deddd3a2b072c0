"""The JSON fields of what-ifs and rules, which docs/file-format.md specifies."""

from dataclasses import fields
from typing import Annotated, Any, TypeAlias

import msgspec

from limette.explanation.instances import Cell
from limette.explanation.json_parts import Count, InstanceForm, write_instance
from limette.explanation.outcome import Outcome
from limette.explanation.result import Label
from limette.explanation.rule import Condition, Reading, Rule
from limette.explanation.vocabulary import Vocabulary
from limette.explanation.what_ifs import Step, WhatIf, WhatIfs

_Share: TypeAlias = Annotated[float, msgspec.Meta(ge=0, le=1)]


class _WhatIf(msgspec.Struct):
    changes: list[tuple[str | int, Cell]]  # The keys of a JSON object could not be integers.
    target: Label
    prediction: float
    previous: float
    distance: float
    steps: Annotated[tuple[Step, ...], msgspec.Meta(min_length=1)]

    def read(self) -> WhatIf:
        own: dict[str, Any] = msgspec.structs.asdict(self) | {"changes": dict(self.changes)}
        return WhatIf(**own, instance=None, _cells=tuple(own["changes"].values()))


class _Answer(msgspec.Struct):
    outcome: Outcome
    prediction: float
    model_calls: Count
    warnings: tuple[str, ...]
    instance: InstanceForm
    vocabulary: Vocabulary

    def read(self) -> dict[str, Any]:
        """The arguments of its class."""
        own = msgspec.structs.asdict(self)
        own["original"], own["_words"] = own.pop("instance").read(), own.pop("vocabulary")
        return own


class _WhatIfs(_Answer):
    results: list[_WhatIf]
    nearest: _WhatIf | None
    current: Label
    complete: bool
    limits: tuple[str, ...]


class _Rule(_Answer):
    conditions: tuple[Condition, ...]
    found: bool
    precision: _Share
    low: _Share
    high: _Share
    samples: Count
    coverage: _Share | None
    data_precision: _Share | None
    data_rows: Count
    required: _Share
    max_conditions: Count
    sampling: str
    reading: Reading | None


def write_what_ifs(found: WhatIfs) -> dict[str, Any]:
    """Without each result's `instance`."""
    nearest = found.nearest and _write_what_if(found.nearest)
    return _write(found, results=list(map(_write_what_if, found)), nearest=nearest)


def read_what_ifs(form: dict[str, Any]) -> dict[str, Any]:
    """The arguments of `WhatIfs`."""
    own = msgspec.convert(form, _WhatIfs)
    results = tuple(result.read() for result in own.results)
    return own.read() | {"results": results, "nearest": own.nearest and own.nearest.read()}


def write_rule(rule: Rule) -> dict[str, Any]:
    """Without a tokenizer of the user's."""
    return _write(rule, sampling=rule._sampling, reading=rule._reading)


def read_rule(form: dict[str, Any]) -> dict[str, Any]:
    """The arguments of `Rule`."""
    own = msgspec.convert(form, _Rule).read()
    own["_sampling"], own["_reading"] = own.pop("sampling"), own.pop("reading")
    return own


def _write(answer: WhatIfs | Rule, **special: Any) -> dict[str, Any]:
    public = (field.name for field in fields(answer) if not field.name.startswith("_"))
    own = {name: getattr(answer, name) for name in public} | special
    own |= {"vocabulary": answer._words, "instance": write_instance(own.pop("original"))}
    written: dict[str, Any] = msgspec.to_builtins(own)
    return written


def _write_what_if(result: WhatIf) -> dict[str, Any]:
    own = {name: getattr(result, name) for name in _WhatIf.__struct_fields__}
    return own | {"changes": list(zip(result.changes, result._cells, strict=True))}
