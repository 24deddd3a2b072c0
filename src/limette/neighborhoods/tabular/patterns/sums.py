"""A column that is a weighted sum of others, to within their rounding."""

from collections.abc import Iterator, Sequence

import numpy as np

from limette.arrays import Bools, Floats
from limette.neighborhoods.tabular.cells import write
from limette.neighborhoods.tabular.patterns.collinear import collinear_sets
from limette.neighborhoods.tabular.patterns.pattern import DIRT, Pattern
from limette.neighborhoods.tabular.patterns.variable import (
    Codes,
    Variable,
    float_precision,
    rounding_step,
)

SEARCHED_ROWS = 8192
MOST_TERMS = 64
_UNEXPLAINED = 0.005
# Rounding that is wider than this share of the total's spread would let correlation pass.
_WIDEST_ROUNDING = 0.1
_TERMS_WRITTEN = 8


def sums(variables: Sequence[Variable], surprise: float) -> Iterator[Pattern]:
    """Totals, differences, shares that add up, and one quantity in two units."""
    numeric = [v for v in variables if v.ordered > 1]
    if len(numeric) < 2:
        return
    table = np.array([v.numbers[v.sample[:SEARCHED_ROWS]] for v in numeric]).T
    found: set[frozenset[int]] = set()
    for members, coefficients in collinear_sets(table, _UNEXPLAINED):
        if len(members) > MOST_TERMS or frozenset(members) in found:
            continue
        terms = dict(zip(members.tolist(), coefficients.tolist(), strict=True))
        terms |= _rare_term(table, terms)
        own = [numeric[place] for place in terms]
        # Two flags are judged as flags, and a row's number follows any steady clock.
        if len(own) == 2 and (all(v.is_flag for v in own) or any(map(_is_counter, own))):
            continue
        if frozenset(terms) not in found and (pattern := _sum(own, list(terms.values()), surprise)):
            found.add(frozenset(terms))
            yield pattern


def _is_counter(variable: Variable) -> bool:
    span = float(np.ptp(variable.numbers[: variable.ordered]))
    return variable.is_serial and span < 2 * variable.size


def _rare_term(table: Floats, terms: dict[int, float]) -> dict[int, float]:
    """A part that is nearly always zero, and whose rows were therefore trimmed as dirt."""
    parts = table[:, list(terms)] * list(terms.values())
    rows = np.flatnonzero(np.isfinite(parts).all(axis=1))
    misses = parts[rows].sum(axis=1)
    misses -= np.median(misses)
    is_off = np.abs(misses) > 1e-6 * np.abs(parts[rows]).sum(axis=1).mean()
    if not 3 <= is_off.sum() <= len(rows) / 10:
        return {}
    unit = abs(list(terms.values())[-1])
    for slope in (unit, -unit):
        fits = np.isclose(slope * table[rows[is_off]], -misses[is_off, None], rtol=1e-4).mean(
            axis=0
        )
        if fits.max() > 0.5 and fits.argmax() not in terms:
            return {int(fits.argmax()): slope}
    return {}


def _sum(members: list[Variable], coefficients: list[float], surprise: float) -> Pattern | None:
    """Its total is the term whose sign no other has, or else the widest."""
    table = np.array([v.numbers[v.sample] for v in members]).T
    table = table[np.isfinite(table).all(axis=1)]
    signs, spreads = np.sign(coefficients), table.std(axis=0)
    alone = (signs[:, None] == signs).sum(axis=1) == 1
    total = int(np.lexsort((spreads, alone))[-1])
    order = [total, *sorted(set(range(len(members))) - {total}, key=lambda j: members[j].columns)]
    members, table = [members[place] for place in order], table[:, order]
    fitted = np.array(coefficients)[order] / coefficients[total]
    steps = np.array([rounding_step(v) if v.ordered > 2 else 0 for v in members])
    precision = np.array([max(float_precision(v), 1e-9) for v in members])
    dirt = DIRT if len(members) == 2 else 2 * DIRT
    whole = np.where(
        np.abs(fitted - fitted.round()) < 0.05 * np.abs(fitted), fitted.round(), fitted
    )
    for slopes in (whole, fitted):
        constant = float(np.median(table @ slopes))
        misses = np.abs(table @ slopes - constant)
        noise = float(np.quantile(np.abs(table * slopes) @ precision, 0.99))
        rounding = min(1.1 * np.abs(slopes) @ steps / 2, _WIDEST_ROUNDING * spreads[total])
        for tolerance in (noise, noise + rounding):
            if (misses > tolerance).mean() > dirt:
                continue
            constant *= abs(constant) > tolerance
            pattern = _pattern(members, slopes, constant, tolerance, is_exact=tolerance == noise)
            if pattern.holds(dirt, surprise):
                return pattern
    return None


def _pattern(
    members: list[Variable], slopes: Floats, constant: float, tolerance: float, *, is_exact: bool
) -> Pattern:
    def breaks(codes: Sequence[Codes]) -> Bools:
        total = np.full(len(codes[0]), -constant)
        for member, slope, own in zip(members, slopes, codes, strict=True):
            total += slope * member.numbers[own]
        return np.asarray(np.abs(total) > tolerance)

    terms = [(-slope, v.name) for v, slope in zip(members[1:], slopes[1:], strict=True)]
    terms += [(constant, "")] * bool(constant)
    terms.sort(key=lambda term: term[0] < 0)
    written = [_term(*term) for term in terms[:_TERMS_WRITTEN]]
    written += ["+ …"] * (len(terms) > _TERMS_WRITTEN)
    claim = f"{members[0].name} = {' '.join(written).removeprefix('+ ')}"
    return Pattern("sum", tuple(members), claim + ", but for rounding" * (not is_exact), breaks)


def _term(slope: float, name: str) -> str:
    size = write(abs(float(slope)), 4)
    text = name if name and size == "1" else " × ".join(filter(None, [size, name]))
    return f"{'+' if slope > 0 else '−'} {text}"
