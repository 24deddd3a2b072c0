"""Explain single predictions of any model with LIME, and whole models with SP-LIME."""

from importlib import import_module
from types import ModuleType

from limette.errors import LimetteError
from limette.explainers.image import ImageExplainer
from limette.explainers.prompt import PromptExplainer
from limette.explainers.series import SeriesExplainer
from limette.explainers.tabular import TabularExplainer
from limette.explainers.text import TextExplainer
from limette.explanation.comparison import Comparison
from limette.explanation.groups import SuggestedGroups
from limette.explanation.loading import load
from limette.explanation.many import Explanations
from limette.explanation.result import Attribution, Explanation
from limette.explanation.rule import Rule
from limette.explanation.what_ifs import WhatIf, WhatIfs
from limette.models.language.chat import Chat
from limette.models.pretrained import from_pretrained
from limette.models.remote.model import Remote
from limette.older_pickles import stand_in_for_moved_modules

stand_in_for_moved_modules()

__all__ = [
    "Attribution",
    "Chat",
    "Comparison",
    "Explanation",
    "Explanations",
    "ImageExplainer",
    "LimetteError",
    "PromptExplainer",
    "Remote",
    "Rule",
    "SeriesExplainer",
    "SuggestedGroups",
    "TabularExplainer",
    "TextExplainer",
    "WhatIf",
    "WhatIfs",
    "from_pretrained",
    "load",
]


def __getattr__(name: str) -> ModuleType:
    # `limette.compat` is slow to import, so it is loaded when first named.
    if name == "compat":
        return import_module("limette.compat")
    raise AttributeError(f"module 'limette' has no attribute {name!r}")


def __dir__() -> list[str]:
    # Completion should offer the public names, and not the modules behind them.
    return [*__all__, "compat"]
