"""Figures that add up exactly as they are printed."""

import math
from collections.abc import Iterable
from decimal import ROUND_HALF_EVEN, Context, Decimal
from functools import reduce

# It has room for the largest double beside the smallest, and lets infinities and NaN through.
_EXACT = Context(prec=700, rounding=ROUND_HALF_EVEN, traps=[])


class Column:
    """Numbers that end on the same digit: the third of the largest weight, or else the units."""

    def __init__(self, weights: Iterable[float]) -> None:
        largest = max((abs(own) for own in weights if math.isfinite(own)), default=0.0) or 0.1
        self._is_scientific = not 1e-5 <= largest < 1e12
        last = math.floor(math.log10(largest)) - 2
        self._last_digit = Decimal(f"1e{last if self._is_scientific else min(last, 0)}")

    def rounded(self, value: float) -> Decimal:
        """The number that is printed for it."""
        # Beside tiny weights, a baseline would show all the digits of its binary fraction.
        exact = Decimal(f"{value:.15g}" if self._is_scientific else float(value))
        return _EXACT.quantize(exact, self._last_digit) if exact.is_finite() else exact

    def written(self, figure: Decimal, *, signed: bool = False) -> str:
        """Every digit of a figure that was `rounded`, or of a sum of such."""
        sign = "+" if signed else "z"
        if not figure.is_finite():
            return format(float(figure), sign)
        if not self._is_scientific:
            return format(figure, f"{sign},f")
        figure = _EXACT.normalize(figure)
        decimals = max(len(figure.as_tuple().digits) - 1, 2)
        digits, exponent = format(figure, f"{sign}.{decimals}e").split("e")
        return f"{digits}e{int(exponent) if figure else 0:+03}"


def total(figures: Iterable[Decimal]) -> Decimal:
    """Their sum, with no digit lost."""
    return reduce(_EXACT.add, figures, Decimal(0))


def shortfall(whole: Decimal, figures: Iterable[Decimal]) -> Decimal:
    """What must be added to the figures to make `whole`."""
    return _EXACT.subtract(whole, total(figures))
