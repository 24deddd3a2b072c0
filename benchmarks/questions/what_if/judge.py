"""Judge any method's results on the model itself, with no code of Limette's."""

from itertools import combinations

import numpy as np
import pandas as pd

from benchmarks.questions.subjects import with_values
from benchmarks.questions.what_if.limits import allows

TARGET = 1
_ROUNDING = 1e-12


class Judge:
    """A model, and the data by which a step is measured."""

    def __init__(self, model, data):
        self._model = model
        self._values = {name: np.unique(column) for name, column in data.items()}
        self._spreads = data.select_dtypes("number").std(ddof=0)

    def step(self, name, old, new):
        """In standard deviations of a number's column, and 1 for a category."""
        return abs(new - old) / self._spreads[name] if name in self._spreads else 1.0

    def single_changes(self, row, limits):
        """By brute force: for each column, the data's values in the limits that suffice alone."""
        found = {}
        for name in limits:
            values = np.array([each for each in self._values[name] if allows(limits, name, each)])
            if len(values) and (valid := self._valid(with_values(row, name, values))).any():
                found[name] = values[valid]
        return found

    def answer(self, row, limits, results, singles):
        """What a method's results for one row are worth. Only good ones are measured."""
        own = row.iloc[0].to_dict()
        changes = [
            {name: value for name, value in result.iloc[0].items() if value != own[name]}
            for result in results
        ]
        valid = [bool(self._valid(result)[0]) for result in results]
        kept = [all(allows(limits, *change) for change in each.items()) for each in changes]
        good = [each for each, *checks in zip(changes, valid, kept, strict=True) if all(checks)]
        sizes = [(len(each), self._distance(own, each)) for each in good]
        best_columns, best_distance = min(sizes, default=(np.nan, np.nan))
        steps = [self.step(name, own[name], new) for name in singles for new in singles[name]]
        alone = [next(iter(each.items())) for each in good if len(each) == 1]
        return {
            "results": len(results),
            "valid": sum(valid),
            "kept": sum(kept),
            "good": len(good),
            "different": len(set(map(frozenset, good))),
            "columns": sum(columns for columns, _ in sizes),
            "distance": sum(distance for _, distance in sizes),
            "best columns": best_columns,
            "best distance": best_distance,
            "needless": sum(self._has_needless(own, each) for each in good),
            "one suffices": bool(steps),
            "nearest": bool(steps)
            and best_columns == 1
            and best_distance <= min(steps) + _ROUNDING,
            "alone": len(alone),
            "overshot": sum(self._overshoots(name, own[name], new, singles) for name, new in alone),
        }

    def _valid(self, frame):
        return self._model.predict(frame) == TARGET

    def _distance(self, own, changes):
        return sum(self.step(name, own[name], new) for name, new in changes.items())

    def _has_needless(self, own, changes):
        """Whether a part of the changes would do."""
        sizes = range(1, len(changes))
        parts = [own | dict(part) for size in sizes for part in combinations(changes.items(), size)]
        return bool(parts) and bool(self._valid(pd.DataFrame(parts)).any())

    def _overshoots(self, name, old, new, singles):
        """Whether a smaller change of the same number would do."""
        if name not in self._spreads or name not in singles:
            return False
        return bool(np.abs(singles[name] - old).min() < abs(new - old))
