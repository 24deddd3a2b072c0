"""The smallest changes that give another outcome, as frozen data."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self, overload

from limette.explanation.finding import Finding
from limette.explanation.instances import Cell, Instance
from limette.explanation.outcome import Outcome
from limette.explanation.vocabulary import Vocabulary


@dataclass(frozen=True, slots=True)
class Step:
    """One change, for the views.

    Attributes:
        feature: The position of its feature.
        name: The column, the word, or the part of a picture or series.
        values: A column's before and after, as text. None for what is removed or hidden.
        segment: A segment's label.
    """

    feature: int
    name: str
    values: tuple[str, str] | None = None
    segment: int | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class WhatIf:
    """One changed instance, and what the model says of it.

    Attributes:
        changes: From each column that changes to its new value, as the data has it. From each
            word, window or segment that is removed to None. After `load`, dates are text.
        instance: As the model takes it: a table of one row, a text, an image or a series. None
            after `load`.
        target: The label that `prediction` is of: the new decision, or the output that was named.
        prediction: The model's output for it.
        previous: That output before the changes.
        distance: The sum of the steps. A number's or date's is in standard deviations of its
            column, and any other change counts 1.
        steps: The changes as the views show them.

    Examples:
        >>> import limette
        >>> explainer = limette.TabularExplainer(lambda rows: rows[:, 0], [[1], [2], [4], [8]])
        >>> best = explainer.what_if([1], target=(3, None))[0]
        >>> best.changes, best.instance.tolist(), best.prediction
        ({'x0': 4}, [[4]], 4.0)
    """

    changes: dict[str | int, Any] = field(compare=False)
    instance: Any = field(compare=False, repr=False)
    target: str | int | float | bool
    prediction: float
    previous: float
    distance: float
    steps: tuple[Step, ...] = field(repr=False)
    _cells: tuple[Cell, ...] = field(repr=False)  # The values of `changes`, as plain data.


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class WhatIfs(Finding, Sequence[WhatIf]):
    """A sequence of `WhatIf`: fewest changes first, then smallest steps. It may be empty.

    Attributes:
        results: The same, as a tuple.
        nearest: Where there is none, the change that came closest. None if none came any closer.
        outcome: What was sought.
        current: The outcome before any change: the predicted label, or the output that was named.
        prediction: The model's output for that.
        complete: Whether every single change that could beat the first result was tried.
        model_calls: How many inputs the model was sent.
        warnings: Plain sentences on what to be careful of, and what to try.
        limits: Those that were kept, in words.
        original: The instance before any change, as the views need it.

    Examples:
        >>> import limette
        >>> def mood(texts):
        ...     return [0.9 if "soggy" in text else 0.1 for text in texts]
        >>> explainer = limette.TextExplainer(mood, class_names=["fine", "bad"])
        >>> found = explainer.what_if("soggy chips")
        >>> len(found), found[0].changes, found[0].target
        (1, {'soggy': None}, 'fine')
    """

    kind: ClassVar[str] = "what_if"
    results: tuple[WhatIf, ...]
    nearest: WhatIf | None
    outcome: Outcome
    current: str | int | float | bool
    prediction: float
    complete: bool
    model_calls: int
    warnings: tuple[str, ...]
    limits: tuple[str, ...]
    original: Instance
    _words: Vocabulary

    def __len__(self) -> int:
        return len(self.results)

    @overload
    def __getitem__(self, place: int) -> WhatIf: ...

    @overload
    def __getitem__(self, place: slice) -> tuple[WhatIf, ...]: ...

    def __getitem__(self, place: int | slice) -> WhatIf | tuple[WhatIf, ...]:
        return self.results[place]

    def __repr__(self) -> str:
        from limette.render.formats import short

        listed = ", ".join(short(repr(own.changes), 60) for own in self.results[:3])
        return f"<WhatIfs: {listed or 'none found'}{', ...' if len(self) > 3 else ''}>"

    def _to_fields(self) -> dict[str, Any]:
        from limette.explanation.json_questions import write_what_ifs

        return write_what_ifs(self)

    @classmethod
    def _from_fields(cls, fields: dict[str, Any]) -> Self:
        from limette.explanation.json_questions import read_what_ifs

        return cls(**read_what_ifs(fields))
