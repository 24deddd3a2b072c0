"""The words in which views speak of a kind of data."""

from dataclasses import dataclass, replace
from functools import cache


@dataclass(frozen=True, slots=True, kw_only=True)
class Vocabulary:
    """A neighborhood's own words. Those that are left empty are made from the first three.

    Attributes:
        instance: What one instance is called: `row`.
        feature: What one feature is called: `word`. Its plural adds an s.
        off: What is done to a feature that is off: `removed`.
        weight: The sentence that says what a weight is.
        instances: The plural of `instance`.
        heading: Above the instance on a page: `The row`.
        concepts: A sentence on how features are matched between instances, if that needs one.
        slopes: Whether weights are rates of change, which do not add up to the prediction.
    """

    instance: str
    feature: str
    off: str
    weight: str = ""
    instances: str = ""
    heading: str = ""
    concepts: str = ""
    slopes: bool = False

    def __post_init__(self) -> None:
        defaults = {
            "weight": f"A weight is what the {self.feature} adds, against the same input with it "
            f"{self.off}.",
            "instances": f"{self.instance}s",
            "heading": f"The {self.instance}",
        }
        for name, words in defaults.items():
            object.__setattr__(self, name, getattr(self, name) or words)

    @property
    def incomparable(self) -> str:
        """Why many instances have no summary, where their features have no `concept`."""
        return (
            f"{self.feature.capitalize()}s of different {self.instances} are not comparable, so "
            f"{self.instances} have no overall importance and no picks."
        )


@cache
def of_text(token: str, masked: bool) -> Vocabulary:
    """For a text whose features are called `token`."""
    return Vocabulary(instance="text", feature=token, off="masked" if masked else "removed")


@cache
def of_prompt(source: str) -> Vocabulary:
    """For a prompt whose features are called `source`."""
    return Vocabulary(
        instance="prompt",
        feature=source,
        off="removed",
        weight=f"A weight is what the {source} adds, against the same prompt without it, "
        "while the others come and go.",
        heading="The sources",
    )


_SERIES_FILLS = {
    "blend": "replaced by that of another series, shifted to meet its neighbours",
    "data": "replaced by that of another series",
    "average": "replaced by that of the average series",
    "interpolate": "replaced by a straight line between its neighbours",
    "mean": "flattened to the series' mean",
}
# A whole channel has no neighbours.
_CHANNEL_FILLS = {"blend": "data", "interpolate": "mean"}


@cache
def of_series(by: str, fill: str) -> Vocabulary:
    """For a time series, under these values of the options."""
    is_whole = by == "channel"
    off = _SERIES_FILLS.get(_CHANNEL_FILLS.get(fill, fill) if is_whole else fill)
    return Vocabulary(
        instance="series",
        instances="series",
        feature="channel" if is_whole else "window",
        off=off or "set to a constant",
        concepts="" if is_whole else "Windows are matched by their place in the series.",
    )


OF_IMAGE = Vocabulary(instance="image", feature="segment", off="hidden", heading="The picture")
OF_VOLUME = Vocabulary(instance="scan", feature="segment", off="hidden")
OF_VALUES = Vocabulary(
    instance="row",
    feature="feature",
    off="redrawn from the data",
    weight="A weight is what this value adds, against a value drawn at random from its column.",
    concepts="A column's numbers are grouped into ranges.",
)
OF_ROW_WITH_WORDS = replace(
    OF_VALUES,
    off="redrawn from the data or, if it is a word, removed",
    weight="A column's weight is what its value adds, against a value drawn at random from the "
    "column. A word's is what it adds, against the same text without it.",
)
OF_BINS = replace(
    OF_VALUES,
    off="outside this row's range or category",
    weight="A weight is what being in this range or category adds, against being outside it.",
    concepts="",
)
OF_SLOPES = replace(
    OF_VALUES,
    off="changed",
    weight="A number's weight is what raising it by one standard deviation adds. "
    "A category's is what it adds over the other categories.",
    slopes=True,
)
