"""LightGBM, from its text form. treelite drops the rule by which a zero counts as missing."""

import re
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from limette.arrays import Floats, Ints
from limette.exact.reading import tables
from limette.exact.reading.freshness import unchanged
from limette.exact.reading.kinds import named
from limette.exact.reading.nodes import in_own_sum, side_by_side
from limette.exact.reading.request import Link, Request, check_two_classes, log_odds, not_a_sum
from limette.exact.structure import NotExactError, Structure, Trees

KINDS = named("lightgbm", "Booster LGBMModel LGBMRegressor LGBMClassifier LGBMRanker")
_IDENTITY = {
    "custom",
    "fair",
    "huber",
    "lambdarank",
    "mape",
    "quantile",
    "rank_xendcg",
    "regression",
    "regression_l1",
}
_ZERO = float(np.float32(1e-35))  # LightGBM reads anything this small as zero.
# The ways in which a node reads its column.
_PLAIN, _ZERO_IS_MISSING, _CODE = range(_WAYS := 3)


def read(model: Any, request: Request) -> Structure:
    wrapped = hasattr(model, "get_params")
    booster = model.booster_ if wrapped else model
    request.check_width(booster.num_feature())
    if wrapped and model.get_params().get("pred_early_stop"):
        raise NotExactError("under 'pred_early_stop' the model skips trees")
    # Like `predict`, this stops at the best iteration.
    header, _, text = booster.model_to_string().partition("end of trees")[0].partition("\nTree=")
    sums = int(_lines(header, "num_tree_per_iteration")[0])
    link, scale = _link(next(iter(_lines(header, "objective")), "custom"), sums, request.method)
    if "\nis_linear=1" in text:
        raise NotExactError("the model's leaves hold linear models")
    leaves = _field(text, "num_leaves", np.intp)
    request.check_size(len(leaves), int((2 * leaves - 1).sum()))
    if "\naverage_output" in header and request.method != "decision_function":
        scale /= len(leaves) // sums
    sum_of_leaf = np.repeat(np.arange(len(leaves)) % sums, leaves)
    values = in_own_sum(scale * _field(text, "leaf_value", np.float64), sum_of_leaf, sums)
    if link == "logit" and sums == 2:
        values = log_odds(values)

    terms, used = _trees(text, leaves, values)
    columns, ways = np.divmod(used, _WAYS)
    zeros = np.where(ways == _ZERO_IS_MISSING, np.nan, 0.0)
    holds_codes = np.flatnonzero(ways == _CODE)
    coders = _coders(request.example, booster.pandas_categorical)

    def encode(table: Any) -> Floats:
        # An array of anything but floats is made single. The wrappers make objects double first.
        single = isinstance(table, np.ndarray) and table.dtype.kind not in (
            "fO" if wrapped else "f"
        )
        found = tables.numbers(table, columns, np.float32 if single else np.float64, coders=coders)
        found = np.where(np.abs(found) <= _ZERO, zeros, found)
        if holds_codes.size:
            found[:, holds_codes] = np.trunc(found[:, holds_codes])
        return found

    offsets, is_current = np.zeros(values.shape[1]), unchanged(partial(_fingerprint, booster))
    return Structure(terms, offsets, link, encode, request.sources_of(columns), is_current)


def _link(objective: str, sums: int, method: str) -> tuple[Link, float]:
    """The link, and what the trees' sum is multiplied by before it."""
    name, *options = objective.split()
    if method == "decision_function":
        return "identity", 1.0
    if name == "binary":
        return "logit", float(options[0].removeprefix("sigmoid:"))
    if name in ("cross_entropy", "multiclass"):
        check_two_classes(sums)
        return "logit", 1.0
    if name not in _IDENTITY or "sqrt" in options:
        raise not_a_sum(objective)
    return "identity", 1.0


def _lines(text: str, key: str) -> list[str]:
    return re.findall(f"\n{key}=(.*)", text)


def _field(text: str, key: str, dtype: type[np.generic]) -> NDArray[Any]:
    """One of the trees' arrays, for all trees."""
    return np.array(" ".join(_lines(text, key)).split(), dtype=dtype)


def _trees(text: str, leaves: Ints, leaf_values: Floats) -> tuple[Trees, Ints]:
    """Each tree has its splits first and then its leaves, which LightGBM counts down from -1."""
    sizes = 2 * leaves - 1
    is_split = np.repeat(np.tile([True, False], len(leaves)), np.c_[leaves - 1, leaves].ravel())
    first_leaf = np.repeat(leaves - 1, leaves - 1)

    def at_splits(values: NDArray[Any]) -> NDArray[Any]:
        spread = np.full(len(is_split), -1).astype(values.dtype)
        spread[is_split] = values
        return spread

    def children(key: str) -> NDArray[Any]:
        child = _field(text, key, np.intp)
        return at_splits(np.where(child < 0, first_leaf + ~child, child))

    decisions, thresholds = (
        _field(text, "decision_type", np.intp),
        _field(text, "threshold", np.float64),
    )
    by_category, default_left, missing_type = decisions & 1 > 0, decisions & 2 > 0, decisions >> 2
    ways = np.select([by_category, missing_type == 1], [_CODE, _ZERO_IS_MISSING], _PLAIN)
    # A column that had no missing values in training reads NaN as zero.
    missing_left = np.where(missing_type == 0, thresholds >= 0, default_left) & ~by_category
    values = np.zeros((len(is_split), leaf_values.shape[1]))
    values[~is_split] = leaf_values

    counts, sets = _field(text, "num_cat", np.intp), _category_sets(text)
    own_set = (np.repeat(np.cumsum(counts) - counts, leaves - 1) + thresholds)[by_category]
    nodes = np.flatnonzero(is_split)[by_category].tolist()
    return side_by_side(
        sizes,
        left=children("left_child"),
        right=children("right_child"),
        tested=at_splits(_WAYS * _field(text, "split_feature", np.intp) + ways),
        thresholds=at_splits(thresholds),
        missing_left=at_splits(missing_left),
        values=values,
        categories={node: sets[int(own)] for node, own in zip(nodes, own_set, strict=True)},
    )


def _category_sets(text: str) -> list[Ints]:
    """The codes of each categorical split, which are stored as the bits of some 32-bit words."""
    bounds = [np.array(line.split(), dtype=np.intp) for line in _lines(text, "cat_boundaries")]
    if not bounds:
        return []
    widths = 32 * np.concatenate([np.diff(own) for own in bounds])
    words = _field(text, "cat_threshold", np.uint32).astype("<u4")
    bits = np.flatnonzero(np.unpackbits(words.view(np.uint8), bitorder="little"))
    starts = np.cumsum(widths) - widths
    cuts = np.searchsorted(bits, starts)
    codes = bits - np.repeat(starts, np.diff(cuts, append=len(bits)))
    return np.split(codes, cuts[1:])


def _coders(example: Any, stored: list[list[Any]] | None) -> dict[int, tables.Coder]:
    """LightGBM pairs a frame's categorical columns with the stored levels in their order."""
    columns = tables.category_columns(example)
    if columns and not tables.is_pandas(example):
        raise NotExactError("LightGBM knows the categories of pandas frames only")
    if stored is None or not tables.is_pandas(example):
        return {column: tables.category_coder(lambda own: range(len(own))) for column in columns}
    if len(stored) != len(columns):
        raise NotExactError("the model was trained on other categorical columns")
    return {
        column: tables.category_coder(partial(_codes, known))
        for column, known in zip(columns, stored, strict=True)
    }


def _codes(known: list[Any], levels: list[Any]) -> Sequence[float]:
    codes = {level: code for code, level in enumerate(known)}
    return [codes.get(level, np.nan) for level in levels]


def _fingerprint(booster: Any) -> object:
    trees = booster.num_trees()
    ends = [booster.get_leaf_output(tree, 0) for tree in (0, trees - 1) if trees]
    return trees, booster.best_iteration, ends
