"""A column that is a product or ratio of others: a sum, in logarithms."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from limette.arrays import Bools, Floats
from limette.neighborhoods.tabular.cells import write
from limette.neighborhoods.tabular.patterns.collinear import collinear_sets
from limette.neighborhoods.tabular.patterns.pattern import DIRT, Pattern
from limette.neighborhoods.tabular.patterns.sums import SEARCHED_ROWS
from limette.neighborhoods.tabular.patterns.variable import Codes, Variable, rounding_step

_UNEXPLAINED = 0.03
_MOST_FACTORS = 5
_HIGHEST_POWER = 3
# An error in logarithms: as a share of the least spread among the factors, for any formula; and
# for a plain product, which has no constant or power that could have been fitted to the data.
_TIGHT, _LOOSE = 0.05, 0.75
_LOOSEST = 0.3


def products(variables: Sequence[Variable], surprise: float) -> Iterator[Pattern]:
    """Exact but for rounding, or, with a constant of 1, nearly so."""
    numeric = [v for v in variables if v.ordered > 1 and v.kind == "number"]
    if len(numeric) < 2:
        return
    table = np.abs([v.numbers[v.sample[:SEARCHED_ROWS]] for v in numeric]).T
    table = np.log(np.where(table > 0, table, np.nan))
    tried: set[tuple[tuple[int, float], ...]] = set()
    for members, coefficients in collinear_sets(table, _UNEXPLAINED):
        order = members.argsort()
        powers = (coefficients[order] / np.abs(coefficients).min()).round()
        powers *= np.sign(powers[0])
        key = tuple(zip(members[order].tolist(), powers.tolist(), strict=True))
        if len(key) > _MOST_FACTORS or np.abs(powers).max() > _HIGHEST_POWER or key in tried:
            continue
        tried.add(key)
        own = [numeric[place] for place in members[order]]
        if pattern := _product(own, powers, surprise):
            yield pattern


def _product(members: list[Variable], powers: Floats, surprise: float) -> Pattern | None:
    """Any of them may be the one that was worked out and rounded. A plain product reads best."""
    if len(members) == 2 and abs(powers.sum()) == 0:  # That is a sum.
        return None
    results = [place for place, power in enumerate(powers) if abs(power) == 1]
    results.sort(key=lambda place: (np.sign(powers) == np.sign(powers[place])).sum())
    for is_rounded in (True, False):
        for place in results:
            factors = [other for other in range(len(members)) if other != place]
            own = [members[place], *(members[other] for other in factors)]
            pattern = _fitted(own, -powers[factors] / powers[place], is_rounded)
            if pattern and pattern.holds(2 * DIRT, surprise):
                return pattern
    return None


def _fitted(members: list[Variable], powers: Floats, is_rounded: bool) -> Pattern | None:
    values = np.array([v.numbers[v.sample] for v in members])
    values = values[:, (np.abs(values) > 0).all(axis=0)]
    ratios = values[0] / _multiplied(values[1:], powers)
    if not (len(ratios) and 0 < abs(constant := float(np.median(ratios))) < math.inf):
        return None
    spreads = np.log(np.abs(values)).std(axis=1) * np.abs([1, *powers])
    decade = math.copysign(10.0 ** round(math.log10(abs(constant))), constant)
    is_plain = abs(constant / decade - 1) < 0.05 and len(powers) > 1 and (abs(powers) == 1).all()
    constant = decade if is_plain else constant
    if is_rounded:
        is_exact = np.isclose(ratios, constant, rtol=1e-6, atol=0).mean() > 1 - DIRT
        step = 0.0 if is_exact else rounding_step(members[0])
        if step > values[0].std() / 4:
            return None
        # A whole step, as some programs cut off where others round.
        return _pattern(members, powers, constant, step, 1e-6 if is_plain else 1e-4)
    error = float(np.quantile(np.abs(ratios / constant - 1), 0.99))
    # A ratio that the factors do not explain is noise, where it is as wide as one of them.
    widest = _LOOSE if is_plain and constant == 1 else _TIGHT
    if error > min(widest * spreads.min(), _LOOSEST):
        return None
    return _pattern(members, powers, constant, 0, math.ceil(100 * error + 1e-9) / 100)


def _multiplied(factors: Sequence[Floats] | Floats, powers: Floats) -> Floats:
    product = np.ones(len(factors[0]))
    for factor, power in zip(factors, powers, strict=True):
        product *= factor**power
    return product


def _pattern(
    members: list[Variable], powers: Floats, constant: float, step: float, error: float
) -> Pattern:
    def breaks(codes: Sequence[Codes]) -> Bools:
        result, *factors = (v.numbers[own] for v, own in zip(members, codes, strict=True))
        expected = constant * _multiplied(factors, powers)
        return np.asarray(np.abs(result - expected) > step + error * np.abs(expected))

    text = "" if constant == 1 and powers.max() > 0 else write(constant, 4)
    for power, member in sorted(zip(powers, members[1:], strict=True), key=lambda own: own[0] < 0):
        raised = member.name + {2: "²", 3: "³"}.get(abs(int(power)), "")
        text += f" {'×' if power > 0 else '/'} {raised}" if text else raised
    closeness = f", to within {error:.0%}" if error >= 0.01 else ", but for rounding" * bool(step)
    return Pattern("product", tuple(members), f"{members[0].name} = {text}{closeness}", breaks)
