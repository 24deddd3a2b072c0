"""`what_if`: search, check the results on the model once more, and name them."""

from functools import partial
from typing import Any

import numpy as np

from limette.engine.questions.candidates import Candidate, Trials
from limette.engine.questions.goals import ClassGoal, Goal, Start, current_class, named_goal
from limette.engine.questions.oracle import AUDITED, RANDOM_MODEL, Checked, Oracle
from limette.engine.questions.search import Search
from limette.engine.questions.shrinking import is_minimal
from limette.errors import LimetteError
from limette.explanation.what_ifs import WhatIf, WhatIfs
from limette.neighborhoods.space import Allowed

# A random model must give a result's outcome this many more times in a row.
_REPEATS = 8


def find_what_ifs(
    oracle: Oracle, allowed: Allowed, target: Any, count: int, rng: np.random.Generator
) -> WhatIfs:
    """As `Explainer.what_if`."""
    oracle.seek(partial(_goal, target))
    reading = None
    while oracle.reading != reading:
        reading, trials = oracle.reading, Trials(oracle, allowed.moves)
        trials.reserve = min(count, oracle.budget // 8) + 2 * AUDITED
        search = Search(trials, oracle.space, min(count, oracle.budget // 8), rng)
        found = search.run() if allowed.moves else []
        shown = found or list(filter(None, [search.nearest_miss()]))
        if len(trials.tried) == 1:
            break
        checked = oracle.check(trials.levels(shown))
        if oracle.room < 4 * trials.reserve:
            break

    warnings = [*oracle.space.neighborhood.warnings, *allowed.warnings]
    if not (allowed.moves or allowed.warnings):
        warnings.append("The limits leave nothing that may change.")
    results = [_result(oracle, trials, own, checked, row) for row, own in enumerate(shown)]
    held = _confirmed(oracle, trials, found, checked) if found else []
    valid = [results[row] for row in held]
    if oracle.is_random:
        warnings.append(
            f"{RANDOM_MODEL} A result is listed only if it held each time that it was asked about "
            "again, and smaller changes may do as well. Make the model steady if you can."
        )
    is_sure = oracle.reading == reading and not oracle.is_random
    complete = is_sure and search.is_complete([found[row] for row in held])
    was_cut = trials.was_cut or (oracle.is_late and bool(allowed.moves) and not (complete and held))
    if not all(oracle.reading == reading and is_minimal(trials, found[row]) for row in held):
        warnings.append(f"A result may hold changes that it does not need. {_cure(oracle)}")
    elif was_cut or oracle.reading != reading:
        warnings.append(f"The search was cut short, so it may have missed some. {_cure(oracle)}")
    goal, start = oracle.goal, oracle.start
    current = goal.shown(start.outputs, None)
    if isinstance(goal, ClassGoal) and goal.is_exclusive:
        current = start.meaning.target(current_class(start).column)
    return WhatIfs(
        results=tuple(valid),
        nearest=results[0] if results and not valid else None,
        outcome=goal.outcome,
        current=current.label,
        prediction=start.value(current),
        complete=complete,
        model_calls=oracle.calls,
        warnings=tuple(warnings),
        limits=tuple(allowed.limits),
        original=oracle.space.neighborhood.instance,
        _words=oracle.space.words,
    )


def _goal(target: Any, start: Start) -> Goal:
    goal = named_goal(target, start)
    if target is None and isinstance(goal, ClassGoal):
        return goal.opposite()
    if start.meets(goal):
        value = start.shown_value(goal)
        raise LimetteError(
            f"The model's output here, {value:.4g}, already meets the target, so nothing needs to "
            "change. Ask for another outcome, or for a rule that says when this one holds."
        )
    return goal


def _confirmed(
    oracle: Oracle, trials: Trials, found: list[Candidate], checked: Checked
) -> list[int]:
    """The places of those that held when they were asked about again."""
    held = checked.met
    if oracle.is_random:
        again = oracle.ask(trials.levels(found).repeat(_REPEATS, axis=0)).met
        again = np.pad(again, (0, len(found) * _REPEATS - len(again)))
        held = held & again.reshape(-1, _REPEATS).all(axis=1)
    places: list[int] = np.flatnonzero(held).tolist()
    return places


def _cure(oracle: Oracle) -> str:
    option = "max_seconds" if oracle.is_late else "max_samples"
    return f"Raise {option}, or name fewer features in change."


def _result(
    oracle: Oracle, trials: Trials, candidate: Candidate, checked: Checked, row: int
) -> WhatIf:
    space, levels = oracle.space, trials.levels([candidate])[0]
    features = (trials.moves[owner].feature for owner, _ in candidate)
    changed = [space.changed(feature, int(levels[feature])) for feature in features]
    target = oracle.goal.shown(checked.outputs[row], checked.decisions[row])
    return WhatIf(
        changes={name: value for own in changed for name, value in own.changes.items()},
        instance=space.single(levels),
        target=target.label,
        prediction=target.values(checked.outputs[[row]]).item(),
        previous=oracle.start.value(target),
        distance=trials.tried[candidate].distance,
        steps=tuple(step for own in changed for step in own.steps),
        _cells=tuple(cell for own in changed for cell in own.cells),
    )
