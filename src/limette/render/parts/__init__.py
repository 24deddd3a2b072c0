"""How each kind of part is shown: on a page, in a terminal and in a figure."""

from collections.abc import Sequence

from limette.explanation.instances import (
    ImageInstance,
    PromptInstance,
    TableInstance,
    TextInstance,
    WithheldInstance,
    by_kind,
)
from limette.explanation.result import Explanation
from limette.explanation.series import SeriesInstance
from limette.explanation.volume import VolumeInstance
from limette.render import wording
from limette.render.chart import Bar
from limette.render.parts.base import PartView
from limette.render.parts.image import ImageView
from limette.render.parts.prompt import PromptView
from limette.render.parts.series import SeriesView
from limette.render.parts.table import TableView
from limette.render.parts.text import TextView
from limette.render.parts.volume import VolumeView

VIEWS: dict[str, type[PartView]] = {
    TextInstance.kind: TextView,
    TableInstance.kind: TableView,
    ImageInstance.kind: ImageView,
    VolumeInstance.kind: VolumeView,
    PromptInstance.kind: PromptView,
    SeriesInstance.kind: SeriesView,
    WithheldInstance.kind: PartView,
}


def views(explanation: Explanation, drawn: Sequence[Bar]) -> list[PartView]:
    """One for each part of the instance, with the bars of that part's single features."""
    parts = explanation.instance.parts
    ends = [*(part.start for part in parts[1:]), explanation.feature_count]
    return [
        by_kind(VIEWS, part.content, "view")(
            part,
            [bar for bar in drawn if not bar.is_pair and part.start <= bar.item.features[0] < end],
            wording.part_vocabulary(explanation, part),
            is_varied=part.start < end,
        )
        for part, end in zip(parts, ends, strict=True)
    ]
