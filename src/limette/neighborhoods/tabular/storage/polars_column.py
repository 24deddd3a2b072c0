"""Columns of Polars frames."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, final

from numpy.typing import NDArray

from limette.arrays import Bools, Floats, Ints
from limette.neighborhoods.tabular.cells import is_missing, kind_of
from limette.neighborhoods.tabular.storage.protocol import Column


def polars_frame(names: Sequence[str], columns: Sequence[Column]) -> Any:
    """A frame of the columns, under these names."""
    import polars as pl

    return pl.DataFrame({name: c.native for name, c in zip(names, columns, strict=True)})


@contextmanager
def _plain_errors() -> Iterator[None]:
    """A failed cast is a ValueError in every other library."""
    import polars as pl

    try:
        yield
    except pl.exceptions.PolarsError as error:
        raise ValueError(error) from error


@final
@dataclass(frozen=True, slots=True, eq=False)
class PolarsColumn:
    """A `Column` over a Series."""

    native: Any

    @property
    def is_categorical(self) -> bool:
        import polars as pl

        return isinstance(self.native.dtype, pl.Categorical | pl.Enum)

    def __len__(self) -> int:
        return len(self.native)

    def values(self) -> list[Any]:
        return list(self.native.to_list())

    def ordered(self) -> tuple[NDArray[Any], Bools] | None:
        import polars as pl

        series, dtype = self.native, self.native.dtype
        if dtype.is_float() or (dtype.is_integer() and not str(dtype).endswith("128")):
            return series.fill_null(0).to_numpy(), series.is_null().to_numpy()
        if isinstance(dtype, pl.Date | pl.Datetime | pl.Duration):
            return series.to_numpy(), series.is_null().to_numpy()
        return None

    def ranking(self) -> list[Any]:
        import polars as pl

        dtype = self.native.dtype
        return list(dtype.categories) if isinstance(dtype, pl.Enum) else []

    def take(self, positions: Ints) -> Column:
        return PolarsColumn(self.native.gather(positions))

    def matches(self, other: Column) -> bool:
        return isinstance(other, PolarsColumn) and other.native.dtype == self.native.dtype

    def followed_by(self, other: Column) -> Column:
        return PolarsColumn(self.native.clone().append(other.native))

    def holding(self, values: Sequence[Any]) -> Column:
        import polars as pl

        dtype = self.native.dtype
        if not dtype.is_float():
            values = [None if is_missing(value) else value for value in values]
        with _plain_errors():
            return PolarsColumn(pl.Series(values, strict=False).cast(dtype, strict=False))

    def widened(self, value: Any) -> Column:
        import polars as pl

        dtype = self.native.dtype
        if isinstance(dtype, pl.Enum) and isinstance(value, str):
            dtype = pl.Enum([*dtype.categories, value])
        elif isinstance(dtype, pl.Decimal) and isinstance(value, Decimal):
            dtype = pl.Decimal(38, max(dtype.scale, -int(value.as_tuple().exponent)))
        elif dtype == pl.Null or (dtype.is_numeric() and kind_of(value) == "number"):
            dtype = pl.Series([value]).dtype
        with _plain_errors():
            return PolarsColumn(self.native.cast(dtype))

    def as_floats(self) -> Column:
        return self if self.native.dtype.is_float() else PolarsColumn(self.native.cast(float))

    def shifted(self, amounts: Floats) -> Column:
        import polars as pl

        return PolarsColumn((self.native + pl.Series(amounts)).cast(self.native.dtype))
