"""The parts of CatBoost's JSON export that are read. The rest is skipped, which is far quicker."""

import tempfile
from pathlib import Path
from typing import Any

import msgspec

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
    with tempfile.TemporaryDirectory() as folder:  # CatBoost exports only to files.
        path = Path(folder, "model.json")
        model.save_model(str(path), format="json")
        return msgspec.json.decode(path.read_bytes(), type=Export)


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
