"""How many instances to have under way, as an interruption loses those."""

import math
from typing import final

# The model is called once this much is on order, so that the oldest instances finish first.
STEP_INPUTS = 16_384
_FEW = 4
# With a checkpoint, a kill may cost this share of the work done so far, or so many seconds.
SHARE_AT_RISK = 1 / 8
_SECONDS_AT_RISK = 2.0
# A model that is slow to answer even one input is still worth batching.
_CALLS_AT_RISK = 8


@final
class Pace:
    """Judges by what the finished instances cost, so those that share samples go many at a time.

    Time counts only with a checkpoint. Otherwise every run sends the same batches.
    """

    def __init__(self, *, checkpointed: bool) -> None:
        self._checkpointed = checkpointed
        self._finished = 0
        self._seconds, self._quickest = 0.0, math.inf

    def note_finished(self) -> None:
        """Count an explanation."""
        self._finished += 1

    def note_step(self, seconds: float) -> None:
        """Count the time that the model took over one step's queries."""
        self._seconds += seconds
        self._quickest = min(self._quickest, seconds)

    def has_room(self, under_way: int, inputs_sent: int) -> bool:
        """Whether another instance may begin."""
        # No more than are finished, and no more than one step's inputs would finish.
        share = min(1, STEP_INPUTS / max(inputs_sent, 1))
        if self._checkpointed and self._seconds:
            at_risk = max(_SECONDS_AT_RISK, _CALLS_AT_RISK * self._quickest)
            share = min(share, SHARE_AT_RISK, at_risk / self._seconds)
        return under_way < max(_FEW, self._finished * share)
