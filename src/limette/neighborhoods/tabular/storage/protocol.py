"""What sampling needs from a column, whichever library holds it."""

from collections.abc import Sequence
from typing import Any, Protocol

from numpy.typing import NDArray

from limette.arrays import Bools, Floats, Ints


class Column(Protocol):
    """One column in its library's own type. No method changes it."""

    @property
    def native(self) -> Any:
        """The library's own object."""

    @property
    def is_categorical(self) -> bool:
        """Whether its dtype says that the values are categories."""

    def __len__(self) -> int: ...

    def values(self) -> list[Any]:
        """As Python values."""

    def ordered(self) -> tuple[NDArray[Any], Bools] | None:
        """Numbers or times as NumPy's, and which are null. None for other dtypes."""

    def ranking(self) -> list[Any]:
        """Its dtype's categories from first to last, if the dtype says that they have an order."""

    def take(self, positions: Ints) -> "Column":
        """The values at these positions, in memory that a model may overwrite."""

    def matches(self, other: "Column") -> bool:
        """Whether the other has the same library and dtype."""

    def followed_by(self, other: "Column") -> "Column":
        """This column and then one that matches it."""

    def holding(self, values: Sequence[Any]) -> "Column":
        """These values in this dtype. It may alter, or raise on, those that do not fit."""

    def widened(self, value: Any) -> "Column":
        """In a dtype that has room for the value too, if the library has one."""

    def as_floats(self) -> "Column":
        """Its numbers in a dtype that has fractions."""

    def shifted(self, amounts: Floats) -> "Column":
        """Its floats with these added, in the same dtype."""
