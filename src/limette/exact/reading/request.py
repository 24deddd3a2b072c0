"""What every reader is asked, and the refusals that they share."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from limette.arrays import Floats
from limette.exact.structure import NotExactError, TooLargeError

Sources: TypeAlias = tuple[frozenset[int], ...]
Link: TypeAlias = Literal["identity", "logit"]
# Each node has a value for each sum, and past so many those cost more than the node itself.
_FREE_SUMS = 10


@dataclass(frozen=True, slots=True, eq=False)
class Request:
    """How the estimator at the end of a pipeline is called.

    Attributes:
        method: The method that is explained.
        example: A few rows as they reach the estimator. They may be sparse.
        sources: For each of their columns, the user's columns that it depends on.
        max_nodes: The most nodes that are worth reading.
    """

    method: str
    example: Any
    sources: Sources
    max_nodes: float

    def check_size(self, trees: int, nodes: int, sums: int = 1) -> None:
        if not trees:
            raise NotExactError("the model has no trees")
        if nodes * max(1, sums / _FREE_SUMS) > self.max_nodes:
            raise TooLargeError("the model's trees have too many nodes")

    def check_width(self, width: int) -> None:
        if width != len(self.sources):
            raise NotExactError(f"the model takes {width:,} columns, not {len(self.sources):,}")

    def sources_of(self, columns: Iterable[int]) -> Sources:
        return tuple(self.sources[column] for column in columns)


def merged(sources: Iterable[frozenset[int]]) -> frozenset[int]:
    return frozenset[int]().union(*sources)


def check_two_classes(classes: int) -> None:
    if classes > 2:
        raise NotExactError(f"each probability depends on the scores of all {classes} classes")


def log_odds(scores: Floats) -> Floats:
    """The softmax of two scores, on the last axis, is the sigmoid of their difference."""
    return scores[..., 1:] - scores[..., :1]


def not_a_sum(objective: object) -> NotExactError:
    return NotExactError(f"under {objective!r} the model's output is not a sum, nor its sigmoid")
