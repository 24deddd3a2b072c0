"""Warnings about what an answer's sources, taken together, do and do not explain."""

from collections.abc import Iterator

from limette.explanation.instances import PromptInstance
from limette.explanation.phrases import matters, origin_without_sources, supporters
from limette.explanation.result import Explanation

# Under this similarity, the model does not give the answer that is being explained.
_UNLIKE = 0.5


def notes_on_sources(result: Explanation) -> Iterator[str]:
    """For a result whose `from_memory` is set."""
    instance, noun = result.instance, result._words.feature
    assert isinstance(instance, PromptInstance)
    leading = supporters(result.attributions, result.unit)
    if result.from_memory and not leading:
        any_against = any(matters(item, result.unit) for item in result.attributions)
        yield (
            f"No source {'speaks for it' if any_against else 'matters'}: it is given as readily "
            f"with every {noun} removed. So {origin_without_sources(result)}."
        )
    is_unlike = result.unit == "score" and instance.is_given and result.prediction < _UNLIKE
    if not (leading or result.from_memory or is_unlike):
        yield (
            f"No single {noun} stands out, though the model gives this less readily with none of "
            "them. Several may say the same, or each may add a little."
        )
    if any(not item.spans for item in leading):
        yield (
            f"Part of the answer rests on {noun}s that were weighed only together, as they did not "
            "stand out at first. To weigh each, try tolerance=0.25, which takes many more calls."
        )
    if is_unlike:
        yield (
            "Even with every source, the model's own answer is little like this one, so the "
            "weights say little. Check that this is the model and the prompt that gave it."
        )
