"""Model calls that an instance's neighborhood needs before its run can begin."""

from collections.abc import Callable
from typing import Any, Protocol, TypeAlias

from limette.engine.options import Options
from limette.engine.run import Run
from limette.explanation.result import Explanation
from limette.neighborhoods.base import Neighborhood

# Makes and counts one call, as `Sender.spend` does.
Spend: TypeAlias = Callable[[Callable[[], Any]], Any]
# Takes a run to its end.
Finish: TypeAlias = Callable[[Run], Explanation]


class Preparation(Protocol):
    """An explainer's. A prompt, for one, has no outputs until it has been answered."""

    def prepare(
        self, neighborhood: Neighborhood, options: Options, spend: Spend, finish: Finish
    ) -> Neighborhood:
        """The neighborhood to run, with its `calls_spent`."""

    def restore(self, neighborhood: Neighborhood, saved: Explanation) -> Neighborhood:
        """The one that `prepare` gave for a saved explanation, with no call."""
