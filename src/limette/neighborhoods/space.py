"""The inputs that a search may try: the instance, with some features set to other levels.

An input is a row of levels, one a feature. A table's levels are its columns' values. Any other
feature is kept or off, and its level says only what fills its place, where that is drawn.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from limette.arrays import Bools, Floats, Ints
from limette.errors import LimetteError, did_you_mean
from limette.explanation.instances import Cell
from limette.explanation.rule import Check, Condition, Reading
from limette.explanation.vocabulary import Vocabulary
from limette.explanation.what_ifs import Step
from limette.neighborhoods.base import Neighborhood
from limette.neighborhoods.tabular.options import listed
from limette.sampling.perturbations import Perturbations

Levels: TypeAlias = NDArray[np.signedinteger[Any]]

# The level of a feature that keeps the instance's own value. As an index, it is the last.
KEPT = -1
_DRAWN_FILLS = np.iinfo(np.int16).max
_NAMES_LISTED = 6


class Moves(NamedTuple):
    """The levels that one feature may take, with the size of the step to each.

    Levels that have an order are in it. Others come nearest first, and then commonest first.
    """

    feature: int
    levels: Ints
    steps: Floats
    is_ordered: bool = False


class Allowed(NamedTuple):
    """What the user's limits leave open, with those limits in words."""

    moves: list[Moves]
    limits: list[str]
    warnings: list[str]


class Changed(NamedTuple):
    """A feature at another level: its entries of `WhatIf.changes`, those as cells, and steps."""

    changes: dict[str | int, Any]
    cells: list[Cell]
    steps: list[Step]


@dataclass(frozen=True, slots=True, eq=False)
class Attribute:
    """What a condition can be about: a feature, or one column of a group, cut into bins.

    Attributes:
        feature: Its position.
        bins: The bin of each of the feature's levels, and last that of the instance.
        ordered: How many of the first bins have an order, so that a condition can span several.
        condition: For the bins from one to another, both included.
    """

    feature: int
    bins: NDArray[np.integer[Any]]
    ordered: int
    condition: Callable[[int, int], Condition]

    @property
    def own(self) -> int:
        """The instance's bin."""
        return int(self.bins[KEPT])


class Space:
    """That of a neighborhood whose features are kept or off.

    Args:
        neighborhood: Builds the inputs.
        reading: How a rule reads other instances, if it can.
        find_tokens: For that, where a text's tokens are not of a known unit.
    """

    def __init__(
        self,
        neighborhood: Neighborhood,
        reading: Reading | None = None,
        find_tokens: Callable[[str], Ints] | None = None,
    ) -> None:
        self.neighborhood, self.reading, self.find_tokens = neighborhood, reading, find_tokens
        self.features = neighborhood.design.features
        self.words: Vocabulary = neighborhood.vocabulary or (
            neighborhood.instance.default_vocabulary({})
        )
        self._switches = range(self.features)

    @cached_property
    def dtype(self) -> np.dtype[Any]:
        """The smallest that holds any level."""
        return np.dtype(np.int16 if self._fills > 1 else np.int8)

    @property
    def sampling(self) -> str:
        """What a rule's samples are, as a sentence."""
        words = self.words
        return (
            f"A sample is this {words.instance} with anything from none to all of its other "
            f"{words.feature}s {words.off}."
        )

    def inputs(self, levels: Levels) -> Any:
        """A batch for the model."""
        kept = levels == KEPT
        drawn = np.where(kept, np.nan, (levels + 0.5) / self._fills) if self._fills > 1 else None
        return self._batch(Perturbations(kept, drawn))

    def single(self, levels: Levels) -> Any:
        """One row of levels as an instance."""
        return self.inputs(levels[np.newaxis])[:1][0]

    def allowed(self, change: Any, fixed: Any, ranges: Any, rng: np.random.Generator) -> Allowed:
        """Under the options of `what_if`."""
        if ranges is not None:
            raise LimetteError(
                f"ranges is for the columns of a table, and a {self.words.feature} is only kept or "
                "not. Name those that must stay in fixed."
            )
        wanted, held = names_in("change", change), names_in("fixed", fixed)
        for option, names in (("change", wanted), ("fixed", held)):
            for name in names or ():
                if name not in self._named:
                    raise LimetteError(
                        f"{option} names {name!r}, which is no {self.words.feature} of this "
                        f"{self.words.instance}.{did_you_mean(name, self._named)}"
                    )
        limits = limits_in_words(wanted, held)
        if self._fills == 1:
            return Allowed(self._switch_moves(wanted, held, 0), limits, [])
        drawn = "What fills the hidden parts is one draw from the data. Another seed may differ."
        moves = self._switch_moves(wanted, held, int(rng.integers(self._fills)))
        return Allowed(moves, limits, [drawn])

    def changed(self, feature: int, level: int) -> Changed:
        """What that move does."""
        own = self.neighborhood.feature(feature)
        segment = None if isinstance(own.name, str) else own.name
        key = own.description if segment is None else segment
        return Changed({key: None}, [None], [Step(feature, self._mention(feature), None, segment)])

    def attributes(self) -> list[Attribute]:
        """All that a rule may speak of."""
        bins = np.append(np.zeros(self._fills, np.int8), np.int8(1))
        return [Attribute(at, bins, 0, partial(self._kept, at)) for at in self._switches]

    def given(self) -> list[Condition]:
        """What every sample shares with the instance, and so is part of any rule."""
        found = []
        for name, value in self.neighborhood.held:
            checks = None if self.reading is None else (Check(name, "equals", value),)
            found.append(Condition(None, name, f"{name} is unchanged", checks))
        return found

    def draw(self, count: int, rng: np.random.Generator) -> Levels:
        """Samples that no rule holds back. Each number of features is as often off as another."""
        kept = rng.random((count, self.features), np.float32) < rng.random((count, 1))
        fills = rng.integers(self._fills, size=(count, 1), dtype=self.dtype)
        levels: Levels = np.where(kept, self.dtype.type(KEPT), fills)
        return levels

    def counts(self, feature: int) -> Ints | None:
        """How often the data has each level. None for a feature that is only kept or off."""
        return None

    def covered(self, conditions: Sequence[Condition]) -> Bools | None:
        """Which rows of the data meet them. None where there are no rows."""
        return None

    def real_inputs(self, rows: Ints) -> Any:
        """Those rows of the data, as a batch for the model."""
        raise NotImplementedError

    def _batch(self, perturbations: Perturbations) -> Any:
        return self.neighborhood.collate([self.neighborhood.perturb(perturbations)])

    @cached_property
    def _fills(self) -> int:
        """How many ways a feature has to be off."""
        off = self.neighborhood.design.perturbations(np.zeros((1, self.features), bool), 0)
        return 1 if off.quantiles is None else _DRAWN_FILLS

    @cached_property
    def _named(self) -> dict[Any, set[int]]:
        """The features that each word, description or name of a part stands for."""
        found: dict[Any, set[int]] = {}
        for at in self._switches:
            own, part = self.neighborhood.feature(at), self.neighborhood.instance.part_of(at)
            for name in (own.name, own.description, part.name or own.name):
                found.setdefault(name, set()).add(at)
        return found

    def _switch_moves(
        self, wanted: list[Any] | None, held: list[Any] | None, level: int
    ) -> list[Moves]:
        def meant(names: list[Any]) -> set[int]:
            return {at for name in names for at in self._named.get(name, ())}

        free = (set(self._switches) if wanted is None else meant(wanted)) - meant(held or [])
        levels, steps = np.array([level]), np.ones(1)
        return [Moves(at, levels, steps) for at in sorted(free)]

    def _mention(self, feature: int) -> str:
        part = self.neighborhood.instance.part_of(feature)
        own = self.neighborhood.feature(feature)
        if part.name or part.content.naming != "quoted":
            return own.description
        return own.description.replace(str(own.name), f"“{own.name}”", 1)

    def _kept(self, feature: int, _first: int, _last: int) -> Condition:
        part = self.neighborhood.instance.part_of(feature)
        name = self.neighborhood.feature(feature).name
        is_text = part.content.naming == "quoted"
        checks = (Check(self._place_of(part.name), "token", name),) if is_text else None
        return Condition(feature, name, self._mention(feature), checks)

    def _place_of(self, part: str) -> int | str | None:
        return part or None


def names_in(option: str, given: Any) -> list[Any] | None:
    """Those of `change` or `fixed`."""
    if given is None:
        return None
    names = listed(option, given)
    for name in names:
        if not isinstance(name, str | int | float | tuple):
            raise LimetteError(f"{option} must be a list of names, and holds {name!r}.")
    return names


def limits_in_words(wanted: Sequence[Any] | None, held: Sequence[Any] | None) -> list[str]:
    """Of `change` and `fixed`."""
    limits = [] if wanted is None else [f"only {in_brief(wanted)} may change"]
    return limits + ([f"{in_brief(held)} may not change"] if held else [])


def in_brief(names: Sequence[Any], joint: str = "and") -> str:
    """`a, b and c`, cut short where they are many."""
    texts = list(map(str, names[:_NAMES_LISTED]))
    if len(names) > _NAMES_LISTED:
        texts[-1] = f"{len(names) - _NAMES_LISTED + 1:,} more"
    return f" {joint} ".join(filter(None, [", ".join(texts[:-1]), *texts[-1:]])) or "nothing"
