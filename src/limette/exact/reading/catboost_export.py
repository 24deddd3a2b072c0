"""The parts of CatBoost's JSON export that are read, and the quickest way to have them."""

import tempfile
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from limette.exact.structure import NotExactError


class Split(msgspec.Struct, gc=False):
    """A place in the list of all borders of numbers, one-hot levels, and borders of counters."""

    split_index: int


class SymmetricTree(msgspec.Struct, gc=False):
    """Split i sets bit i of the leaf's number."""

    splits: list[Split] | None = None


class Node(msgspec.Struct, gc=False):
    split: Split | None = None
    left: "Node | None" = None
    right: "Node | None" = None
    value: float | list[float] = 0.0


class Export(msgspec.Struct):
    features_info: dict[str, list[dict[str, Any]]]
    oblivious_trees: list[SymmetricTree] = []
    trees: list[Node] = []
    ctr_data: msgspec.Raw = msgspec.Raw(b"{}")


def export(model: Any) -> Export:
    if model.get_text_feature_indices() or model.get_embedding_feature_indices():
        raise NotExactError("the model has text or embedding features")
    # A sum of models has no parameters.
    policy = model.get_all_params().get("grow_policy") if "params" in model.get_metadata() else None
    if policy == "SymmetricTree" and not model.get_cat_feature_indices():
        return _by_probing(model)
    with tempfile.TemporaryDirectory() as folder:  # CatBoost exports only to files.
        path = Path(folder, "model.json")
        model.save_model(str(path), format="json")
        return msgspec.json.decode(path.read_bytes(), type=Export)


def _by_probing(model: Any) -> Export:
    """From the leaves that a few made-up rows reach, in a tenth of the time that a file takes."""
    borders = {column: sorted(own) for column, own in sorted(model.get_borders().items())}
    width, most = len(model.feature_names_), max(map(len, borders.values()), default=0)
    # Row i passes each column's first i + 1 borders, so the passes count a split's border.
    stairs = np.full((most, width), np.inf, np.float32)
    for column, own in borders.items():
        stairs[: len(own), column] = np.nextafter(np.array(own, np.float32), np.inf)
    # And these spell its column in binary.
    digits = np.arange(width.bit_length())[:, None]
    spelling = np.where(np.arange(width) >> digits & 1, np.inf, -np.inf)
    rows = np.vstack([stairs, spelling, np.full(width, np.nan)], dtype=np.float32)
    leaves = model.calc_leaf_indexes(rows, thread_count=1)

    depths = np.log2(model.get_tree_leaf_counts()).round().astype(np.intp)
    trees, bits = np.nonzero(np.arange(depths.max()) < depths[:, None])
    passes = leaves.T[trees] >> bits.astype(leaves.dtype)[:, None] & 1
    columns = passes[:, most:-1] @ (1 << digits[:, 0])
    firsts = np.cumsum([0, *(len(borders.get(column, ())) for column in range(width))])
    places = iter((firsts[columns] + most - passes[:, :most].sum(axis=1, dtype=np.intp)).tolist())
    nan_passes = set(columns[passes[:, -1] == 1].tolist())
    features = [
        {
            "feature_index": column,
            "flat_feature_index": column,
            "borders": own,
            "has_nans": True,
            "nan_value_treatment": "AsTrue" if column in nan_passes else "AsFalse",
        }
        for column, own in borders.items()
    ]
    listed = [SymmetricTree([Split(next(places)) for _ in range(depth)]) for depth in depths]
    return Export({"float_features": features}, listed)


def stumps(exported: Export, splits: list[int]) -> Any:
    """A model with the same features and counters, and one tree for each of these splits."""
    from catboost import CatBoost

    document = {
        "features_info": exported.features_info,
        "ctr_data": exported.ctr_data,
        "model_info": {},
        "oblivious_trees": [{"leaf_values": [0, 0], "splits": [Split(split)]} for split in splits],
    }
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.json")
        path.write_bytes(msgspec.json.encode(document))
        return CatBoost().load_model(str(path), format="json")
