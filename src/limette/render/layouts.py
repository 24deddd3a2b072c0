"""The kinds of instance that have a layout of their own."""

from limette.explanation.instances import PromptInstance
from limette.explanation.result import Explanation
from limette.explanation.series import SeriesInstance
from limette.render.answer_layout import AnswerLayout
from limette.render.layout import Layout
from limette.render.series_layout import SeriesLayout

_LAYOUTS: dict[str, type[Layout]] = {
    PromptInstance.kind: AnswerLayout,
    SeriesInstance.kind: SeriesLayout,
}


def layout_of(explanation: Explanation) -> Layout:
    """Its own, or that of a prediction."""
    return _LAYOUTS.get(explanation.instance.kind, Layout)(explanation)
