"""Which library class an object behaves as, without importing any library."""

_LIBRARIES = {"sklearn", "xgboost", "lightgbm", "catboost"}
_ANSWERS = {"predict", "predict_proba", "decision_function", "transform"}
# These decide what is fitted or shown, but not how the fitted state answers.
_HARMLESS = {"fit", "partial_fit", "fit_transform", "score", "get_params", "set_params"}
_INTERCEPTORS = {"__getattr__", "__getattribute__"}


def kind_of(value: object) -> str | None:
    """Such as `"sklearn.Ridge"`. None if it is no library's, or may answer in its own way."""
    if _ANSWERS & getattr(value, "__dict__", {}).keys():
        return None
    added: set[str] = set()
    for kind in type(value).__mro__:
        library = kind.__module__.partition(".")[0]
        if library in _LIBRARIES:
            changed = any(_changes_answers(name, kind) for name in added)
            return None if changed else f"{library}.{kind.__name__}"
        added |= {
            name for name, own in vars(kind).items() if callable(own) or hasattr(own, "__get__")
        }
    return None


def _changes_answers(name: str, parent: type) -> bool:
    if name in _ANSWERS | _INTERCEPTORS:
        return True
    # scikit-learn gives every subclass its own `set_fit_request` and the like.
    if name in _HARMLESS or name.startswith("__") or name.endswith("_request"):
        return False
    return name.endswith("_") or hasattr(parent, name)


def named(library: str, names: str) -> frozenset[str]:
    """The kinds of a library's classes, whose names are set apart by white space."""
    return frozenset(f"{library}.{name}" for name in names.split())
