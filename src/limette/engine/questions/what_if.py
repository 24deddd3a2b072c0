"""`what_if`: search, check the results on the model once more, and name them."""

from typing import Any

import numpy as np

from limette.engine.questions.candidates import Candidate, Trials
from limette.engine.questions.goals import ClassGoal, Goal, current_class, named_goal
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
    goal = oracle.goal = _goal(oracle, target)
    was_strict = None
    while oracle.is_strict != was_strict:  # Again, if the outputs were no guide to the decision.
        was_strict, trials = oracle.is_strict, Trials(oracle, allowed.moves)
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
    results = [_result(oracle, trials, own, checked, row) for row, own in enumerate(shown)]
    held = _confirmed(oracle, trials, found, checked) if found else []
    valid = [results[row] for row in held]
    if oracle.is_random:
        warnings.append(
            f"{RANDOM_MODEL} A result is listed only if it held each time that it was asked about "
            "again, and smaller changes may do as well. Make the model steady if you can."
        )
    if not all(is_minimal(trials, found[row]) for row in held):
        warnings.append(f"A result may hold changes that it does not need. {_cure(oracle)}")
    elif trials.was_cut:
        warnings.append(f"The search was cut short, so it may have missed some. {_cure(oracle)}")
    current = goal.shown(oracle.outputs, None)
    if isinstance(goal, ClassGoal) and goal.is_exclusive:
        own = current_class(oracle.meaning, oracle.outputs, oracle.decision)
        current = oracle.meaning.target(own.column)
    return WhatIfs(
        results=tuple(valid),
        nearest=results[0] if results and not valid else None,
        outcome=goal.outcome,
        current=current.label,
        prediction=current.values(oracle.outputs[np.newaxis]).item(),
        complete=search.is_complete([found[row] for row in held]) and not oracle.is_random,
        model_calls=oracle.calls,
        warnings=tuple(warnings),
        limits=tuple(allowed.limits),
        original=oracle.space.neighborhood.instance,
        _words=oracle.space.words,
    )


def _goal(oracle: Oracle, target: Any) -> Goal:
    goal = named_goal(target, oracle.meaning, oracle.outputs, oracle.decision)
    if target is None and isinstance(goal, ClassGoal):
        return goal.opposite()
    if goal.met(oracle.outputs[np.newaxis], [oracle.decision])[0]:
        value = goal.shown(oracle.outputs, None).values(oracle.outputs[np.newaxis]).item()
        raise LimetteError(
            f"The model's output here, {value:.4g}, already meets target={target!r}, so nothing "
            "needs to change. Ask for another outcome, or call rule to see when this one holds."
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
    prediction, previous = target.values(np.array([checked.outputs[row], oracle.outputs])).tolist()
    return WhatIf(
        changes={name: value for own in changed for name, value in own.changes.items()},
        instance=space.single(levels),
        target=target.label,
        prediction=prediction,
        previous=previous,
        distance=trials.tried[candidate].distance,
        steps=tuple(step for own in changed for step in own.steps),
        _cells=tuple(cell for own in changed for cell in own.cells),
    )
