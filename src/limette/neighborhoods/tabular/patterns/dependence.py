"""Columns that another one determines: a code's name, a city's country, an age's band."""

from collections.abc import Iterator, Sequence

import numpy as np

from limette.arrays import Bools, Ints
from limette.neighborhoods.space import in_brief
from limette.neighborhoods.tabular.patterns.pattern import (
    DIRT,
    FLAG_DIRT,
    LEAST_SHARE,
    Pattern,
)
from limette.neighborhoods.tabular.patterns.variable import Codes, Variable

_PAIRS = 1024
# With fewer rows to a value, a column is an identifier or a measurement, and determines anything.
_ROWS_A_LEVEL = 4
# With more values, a column that determines several unrelated ones is a customer's or item's key.
_MANY_LEVELS = 50
_UNRELATED = 3


def dependences(variables: Sequence[Variable], surprise: float) -> Iterator[Pattern]:
    """For each column that repeats, the columns that are the same wherever it is."""
    table = np.array([variable.sample for variable in variables]).T.copy()
    differing = np.array([1 - np.square(v.counts / len(v.distinct)).sum() for v in variables])
    found: dict[Variable, dict[Variable, Ints]] = {}
    renamed: dict[Variable, Variable] = {}
    # Of a code and its name, the name is the better leader.
    for key in sorted(variables, key=lambda v: (-np.count_nonzero(v.counts), v.kind != "category")):
        if key in renamed or not _repeats(key):
            continue
        first, second = _pairs(key.sample)
        differences = (table[first] != table[second]).sum(axis=0)
        expected = len(first) * differing
        likely = np.flatnonzero((differences <= expected / 5) & (expected > len(first) / 100))
        found[key] = {
            other: mapping
            for other in map(variables.__getitem__, likely.tolist())
            if other is not key and (mapping := _mapping(key, other, surprise)) is not None
        }
        renamed |= {other: key for other in found[key] if _mapping(other, key, 0) is not None}
    for key, maps in found.items():
        same = {other: mapping for other, mapping in maps.items() if renamed.get(other) is key}
        coarser = {renamed.get(other, other) for other in maps} - {key}
        implied = {other for own in coarser for other in found.get(own, ())}
        if key.size > _MANY_LEVELS and len(coarser - implied) >= _UNRELATED:
            continue
        if same:
            yield _pattern(key, same, is_mutual=True)
        if coarser:
            yield _pattern(key, maps, is_mutual=False)


def _repeats(key: Variable) -> bool:
    """Flags are left to `absence.py`: all that they can determine is another flag."""
    return 2 < key.size <= min(len(key.codes) / _ROWS_A_LEVEL, len(key.distinct) / 2)


def _pairs(codes: Codes) -> tuple[Ints, Ints]:
    """Some pairs of rows that have the same level."""
    order = codes.argsort(kind="stable")
    places = np.flatnonzero(codes[order[1:]] == codes[order[:-1]])
    places = places[:: 1 + len(places) // _PAIRS]
    return order[places], order[places + 1]


def _mapping(key: Variable, other: Variable, surprise: float) -> Ints | None:
    """The other's level at each of the key's, if it has but one, dirt aside."""
    pairs = key.distinct.astype(np.intp) * other.size + other.distinct
    if key.size * other.size <= 4 * len(pairs):
        counts = np.bincount(pairs)
        pairs = np.flatnonzero(counts)
        counts = counts[pairs]
    else:
        pairs, counts = np.unique(pairs, return_counts=True)
    order = counts.argsort(kind="stable")
    mapping, kept = np.zeros(key.size, np.intp), np.zeros(key.size, np.intp)
    # The commonest partner is written last, and stays.
    mapping[pairs[order] // other.size] = pairs[order] % other.size
    kept[pairs[order] // other.size] = counts[order]
    # A level's first row proves nothing, as it has nothing to agree with.
    rows, repeats = len(key.distinct), np.maximum(key.counts - 1, 0)
    shares = np.maximum(other.counts, 1) / rows
    by_chance = repeats.sum() * (1 - shares.max())
    dirt = DIRT if other.size > 2 else FLAG_DIRT
    if rows - kept.sum() > dirt * by_chance or by_chance < LEAST_SHARE / 2 * rows:
        return None
    return mapping if -(repeats @ np.log(shares[mapping])) >= surprise else None


def _pattern(key: Variable, maps: dict[Variable, Ints], *, is_mutual: bool) -> Pattern:
    def breaks(codes: Sequence[Codes]) -> Bools:
        broken = np.zeros(len(codes[0]), np.bool_)
        for mapping, own in zip(maps.values(), codes[1:], strict=True):
            broken |= mapping[codes[0]] != own
        return broken

    others = in_brief([other.name for other in maps])
    claim = f"each of the {np.count_nonzero(key.counts):,} values of {key.name} has "
    claim += f"{'its own' if is_mutual else 'a single'} {others}"
    return Pattern("one-to-one" if is_mutual else "many-to-one", (key, *maps), claim, breaks)
