"""Whether what-ifs and a rule belong on an explanation's page."""

import math
from collections.abc import Sequence
from typing import Any

from limette.errors import LimetteError
from limette.explanation.result import Explanation
from limette.explanation.rule import Rule
from limette.explanation.what_ifs import WhatIfs

# Half precision, in another batch, may move an output by this share.
_ROUNDING = 0.01


def checked_fields(explanation: Explanation, answers: Sequence[object]) -> dict[str, Any]:
    """The fields of the explanation that they fill."""
    fields: dict[str, Any] = {}
    for answer in answers:
        if not isinstance(answer, WhatIfs | Rule):
            raise LimetteError(
                f"including takes the whole result of what_if or rule, not {type(answer).__name__}."
            )
        name, call = ("rule", "rule") if isinstance(answer, Rule) else ("what_ifs", "what_if")
        if name in fields:
            raise LimetteError(f"A page holds one result of {call}. Give one, and save the other.")
        if answer.original != explanation.instance:
            raise LimetteError(
                f"This result of {call} is about another instance than the explanation, or has "
                "other features. Make both with one explainer, on the same instance."
            )
        label = answer.outcome.label if isinstance(answer, Rule) else answer.current
        output = explanation.outputs.get(label, explanation.prediction)
        is_known = label in explanation.outputs or label == explanation.target
        slack = _ROUNDING * (answer.outcome.unit == "probability")
        agrees = math.isclose(output, answer.prediction, rel_tol=_ROUNDING, abs_tol=slack + 1e-6)
        if is_known and not agrees and not any("is random" in own for own in answer.warnings):
            raise LimetteError(
                f"This result of {call} starts from an output of {answer.prediction:.4g}, and the "
                f"explanation from {output:.4g}. Make both with the same model."
            )
        fields[name] = answer
    return fields
