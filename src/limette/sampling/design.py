"""What a run needs from a way of sampling."""

from typing import Any, Protocol, runtime_checkable

from numpy.typing import NDArray

from limette.sampling.cache import Cache
from limette.sampling.perturbations import Perturbations
from limette.sampling.sample import WeightedSample

# An adapting budget starts with at least this many calls.
FIRST_ROUND = 512
# This many of a budget's calls are repeats, which show whether the model is random.
CHECK_CALLS = 8
# Fewer samples than this settle nothing.
FEW_SAMPLES = 30
# An adapting budget that wants more than this share of the inputs that exist takes them all.
MOST_DRAWN = 0.75


class Design(Protocol):
    """How to sample around one instance."""

    @property
    def features(self) -> int:
        """How many features there are."""

    @property
    def distinct_inputs(self) -> int | None:
        """How many inputs exist, where each mask fixes one."""

    @property
    def rarest_share(self) -> float:
        """The share of the rarest level that the draws should meet; 1 where there are none."""

    def sample(self, calls: int, seed: int, cache: Cache) -> WeightedSample:
        """A sample that costs at most `calls` inputs, the instance included.

        With the same seed and more calls, each of its blocks must begin with the same rows.
        """

    def perturbations(self, masks: NDArray[Any], seed: int) -> Perturbations:
        """One variant at each of the caller's masks, which are as in `WeightedSample.masks`."""


@runtime_checkable
class Budgeted(Protocol):
    """A design with a choice to make that must then hold for every sample of a run."""

    def within(self, budget: int) -> Design:
        """The same design, as it suits a run of at most so many calls."""


@runtime_checkable
class DrawsBaseline(Protocol):
    """A design whose samples end in a block of draws with every feature off, of a fixed size."""

    @property
    def baseline_calls(self) -> int:
        """That size, which `within` sets. It counts among the calls of each sample."""
