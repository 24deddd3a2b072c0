"""Where the dots of a plot go, and a page's drawing of them."""

import numpy as np
from markupsafe import Markup

from limette.arrays import Floats, Ints
from limette.render.chart import Axis
from limette.render.formats import typeset
from limette.render.model.values import COLOURS

_SWARM_BINS = 150
# So many dots of equal weight fill a swarm's height. More are pressed together.
_LOOSE_DOTS = 9
# A page draws dots a colour at a time. In ever thinner layers, the last does not hide the others.
_LAYERS = (0.5, 0.78, 0.92, 0.98)
_GRID = 999


def thinned(most: int, *coordinates: Floats) -> Ints:
    """The places of so many dots, in a random order: the outermost, and others by lot."""
    order = np.random.default_rng(0).permutation(len(coordinates[0]))
    if len(order) <= most:
        return order
    ends = np.unique([end for own in coordinates for end in (own.argmin(), own.argmax())])
    return np.concatenate([order[~np.isin(order, ends)][: most - len(ends)], ends])


def shares(values: Floats, axis: Axis) -> Floats:
    """As `Axis.place`."""
    if axis.high == axis.low:
        return np.full(len(values), 0.5)
    placed: Floats = ((values - axis.low) / (axis.high - axis.low)).clip(0, 1)
    return placed


def swarm(weights: Floats, axis: Axis) -> Floats:
    """Offsets from −1 to 1 that set dots of nearly equal weight side by side."""
    bins = np.rint(shares(weights, axis) * _SWARM_BINS).astype(np.intp)
    order = np.argsort(bins, kind="stable")
    turns = np.empty(len(bins), np.intp)
    turns[order] = np.arange(len(bins)) - bins[order].searchsorted(bins[order])
    crowds = np.bincount(bins)[bins]
    # By the root of a crowd's size, so that a pile at zero leaves the others some height.
    heights = np.sqrt(crowds / max(crowds.max(initial=0), _LOOSE_DOTS))
    steps = (turns + 1) // 2 * np.where(turns % 2, 1, -1)
    return np.asarray(steps / np.maximum(crowds // 2, 1) * heights, float)


def _svg(across: Floats, up: Floats, codes: Ints, line: Floats | None = None) -> Markup:
    """Dots, and a line of (k, 2) points, at shares of a box of any shape."""
    xs, ys = _on_grid(across, up)
    paths = []
    for layer in np.split(np.arange(len(codes)), [int(end * len(codes)) for end in _LAYERS]):
        for code in dict.fromkeys(codes[layer].tolist()):
            own = layer[codes[layer] == code]
            points = dict.fromkeys(zip(xs[own].tolist(), ys[own].tolist(), strict=True))
            moves = "".join(f"M{x} {y}h0" for x, y in points)
            paths.append(f'<path stroke="{COLOURS[code]}" d="{moves}"/>')
    if line is not None and len(line) > 1:
        moves = " ".join(f"{x} {y}" for x, y in zip(*_on_grid(*line.T), strict=True))
        paths.append(f'<path class="lr-trend" d="M{moves}"/>')
    box = f'viewBox="0 0 {_GRID} {_GRID}" preserveAspectRatio="none" aria-hidden="true"'
    return Markup(f"<svg {box}>{''.join(paths)}</svg>")


def swarm_svg(weights: Floats, codes: Ints, axis: Axis, most: int) -> Markup:
    """A beeswarm of up to so many dots."""
    drawn = thinned(most, weights)
    return _svg(shares(weights[drawn], axis), (1 + swarm(weights[drawn], axis)) / 2, codes[drawn])


def scatter_svg(
    across: tuple[Floats, Axis],
    up: tuple[Floats, Axis],
    codes: Ints,
    line: Floats | None,
    most: int,
) -> Markup:
    """A scatter plot of up to so many dots, with a line of (k, 2) points in the same units."""
    drawn = thinned(most, across[0], up[0])
    if line is not None:
        line = np.column_stack([shares(line[:, 0], across[1]), shares(line[:, 1], up[1])])
    return _svg(shares(*across)[drawn], shares(*up)[drawn], codes[drawn], line)


def ticks(axis: Axis, most: int = 5) -> list[tuple[float, str]]:
    """Round numbers within it, with their labels."""
    from matplotlib.ticker import MaxNLocator

    found = MaxNLocator(most, steps=[1, 2, 5, 10]).tick_values(axis.low, axis.high).tolist()  # type: ignore[attr-defined]
    within = [tick for tick in found if axis.low <= tick <= axis.high] or [axis.low]
    comma = "," if max(-axis.low, axis.high) >= 10_000 else ""  # None in a year.
    return [(tick, typeset(f"{tick:z{comma}.12g}")) for tick in within]


def _on_grid(across: Floats, up: Floats) -> tuple[Ints, Ints]:
    return np.rint(across * _GRID).astype(np.intp), np.rint((1 - up) * _GRID).astype(np.intp)
