"""A made-up table with one pattern of each common kind, and a way to ask for its groups."""

import numpy as np
import pandas as pd

from limette import TabularExplainer

EXTRAS = ["backup", "support", "television", "films"]


def customers(count=2000, seed=0):
    random = np.random.default_rng(seed)
    internet = random.choice(["DSL", "Fibre", "No"], count, p=[0.35, 0.45, 0.2])
    extras = random.choice(["Yes", "No"], (len(EXTRAS), count))
    extras = np.where(internet == "No", "No internet service", extras)
    plan, months = random.integers(0, 4, count), random.integers(1, 73, count)
    monthly, paid_by = random.uniform(20, 110, count).round(2), random.integers(0, 3, count)
    return pd.DataFrame(
        {
            "id": [f"C{number:05}" for number in random.permutation(count)],
            "age": random.integers(18, 90, count),
            "internet": internet,
            **dict(zip(EXTRAS, extras.tolist(), strict=True)),
            "plan": np.array(["basic", "plus", "family", "student"])[plan],
            "plan_code": 10 * plan + 10,
            "months": months,
            "monthly": monthly,
            "total": (months * monthly).round(2),
            **{f"pay_{way}": paid_by == j for j, way in enumerate(["card", "bank", "cash"])},
        }
    )


def suggest(data, **options):
    return TabularExplainer(len, data, **options).suggest_groups()


def partition(found):
    """The groups without their names."""
    return {frozenset(columns) for columns in found.values()}
