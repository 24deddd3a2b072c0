"""A model that has been read, and checked against its own outputs."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, final

import numpy as np

from limette.arrays import Floats
from limette.engine.batching import Sender
from limette.engine.exact.evidence import ExactEvidence
from limette.engine.exact.outputs import Outputs
from limette.engine.exact.results import Answered
from limette.engine.options import Options
from limette.engine.shortcut import Guide
from limette.engine.targets import predicted_labels
from limette.exact.bins import BinsFitter
from limette.exact.control import TreeGuide, has_tree_control
from limette.exact.fitter import Fitter, Rows
from limette.exact.model import CHECKED_ROWS, TableModel
from limette.exact.structure import NotExactError, Structure
from limette.exact.values import ShapleyFitter, ValuesFitter
from limette.explanation.result import Explanation
from limette.models.protocol import Decision, Model
from limette.neighborhoods.tabular.dense import BYTES_PER_CELL, DenseTable
from limette.neighborhoods.tabular.neighborhood import RowNeighborhood
from limette.sampling.cache import Cache
from limette.sampling.kernels import Kernel
from limette.threads import one_blas_thread

# What the rows that are explained together may hold.
_MAX_BYTES = 1 << 26
# Pairs are found row by row, and an interruption loses the rows that are under way.
_ROWS_WITH_PAIRS = 32


@final
class CheckedModel:
    """Making one sends the model a few hundred drawn rows.

    Raises:
        NotExactError: If the model gives other outputs than what was read of it.
    """

    def __init__(
        self,
        structure: Structure,
        table: DenseTable,
        kernel: Kernel,
        model: Model,
        sender: Sender,
        max_nodes: float,
    ) -> None:
        with one_blas_thread():
            self._model, self._read = model, TableModel(structure, table, max_nodes)
            self._draws = draws = self._read.draws(CHECKED_ROWS)
            answers = self._answers(sender)
            meaning, inputs = model.meaning(answers), self._read.inputs_at(draws.levels)
            self._outputs = Outputs.matching(structure, draws.sums, answers, meaning, inputs)
            by_values = ShapleyFitter if kernel.is_shapley else ValuesFitter
            kind = BinsFitter if table.features.method.by_bin else by_values
            self._fitter: Fitter = kind(self._read, kernel)
        self._takes_largest = False
        self._draw_cache = lru_cache(1)(lambda seed, budget: Cache())
        self._row_bytes = self._read.factors.at(inputs[:, :1]).nbytes + 64 * len(table.members)

    def most_rows(self, options: Options) -> int:
        """How many to explain together."""
        most = max(1, _MAX_BYTES // self._row_bytes)
        return min(most, _ROWS_WITH_PAIRS) if options.interactions else most

    def still_agrees(self, sender: Sender) -> bool:
        """Send those rows again."""
        return bool(self._outputs.agree(self._draws.sums, self._answers(sender)).all())

    def why_not(self, options: Options) -> str | None:
        """Why what the options ask for is no sum, if it is none."""
        if options.is_undecided or options.logits == self._outputs.log_odds:
            is_value = self._outputs.log_odds and self._outputs.meaning.unit != "probability"
            return "the model's output is the sigmoid of a sum" if is_value else None
        if options.logits:
            return 'it is the output that is a sum, and not its log-odds: try link="identity"'
        return 'it is the log-odds that are a sum, and not the probability: try link="logit"'

    def guides(self, rows: Sequence[RowNeighborhood], options: Options) -> Sequence[Guide | None]:
        """For rows that are to be sampled. They must have one `batch_key`, as in `explain`."""
        if not (self._outputs.log_odds and has_tree_control(self._fitter)):
            return [None] * len(rows)
        inputs = self._read.inputs_of(_table(rows))
        draws = self._draw_cache(options.seed, options.budget)
        pairs = zip(inputs.T, _places(rows), strict=True)
        return [TreeGuide(self._fitter, own, places, draws) for own, places in pairs]

    def explain(
        self,
        rows: Sequence[RowNeighborhood],
        options: Options,
        sender: Sender,
        *,
        forced: bool,
        whole: bool,
    ) -> Sequence[Explanation | NotExactError]:
        """Each row's explanation, or why it has none. `whole` adds samples and `for_target`."""
        with one_blas_thread():
            outputs, decisions = self._ask(rows, sender)
            inputs = self._read.inputs_of(_table(rows))
            meaning = self._outputs.meaning
            labels = {own: predicted_labels(meaning, own) for own in set(decisions)}
            answered = [
                Answered(row, own, labels[decision], decision.threshold if decision else None)
                for row, own, decision in zip(rows, outputs, decisions, strict=True)
            ]
            read = Rows(inputs, self._read.factors.at(inputs), _places(rows))
            options = options.decided(self._outputs.log_odds)
            evidence = ExactEvidence(self._fitter, self._outputs, options, forced, answered, read)
            return [evidence.whole()] if whole else evidence.explanations()

    def _ask(
        self, rows: Sequence[RowNeighborhood], sender: Sender
    ) -> tuple[Floats, list[Decision | None]]:
        """The model's outputs and decisions at the rows themselves."""

        def build(some: slice) -> Any:
            return _table(rows[some])

        size = rows[0].input_bytes
        outputs = sender.call(self._model, build, len(rows), size)
        each = [Decision((column,)) for column in range(outputs.shape[1])]
        largest: list[Decision | None] = [each[c] for c in outputs.argmax(axis=1).tolist()]
        # But for ties, a library's own `predict` takes the largest probability or has a threshold,
        # which a decision shows. Once the former is seen, that second call is spared.
        if self._takes_largest and (outputs == outputs.max(axis=1)[:, None]).sum() == len(rows):
            return outputs, largest
        decisions = sender.decisions(self._model, build, outputs, size)
        self._takes_largest = self._outputs.meaning.unit == "probability" and decisions == largest
        return outputs, decisions

    def _answers(self, sender: Sender) -> Floats:
        table, levels = self._read.table, self._draws.levels
        size = BYTES_PER_CELL * table.header.width
        return sender.call(self._model, lambda b: table.at_levels(levels[:, b]), CHECKED_ROWS, size)


def _table(rows: Sequence[RowNeighborhood]) -> Any:
    return rows[0].collate([row.original() for row in rows])


def _places(rows: Sequence[RowNeighborhood]) -> Any:
    return np.array([row.places for row in rows])
