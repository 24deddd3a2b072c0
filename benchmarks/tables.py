"""Results as Markdown."""

import re

_TABLE = re.compile(r"^(\|.*\|)\n\|[-:| ]+\|\n((?:\|.*\|(?:\n|\Z))+)", re.MULTILINE)


def markdown_table(header, rows, *, numbers=True):
    """A table whose first column is text and whose others are numbers, or text too."""
    rule = ("---", *["---:" if numbers else "---"] * (len(header) - 1))
    return "".join(f"| {' | '.join(map(str, row))} |\n" for row in (header, rule, *rows))


def _cells(line):
    return [cell.strip().strip("*") for cell in line[1:-1].split("|")]


def read_cell(markdown, row, column):
    """The first cell with this row's label and this column's title, without bold. Or None."""
    for header, body in _TABLE.findall(markdown):
        titles = _cells(header)
        for cells in map(_cells, body.splitlines()):
            if cells[0] == row and column in titles:
                return cells[titles.index(column)]
    return None
