"""Judge any method's rule on rows that it never saw, with no code of Limette's."""

import numpy as np

from benchmarks.questions.subjects import with_values


def meeting(held_out, row, covers):
    """For each column that a rule restricts, which held-out values meet it."""
    if not covers(row)[0]:
        raise ValueError("The rule does not cover the row that it explains.")
    meets = {}
    for name, column in held_out.items():
        # The row meets every condition, so only the column that is varied can fail.
        values, places = np.unique(column, return_inverse=True)
        meets[name] = np.asarray(covers(with_values(row, name, values)))[places]
    return {name: own for name, own in meets.items() if not own.all()}


def made_to_meet(held_out, row, meets):
    """The rows, with each failing value redrawn from those of its column that meet the rule."""
    rng, columns = np.random.default_rng(0), {}
    for name, own in meets.items():
        values = held_out[name].to_numpy()
        pool = values[own] if own.any() else row[name].to_numpy()
        columns[name] = np.where(own, values, rng.choice(pool, len(values)))
    return held_out.assign(**columns)


def verdict(model, held_out, row, covers):
    """A rule's precision on all rows made to meet it, and on the real ones that it covers."""
    meets = meeting(held_out, row, covers)
    same = model.predict(made_to_meet(held_out, row, meets)) == model.predict(row)[0]
    covered = np.asarray(covers(held_out))  # These rows are left as they were.
    return {
        "precision": same.mean(),
        "coverage": covered.mean(),
        "real precision": same[covered].mean() if covered.any() else np.nan,
        "conditions": len(meets),
    }
