"""XGBoost, from its JSON form. treelite refuses any model that holds a frame's categories."""

import json
import re
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain, pairwise
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from limette.arrays import Floats, Ints
from limette.exact.reading import tables
from limette.exact.reading.freshness import unchanged
from limette.exact.reading.kinds import named
from limette.exact.reading.nodes import in_own_sum, side_by_side
from limette.exact.reading.request import Link, Request, check_two_classes, log_odds, not_a_sum
from limette.exact.structure import NotExactError, Structure

KINDS = named(
    "xgboost",
    "Booster XGBModel XGBRegressor XGBClassifier XGBRFRegressor XGBRFClassifier XGBRanker",
)
_SIGMOID = {"binary:logistic", "reg:logistic"}
_SOFTMAX = {"multi:softprob", "multi:softmax"}
_IDENTITY = {
    "binary:logitraw",
    "rank:map",
    "rank:ndcg",
    "rank:pairwise",
    "reg:absoluteerror",
    "reg:pseudohubererror",
    "reg:quantileerror",
    "reg:squarederror",
    "reg:squaredlogerror",
}
_DELETED = 2**31 - 1  # What a pruned node tests.


def read(model: Any, request: Request) -> Structure:
    wrapped = hasattr(model, "get_booster")
    booster = model.get_booster() if wrapped else model
    request.check_width(booster.num_features())
    objective = _objective(booster)
    text = booster.save_raw("json")
    # Counted before the text is parsed, which takes longer.
    sizes = [int(size) for size in re.findall(rb'"num_nodes":"(\d+)"', text)]
    if wrapped and (best := booster.attr("best_iteration")) is not None:
        sizes = sizes[: len(sizes) // booster.num_boosted_rounds() * (int(best) + 1)]
    request.check_size(len(sizes), sum(sizes))
    learner = _decode(text)["learner"]
    ensemble, settings = learner["gradient_booster"], learner["learner_model_param"]
    dumped = ensemble.get("gbtree", ensemble)["model"]
    trees = dumped["trees"][: len(sizes)]

    sums = max(int(settings["num_class"]), int(settings.get("num_target", 1)))
    values = _leaf_values(trees, np.repeat(dumped["tree_info"][: len(trees)], sizes), sums)
    if "weight_drop" in ensemble:
        values *= np.repeat(ensemble["weight_drop"][: len(trees)], sizes)[:, None]
    offsets = np.zeros(sums) + np.array(json.loads(settings["base_score"]), dtype=np.float32)
    link: Link = "identity" if objective in _IDENTITY else "logit"
    if objective in _SIGMOID:
        offsets = np.log(offsets / (1 - offsets))
    elif objective in _SOFTMAX:
        values, offsets = log_odds(values), log_odds(offsets)

    nodes = _nodes(trees, sizes, values)
    terms, used = side_by_side(**nodes)
    columns, holds_codes = used // 2, np.flatnonzero(used % 2)
    missing = np.float32(model.missing if wrapped and model.missing is not None else np.nan)
    coders = _coders(request.example, dumped.get("cats", {}).get("enc"), float(missing))

    def encode(table: Any) -> Floats:
        found = tables.numbers(table, columns, np.float32, absent=np.nan, coders=coders)
        if not np.isnan(missing):
            found[found == missing] = np.nan
        if holds_codes.size:
            found[:, holds_codes] = np.floor(found[:, holds_codes])
        return found

    is_current = unchanged(partial(_fingerprint, booster))
    return Structure(terms, offsets, link, encode, request.sources_of(columns), is_current)


def _objective(booster: Any) -> str:
    """The objective's name, if it can be read. The settings are far smaller than the trees."""
    learner = json.loads(booster.save_config())["learner"]
    objective, settings = str(learner["objective"]["name"]), learner["learner_model_param"]
    if learner["gradient_booster"]["name"] == "gblinear":
        raise NotExactError("XGBoost's linear booster cannot be read")
    if objective not in _IDENTITY | _SIGMOID | _SOFTMAX:
        raise not_a_sum(objective)
    if objective in _SOFTMAX:
        check_two_classes(int(settings["num_class"]))
    if objective in _SIGMOID and int(settings.get("num_target", 1)) > 1:
        raise NotExactError("the model gives the probabilities of several targets")
    return objective


def _decode(text: bytearray) -> Any:
    try:
        return msgspec.json.decode(text)
    except msgspec.DecodeError:  # XGBoost may write NaN, which only the slower parser takes.
        return json.loads(text)


def _joined(trees: Sequence[Any], field: str, dtype: type[np.generic]) -> NDArray[Any]:
    return np.fromiter(chain.from_iterable(tree[field] for tree in trees), dtype)


def _leaf_values(trees: Sequence[Any], sum_of_node: Ints, sums: int) -> Floats:
    if int(trees[0]["tree_param"]["size_leaf_vector"]) <= 1:
        return in_own_sum(_joined(trees, "split_conditions", np.float32), sum_of_node, sums)
    blocks = []
    for tree in trees:
        if "leaf_weights" in tree:  # Since 3.2, a leaf's right child is its row in these.
            rows = np.where(np.array(tree["left_children"]) < 0, tree["right_children"], 0)
            blocks.append(np.reshape(tree["leaf_weights"], (-1, sums))[rows])
        else:
            blocks.append(np.reshape(tree["base_weights"], (-1, sums)))
    return np.concatenate(blocks).astype(np.float32).astype(np.float64)


def _nodes(trees: Sequence[Any], sizes: list[int], values: Floats) -> dict[str, Any]:
    """The arguments of `side_by_side`. Column c is tested as 2c, or as 2c + 1 for its codes."""
    left, right, columns, by_category, missing_left = (
        _joined(trees, field, np.intp)
        for field in (
            "left_children",
            "right_children",
            "split_indices",
            "split_type",
            "default_left",
        )
    )
    limits = _joined(trees, "split_conditions", np.float32).astype(np.float64)
    # XGBoost lists the categories that go right, so those nodes' children change places.
    swap = (by_category == 1) & (left >= 0)
    left, right = np.where(swap, right, left), np.where(swap, left, right)

    kept, roots = columns != _DELETED, np.cumsum(sizes) - sizes
    place = np.cumsum(kept) - 1
    shift = np.repeat(roots, sizes)
    right = np.where(left < 0, -1, place[np.where(left < 0, 0, right) + shift] - place[shift])
    left = np.where(left < 0, -1, place[left + shift] - place[shift])
    categories = {}
    for root, tree in zip(roots.tolist(), trees, strict=True):
        codes = np.array(tree["categories"], dtype=np.intp)
        segments = (tree[f"categories_{field}"] for field in ("nodes", "segments", "sizes"))
        for node, start, size in zip(*segments, strict=True):
            if swap[root + node]:
                categories[int(place[root + node])] = codes[start : start + size]
    return {
        "sizes": np.add.reduceat(kept.astype(np.intp), roots),
        "left": left[kept],
        "right": right[kept],
        "tested": (2 * columns + swap)[kept],
        "thresholds": np.nextafter(limits, -np.inf)[kept],  # It tests `<`.
        "missing_left": ((missing_left == 1) ^ swap)[kept],
        "values": values[kept],
        "categories": categories,
    }


def _coders(example: Any, stored: list[Any] | None, missing: float) -> dict[int, tables.Coder]:
    """Since 3.1 a model knows its levels by name. Before, it takes the frame's own codes."""
    columns, pandas = tables.category_columns(example), tables.is_pandas(example)
    if columns and not stored and not pandas:
        raise NotExactError("the model does not say which code each category has")
    return {
        column: tables.category_coder(
            _recoding(stored[column], pandas, missing)
            if stored
            else lambda levels: range(len(levels))
        )
        for column in columns
    }


def _recoding(
    stored: dict[str, Any], pandas: bool, missing: float
) -> Callable[[list[Any]], Sequence[float]]:
    known, textual = stored["values"], "offsets" in stored
    if textual:
        known = _cut(bytes(value % 256 for value in known), stored["offsets"])
    codes = {level: code for code, level in enumerate(known)}
    if len(codes) < len(known):
        raise NotExactError("XGBoost has stored two categories under one name")
    if 0 <= missing < len(known):  # It would be matched before the levels are recoded.
        raise NotExactError(f"missing={missing:g} is also the code of a category")

    def codes_of(levels: list[Any]) -> list[int]:
        names = [str(level).encode() for level in levels] if textual else levels
        if textual and pandas and not all(name in codes for name in names):
            # From pandas, XGBoost cuts the names' bytes by their lengths in characters.
            names = _cut(b"".join(names), np.cumsum([0, *(len(str(level)) for level in levels)]))
        if not all(name in codes for name in names):
            raise NotExactError("a column has a category that the model was not trained on")
        return [codes[name] for name in names]

    return codes_of


def _cut(text: bytes, offsets: Any) -> list[bytes]:
    return [text[start:stop] for start, stop in pairwise(offsets)]


def _fingerprint(booster: Any) -> object:
    """With an answer of the last round, since another model can be loaded into a booster."""
    rounds = booster.num_boosted_rounds()
    answer = booster.inplace_predict(
        np.zeros((1, booster.num_features()), dtype=np.float32),
        iteration_range=(max(rounds - 1, 0), rounds),
        validate_features=False,
    )
    return rounds, booster.attr("best_iteration"), answer.tobytes()
