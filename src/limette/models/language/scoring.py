"""The log-odds of an answer's tokens after each of some prompts, in batches bounded by tokens."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import partial
from typing import Any, TypeAlias, final

import numpy as np

from limette.arrays import Floats
from limette.models.inference import Runner, placement

Ids: TypeAlias = list[int]

# A processor is no quicker for a larger batch, and loses by its padding.
CPU_TOKENS, _DEVICE_TOKENS = 512, 16_384
# The answer's logits of one batch.
_MOST_LOGITS = 1 << 26


class Scorer(ABC):
    """Runs one kind of network. It keeps nothing of a call's prompts."""

    def __init__(self, module: Any) -> None:
        self._module, self._run = module, Runner(module)

    @abstractmethod
    def __call__(self, prompts: list[Ids], answer: Ids) -> Floats:
        """(prompts, tokens of the answer)."""

    @property
    def _device(self) -> Any:
        return placement(self._module)[0]

    def _batches(self, prompts: list[Ids], answer: Ids) -> Iterator[list[int]]:
        """The places of prompts of about one length."""
        most = CPU_TOKENS if self._device.type == "cpu" else _DEVICE_TOKENS
        logits = len(answer) * self._module.config.get_text_config(decoder=True).vocab_size
        batch: list[int] = []
        for place in sorted(range(len(prompts)), key=lambda place: len(prompts[place])):
            rows, length = len(batch) + 1, len(prompts[place])
            if batch:
                # Each row gets logits wherever any row of its batch has the answer.
                spread = min(rows, 1 + (length - len(prompts[batch[0]])) / len(answer))
                if rows * (length + len(answer)) > most or rows * logits * spread > _MOST_LOGITS:
                    yield batch
                    batch = []
            batch.append(place)
        yield batch

    def _padded(self, rows: list[Ids]) -> Any:
        """At the end, where it moves no token's position."""
        import torch

        width = max(map(len, rows))
        return torch.tensor([row + [0] * (width - len(row)) for row in rows], device=self._device)


@final
class Seq2SeqScorer(Scorer):
    """An encoder reads both ways, so two prompts share no work."""

    def __call__(self, prompts: list[Ids], answer: Ids) -> Floats:
        found = np.empty((len(prompts), len(answer)))
        for batch in self._batches(prompts, answer):
            forward = partial(self._forward, [prompts[place] for place in batch], answer)
            found[batch] = self._run(forward, len(batch)).numpy()
        return found

    def _forward(self, prompts: list[Ids], answer: Ids, some: slice) -> Any:
        rows = prompts[some]
        logits = self._module(
            input_ids=self._padded(rows),
            attention_mask=self._padded([[1] * len(row) for row in rows]),
            labels=self._padded([answer] * len(rows)),
            use_cache=False,
        ).logits
        return token_log_odds(logits, answer)


def token_log_odds(logits: Any, answer: Ids) -> Any:
    """Each token's logit against all the others', which stays precise where it is near certain."""
    import torch

    ids = torch.tensor(answer, device=logits.device).expand(len(logits), -1)[..., None]
    logits = logits.float()
    return logits.gather(-1, ids)[..., 0] - logits.scatter(-1, ids, -torch.inf).logsumexp(-1)
