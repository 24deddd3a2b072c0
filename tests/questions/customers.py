"""A made-up table of customers, and a model of them whose every edge is known."""

import numpy as np
import pandas as pd

import limette

CONTRACTS = ["monthly", "one year", "two years"]
ROW = {"tenure": 5, "charges": 90.0, "contract": "monthly", "age": 40, "paperless": True}


def table(count=2000, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "tenure": rng.integers(0, 73, count),
            "charges": rng.uniform(20, 120, count).round(2),
            "contract": rng.choice(CONTRACTS, count),
            "age": rng.integers(18, 80, count),
            "paperless": rng.random(count) < 0.5,
        }
    )


def margin(rows):
    """Above 0, the customer leaves."""
    bound = rows["contract"].map(dict(zip(CONTRACTS, (0, 1, 3), strict=True))).astype(float)
    return (0.05 * (rows["charges"] - 50) - 0.06 * rows["tenure"] - bound + 0.005).to_numpy()


def churn(rows):
    return 1 / (1 + np.exp(-margin(rows)))


class Counting:
    """Keeps every batch."""

    def __init__(self, function):
        self.function, self.batches = function, []

    def __call__(self, rows):
        self.batches.append(rows)
        return self.function(rows)

    @property
    def calls(self):
        return sum(map(len, self.batches))


def explainer(model=churn, data=None, **options):
    options = {"class_names": ["stays", "leaves"]} | options
    return limette.TabularExplainer(model, table() if data is None else data, **options)


def deciding(test):
    """A model with no slope to follow."""
    return lambda inputs: np.where(test(inputs), 0.9, 0.1)
