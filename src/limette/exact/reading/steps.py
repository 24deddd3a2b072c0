"""Which input columns each output of a single transformer depends on."""

from typing import Any

import numpy as np

from limette.exact.reading.kinds import kind_of, named

_ONE_TO_ONE = named(
    "sklearn",
    """StandardScaler MinMaxScaler MaxAbsScaler RobustScaler PowerTransformer QuantileTransformer
    Binarizer OrdinalEncoder""",
)
# These give each column the same number of outputs, side by side.
_IN_EQUAL_BLOCKS = named("sklearn", "SplineTransformer TargetEncoder")
_SELECTORS = named(
    "sklearn",
    """VarianceThreshold SelectKBest SelectPercentile SelectFpr SelectFdr SelectFwe
    GenericUnivariateSelect SelectFromModel SequentialFeatureSelector RFE RFECV""",
)


def columns_of_outputs(step: Any, inputs: int, outputs: int) -> list[list[int]] | None:
    """None if the step is unknown, or if its outputs do not number as its structure says."""
    if kind_of(step) == "sklearn.PolynomialFeatures":
        # The constant is given a column too, so that every input belongs to a feature.
        found = [np.flatnonzero(powers).tolist() or [0] for powers in step.powers_]
    elif (columns := _one_column_each(step, inputs, outputs)) is not None:
        found = [[column] for column in np.asarray(columns).tolist()]
    else:
        return None
    return found if len(found) == outputs else None


def _one_column_each(step: Any, inputs: int, outputs: int) -> Any:
    kind, every = kind_of(step), np.arange(inputs)
    if kind in _ONE_TO_ONE or (kind == "sklearn.FunctionTransformer" and _is_elementwise(step)):
        return every
    if kind in _IN_EQUAL_BLOCKS:
        return np.repeat(every, outputs // inputs)
    if kind in _SELECTORS:
        return step.get_support(indices=True)
    if kind == "sklearn.KBinsDiscretizer":
        return every if step.encode == "ordinal" else np.repeat(every, step.n_bins_)
    if kind == "sklearn.OneHotEncoder":
        return np.repeat(every, _one_hot_widths(step))
    if kind == "sklearn.MissingIndicator":
        return step.features_
    if kind == "sklearn.SimpleImputer":
        flagged = step.indicator_.features_ if step.add_indicator else every[:0]
        if outputs < inputs + len(flagged):  # It drops the empty columns, whose statistic is NaN.
            every = every[step.statistics_ == step.statistics_]
        return np.r_[every, flagged]
    return None


def _is_elementwise(step: Any) -> bool:
    function = step.func
    return function is None or (
        isinstance(function, np.ufunc)
        and (function.nin, function.nout, function.signature) == (1, 1, None)
        and not step.kw_args
    )


def _one_hot_widths(encoder: Any) -> list[int]:
    nothing = [None] * len(encoder.categories_)
    infrequent = getattr(encoder, "infrequent_categories_", nothing)
    dropped = nothing if encoder.drop_idx_ is None else encoder.drop_idx_
    return [
        len(levels) - (0 if rare is None else len(rare) - 1) - (drop is not None)
        for levels, rare, drop in zip(encoder.categories_, infrequent, dropped, strict=True)
    ]
