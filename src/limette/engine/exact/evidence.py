"""Explain rows whose outputs are known, from what was read of the model."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace

import numpy as np

from limette.arrays import Floats
from limette.engine import advice, budget
from limette.engine.evidence import Evidence, read_only_samples
from limette.engine.exact.outputs import Outputs
from limette.engine.exact.results import Answered, results
from limette.engine.exact.trials import ExactTrier
from limette.engine.faults import Changes, Faults
from limette.engine.options import Options
from limette.engine.refits import Refit, Refits, leading_columns
from limette.engine.targets import check_link, choose_target, find_target
from limette.exact.clipping import is_clipped
from limette.exact.fits import Fits
from limette.exact.fitter import Fitter, Rows
from limette.exact.model import CHECKED_ROWS
from limette.exact.structure import MisreadError, NotExactError
from limette.explanation.result import Explanation, Label, LazySamples, Samples
from limette.models.protocol import Decision
from limette.sampling.cache import Cache
from limette.sampling.sample import WeightedSample
from limette.threads import one_blas_thread

_BOUND = float(np.log(1 / advice.LOGIT_MARGIN - 1))
_SAMPLES = 2048
_CLIPPED = (
    f"{advice.NEAR_CERTAIN}. These weights are of its true log-odds, which sampling would clip. "
    "To compare with sampled ones, leave out exact."
)


@dataclass(frozen=True, eq=False)
class ExactEvidence:
    """All that is needed to explain any output for some rows, without the model.

    Attributes:
        fitter: The closed forms.
        outputs: How its sums become the model's outputs.
        options: The call's, with the link decided.
        forced: Whether to keep log-odds that sampling would clip.
        answered: The rows.
        rows: The same, as the fitter takes them.
    """

    fitter: Fitter
    outputs: Outputs
    options: Options
    forced: bool
    answered: Sequence[Answered]
    rows: Rows

    def explanations(self) -> list[Explanation | NotExactError]:
        """Of the target that the options ask for."""
        options, meaning = self.options, self.outputs.meaning
        by_column: dict[int, list[int]] = defaultdict(list)
        for place, row in enumerate(self.answered):
            target = choose_target(options, meaning, row.outputs, row.predicted_labels)
            by_column[target.columns[0]].append(place)
        found: dict[int, Explanation | NotExactError] = {}
        for column, places in by_column.items():
            found |= zip(places, self._of_column(column, places), strict=True)
        return [found[place] for place in range(len(found))]

    def whole(self) -> Explanation | NotExactError:
        """The only row's explanation, able to draw its samples and to explain other targets."""
        (result,) = self.explanations()
        if isinstance(result, NotExactError):
            return result
        return replace(result, samples=LazySamples(self._samples), _refit=Refit(self, result))

    def for_target(self, label: Label) -> Explanation:
        """The only row's explanation of another target."""
        result = replace(self, forced=True)._of_label(label)  # There is no model to sample.
        assert isinstance(result, Explanation)
        return replace(result, _refit=Refit(self, result))

    def refit(self, label: Label, changes: Changes) -> Explanation:
        """See `Refittable`. What has no closed form is fitted to samples of what was read."""
        options = self.options.changed(changes)
        check_link(options, self.outputs.meaning)
        (row,) = self.answered
        # A copy, as it may be given a warning that is not true of the result in hand.
        row = row._replace(neighborhood=copy(row.neighborhood))
        changed = replace(self, options=options.decided(self.outputs.log_odds), answered=[row])
        if changed.options.logits == self.outputs.log_odds:
            result = changed._of_label(label)
            if isinstance(result, Explanation):
                return replace(result, _refit=Refit(changed, result))
        meaning, decision = self.outputs.meaning, None
        if row.predicted_labels is not None:
            columns = tuple(map(meaning.labels.index, row.predicted_labels))
            decision = Decision(columns, row.threshold)
        with one_blas_thread():
            sample, outputs = self._sampled()
        sampled = Evidence(row.neighborhood, sample, outputs, meaning, options, 1, decision)
        return sampled.refit(label, {})

    def without_data(self, result: Explanation) -> Refits:
        """See `Refittable`."""
        labels = self.outputs.meaning.labels
        columns = leading_columns(self.answered[0].outputs, (labels.index(result.target),))
        found = (self.for_target(labels[column]) for column in columns.tolist())
        return Refits(labels, {own.target: replace(own, _refit=None) for own in found})

    def _of_label(self, label: Label) -> Explanation | NotExactError:
        with one_blas_thread():
            (result,) = self._of_column(find_target(label, self.outputs.meaning).columns[0], [0])
        return result

    def _of_column(self, column: int, places: list[int]) -> Iterator[Explanation | NotExactError]:
        options, model = self.options, self.fitter.model
        answered, rows = (
            [self.answered[place] for place in places],
            self.rows.take(np.array(places)),
        )
        source, sign, shift = self.outputs.source(column)
        offsets, d = model.offsets, rows.places.shape[1]
        count, offset = min(options.num_features or d, d), float(offsets[source])
        fits = self.fitter.fit(source, rows, count, options.selection, options.interactions)

        sums = fits.own[:, None] + offset if len(offsets) == 1 else model.sums(rows.tested)
        agrees = self.outputs.agree(sums, np.array([row.outputs for row in answered]))
        clipped = np.zeros(len(places), bool)
        if options.link == "logit":
            draws = model.draws(CHECKED_ROWS)
            drawn, largest = (draws.sums[:, source], draws.weights), np.abs(fits.slopes).max(axis=1)
            clipped = is_clipped(self.fitter.reach(fits), largest, offset, drawn, _BOUND)
        scale = sign, sign * offset + shift
        found = list(results(answered, fits, column, scale, self.outputs.meaning, options))
        trier = ExactTrier(self.fitter, source, scale, options)
        for place, warnings in _advice(trier, answered, rows, fits, found):
            found[place] = replace(found[place], warnings=(*found[place].warnings, *warnings))
        checks = zip(answered, found, agrees.tolist(), clipped.tolist(), strict=True)
        for row, result, agreed, is_cut in checks:
            if not agreed:
                yield MisreadError()
            elif is_cut and not self.forced:
                row.neighborhood.warnings += (advice.SAMPLED_FOR_CLIPPING,)
                yield NotExactError('link="logit" clips the log-odds near this row')
            else:
                yield replace(result, warnings=(*result.warnings, _CLIPPED)) if is_cut else result

    def _samples(self) -> Samples:
        sample, outputs = self._sampled()
        return read_only_samples(sample.masks(), outputs, sample.weights.copy())

    def _sampled(self) -> tuple[WeightedSample, Floats]:
        """The outputs come from what was read, so training the model again does not change them."""
        (row,), options, model = self.answered, self.options, self.fitter.model
        design = budget.planned(row.neighborhood.design, options)
        usual = budget.round_up(_SAMPLES + budget.baseline_calls(design), options.budget)
        sample = design.sample(options.num_samples or usual, options.seed, Cache())
        inputs = model.inputs_at(model.levels_of(sample)[:, 1:], self.rows.inputs[:, 0])
        return sample, np.vstack([row.outputs, self.outputs.of(model.sums_at(inputs))])


def _advice(
    trier: ExactTrier,
    answered: Sequence[Answered],
    rows: Rows,
    fits: Fits,
    found: Sequence[Explanation],
) -> Iterator[tuple[int, Iterable[str]]]:
    """The place of each result whose fit calls for warnings, and those."""
    faulty = {}
    for place, (row, result) in enumerate(zip(answered, found, strict=True)):
        has_weights = any(item.weight for item in result.attributions)
        if result.fidelity is None:
            yield place, [advice.never_changed(row.neighborhood)]
        elif faults := Faults.of(result, has_weights, row.threshold):
            faulty[place] = faults
    tried = trier.trials(rows, fits, faulty, found) if faulty else []
    for (place, faults), trials in zip(faulty.items(), tried, strict=True):
        untested = advice.guesses(faults, trier.options, answered[place].neighborhood)
        yield place, advice.on_faults(faults, trials, untested)
