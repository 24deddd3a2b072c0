"""Which columns a LightGBM model took as pandas categories.

It keeps their levels in the columns' order, but not which columns they were. Its list of
categorical features is no guide: that lacks ordered categories, and may name plain integers.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from limette.cli.reading.column import Column
from limette.cli.reading.names import loosely
from limette.cli.reading.numbers import as_numbers
from limette.cli.reading.schema import Expectation, Schema, lost_categories


def with_levels(schema: Schema, columns: Sequence[list[Column]]) -> Schema:
    """The schema with each list of levels at the column whose cells it fits best."""
    booster = schema.booster
    lists, params = booster.pandas_categorical, booster.params
    declared = params.get("categorical_column") or params.get("categorical_feature") or []
    ranges = booster.dump_model(num_iteration=1)["feature_infos"]
    trained = [ranges.get(name) for name in booster.feature_name()]
    scores = np.array(
        [_scores(files, trained[j], lists, j in declared) for j, files in enumerate(columns)]
    )
    earliest = _best_positions(scores)
    latest = [len(columns) - 1 - j for j in _best_positions(scores[::-1, ::-1])[::-1]]
    expected = dict(schema.expected)
    for levels, one, other in zip(lists, earliest, latest, strict=True):
        if one != other and not _are_codes(levels) and (trained[one] or trained[other]):
            raise lost_categories()
        expected[one] = Expectation(None, levels, as_category=True)
    return replace(schema, expected=expected)


def _are_codes(levels: Sequence[Any]) -> bool:
    return levels == list(range(len(levels)))


def _scores(files: list[Column], trained: Any, lists: Sequence[Any], is_declared: bool) -> Any:
    """For each list: do more cells look like its levels, or like the numbers seen in training?"""
    low, high = (trained["min_value"], trained["max_value"]) if trained else (0, -1)
    # A category was trained on as its codes, with -1 for a gap.
    if low < -1 or low % 1 or high % 1 or high >= max(map(len, lists)):
        return [-math.inf] * len(lists)
    text = pd.Series([loosely(t) for one in files for t in one.cells.text.unique()], dtype=object)
    spelled = text.replace({"true": "1", "false": "0"}).str.replace(",", ".")
    numbers = as_numbers(spelled)
    in_range = (numbers.between(low, high) if trained else numbers.notna()).sum()
    scores = []
    for levels in lists:
        known = text.isin([loosely(str(level)) for level in levels]) | numbers.isin(levels)
        # Lesser signs: codes start at 0; and where they are the levels, either column would do.
        signs = int(low <= 0 if trained else is_declared) + (is_declared and _are_codes(levels))
        score = 3 * np.sign(known.sum() - in_range) + signs
        scores.append(score if high < len(levels) else -math.inf)
    return scores


def _best_positions(scores: Any) -> list[int]:
    """A rising position for each list, with the highest total score; of equals, the earliest."""
    count = scores.shape[1]
    best: list[tuple[float, list[int]]] = [(0, []), *[(-math.inf, [])] * count]
    for position, own in enumerate(scores):
        for placed in reversed(range(count)):
            total, positions = best[placed]
            if total + own[placed] > best[placed + 1][0]:
                best[placed + 1] = total + own[placed], [*positions, position]
    if not best[-1][1]:
        raise lost_categories()
    return best[-1][1]
