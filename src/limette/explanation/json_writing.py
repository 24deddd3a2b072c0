"""An explanation to its JSON form, which docs/file-format.md specifies."""

import json
import math
import re
from dataclasses import asdict
from typing import Any

from limette.errors import LimetteError
from limette.explanation.ids import plain_id, write_id
from limette.explanation.json_parts import plain, write_instance
from limette.explanation.result import Attribution, Explanation

FORMAT_VERSION = 1

_SHARED = ("format_version", "kind", "instance")
_SPLIT_CHARACTER = re.compile("[\ud800-\udbff][\udc00-\udfff]")


def to_dict(explanation: Explanation) -> dict[str, Any]:
    """The JSON form, as plain dicts, lists, strings and numbers."""
    fidelity = explanation.fidelity
    form: dict[str, Any] = {
        "format_version": FORMAT_VERSION,
        "target": plain(explanation.target),
        "prediction": _number(explanation.prediction),
        # Two lists, because the keys of a JSON object could not be integers.
        "labels": [plain(label) for label in explanation.outputs],
        "outputs": [_number(output) for output in explanation.outputs.values()],
        "unit": explanation.unit,
        "intercept": _number(explanation.intercept),
        "rest": _number(explanation.rest),
        "local_prediction": _number(explanation.local_prediction),
        "fidelity": None if fidelity is None else _number(fidelity),
        "model_calls": int(explanation.model_calls),
        "converged": bool(explanation.converged),
        "warnings": list(explanation.warnings),
        "feature_count": int(explanation.feature_count),
        "options": {name: plain(value) for name, value in explanation.options.items()},
        "attributions": [_attribution(item) for item in explanation.attributions],
        "instance": write_instance(explanation.instance),
    }
    if explanation.predicted_labels is not None:
        form["predicted_labels"] = [plain(label) for label in explanation.predicted_labels]
    if explanation.fidelity_stderr is not None:
        form["fidelity_stderr"] = _number(explanation.fidelity_stderr)
    if explanation.effective_samples is not None:
        form["effective_samples"] = int(explanation.effective_samples)
    if explanation._vocabulary is not None:
        form["vocabulary"] = asdict(explanation._vocabulary)
    if explanation.exact:
        form["exact"] = True
    if explanation._feature_weights:
        form["feature_weights"] = [_number(weight) for weight in explanation._feature_weights]
        if list(explanation._feature_names) != form["instance"].get("names"):
            form["feature_names"] = list(explanation._feature_names)
    if explanation._coded:
        form["coded"] = list(explanation._coded)
    if (own_id := plain_id(explanation.id)) is not None:
        form["id"] = write_id(own_id)
    if explanation.sentences:
        form["sentences"] = [
            {
                "span": list(sentence.span),
                "attributions": [_attribution(item) for item in sentence.attributions],
                "from_memory": sentence.from_memory,
            }
            for sentence in explanation.sentences
        ]
    if explanation.from_memory:
        form["from_memory"] = True
    for answer in (explanation.what_ifs, explanation.rule):
        if answer is not None:  # Its instance is the explanation's.
            own = answer.to_dict()
            form[answer.kind] = {name: own[name] for name in own if name not in _SHARED}
    return form


def to_line(form: dict[str, Any]) -> bytes:
    """Strict JSON in UTF-8, on one line, with its line end."""
    try:
        line = json.dumps(form, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    except ValueError as error:
        raise LimetteError(
            "A label or an option is NaN or infinite, which JSON cannot hold. "
            "Name the labels with class_names, and give finite options."
        ) from error
    # Any JSON reader would join the two, which changes the text and moves every later span.
    if not line.isascii() and (halves := _SPLIT_CHARACTER.search(line)):
        raise LimetteError(
            f"A text holds {halves[0]!a}, one character as its two UTF-16 halves, which JSON "
            "cannot keep apart. Join them before explaining it, with "
            "text.encode('utf-16', 'surrogatepass').decode('utf-16')."
        )
    # A lone surrogate has no UTF-8 form, and its backslash form is JSON's own escape.
    return f"{line}\n".encode(errors="backslashreplace")


def _number(value: float) -> float | str:
    """Strict JSON has no infinity, but an interval from too few samples may be endless."""
    return float(value) if math.isfinite(value) else json.dumps(float(value))


def _attribution(item: Attribution) -> dict[str, Any]:
    form = {
        "features": [int(position) for position in item.features],
        "name": plain(item.name),
        "description": item.description,
        "concept": item.concept,
        "weight": _number(item.weight),
        "stderr": _number(item.stderr),
        "low": _number(item.low),
        "high": _number(item.high),
    }
    if item.value is not None:
        form["value"] = plain(item.value)
    if item.spans:
        form["spans"] = [[int(start), int(end)] for start, end in item.spans]
    return form
