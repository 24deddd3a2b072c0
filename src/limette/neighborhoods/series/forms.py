"""Build variants of a series in the form that the user gave: an array, a tensor or a frame."""

import itertools
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, final

import numpy as np
from numpy.typing import NDArray

from limette.arrays import Bools, Floats
from limette.errors import LimetteError
from limette.neighborhoods.tabular.conform import held
from limette.neighborhoods.tabular.storage.protocol import Column


class Form(Protocol):
    """One series, as the model takes it."""

    @property
    def key(self) -> Hashable:
        """Batches of forms with equal keys can be joined."""

    def build(self, off: Bools, fills: Floats) -> Any:
        """A batch. Both are (n, channels, steps), and what is not `off` stays exactly as given."""

    def join(self, batches: Sequence[Any]) -> Any:
        """Several as one batch for the model."""


@final
@dataclass(frozen=True, slots=True, eq=False)
class ArrayForm:
    """Numbers in one array.

    Attributes:
        values: (channels, steps), in their own dtype.
        time_axis: 0 or 1 as given, or None where there was no axis of channels.
        tensor: An empty one with the given tensor's dtype and device, if it was one.
    """

    values: NDArray[Any]
    time_axis: int | None
    tensor: Any = None

    @property
    def key(self) -> Hashable:
        device = None if self.tensor is None else (self.tensor.device, self.tensor.dtype)
        return self.values.shape, self.values.dtype, self.time_axis, device

    def build(self, off: Bools, fills: Floats) -> NDArray[Any]:
        return np.where(off, fills.astype(self.values.dtype, copy=False), self.values)

    def join(self, batches: Sequence[NDArray[Any]]) -> Any:
        batch = np.ascontiguousarray(laid_out(np.concatenate(batches), self.time_axis))
        return batch if self.tensor is None else self.tensor.new_tensor(batch)


def laid_out(batch: NDArray[Any], time_axis: int | None) -> NDArray[Any]:
    """From (n, channels, steps)."""
    if time_axis is None:
        return batch[:, 0]
    return batch.swapaxes(1, 2) if time_axis == 0 else batch


@final
class ColumnsForm:
    """Channels that each have a dtype of their own.

    Args:
        columns: All of them, those of times included.
        channels: Each channel's position among those.
        levels: For each channel, the values that its codes stand for, if it is coded.
        assemble: Makes one series of such columns.
        stack: Makes the model's batch of a list of those.
    """

    def __init__(
        self,
        columns: Sequence[Column],
        channels: Sequence[int],
        levels: Sequence[Sequence[Any] | None],
        assemble: Callable[[Sequence[Column]], Any],
        stack: Callable[[list[Any]], Any],
    ) -> None:
        self._steps = np.arange(len(columns[0]))
        self._columns = [column.take(self._steps) for column in columns]
        self._channels, self._assemble, self._stack = channels, assemble, stack
        self._levels: dict[int, Column] = {}
        for position, own in zip(channels, levels, strict=True):
            if own is not None:
                self._columns[position], self._levels[position] = _with_room(
                    self._columns[position], own
                )
        # Frames of one length share a batch, so that a model can stack them.
        self.key = (len(self._steps), len(columns)) if stack is list else self

    def build(self, off: Bools, fills: Floats) -> list[Any]:
        return list(map(self._one, off, fills))

    def join(self, batches: Sequence[list[Any]]) -> Any:
        return self._stack(list(itertools.chain.from_iterable(batches)))

    def _one(self, off: Bools, fills: Floats) -> Any:
        filled = dict(
            zip(self._channels, map(self._filled, self._channels, off, fills), strict=True)
        )
        columns = enumerate(self._columns)
        return self._assemble([filled.get(j) or own.take(self._steps) for j, own in columns])

    def _filled(self, position: int, off: Bools, fills: Floats) -> Column | None:
        own = self._columns[position]
        if position in self._levels:
            off = off & ~np.isnan(fills)  # Only where the channel is one gap.
        if not off.any():
            return None
        if position in self._levels:
            new = self._levels[position].take(fills[off].astype(np.intp))
        else:
            new = own.holding(fills[off].tolist())
        return own.followed_by(new).take(np.where(off, len(own) - 1 + off.cumsum(), self._steps))


def _with_room(column: Column, levels: Sequence[Any]) -> tuple[Column, Column]:
    """The column in a dtype that holds all these values, and those in that dtype."""
    if (found := held(column, levels)) is None:
        for value in levels:
            column = column if held(column, [value]) else column.widened(value)
        found = held(column, levels)
    if found is None:
        raise LimetteError(
            f"A channel's dtype cannot hold all of {list(levels[:10])}. Give the series, the data "
            "and the fill values of one type."
        )
    return column, found
