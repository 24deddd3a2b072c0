"""What it takes to read the results that earlier releases pickled."""

import sys
from dataclasses import fields
from functools import partial
from pkgutil import resolve_name
from types import ModuleType
from typing import Any, TypeVar

_T = TypeVar("_T")

_STATE = "limette.engine.older_evidence:PickledState"
# A result of the first release's `explain` names classes in modules that have since moved.
_MOVED = {
    "explainers.evidence": {"Evidence": "limette.engine.older_evidence:OlderEvidence"},
    "explainers.options": {"Options": _STATE},
    "surrogate.bins_design": {"BinsDesign": _STATE, "SlopesDesign": _STATE},
    "surrogate.coding": {"Coding": _STATE, "Shapes": _STATE, "States": _STATE},
    "surrogate.covariance": {"Covariance": _STATE},
    "surrogate.designs": {"Columns": _STATE},
    "surrogate.draws": {"Draws": _STATE},
    "surrogate.laws": {"CountLaw": _STATE, "ProductLaw": _STATE},
    "surrogate.marginal": {"Marginal": "limette.sampling.table.marginal:Marginal"},
    "surrogate.mask_design": {"MaskDesign": _STATE},
    "surrogate.sample": {"Sample": _STATE, "Series": _STATE, "Training": _STATE},
    "surrogate.stream": {"Stream": _STATE},
    "surrogate.values_design": {"ValuesDesign": _STATE},
}


def reads_older_pickles(cls: type[_T]) -> type[_T]:
    """Give a frozen dataclass's missing fields their defaults. New fields must come last."""
    # Not a method in the class body, which `dataclass` overwrites before Python 3.11.4.
    cls.__setstate__ = _set_state  # type: ignore[attr-defined]
    return cls


def stand_in_for_moved_modules() -> None:
    """Let `pickle` find those classes. Nothing is imported until it asks for one."""
    for name, classes in _MOVED.items():
        module = sys.modules[f"limette.{name}"] = ModuleType(f"limette.{name}")
        vars(module)["__getattr__"] = partial(_find, classes)


def _find(classes: dict[str, str], name: str) -> Any:
    if name not in classes:
        raise AttributeError(name)
    return resolve_name(classes[name])


def _set_state(self: Any, state: list[Any]) -> None:
    for place, field in enumerate(fields(self)):
        object.__setattr__(self, field.name, state[place] if place < len(state) else field.default)
