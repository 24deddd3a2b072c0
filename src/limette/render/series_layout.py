"""What frames the views of a time series, and where many series have their weight."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import cast

import numpy as np

from limette.explanation.result import Explanation
from limette.explanation.series import SeriesInstance
from limette.render.layout import Breakdown, Layout

_POSITIONS = _MOST_CHANNELS = 12


class SeriesLayout(Layout):
    """That of a prediction, with the styles of a series."""

    styles = ("series.css",)

    @staticmethod
    def breakdowns(explanations: Sequence[Explanation]) -> list[Breakdown]:
        """By channel, and by position. A window's weight is spread evenly over its steps."""
        channels: dict[str, float] = defaultdict(float)
        positions, bounds = np.zeros(_POSITIONS), np.linspace(0, 1, _POSITIONS + 1)
        for explanation in explanations:
            series = cast(SeriesInstance, explanation.instance)
            names: dict[object, str] = dict(enumerate(series.channels))
            for item in (own for own in explanation.attributions if len(own.features) == 1):
                if item.value in names:
                    channels[names[item.value]] += abs(item.weight)
                for start, end in item.spans if len(series.edges) > 2 else ():
                    covered = np.diff((bounds * series.steps).clip(start, end))
                    positions += abs(item.weight) * covered / max(end - start, 1)
        found = []
        if total := sum(channels.values()):
            ranked = sorted(channels.items(), key=lambda pair: -pair[1])
            shares = [(name, weight / total) for name, weight in ranked[:_MOST_CHANNELS]]
            if others := ranked[_MOST_CHANNELS:]:
                shares.append((f"{len(others):,} others", sum(w for _, w in others) / total))
            found.append(Breakdown("By channel", shares))
        if positions.any():
            places = [f"{100 * a:.0f}–{100 * b:.0f}%" for a, b in pairwise(bounds)]
            parts = (positions / positions.sum()).tolist()
            found.append(Breakdown("By position", list(zip(places, parts, strict=True))))
        return found
