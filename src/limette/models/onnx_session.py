"""An ONNX Runtime session, fed by what its graph declares."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from limette.errors import LimetteError
from limette.models.arrays import as_numbers, is_texts, named_columns
from limette.models.onnx_classes import CLASSES_OUTPUT, LABEL_OUTPUTS, class_scores
from limette.models.outputs import Named
from limette.models.predictor import Predictor

_DTYPES = {"float": "float32", "double": "float64", "string": "object"}
_SCORES = ("tensor(float", "tensor(double", "seq(map(")


def session_predictor(session: Any, *, named: bool) -> Predictor:
    """The session's scores: its first output of floats, or else its first output.

    `named` says whether the user has given `class_names`.
    """
    outputs = session.get_outputs()
    names = [entry.name for entry in outputs]
    exported = session.get_modelmeta().producer_name == "skl2onnx"
    if exported and names[0] in LABEL_OUTPUTS and set(names[1:]) - {CLASSES_OUTPUT}:
        # It calls margins "probabilities" too, so the unit is left to their values.
        scores, labels = (partial(read, session, names, named) for read in (_classify, _decide))
        return Predictor(scores, classifies=True, predict=labels)
    chosen = next((entry for entry in outputs if entry.type.startswith(_SCORES)), outputs[0])
    classifies = any(name.endswith("label") for name in names if name != chosen.name)
    return Predictor(partial(_score, session, chosen.name), classifies=classifies)


def _classify(session: Any, outputs: list[str], named: bool, inputs: Any) -> Any:
    return class_scores(_run(session, outputs, inputs), named=named)


def _decide(session: Any, outputs: list[str], named: bool, inputs: Any) -> Any:
    """The graph's predicted labels, if it also says which column each is."""
    answers = _run(session, outputs, inputs)
    scores = class_scores(answers, named=named)
    return np.ravel(answers[outputs[0]]) if isinstance(scores, Named) and scores.names else None


def _score(session: Any, output: str, inputs: Any) -> Any:
    return _run(session, [output], inputs)[output]


def _run(session: Any, outputs: list[str], inputs: Any) -> dict[str, Any]:
    declared = session.get_inputs()
    arrays = _arrays(declared, inputs)
    feed = {entry.name: _fit(entry, array) for entry, array in zip(declared, arrays, strict=True)}
    count = len(arrays[0])
    size = declared[0].shape[0] if declared[0].shape else None
    if not isinstance(size, int) or size < 1:
        return dict(zip(outputs, session.run(outputs, feed), strict=True))
    # The graph takes this many rows and no other: fill the last batch with repeats.
    pieces = []
    for start in range(0, count, size):
        rows = np.arange(start, start + size).clip(max=count - 1)
        pieces.append(session.run(outputs, {name: x[rows] for name, x in feed.items()}))
    return {
        name: parts[0] if name == CLASSES_OUTPUT else _joined(parts, size, count)
        for name, *parts in zip(outputs, *pieces, strict=True)
    }


def _joined(parts: Sequence[Any], size: int, count: int) -> Any:
    """The first `count` rows of one output, from batches of `size`."""
    if not isinstance(parts[0], list):
        # A graph for one row may drop the batch's axis.
        blocks = (x if np.shape(x)[:1] == (size,) else np.reshape(x, (size, -1)) for x in parts)
        return np.concatenate(list(blocks))[:count]
    if isinstance(parts[0][0], Mapping):
        return [record for part in parts for record in part][:count]
    return [_joined(target, size, count) for target in zip(*parts, strict=True)]


def _arrays(declared: list[Any], inputs: Any) -> list[NDArray[Any]]:
    """One array for each of the graph's inputs."""
    names = [entry.name for entry in declared]
    if isinstance(inputs, tuple) and len(inputs) == len(names):
        return [np.asarray(array) for array in inputs]
    columns = inputs if isinstance(inputs, Mapping) else named_columns(inputs)
    # A matrix of all the columns may share its name with one of them.
    matrix = len(names) == 1 and declared[0].shape[1:] not in ([], [1])
    if columns is not None and (columns is inputs or not matrix):
        # skl2onnx respells `hours-per-week` as `hours_per_week`.
        columns = {_identifier(name): column for name, column in columns.items()} | dict(columns)
        if set(names) <= set(columns):
            return [np.asarray(columns[name]) for name in names]
    if len(names) == 1 and not isinstance(inputs, Mapping):
        takes_texts = declared[0].type == "tensor(string)"
        return [np.array(inputs, dtype=object) if takes_texts else as_numbers(inputs)]
    if isinstance(inputs, np.ndarray) and inputs.shape[1:] == (len(names),):
        return list(inputs.T)
    if is_texts(inputs):
        cure = "Give TextExplainer a preprocess= function that returns them by name."
    else:
        missing = [name for name in names if name not in (columns or ())]
        cure = f"The data has no column for {missing}. Name its columns after them."
    raise LimetteError(f"This ONNX model takes the inputs {names}. {cure}")


def _identifier(name: str) -> str:
    return "".join(character if character.isalnum() else "_" for character in name)


def _fit(entry: Any, array: NDArray[Any]) -> NDArray[Any]:
    """The array in the dtype and rank that the input declares."""
    element = entry.type.removeprefix("tensor(").removesuffix(")")
    dtype = np.dtype(_DTYPES.get(element, element))
    if element == "string":
        cells = ["" if cell is None or cell != cell else str(cell) for cell in array.flat]
        cast = np.array(cells, dtype=object).reshape(array.shape)
    else:
        array = as_numbers(array)
        with np.errstate(invalid="ignore"):
            cast = array.astype(dtype, copy=False)
        if dtype.kind != "f" and (cast != array).any():
            raise LimetteError(
                f"The ONNX input {entry.name!r} takes {dtype}, which cannot hold "
                f"{array[cast != array][0]}. Export the model with a float input."
            )
    return cast[:, None] if cast.ndim == 1 and len(entry.shape) == 2 else cast
