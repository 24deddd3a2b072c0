"""The kinds of instance that have a layout of their own."""

from limette.explanation.instances import PromptInstance
from limette.explanation.result import Explanation
from limette.render.answer_layout import AnswerLayout
from limette.render.layout import Layout

_LAYOUTS: dict[str, type[Layout]] = {PromptInstance.kind: AnswerLayout}


def layout_of(explanation: Explanation) -> Layout:
    """Its own, or that of a prediction."""
    return _LAYOUTS.get(explanation.instance.kind, Layout)(explanation)
