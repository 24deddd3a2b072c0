"""Rows of which some columns are held still, and some are texts whose words are features."""

import reprlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, final

import numpy as np

from limette.errors import LimetteError
from limette.explanation.instances import TableInstance, TextInstance
from limette.explanation.vocabulary import OF_ROW_WITH_WORDS
from limette.neighborhoods.base import Feature
from limette.neighborhoods.composite import CompositeNeighborhood, Member
from limette.neighborhoods.tabular.cells import is_missing
from limette.neighborhoods.tabular.dense import DenseTable
from limette.neighborhoods.tabular.neighborhood import RowInputs, RowNeighborhood
from limette.neighborhoods.tabular.options import TableOptions
from limette.neighborhoods.tabular.rows import Rows
from limette.neighborhoods.tabular.storage.frames import Frame, take_apart
from limette.neighborhoods.text.neighborhood import TextNeighborhood
from limette.neighborhoods.text.tokens import checked_text, token_finder
from limette.sampling.kernels import Kernel
from limette.sampling.masks import euclidean_design
from limette.sampling.perturbations import Perturbations

_find_words = token_finder("word", None)


class _Roles(NamedTuple):
    """Of a table's features: those that are drawn, held still, and texts, with their columns."""

    drawn: list[int]
    fixed: set[int]
    texts: Mapping[int, int]


@final
class PartialTable:
    """A dense table that draws only some of its columns."""

    def __init__(
        self, table: DenseTable, frame: Frame, options: TableOptions, kernel: Kernel
    ) -> None:
        self._table, self._kernel, self.digest = table, kernel, table.digest
        for column in options.text:
            _check_texts(options.header.name(column), frame.columns[column])
        firsts = list(enumerate(members[0] for members in table.members))
        fixed = {feature for feature, column in firsts if column in options.fixed}
        texts = {feature: column for feature, column in firsts if column in options.text}
        drawn = [feature for feature, _ in firsts if feature not in fixed and feature not in texts]
        if len(fixed) == len(firsts):
            raise LimetteError("fixed names every column, which leaves nothing to explain.")
        self._roles = _Roles(drawn, fixed, texts)

    @property
    def whole(self) -> DenseTable:
        """With all its columns."""
        return self._table

    def neighborhoods(self, rows: Rows) -> "list[PartialRow]":
        """One for each row."""
        return [
            PartialRow(row, self._roles, self._kernel) for row in self._table.neighborhoods(rows)
        ]


class _Inputs(NamedTuple):
    """Inputs yet to be built, with the texts of each column whose words are varied."""

    row: RowInputs
    size: int
    texts: dict[int, list[str]]


@final
class PartialRow(CompositeNeighborhood):
    """Its features are the columns that are drawn, and then each text's words.

    One law counts them all, so a column is off as often as a word, however many words there are.
    """

    holds_data = True
    constant_output_cure = "Check that the model reads the columns that are not fixed."

    def __init__(self, row: RowNeighborhood, roles: _Roles, kernel: Kernel) -> None:
        self._row, self._drawn, names = row, roles.drawn, row.instance.names
        texts = dict(_text_members(row, roles, kernel))
        still = sorted((roles.fixed | roles.texts.keys()) - texts.keys())
        members = [Member("", _cells(row, roles.drawn), len(roles.drawn))] * bool(roles.drawn)
        members += texts.values()
        members += [Member("Other columns", _cells(row, still))] * bool(still)
        super().__init__(members)
        if not self._features:
            raise LimetteError(
                "There is nothing to explain: the row's texts have no words, and no other column "
                "may change."
            )
        self._columns = {names[feature]: column for feature, column in roles.texts.items()}
        words = self._features - len(roles.drawn)
        self.design = (
            row.design_for(roles.drawn, words, kernel)
            if roles.drawn
            else euclidean_design(words, kernel)
        )
        self.input_bytes += row.input_bytes
        self.batch_key = "partial", row.batch_key
        self.warnings = row.warnings_on(roles.drawn)
        self.poor_fit_cures = row.poor_fit_cures
        self.vocabulary = OF_ROW_WITH_WORDS if roles.texts else row.vocabulary

    @property
    def row(self) -> RowNeighborhood:
        """That of all its columns."""
        return self._row

    @property
    def drawn(self) -> list[int]:
        """Those of that one's features that are its own first."""
        return self._drawn

    def feature(self, position: int) -> Feature:
        if position < len(self._drawn):
            return self._row.feature(self._drawn[position])
        return super().feature(position)

    def coded(self) -> tuple[str, ...]:
        return self._row.coded()

    def feature_names(self) -> tuple[str, ...]:
        columns = (self._row.instance.names[feature] for feature in self._drawn)
        return (*columns, *(super().feature_names() or ()))

    def original(self) -> _Inputs:
        return _Inputs(self._row.original(), 1, {})

    def perturb(self, perturbations: Perturbations) -> _Inputs:
        drawn, count = perturbations.of(slice(len(self._drawn))), len(perturbations)
        shape = count, len(self._row.instance.names)
        quantiles, shifts = np.full(shape, np.nan), None
        if drawn.quantiles is not None:
            quantiles[:, self._drawn] = drawn.quantiles
        if drawn.shifts is not None:
            shifts = np.zeros(shape)
            shifts[:, self._drawn] = drawn.shifts
        texts = {self._columns[name]: own for name, own in self._variants(perturbations).items()}
        return _Inputs(self._row.perturb(Perturbations(None, quantiles, shifts)), count, texts)

    def collate(self, inputs: Sequence[_Inputs]) -> Any:
        table = self._row.collate([some.row for some in inputs])
        if not (varied := {column for some in inputs for column in some.texts}):
            return table
        frame = take_apart(table)
        columns = list(frame.columns)
        for column in varied:
            values, start = columns[column].values(), 0
            for some in inputs:
                if column in some.texts:
                    values[start : start + some.size] = some.texts[column]
                start += some.size
            columns[column] = columns[column].holding(values)
        return frame.assemble(columns)


def _text_members(
    row: RowNeighborhood, roles: _Roles, kernel: Kernel
) -> Iterator[tuple[int, Member]]:
    """Of the features that are texts with words."""
    for feature in roles.texts:
        name, value = row.instance.names[feature], row.value(feature)
        text = "" if is_missing(value) else checked_text(value, f"The row's {name!r}")
        if not len(spans := _find_words(text)):
            continue
        if feature in roles.fixed:
            yield feature, Member(name, TextInstance(text))
        else:
            yield feature, Member.of(name, TextNeighborhood(text, spans, Kernel()))


def _cells(row: RowNeighborhood, features: Sequence[int]) -> TableInstance:
    names, values = row.instance.names, row.instance.values
    return TableInstance(tuple(names[j] for j in features), tuple(values[j] for j in features))


def _check_texts(name: str, column: Any) -> None:
    if column.is_categorical:
        raise LimetteError(
            f"text names {name!r}, whose dtype is a category and can hold no new texts. Convert "
            "the column to strings."
        )
    for value in column.values():
        if not (isinstance(value, str) or is_missing(value)):
            raise LimetteError(
                f"text names {name!r}, which holds {reprlib.repr(value)}. Give it strings and "
                "missing values only, or leave it out of text."
            )
