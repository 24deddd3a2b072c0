"""What a fitted model says about the columns that it takes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from limette import LimetteError
from limette.optional import is_instance

Kind: TypeAlias = Literal["number", "text", "bool", "date"]

_NUMERIC_STEPS = ("sklearn.preprocessing._data", "sklearn.decomposition")


@dataclass(frozen=True, slots=True)
class Expectation:
    """What a model knows of one column.

    Attributes:
        kind: Of its values, where `levels` do not show it.
        levels: The values that it was trained on, if they are categories.
        as_category: Whether it must be a pandas category, with its levels in that order.
        unread: Whether the model takes the column and never looks at it.
    """

    kind: Kind | None = None
    levels: Sequence[Any] = ()
    as_category: bool = False
    unread: bool = False


@dataclass(frozen=True, slots=True)
class Schema:
    """A model's columns: their names or else their number, and by position what it knows of each.

    `booster` is a LightGBM model that has levels, which only the data can place.
    """

    names: Sequence[str] = ()
    width: int | None = None
    expected: dict[int, Expectation] = field(default_factory=dict)
    booster: Any = None

    @property
    def takes_arrays(self) -> bool:
        """Whether the model was fitted without names, and so on an array."""
        categories = self.booster or any(column.as_category for column in self.expected.values())
        return self.width is not None and not self.names and not categories


def schema_of(model: Any) -> Schema:
    """Empty for a plain function."""
    model = getattr(model, "__self__", model)  # `model.predict_proba` has its owner's columns.
    model = getattr(model, "best_estimator_", model)
    if is_instance(model, "onnxruntime", "InferenceSession"):
        return _onnx(model.get_inputs())
    if is_instance(model, "xgboost", "Booster", "XGBModel"):
        return _xgboost(model.get_booster() if hasattr(model, "get_booster") else model)
    if is_instance(model, "lightgbm", "Booster", "LGBMModel"):
        return _lightgbm(getattr(model, "booster_", model))
    if is_instance(model, "catboost", "CatBoost"):
        return _catboost(model)
    if len(getattr(model, "steps", ())) == 1:
        return schema_of(model.steps[0][1])
    names = [str(name) for name in getattr(model, "feature_names_in_", ())]
    width = getattr(model, "n_features_in_", None) or None
    return Schema(names, width, dict(_learned(model, range(len(names) or width or 0))))


def _onnx(inputs: Sequence[Any]) -> Schema:
    kinds = [Expectation("text" if "string" in entry.type else "number") for entry in inputs]
    if len(inputs) > 1:
        return Schema([entry.name for entry in inputs], len(inputs), dict(enumerate(kinds)))
    width = inputs[0].shape[-1] if len(inputs[0].shape) == 2 else None
    if not isinstance(width, int):
        return Schema()
    return Schema((), width, dict.fromkeys(range(width), kinds[0]))


def _xgboost(booster: Any) -> Schema:
    expected = dict.fromkeys(range(booster.num_features()), Expectation("number"))
    if "c" in (booster.feature_types or []):
        # Before release 3.1 it kept only the categories' codes.
        kept = hasattr(booster, "get_categories") and booster.get_categories(export_to_arrow=True)
        if not kept or kept.empty():
            raise lost_categories()
        for j, (_, levels) in enumerate(kept.to_arrow()):
            if levels is not None:
                expected[j] = Expectation(None, levels.to_pylist(), as_category=True)
    return Schema(booster.feature_names or (), len(expected), expected)


def _lightgbm(booster: Any) -> Schema:
    names = booster.feature_name()
    invented = names == [f"Column_{j}" for j in range(len(names))]
    expected = dict.fromkeys(range(len(names)), Expectation("number"))
    unplaced = booster if booster.pandas_categorical else None
    return Schema(() if invented else names, len(names), expected, unplaced)


def _catboost(model: Any) -> Schema:
    names = model.feature_names_ or []  # Its `n_features_in_` is 0 once it has been saved.
    invented = names == [str(j) for j in range(len(names))]
    # It knows a category by its spelling, so 7 and "7" are the same.
    texts = {*model.get_cat_feature_indices(), *model.get_text_feature_indices()}
    expected = {j: Expectation("text" if j in texts else "number") for j in range(len(names))}
    return Schema(() if invented else names, len(names), expected)


def lost_categories() -> LimetteError:
    """The error for a model whose levels cannot be given to their columns."""
    return LimetteError(
        "The model was trained on pandas categories, but does not record each column's levels. "
        "Give a function that sets those dtypes and calls it, as file.py:function."
    )


def _learned(step: Any, columns: Sequence[int]) -> Iterator[tuple[int, Expectation]]:
    """What the scikit-learn steps that first read these columns have learned of them."""
    module = type(step).__module__
    if hasattr(step, "steps"):
        # An imputer passes its columns on with their types.
        imputers = ("SimpleImputer", "KNNImputer")
        first = next((s for _, s in step.steps if type(s).__name__ not in imputers), None)
        yield from _learned(first, columns)
    elif hasattr(step, "transformers_"):
        # It resolves names, positions, slices and selectors there.
        positions = getattr(step, "_transformer_to_input_indices", {})
        unread = set(columns) if positions else set()
        for name, part, _ in step.transformers_:
            own = [columns[j] for j in positions.get(name, ())]
            if part != "drop":
                unread -= set(own)
                yield from _learned(part, own)
        yield from ((column, Expectation("text", unread=True)) for column in unread)
    elif getattr(step, "_preprocessor", None) is not None:  # Boosting that has categories.
        yield from _learned(step._preprocessor, columns)
    elif hasattr(step, "vocabulary_"):
        yield from ((column, Expectation("text")) for column in columns)
    elif getattr(step, "n_features_in_", None) != len(columns):
        return
    elif hasattr(step, "categories_"):
        for column, levels in zip(columns, step.categories_, strict=True):
            yield column, Expectation(None, list(levels))
    elif module.startswith(_NUMERIC_STEPS) or _is_plain_predictor(step):
        yield from ((column, Expectation("number")) for column in columns)


def _is_plain_predictor(step: Any) -> bool:
    """Whether it is one of scikit-learn's own, and wraps nothing that might read texts."""
    if not type(step).__module__.startswith("sklearn.") or not hasattr(step, "predict"):
        return False
    return not any(hasattr(value, "transform") for value in step.get_params().values())
