"""What would change the outcome, in words."""

from limette.explanation.what_ifs import Step, WhatIf, WhatIfs
from limette.render.formats import counted, runs_leftward, short, visible
from limette.render.sections import outcomes
from limette.render.sections.base import Section
from limette.render.wording import Phrase, more

_STEPS_LISTED, _STEPS_NAMED, _RESULTS_LISTED = 12, 3, 20
_NO_ADVICE = "This describes the model, and is no advice about the world."


def what_ifs_section(found: WhatIfs) -> Section:
    """The first result as a sentence, and all as a table. Without any, the nearest miss."""
    shown = found.results[:_RESULTS_LISTED] or tuple(filter(None, [found.nearest]))
    write = outcomes.output_format(found.outcome, (own.prediction for own in shown))
    labels = {own.target for own in shown} or {found.current}
    measure = found.outcome.unit.capitalize()
    if len(labels) == 1:
        measure = "".join(p.text for p in outcomes.quantity(next(iter(labels)), found.outcome))

    def figures(own: WhatIf) -> str:
        label = f"{outcomes.label_phrase(own.target, found.outcome).text} " * (len(labels) > 1)
        return f"{label}{write(own.previous)} → {write(own.prediction)}"

    names = [f"Option {place}" if found else "Nearest miss" for place in range(1, len(shown) + 1)]
    pictures = [
        picture
        for name, own in zip(names, shown, strict=True)
        for picture in outcomes.spotlight(
            found.original,
            found._words,
            {step.feature: step.segment for step in own.steps if step.segment is not None},
            f"{name}: the parts to hide",
        )
    ]
    return Section(
        title="What would change it",
        lead=_lead(found),
        head=("", "Changes", measure[0].upper() + measure[1:]),
        rows=[(n, _lines(found, own), figures(own)) for n, own in zip(names, shown, strict=True)],
        figures=1,
        pictures=pictures,
        notes=_notes(found),
        warnings=found.warnings,
    )


def _lead(found: WhatIfs) -> list[Phrase]:
    outcome = found.outcome
    label = outcomes.label_phrase(outcome.label, outcome)
    if not found:
        if outcome.is_range:
            aim = [Phrase("makes the "), *outcomes.quantity(outcome.label, outcome), Phrase(" ")]
            aim.append(outcomes.span(outcome))
        else:
            verb = "makes the model predict " if outcome.is_predicted else "moves the model from "
            aim = [Phrase(verb), label]
        end = "." if found.nearest else ", nor any that comes closer."
        return [Phrase("No change was found that "), *aim, Phrase(end)]
    best = found[0]
    if outcome.is_range:
        result = [Phrase("the "), *outcomes.quantity(outcome.label, outcome), Phrase(" would be ")]
        result.append(outcomes.span(outcome))
    elif best.target == found.current:  # One of several labels that do not exclude each other.
        verb = "predict " if outcome.is_predicted else "no longer predict "
        result = [Phrase(f"the model would {verb}"), label]
    else:
        new, old = (outcomes.label_phrase(own, outcome) for own in (best.target, found.current))
        result = [Phrase("the model would predict "), new, Phrase(" instead of "), old]
    return [Phrase("With "), *_named(found, best), Phrase(", "), *result, Phrase(".")]


def _named(found: WhatIfs, result: WhatIf) -> list[Phrase]:
    if len(result.steps) > _STEPS_NAMED:
        return [Phrase(counted(len(result.steps), "change"), "label")]
    phrases = []
    for place, step in enumerate(result.steps):
        if place:
            phrases.append(Phrase(" and " if place == len(result.steps) - 1 else ", "))
        name = f"segment {step.segment}" if step.segment is not None else short(step.name, 60)
        if step.values is not None:
            name += f" = {short(step.values[1], 60)}"
        phrases.append(Phrase(name, "label"))
    # Columns come first, so whatever is removed ends the list.
    return phrases + [Phrase(f" {_off(found)}")] * (result.steps[-1].values is None)


def _off(found: WhatIfs) -> str:
    """A row's own word is for its columns too."""
    return "removed" if "redrawn" in found._words.off else visible(found._words.off)


def _lines(found: WhatIfs, result: WhatIf) -> str:
    lines = [_line(found, step) for step in result.steps[:_STEPS_LISTED]]
    if len(result.steps) > _STEPS_LISTED:
        lines.append(more(len(result.steps) - _STEPS_LISTED, "change"))
    return "\n".join(lines)


def _line(found: WhatIfs, step: Step) -> str:
    if step.values is None:
        verb = _off(found).split()[0]  # The lead says with what.
        return f"{short(step.name)}: {'replaced' if verb == 'set' else verb}"
    before, after = (_isolated(short(value, 60)) for value in step.values)
    return f"{_isolated(short(step.name))}: {before} → {after}"


def _isolated(text: str) -> str:
    """The mark keeps right-to-left values from changing places across the arrow."""
    return text + "\u200e" * runs_leftward(text)


def _notes(found: WhatIfs) -> list[str]:
    notes = [_NO_ADVICE]
    if found:
        notes.append("Each option is enough by itself, and was checked on the model.")
    if len(found) > _RESULTS_LISTED:
        notes.append(f"Only the first {_RESULTS_LISTED} of {len(found):,} are listed.")
    if found.limits:
        notes.append(f"Limits: {'; '.join(short(limit, 200) for limit in found.limits)}.")
    tried = f"The search tried {counted(found.model_calls, 'input')}"
    if not found and found.complete:
        notes.append(f"{tried}. No single change is enough. It never tries all combinations.")
    elif not found:
        notes.append(f"{tried}. A change that it did not try may be enough.")
    elif not found.complete:
        notes.append(f"{tried}, and not every single change, so a smaller one may exist.")
    return notes
