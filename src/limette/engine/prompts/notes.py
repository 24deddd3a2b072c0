"""Warnings about what an answer's sources, taken together, do and do not explain."""

from collections.abc import Iterator
from enum import Enum, auto

from limette.explanation.phrases import matters, origin_without_sources, supporters
from limette.explanation.result import Explanation


class WithoutSources(Enum):
    """What becomes of a target in the empty prompt."""

    KEPT = auto()
    UNCLEAR = auto()
    LOST = auto()
    # The model does not give it with its sources either.
    NEVER_GIVEN = auto()


def notes_on_sources(result: Explanation, without: WithoutSources) -> Iterator[str]:
    """They come before a result's other warnings."""
    noun = result._words.feature
    if without is WithoutSources.NEVER_GIVEN:
        yield (
            "Even with every source, the model's own answer is little like this one, so the "
            "weights say little. Check that this is the model and the prompt that gave it."
        )
    elif not any(matters(item, result.unit) for item in result.attributions):
        yield {
            WithoutSources.KEPT: f"No source matters: it is given as readily with every {noun} "
            f"removed. So {origin_without_sources(result)}.",
            WithoutSources.UNCLEAR: f"No single {noun} stands out. The model may have answered "
            "from memory, or each may add a little. Ask for_target about the phrase that matters.",
            WithoutSources.LOST: f"No single {noun} stands out, though the model does not give "
            "this with none of them. Several may say the same, or each may add a little.",
        }[without]
    if any(not item.spans for item in supporters(result.attributions, result.unit)):
        yield (
            f"Part of the answer rests on {noun}s that were weighed only together, as they did not "
            "stand out at first. To weigh each, try tolerance=0.25, which takes many more calls."
        )
