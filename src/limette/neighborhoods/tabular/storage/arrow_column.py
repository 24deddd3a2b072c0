"""Columns of Arrow tables and record batches."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, final

from numpy.typing import NDArray

from limette.arrays import Bools, Floats, Ints
from limette.neighborhoods.tabular.cells import is_missing, kind_of
from limette.neighborhoods.tabular.storage.protocol import Column

# Arrow can neither take from these nor search them.
_VIEWS = ("string_view", "binary_view")


def arrow_column(array: Any) -> Column:
    """An array, in one chunk or several, as a `Column`."""
    return ArrowColumn(array.combine_chunks() if hasattr(array, "chunks") else array)


def arrow_table(table_type: Any, schema: Any, columns: Sequence[Column]) -> Any:
    """A table or record batch of the columns, in the schema but for any widened types."""
    import pyarrow as pa

    arrays = [column.native for column in columns]
    fields = [field.with_type(array.type) for field, array in zip(schema, arrays, strict=True)]
    return table_type.from_arrays(arrays, schema=pa.schema(fields, schema.metadata))


@final
@dataclass(frozen=True, slots=True, eq=False)
class ArrowColumn:
    """A `Column` over an array."""

    native: Any

    @property
    def is_categorical(self) -> bool:
        return self._is("dictionary")

    def __len__(self) -> int:
        return len(self.native)

    def values(self) -> list[Any]:
        return list(self.native.to_pylist())

    def ordered(self) -> tuple[NDArray[Any], Bools] | None:
        if not self._is("integer", "floating", "timestamp", "date", "duration"):
            return None
        filled = self.native.fill_null(0) if self._is("integer") else self.native
        null = self.native.is_null()
        return filled.to_numpy(zero_copy_only=False), null.to_numpy(zero_copy_only=False)

    def ranking(self) -> list[Any]:
        is_ranked = self.is_categorical and self.native.type.ordered
        return list(self.native.dictionary.to_pylist()) if is_ranked else []

    def take(self, positions: Ints) -> Column:
        if self._is(*_VIEWS):
            copy = self.native.cast("large_binary")
            return ArrowColumn(copy.take(positions).cast(self.native.type))
        return ArrowColumn(self.native.take(positions))

    def matches(self, other: Column) -> bool:
        return (
            isinstance(other, ArrowColumn)
            and other.native.type == self.native.type
            and (not self.is_categorical or other.native.dictionary == self.native.dictionary)
        )

    def followed_by(self, other: Column) -> Column:
        import pyarrow as pa

        return ArrowColumn(pa.concat_arrays([self.native, other.native]))

    def holding(self, values: Sequence[Any]) -> Column:
        import pyarrow as pa
        import pyarrow.compute as pc

        if not self._is("floating"):
            values = [None if is_missing(value) else value for value in values]
        if not self.is_categorical:
            return ArrowColumn(pa.array(values, self.native.type))
        levels = self.native.dictionary
        wanted, known = pa.array(values, levels.type), levels
        if ArrowColumn(levels)._is(*_VIEWS):
            wanted, known = wanted.cast("large_binary"), known.cast("large_binary")
        return self._coded(pc.index_in(wanted, known), levels)

    def widened(self, value: Any) -> Column:
        import pyarrow as pa

        if self.is_categorical:
            levels = self.native.dictionary
            more = pa.concat_arrays([levels, pa.array([value], levels.type)])
            return self._coded(self.native.indices, more)
        if self._is("decimal") and isinstance(value, Decimal):
            scale = max(self.native.type.scale, pa.scalar(value).type.scale)
            return ArrowColumn(self.native.cast(pa.decimal128(38, scale)))
        if self._is("null") or (self._is("integer", "floating") and kind_of(value) == "number"):
            return ArrowColumn(self.native.cast(pa.scalar(value).type))
        return self

    def as_floats(self) -> Column:
        return self if self._is("floating") else ArrowColumn(self.native.cast("double", safe=False))

    def shifted(self, amounts: Floats) -> Column:
        import pyarrow.compute as pc

        return ArrowColumn(pc.add(self.native.cast("double"), amounts).cast(self.native.type))

    def _is(self, *families: str) -> bool:
        import pyarrow as pa

        return any(getattr(pa.types, f"is_{family}")(self.native.type) for family in families)

    def _coded(self, codes: Any, levels: Any) -> Column:
        dtype = self.native.type
        return ArrowColumn(
            self.native.from_arrays(codes.cast(dtype.index_type), levels, ordered=dtype.ordered)
        )
