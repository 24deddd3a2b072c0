"""Run a PyTorch module for its outputs alone, and leave it as it was found."""

import itertools
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, final

# Threads may share a module: only the last to finish may put its training flags back.
_LOCK = threading.Lock()
_USERS: Counter[int] = Counter()
_WAS_TRAINING: dict[int, list[Any]] = {}
_WAS_OBSERVING: dict[int, list[Any]] = {}


def placement(module: Any) -> tuple[Any, Any]:
    """The device and floating dtype of the module's weights. Either is None if it has none."""
    device = None
    for tensor in itertools.chain(module.parameters(), module.buffers()):
        device = device or tensor.device
        if tensor.is_floating_point():
            return device, tensor.dtype
    return device, None


@contextmanager
def evaluating(module: Any) -> Iterator[None]:
    """Evaluation mode. Entering it again costs nothing."""
    key = id(module)
    with _LOCK:
        if not _USERS[key]:
            # Each part's own flag, since a frozen part may be in evaluation mode alone.
            parts = [part for part in module.modules() if getattr(part, "training", False)]
            try:
                if parts:
                    module.eval()
            except NotImplementedError:  # An exported program's mode was fixed on export.
                parts = []
            _WAS_TRAINING[key] = parts
            _WAS_OBSERVING[key] = _stop_observers(module)
        _USERS[key] += 1
    try:
        yield
    finally:
        with _LOCK:
            _USERS[key] -= 1
            if not _USERS[key]:
                del _USERS[key]
                for part in _WAS_OBSERVING.pop(key):
                    part.enable_observer()
                parts = _WAS_TRAINING.pop(key)
                if parts:
                    _restore(module, {id(part) for part in parts})


def _stop_observers(module: Any) -> list[Any]:
    """Those of quantisation-aware training go on learning their ranges in evaluation mode."""
    able = (part for part in module.modules() if hasattr(part, "disable_observer"))
    observing = [part for part in able if part.observer_enabled]
    for part in observing:
        part.disable_observer()
    return observing


def _restore(module: Any, training: set[int]) -> None:
    # Through `train`, which some layers override; parents come before their children.
    for part in module.modules():
        if getattr(part, "training", False) != (id(part) in training):
            part.train(id(part) in training)


@final
class Runner:
    """Runs a module without gradients, in batches that it halves when memory runs out."""

    def __init__(self, module: Any) -> None:
        self.module = module
        self._most_rows: int | None = None

    def __call__(self, forward: Callable[[slice], Any], count: int) -> Any:
        """The tensors that `forward` gives for slices of `count` rows, joined on the CPU.

        `forward` builds those rows on the device and calls the module, so that running out of
        memory in either is survived. It may be called again for the same rows.
        """
        import torch

        pieces = []
        start = 0
        # Not `inference_mode`: what a module caches or makes lazily there cannot be trained on.
        with evaluating(self.module), torch.no_grad():
            while start < count:
                rows = min(count - start, self._most_rows or count)
                try:
                    piece = forward(slice(start, start + rows)).cpu()
                except RuntimeError as error:
                    if rows == 1 or not _is_out_of_memory(error):
                        raise
                    self._most_rows = rows // 2
                    continue
                pieces.append((piece, rows))
                start += rows
            return joined(pieces)


def joined(pieces: list[tuple[Any, int]]) -> Any:
    """One tensor of outputs, from those of several batches and each batch's size."""
    import torch

    # A module may squeeze a batch of one.
    blocks = [x[None] if rows == 1 and x.shape[:1] != (1,) else x for x, rows in pieces]
    if len(blocks) == 1:
        return blocks[0]
    blocks = [torch.atleast_1d(block) for block in blocks]
    if len({block.shape[1:] for block in blocks}) > 1:
        blocks = [block.reshape(len(block), -1) for block in blocks]
    return torch.cat(blocks)


def _is_out_of_memory(error: Exception) -> bool:
    """Whether a smaller batch might succeed."""
    # Only CUDA has an exception class for it. MPS and the CPU say it in words.
    said = f"{type(error).__name__} {error}".lower()
    return any(sign in said for sign in ("outofmemory", "out of memory", "can't allocate memory"))
