"""A short rule under which an outcome holds, as frozen data."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, Self

from limette.arrays import Bools, Ints
from limette.explanation.finding import Finding
from limette.explanation.instances import Cell, Instance
from limette.explanation.outcome import Outcome
from limette.explanation.vocabulary import Vocabulary


@dataclass(frozen=True, slots=True)
class Check:
    """What one column or text must hold.

    Attributes:
        place: A column's position, or a named text's name. None for a text on its own.
        kind: The value equals `value`; is a number or a time (in microseconds) within the bounds;
            or is a text that has the token `value`.
        value: See `kind`.
        above: The lower bound, which is excluded. None where there is none.
        up_to: The upper bound, which is included.
    """

    place: int | str | None
    kind: Literal["equals", "number", "time", "token"]
    value: Cell = None
    above: float | None = None
    up_to: float | None = None


@dataclass(frozen=True, slots=True)
class Condition:
    """One part of a rule. It prints as its description.

    Attributes:
        feature: The position of its feature. None for what the explainer holds fixed.
        name: The column, group, word, window or segment.
        description: For people, such as `tenure > 30`.
        checks: What `covers` tests. None for a part of a picture or a series.

    Examples:
        >>> import limette
        >>> data = [[tenure] for tenure in range(60)]
        >>> explainer = limette.TabularExplainer(lambda rows: rows[:, 0] > 30, data)
        >>> print(*explainer.rule([40], target=(1, 1)).conditions)
        x0 > 30
    """

    feature: int | None
    name: str | int
    description: str
    checks: tuple[Check, ...] | None = field(repr=False)

    def __str__(self) -> str:
        return self.description


@dataclass(frozen=True, slots=True)
class Reading:
    """How `covers` reads its data.

    Attributes:
        columns: A table's number of columns. None for texts.
        labels: What that table calls them, if anything.
        unit: What a text's tokens are. None for a tokenizer of the user's.
    """

    columns: int | None = None
    labels: tuple[Cell | tuple[Cell, ...], ...] | None = None
    unit: Literal["word", "sentence", "character"] | None = "word"


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class Rule(Finding):
    """Conditions that the instance meets, and under which the model's outcome holds.

    Attributes:
        conditions: All must be met. What the explainer holds fixed comes first, since no other
            value of it was tried. There are none where the outcome nearly always holds.
        found: Whether `low` reaches the precision that was asked for. If not, this is the best
            rule that was tried, and not one to rely on.
        precision: The share of fresh samples that meet the rule in which the outcome held.
        low: Lower end of its 95% interval.
        high: Its upper end.
        samples: How many those were.
        coverage: The share of the rows of `data` that meet the rule. None but for tables.
        data_precision: The share of those rows in which the outcome holds. None if there are none.
        data_rows: How many of them the model was asked about: all, or 200 drawn at random.
        outcome: What holds.
        prediction: The model's output for its label, at the instance.
        required: The precision that was asked for.
        max_conditions: How many conditions were allowed.
        model_calls: How many inputs the model was sent.
        warnings: Plain sentences on what to be careful of, and what to try.
        original: The instance, as the views need it.

    Examples:
        >>> import limette
        >>> def mood(texts):
        ...     return [0.9 if "not" in text and "bad" in text else 0.1 for text in texts]
        >>> explainer = limette.TextExplainer(mood, class_names=["cross", "pleased"])
        >>> rule = explainer.rule("the food was not bad")
        >>> [condition.name for condition in rule.conditions], rule.precision
        (['not', 'bad'], 1.0)
        >>> rule.covers(["not bad at all", "bad"]).tolist()
        [True, False]
    """

    kind: ClassVar[str] = "rule"
    conditions: tuple[Condition, ...]
    found: bool
    precision: float
    low: float
    high: float
    samples: int
    coverage: float | None
    data_precision: float | None
    data_rows: int
    outcome: Outcome
    prediction: float
    required: float
    max_conditions: int
    model_calls: int
    warnings: tuple[str, ...]
    original: Instance
    _words: Vocabulary
    _sampling: str  # What a sample is, as a sentence.
    _reading: Reading | None
    _find_tokens: Callable[[str], Ints] | None = field(default=None, compare=False)

    def covers(self, data: Any) -> Bools:
        """For each row of a table, or each text of a list, whether it meets every condition."""
        from limette.neighborhoods.covering import covers

        return covers(self.conditions, self._reading, self._find_tokens, data)

    def __repr__(self) -> str:
        from limette.render.formats import short

        texts = (
            f"segment {own.name}" if isinstance(own.name, int) else own.description
            for own in self.conditions
        )
        conditions = short(" and ".join(texts) or "no condition", 120)
        verdict = "" if self.found else f", short of {self.required:g}"
        return f"<Rule: {conditions}; precision {self.precision:.3f}{verdict}>"

    def _to_fields(self) -> dict[str, Any]:
        from limette.explanation.json_questions import write_rule

        return write_rule(self)

    @classmethod
    def _from_fields(cls, fields: dict[str, Any]) -> Self:
        from limette.explanation.json_questions import read_rule

        return cls(**read_rule(fields))
