"""How sure a share of fresh samples is, and how many it takes to be sure enough."""

from scipy.special import betaincinv

_TAIL = 0.025


def clopper_pearson(hits: int, size: int) -> tuple[float, float]:
    """The 95% interval."""
    misses = size - hits
    low = float(betaincinv(hits, misses + 1, _TAIL)) if hits else 0.0
    return low, float(betaincinv(hits + 1, misses, 1 - _TAIL)) if misses else 1.0


def samples_to_show(precision: float, failures: int) -> int:
    """The fewest among which so many failures leave the interval's low end at `precision`."""
    low, high = failures + 1, int((2 * failures + 8) / (1 - precision))
    while low < high:
        middle = (low + high) // 2
        is_enough = clopper_pearson(middle - failures, middle)[0] >= precision
        low, high = (low, middle) if is_enough else (middle + 1, high)
    return low
