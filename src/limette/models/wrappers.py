"""Look inside scikit-learn's meta-estimators for the estimator that answers."""

from typing import Any


def layers(estimator: Any) -> list[Any]:
    """The estimator, and each one within that it passes its calls on to, outermost first."""
    found = [estimator]
    while (inner := _delegate(found[-1])) is not None:
        found.append(inner)
    return found


def _delegate(estimator: Any) -> Any:
    if hasattr(estimator, "best_estimator_"):
        return estimator.best_estimator_
    if isinstance(steps := getattr(estimator, "steps", None), list):
        return steps[-1][1]
    # By name, since a boosted ensemble's `estimator_` is only the template of its members.
    kinds = {kind.__name__ for kind in type(estimator).__mro__}
    if "StackingClassifier" in kinds:
        return getattr(estimator, "final_estimator_", None)
    if "FrozenEstimator" in kinds:
        return estimator.estimator
    return (
        getattr(estimator, "estimator_", None)
        if kinds & {"RFE", "SelfTrainingClassifier"}
        else None
    )
