"""The explanations of many instances."""

import reprlib
import warnings
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, SupportsIndex, final, overload

from limette.errors import LimetteError, check_count
from limette.explanation.concepts import Concepts
from limette.explanation.files import FilePath
from limette.explanation.ids import PlainId, as_list, checked_ids, plain_id
from limette.explanation.packed import MOST_UNPACKED, Packed, gathered, subset, values_of, with_ids
from limette.explanation.result import Explanation
from limette.explanation.selecting import (
    are_several,
    checked_place,
    index_by_id,
    places_by_id,
    places_of,
)
from limette.explanation.summary import summary_frame, weights_frame
from limette.explanation.tidy import tidy_frame
from limette.explanation.weight_matrix import WeightMatrix
from limette.explanation.withholding import check_include_instance, without_instance

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from limette.explanation.comparison import Comparison


@final
class Explanations(Sequence[Explanation]):
    """A sequence of `Explanation`, and what they say about the model together.

    `explain_many` and `load` return one. Brackets take a place counted from 0, a slice, a list of
    places, a mask of booleans, ids that are texts, or a pandas Index of ids; `by_id` takes any id.
    Past 20,000 they keep the explanations packed, and each access builds an equal object anew.

    Args:
        explanations: All of texts, all of rows, or all of images.
        indices: Each one's position in the input. By default 0, 1, 2, ….
        model_calls: What they cost together. By default, the sum of their own.
        skipped: The position of each instance that was left out, with the reason.
        ids: What each one's instance is known by. By default its own `id`, or its position.

    Examples:
        >>> import limette
        >>> def praise(texts):
        ...     return [0.5 + 0.25 * ("good" in text) for text in texts]
        >>> texts = ["cold tea", "good chips"]
        >>> many = limette.TextExplainer(praise).explain_many(texts, ids=["A7", "B2"])
        >>> next(iter(many.importance()))
        'good'
        >>> many.pick(1).ids, many["B2"].instance.text
        (('B2',), 'good chips')
    """

    # A pickle from the first release lacks these.
    _skipped: Mapping[int, str] = {}
    _ids: tuple[Hashable, ...] | None = None
    # The input's pandas index, where that is known.
    _labels: tuple[Hashable, ...] | None = None
    _skipped_ids: Mapping[int, Hashable] = {}

    def __init__(
        self,
        explanations: Iterable[Explanation],
        *,
        indices: Iterable[int] | None = None,
        model_calls: int | None = None,
        skipped: Mapping[int, str] | None = None,
        ids: Iterable[Hashable] | None = None,
    ) -> None:
        items = _checked(explanations)
        kinds = sorted({instance.kind for instance in values_of(items, "instance")})
        if len(kinds) > 1:
            raise LimetteError(
                f"These explanations are of several kinds of data ({', '.join(kinds)}). "
                "Keep each kind apart."
            )
        positions = range(len(items)) if indices is None else indices
        self._items = items
        self._indices = tuple(check_count("An index", index, 0) for index in positions)
        if len(self._indices) != len(items):
            raise LimetteError(
                f"There are {len(items):,} explanations and {len(self._indices):,} indices. "
                "Give one index for each."
            )
        calls = sum(values_of(items, "model_calls")) if model_calls is None else model_calls
        self._model_calls = check_count("model_calls", calls, 0)
        if not isinstance(skipped, Mapping | None):
            raise LimetteError("skipped must be a dict from an instance's position to the reason.")
        reasons = {check_count("An index", i, 0): str(why) for i, why in (skipped or {}).items()}
        self._skipped = dict(sorted(reasons.items()))
        own_ids = tuple(values_of(items, "id"))
        if ids is not None:
            self._ids = tuple(checked_ids(ids, len(items), "explanations"))
            self._items = with_ids(items, own_ids, self._ids)
        elif any(own is not None for own in own_ids):
            self._ids = own_ids
        # For picks: the explanations that they stand for, and their places among those.
        self._picked_from: tuple[Explanations, Sequence[int]] | None = None

    @property
    def indices(self) -> tuple[int, ...]:
        """Each explanation's position in the input, counted from 0. Use them with `iloc`."""
        return self._indices

    @property
    def ids(self) -> tuple[Hashable, ...]:
        """Each explanation's id: from `ids=` or a pandas index, and otherwise its position."""
        return self._indices if self._ids is None else self._ids

    @property
    def model_calls(self) -> int:
        """How many inputs the model was sent in all. Picks and slices keep the whole's count."""
        return self._model_calls

    @property
    def skipped(self) -> dict[int, str]:
        """What `on_error="skip"` left out: each position in the input, with the reason.

        Picks and slices keep the whole's.
        """
        return dict(self._skipped)

    def by_id(self, wanted: Any) -> "Explanation | Explanations":
        """The explanation with this id, or for a list of ids their `Explanations` in that order.

        Raises:
            LimetteError: For an unknown id, or one alone that several instances share.
        """
        if are_several(wanted, self):
            return self._take(places_by_id(as_list(wanted), self))
        first, *others = places_by_id([wanted], self)
        if others:
            raise LimetteError(
                f"{len(others) + 1:,} explanations have the id {wanted!r}. To get them all, call "
                f"by_id([{wanted!r}]), or give explain_many ids that differ."
            )
        return self._items[first]

    def summary(self) -> Any:
        """A pandas frame with a row for each column or word, the most influential first.

        `mean_abs_weight` is over all the instances, and counts the weights that they do not show.
        A word that a text lacks has the weight 0 there. So it compares between groups of any size.
        `share` is its part of the total, `mean_weight` keeps the signs (NaN where targets differ),
        and `count` is how many instances have it.

        Raises:
            LimetteError: For images, whose segments cannot be compared.

        Examples:
            >>> import limette
            >>> explainer = limette.TextExplainer(lambda texts: [t.count("good") for t in texts])
            >>> summary = explainer.explain_many(["good tea", "cold tea"]).summary()
            >>> summary["mean_abs_weight"].round(2).to_dict()
            {'good': 0.5, 'tea': 0.0, 'cold': 0.0}
        """
        return summary_frame(self._all_weights(), self._has_one_target)

    def weights(self) -> Any:
        """A pandas frame of every weight, shown or not: instances, by id, × columns or words.

        Pairs are left out. A very large frame that is mostly zeros has sparse columns.

        Raises:
            LimetteError: For images, whose segments cannot be compared.
        """
        return weights_frame(self._all_weights(), self.ids)

    def compare(self, other: "Explanations") -> "Comparison":
        """How `other` differs: another cohort, or another version of the model on the same rows.

        Raises:
            LimetteError: Where the two have weights in different units, or nothing in common.
        """
        from limette.explanation.comparison import Comparison

        return Comparison(self, other)

    def importance(self) -> dict[str, float]:
        """Feature to importance, largest first: the square root of its summed absolute weights.

        A feature is an attribution's `concept`: a word, or a column with its category or bin.
        Only the weights that the explanations show count, so `num_features` matters.

        Raises:
            LimetteError: For images, whose segments cannot be compared.
        """
        return dict(zip(self._concepts.names, self._concepts.importance.tolist(), strict=True))

    def pick(self, n: int) -> "Explanations":
        """SP-LIME: the few explanations that together cover the most importance.

        Each pick adds the most importance that those before it left uncovered. The picks'
        report and plot describe all the explanations that they were picked from.

        Args:
            n: How many to pick. Where there are fewer, all are picked.

        Raises:
            LimetteError: For images, whose segments cannot be compared.
        """
        return self._as_picks(self._concepts.pick(check_count("The number of picks", n)))

    def to_frame(self) -> Any:
        """A tidy pandas frame, with a row for each attribution of each explanation.

        Its columns are `index`, `target`, `name`, `description`, `concept`, `weight`, `stderr`,
        `low`, `high`, `unit`, `prediction`, `local_prediction`, `intercept`, `rest`, `fidelity`,
        `converged`, the feature's `value` and the instance's `id`. Each holds one type, so where
        some values are texts, all are: `pandas.to_numeric` turns a column's back into numbers.
        """
        return tidy_frame(self)

    def to_html(self, *, include_instance: bool = True) -> str:
        """The model report as one self-contained page, which makes no network request.

        Args:
            include_instance: As in `save`.
        """
        from limette.render.model.report import to_html

        return to_html(self._shared(include_instance))

    def plot(
        self,
        *,
        column: Hashable | None = None,
        kind: Literal["beeswarm", "importance"] | None = None,
        ax: "Axes | None" = None,
    ) -> "Figure":
        """Draw the ranking of `summary` with a beeswarm, or one column's dependence plot.

        Args:
            column: The column whose weight to draw against its value, or by level.
            kind: `"importance"` draws that of `importance` in place of the ranking. It is the
                default on axes of your own.
            ax: Axes of your own, which get the dots or the bars alone.

        Returns:
            The Matplotlib figure.
        """
        from limette.render.model.figure import plot

        return plot(self, column, kind, ax)

    def save(self, path: FilePath, *, include_instance: bool = True) -> None:
        """Write a file. If that fails, an older file of the same name stays as it was.

        Args:
            path: Its ending picks the format: `.html` for the model report, `.png`, `.svg` or
                `.pdf` for the plot, `.csv` or `.parquet` for the table of `to_frame`, and
                `.jsonl` for data that `limette.load` reads back.
            include_instance: False leaves out each instance, as in `Explanation.save`, and the
                reasons for skips. A ranking then counts only the weights shown.
        """
        from limette.render.saving_many import save

        save(self._shared(include_instance), path)

    def _repr_html_(self) -> str:
        from limette.render.model.report import to_embedded_html

        return to_embedded_html(self)

    @cached_property
    def _concepts(self) -> Concepts:
        return Concepts.of(self._items)

    @cached_property
    def _matrix(self) -> WeightMatrix:
        return WeightMatrix.of(self._items)

    @cached_property
    def _places(self) -> dict[PlainId, list[int]]:
        return index_by_id(self.ids)

    @cached_property
    def _has_one_target(self) -> bool:
        """Only then do the weights' signs compare."""
        return len(set(self._values("target"))) == 1

    def _shared(self, include_instance: bool) -> "Explanations":
        if check_include_instance(include_instance):
            return self
        if self._picked_from is not None:
            whole, places = self._picked_from
            return whole._shared(False)._as_picks(places)
        shared = Explanations(
            gathered(map(without_instance, self)),
            indices=self._indices,
            model_calls=self._model_calls,
            skipped=dict.fromkeys(
                self._skipped, "The reason is left out, as it may quote the input."
            ),
        )
        shared._skipped_ids = self._skipped_ids
        return shared

    def _as_picks(self, places: Sequence[int]) -> "Explanations":
        picks = self._take(places)
        picks._picked_from = self, places
        return picks

    def _all_weights(self) -> WeightMatrix:
        """For a frame, which has no other way to say that some are lacking."""
        if caution := self._matrix.caution():
            warnings.warn(caution, stacklevel=3)
        return self._matrix

    def _ids_by_position(self) -> dict[int, Hashable]:
        """Of these and of those that were skipped."""
        skipped = {
            position: self._skipped_ids.get(position, position) for position in self._skipped
        }
        return skipped | dict(zip(self._indices, self.ids, strict=True))

    def _values(self, field: str) -> Iterator[Any]:
        """One field of each. For very many, that is far quicker than a loop over them."""
        return values_of(self._items, field)

    def _take(self, places: Sequence[int]) -> "Explanations":
        some = subset(self._items, places)
        taken = Explanations(
            # A few are unpacked, so that they do not hold on to the rest.
            some if len(some) > MOST_UNPACKED else tuple(some),
            indices=[self._indices[place] for place in places],
            model_calls=self._model_calls,
            skipped=self._skipped,
            ids=None if self._ids is None else [self._ids[place] for place in places],
        )
        taken._skipped_ids = self._skipped_ids
        if self._labels is not None:
            taken._labels = tuple(self._labels[place] for place in places)
        return taken

    @overload
    def __getitem__(self, place: int | str) -> Explanation: ...

    @overload
    def __getitem__(self, place: slice | Iterable[Any]) -> "Explanations": ...

    def __getitem__(self, place: Any) -> "Explanation | Explanations":
        if isinstance(place, slice):
            return self._take(range(len(self))[place])
        if isinstance(place, str):
            return self.by_id(place)
        # An array of no dimensions is a number, though it could be iterated by its type.
        if isinstance(place, SupportsIndex) and not getattr(place, "ndim", 0):
            return self._items[checked_place(place.__index__(), len(self))]
        if isinstance(place, tuple) or not isinstance(place, Iterable):
            raise TypeError(f"Brackets do not take {place!r}. Give a list, or call by_id.")
        return self._take(places_of(place, self))

    def __iter__(self) -> Iterator[Explanation]:
        return iter(self._items)

    def __reversed__(self) -> Iterator[Explanation]:
        return iter(self._items[::-1])

    def __len__(self) -> int:
        return len(self._items)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Explanations):
            return NotImplemented
        if (self._indices, self._skipped) != (other._indices, other._skipped):
            return False
        # What an earlier release saved has no ids, and is still the same work.
        both = zip(self._ids or (), other._ids or (), strict=False)
        if any(plain_id(mine) != plain_id(theirs) for mine, theirs in both):
            return False
        return all(
            mine is theirs or mine == theirs for mine, theirs in zip(self, other, strict=True)
        )

    def __repr__(self) -> str:
        shown = ", ".join(map(reprlib.repr, map(plain_id, self.ids[:8])))
        shown += ", ..." if len(self) > 8 else ""
        head = (
            f"<Explanations: {len(self):,} "
            f"{'at indices' if self.ids == self._indices else 'with ids'} [{shown}], "
            f"from {self._model_calls:,} model calls"
        )
        if not self._skipped:
            return f"{head}>"
        from limette.render.model.overview import skip_lines

        lines = [f"{head}; {len(self._skipped):,} skipped", *skip_lines(self)]
        return "\n  ".join(lines) + ">"


def _checked(explanations: Iterable[Explanation]) -> Sequence[Explanation]:
    if isinstance(explanations, Explanations):
        return explanations._items
    if isinstance(explanations, Packed):
        return explanations
    items = tuple(explanations) if isinstance(explanations, Iterable) else None
    if items is None or not all(isinstance(item, Explanation) for item in items):
        raise LimetteError("Explanations takes a list of what explain returns.")
    return items
