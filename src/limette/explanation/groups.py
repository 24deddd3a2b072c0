"""The groups that `suggest_groups` finds, with their evidence."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import ClassVar, TypeAlias, final

from limette.explanation.finding import Finding

# As `groups=` takes one: its label, or its position in an array without names.
ColumnKey: TypeAlias = str | int


@final
@dataclass(frozen=True, slots=True)
class Evidence:
    """One pattern that the data keeps.

    Attributes:
        kind: `"one-hot"`, `"one-to-one"`, `"shared absence"`, `"sum"`, `"product"`,
            `"many-to-one"`, `"exclusion"` or `"order"`.
        columns: Those that it is about. One that determines the others comes first.
        sentence: What holds, and in how many rows.
        share: Of rows whose columns are drawn independently, those that break it.
        left_out: Why its columns are in no group together, or None if they are.

    Examples:
        >>> import limette
        >>> data = [[n % 7, n % 5, n % 7 + n % 5] for n in range(105)]
        >>> (group,) = limette.TabularExplainer(sum, data).suggest_groups().groups
        >>> group.evidence[0].kind
        'sum'
    """

    kind: str
    columns: tuple[ColumnKey, ...]
    sentence: str
    share: float
    left_out: str | None = None

    def __post_init__(self) -> None:
        _check_share(self.share)


@final
@dataclass(frozen=True, slots=True)
class SuggestedGroup:
    """Columns that should move together.

    Attributes:
        name: The feature's name.
        columns: In the table's order.
        evidence: The patterns that tie them, the surest first.
        share: Of independently drawn rows, those that break one of these.

    Examples:
        >>> import limette
        >>> data = [[n % 7, n % 5, n % 7 + n % 5] for n in range(105)]
        >>> (group,) = limette.TabularExplainer(sum, data).suggest_groups().groups
        >>> group.columns
        (0, 1, 2)
    """

    name: str
    columns: tuple[ColumnKey, ...]
    evidence: tuple[Evidence, ...]
    share: float

    def __post_init__(self) -> None:
        _check_share(self.share)


@final
@dataclass(frozen=True, slots=True, eq=False, repr=False)
class SuggestedGroups(Finding, Mapping[str, list[ColumnKey]]):
    """A mapping from each group's name to its columns, which `groups=` takes.

    It equals a dict of the same items. It prints, shows in a notebook, saves and loads.

    Attributes:
        groups: Each with its evidence, in the table's order.
        left_out: The weightiest patterns that no group holds.
        share: Of independently drawn rows, those that break a pattern of some group.
        row_count: How many rows the data has.
        column_count: How many columns.

    Examples:
        >>> import limette
        >>> data = [[n % 7, n % 5, n % 7 + n % 5, n % 3] for n in range(105)]
        >>> names = ["adults", "children", "guests", "floor"]
        >>> found = limette.TabularExplainer(sum, data, feature_names=names).suggest_groups()
        >>> dict(found)
        {'guests etc.': ['adults', 'children', 'guests']}
        >>> found.groups[0].evidence[0].sentence
        'In all 105 rows, guests = adults + children.'
    """

    kind: ClassVar[str] = "groups"
    groups: tuple[SuggestedGroup, ...]
    left_out: tuple[Evidence, ...]
    share: float
    row_count: int
    column_count: int

    def __post_init__(self) -> None:
        _check_share(self.share)
        if len({group.name for group in self.groups}) < len(self.groups):
            raise ValueError("two groups have one name")

    def __getitem__(self, name: str) -> list[ColumnKey]:
        for group in self.groups:
            if group.name == name:
                return list(group.columns)
        raise KeyError(name)

    def __iter__(self) -> Iterator[str]:
        return (group.name for group in self.groups)

    def __len__(self) -> int:
        return len(self.groups)

    def __repr__(self) -> str:
        return f"SuggestedGroups({dict(self)!r})"


def _check_share(share: float) -> None:
    if not 0 <= share <= 1:
        raise ValueError(f"'share' cannot hold {share!r}")
