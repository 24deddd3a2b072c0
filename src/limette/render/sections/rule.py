"""When the outcome holds, in words."""

import math
from collections.abc import Callable

from limette.explanation.rule import Rule
from limette.render.formats import counted, short, visible
from limette.render.sections import outcomes
from limette.render.sections.base import Section
from limette.render.wording import Phrase


def rule_section(rule: Rule) -> Section:
    """The rule as a sentence, and its measures as a table."""
    interval = f"{_percent(rule.low, math.floor)} to {_percent(rule.high, math.ceil)}"
    fresh = counted(rule.samples, "fresh sample")
    rows = [("Precision", f"of {fresh} that meet it (95% interval: {interval})", rule.precision)]
    if rule.coverage is not None:
        rows.append(("Coverage", "of the data's rows meet it", rule.coverage))
    if rule.data_precision is not None:
        real = f"of {rule.data_rows:,} of those rows, as they are"
        rows.append(("Real precision", real, rule.data_precision))
    segments = {
        own.feature: own.name
        for own in rule.conditions
        if own.feature is not None and isinstance(own.name, int)
    }
    return Section(
        title="When it holds",
        lead=_lead(rule),
        head=("Measure", "Share"),
        rows=[(name, f"{_percent(share)} {words}") for name, words, share in rows],
        pictures=outcomes.spotlight(rule.original, rule._words, segments, "The parts to keep"),
        notes=[
            "Precision is how often the outcome stays the same.",
            visible(rule._sampling),
            "This describes the model, and is no law of the world.",
        ],
        warnings=rule.warnings,
    )


def _lead(rule: Rule) -> list[Phrase]:
    outcome = rule.outcome
    if outcome.is_range:
        result = [Phrase("the "), *outcomes.quantity(outcome.label, outcome), Phrase(" is ")]
        result.append(outcomes.span(outcome))
    else:
        verb = "predicts " if outcome.is_predicted else "does not predict "
        result = [Phrase(f"the model {verb}"), outcomes.label_phrase(outcome.label, outcome)]
    share = [Phrase(" in "), Phrase(_percent(rule.precision), "number"), Phrase(" of samples.")]
    conditions = _conditions(rule)
    if rule.found:
        start = [Phrase("If "), *conditions] if conditions else [Phrase("With no condition at all")]
        return [*start, Phrase(", "), *result, *share]
    most = counted(rule.max_conditions, "condition")
    return [
        Phrase("No short rule was found", "label"),
        Phrase(f" that surely holds in {100 * rule.required:g}% of samples, with up to {most}. "),
        *([Phrase("The best: if "), *conditions] if conditions else [Phrase("With no condition")]),
        Phrase(", "),
        *result,
        *share,
    ]


def _conditions(rule: Rule) -> list[Phrase]:
    phrases, kept = [], 0
    for own in rule.conditions:
        words = f"segment {own.name}" if isinstance(own.name, int) else short(own.description, 100)
        phrases += [Phrase(" and "), Phrase(words, "label")]
        kept += own.feature is not None and (not own.checks or own.checks[0].kind == "token")
    # Columns come first, so whatever is merely kept ends the list.
    return phrases[1:] + [Phrase(f" {'is' if kept == 1 else 'are'} kept")] * bool(kept)


def _percent(share: float, rounding: Callable[[float], float] = round) -> str:
    """To a tenth, with no rounding to all or none."""
    if 0 < share < 0.001:
        return f"{100 * share:.1g}%" if share >= 1e-6 else "under 0.0001%"
    most = 1000 if share == 1 or rounding is math.ceil else 999
    return f"{min(rounding(1000 * share), most) / 10:g}%"
