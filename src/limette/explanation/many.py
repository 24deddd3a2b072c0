"""The explanations of many instances."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, final, overload

from limette.errors import LimetteError, check_count
from limette.explanation.concepts import Concepts
from limette.explanation.files import FilePath
from limette.explanation.frames import pandas_frame
from limette.explanation.packed import MOST_UNPACKED, Packed, subset, values_of
from limette.explanation.result import Explanation
from limette.explanation.tidy import tidy_columns

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@final
class Explanations(Sequence[Explanation]):
    """A sequence of `Explanation`, and what they say about the model together.

    `explain_many` and `load` return one. Make one yourself to summarise a subset.
    Past 20,000 they keep the explanations packed, and each access builds an equal object anew.

    Args:
        explanations: All of texts, all of rows, or all of images.
        indices: Each one's position in the input. By default 0, 1, 2, ….
        model_calls: What they cost together. By default, the sum of their own.
        skipped: The position of each instance that was left out, with the reason.

    Examples:
        >>> import limette
        >>> def praise(texts):
        ...     return [0.5 + 0.25 * ("good" in text) for text in texts]
        >>> many = limette.TextExplainer(praise).explain_many(["cold tea", "good chips"])
        >>> next(iter(many.importance()))
        'good'
        >>> many.pick(1)[0].instance.text
        'good chips'
    """

    _skipped: Mapping[int, str] = {}  # for a pickle from before instances could be skipped

    def __init__(
        self,
        explanations: Iterable[Explanation],
        *,
        indices: Iterable[int] | None = None,
        model_calls: int | None = None,
        skipped: Mapping[int, str] | None = None,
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
        # For picks: the explanations that they stand for, and their places among those.
        self._picked_from: tuple[Explanations, Sequence[int]] | None = None

    @property
    def indices(self) -> tuple[int, ...]:
        """Each explanation's position in the input, counted from 0. Use them with `iloc`."""
        return self._indices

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
        places = self._concepts.pick(check_count("The number of picks", n))
        picks = self._take(places)
        picks._picked_from = self, places
        return picks

    def to_frame(self) -> Any:
        """A tidy pandas frame, with a row for each attribution of each explanation.

        Its columns are `index`, `target`, `name`, `description`, `concept`, `weight`, `stderr`,
        `low`, `high`, `unit`, `prediction`, `local_prediction`, `intercept`, `rest`, `fidelity`
        and `converged`.
        """
        return pandas_frame(tidy_columns(self._items, self._indices))

    def to_html(self) -> str:
        """The model report as one self-contained page, which makes no network request."""
        from limette.render.report import to_html

        return to_html(self)

    def plot(self, *, ax: "Axes | None" = None) -> "Figure":
        """Draw the most important features with Matplotlib, and return the figure.

        Args:
            ax: Axes of your own, which get the importance bars alone. Without them, a new figure
                also shows the spread of each feature's weights.
        """
        from limette.render.report_figure import plot

        return plot(self, ax)

    def save(self, path: FilePath) -> None:
        """Write a file. If that fails, an older file of the same name stays as it was.

        Args:
            path: Its ending picks the format: `.html` for the model report, `.png`, `.svg` or
                `.pdf` for the plot, `.csv` or `.parquet` for the table of `to_frame`, and
                `.jsonl` for data that `limette.load` reads back.
        """
        from limette.render.saving_many import save

        save(self, path)

    def _repr_html_(self) -> str:
        from limette.render.report import to_embedded_html

        return to_embedded_html(self)

    @cached_property
    def _concepts(self) -> Concepts:
        return Concepts.of(self._items)

    def _values(self, field: str) -> Iterator[Any]:
        """One field of each. For very many, that is far quicker than a loop over them."""
        return values_of(self._items, field)

    def _take(self, places: Sequence[int]) -> "Explanations":
        some = subset(self._items, places)
        return Explanations(
            # A few are unpacked, so that they do not hold on to the rest.
            some if len(some) > MOST_UNPACKED else tuple(some),
            indices=[self._indices[place] for place in places],
            model_calls=self._model_calls,
            skipped=self._skipped,
        )

    @overload
    def __getitem__(self, place: int) -> Explanation: ...

    @overload
    def __getitem__(self, place: slice) -> "Explanations": ...

    def __getitem__(self, place: int | slice) -> "Explanation | Explanations":
        if isinstance(place, slice):
            return self._take(range(len(self))[place])
        return self._items[place]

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
        return all(
            mine is theirs or mine == theirs for mine, theirs in zip(self, other, strict=True)
        )

    def __repr__(self) -> str:
        shown = ", ".join(map(str, self._indices[:8])) + (", ..." if len(self) > 8 else "")
        head = (
            f"<Explanations: {len(self):,} at indices [{shown}], "
            f"from {self._model_calls:,} model calls"
        )
        if not self._skipped:
            return f"{head}>"
        from limette.render.overview import skip_lines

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
