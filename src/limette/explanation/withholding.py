"""An explanation without its instance, for logs and sharing."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from limette.errors import LimetteError
from limette.explanation.instances import Instance
from limette.explanation.result import Attribution, Explanation
from limette.explanation.rule import Condition, Rule
from limette.explanation.what_ifs import WhatIf, WhatIfs

_LEFT_OUT = "…"
# Warnings quote values in brackets, after these words. A value may hold brackets itself.
_QUOTED = re.compile(
    r"(?:(?<=in the data)|(?<=match this row)|(?<=to begin with)) \(.*\)"
    r"|, and the row's own is missing",
    re.DOTALL,
)


def check_include_instance(value: object) -> bool:
    """The option. Any string would count as true, and the instance would be shared."""
    if not isinstance(value, bool | np.bool_):
        raise LimetteError(f"include_instance must be True or False, not {value!r}.")
    return bool(value)


def without_instance(explanation: Explanation) -> Explanation:
    """A copy that tells no more of the instance than the features shown do."""
    if explanation.instance.is_withheld:
        return explanation
    target, outputs = explanation.target, explanation.outputs
    stand_in, positions = explanation.instance.withheld(target), _Positions(explanation.instance)
    if explanation.instance.name_of(target):  # Then the other labels are pieces of the instance.
        outputs = {target: explanation.prediction}
    what_ifs, rule = explanation.what_ifs, explanation.rule
    return replace(
        explanation,
        instance=stand_in,
        outputs=outputs,
        attributions=tuple(_attribution(item, positions) for item in explanation.attributions),
        warnings=_unquoted(explanation.warnings),
        sentences=(),
        what_ifs=None if what_ifs is None else _what_ifs(what_ifs, stand_in, positions),
        rule=None if rule is None else _rule(rule, stand_in, positions),
        samples=None,
        _refit=None,
        _vocabulary=explanation._words,
        _feature_names=(),
        _feature_weights=(),
        _coded=(),
    )


class _Positions(dict[int, int]):
    """Words and sources get new ones, in the order asked for: their own would spell the text."""

    def __init__(self, instance: Instance) -> None:
        self._instance, self._taken = instance, Counter[int]()

    def __missing__(self, position: int) -> int:
        _, content, start = self._instance.part_of(position)
        self[position] = start + self._taken[start] if content.naming == "quoted" else position
        self._taken[start] += 1
        return self[position]


def _attribution(item: Attribution, positions: _Positions) -> Attribution:
    # The value behind a range such as `28 < age ≤ 37` is more than the description tells.
    description = item.description
    is_told = description.startswith(f"{item.name} = ") or description.endswith(f" in {item.value}")
    return replace(
        item,
        features=tuple(sorted(positions[at] for at in item.features)),
        value=item.value if is_told else None,
        spans=(),
    )


def _unquoted(warnings: Iterable[str]) -> tuple[str, ...]:
    return tuple(_QUOTED.sub("", warning) for warning in warnings)


def _what_ifs(found: WhatIfs, stand_in: Instance, positions: _Positions) -> WhatIfs:
    """Each says what a column would become, and not what it is."""

    def changed(result: WhatIf) -> WhatIf:
        steps = tuple(
            replace(
                step,
                feature=positions[step.feature],
                values=step.values and (_LEFT_OUT, step.values[1]),
            )
            for step in result.steps
        )
        # With the column's spread, an exact distance would lead back to the row's value.
        distance = float(f"{result.distance:.1g}")
        return replace(result, instance=None, steps=steps, distance=distance)

    return replace(
        found,
        results=tuple(map(changed, found.results)),
        nearest=found.nearest and changed(found.nearest),
        warnings=_unquoted(found.warnings),
        original=stand_in,
    )


def _rule(rule: Rule, stand_in: Instance, positions: _Positions) -> Rule:
    """What the explainer holds fixed is no finding of the rule's, so it loses its value."""
    conditions = tuple(
        Condition(None, own.name, f"{own.name} is unchanged", None)
        if own.feature is None
        else replace(own, feature=positions[own.feature])
        for own in rule.conditions
    )
    # Without those values `covers` must refuse, or it would pass rows that the rule does not cover.
    has_fixed = any(own.feature is None for own in conditions)
    return replace(
        rule,
        conditions=conditions,
        warnings=_unquoted(rule.warnings),
        original=stand_in,
        _reading=None if has_fixed else rule._reading,
    )
