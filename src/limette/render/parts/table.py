"""A row, as its cells."""

from typing import TypeAlias

from limette.explanation.instances import Cell, TableInstance
from limette.render.chart import Bar
from limette.render.parts.base import PartView

_OPEN_CELLS = 15
_FOLDED_CELLS = 100

_Cells: TypeAlias = list[tuple[str, Cell, Bar | None]]


class TableView(PartView):
    """Only a page shows it: elsewhere the bars' names give the values."""

    content: TableInstance
    styles = ("parts/table.css",)

    def own_words(self) -> str:
        cells = (*self.content.names[:_FOLDED_CELLS], *self.content.values[:_FOLDED_CELLS])
        return " ".join(cell for cell in cells if isinstance(cell, str))

    def cells(self) -> tuple[_Cells, _Cells, int]:
        """In the row's own order: those in the open, those folded away, and how many of these.

        In a wide row, those without a bar are folded.
        """
        bars = {bar.item.features[0]: bar for bar in self.bars}
        pairs = enumerate(zip(self.content.names, self.content.values, strict=True), self.start)
        cells = [(name, value, bars.get(position)) for position, (name, value) in pairs]
        folded = [] if len(cells) <= _OPEN_CELLS else [cell for cell in cells if cell[2] is None]
        shown = [cell for cell in cells if cell[2] is not None] if folded else cells
        # Bars and cells share the 30 KB that a report may take.
        return shown, folded[: max(_FOLDED_CELLS - 3 * len(bars), 0)], len(folded)
