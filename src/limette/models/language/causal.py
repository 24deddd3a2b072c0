"""Score with a causal network, which need not read again what prompts begin with in common."""

import copy
import inspect
from dataclasses import dataclass, field
from functools import partial
from itertools import takewhile
from typing import Any, final

import numpy as np

from limette.arrays import Floats
from limette.models.inference import placement
from limette.models.language.scoring import CPU_TOKENS, Ids, Scorer, token_log_odds

# A shorter prefix is not worth a pass of its own.
_WORTH_SHARING = 16
_PROBE_TOKENS = 24
# Transformers has renamed it.
_CACHE_NAMES = ("cache", "past_key_values")
# These change every position's encoding with the length of the whole.
_ROPE_BY_LENGTH = ("dynamic", "longrope")


@dataclass(slots=True)
class _Prefix:
    """Tokens that have been read, and the network's cache of them."""

    ids: Ids = field(default_factory=list)
    cache: Any = None

    def cut_to(self, length: int) -> None:
        if length < len(self.ids):
            self.cache.crop(length - len(self.ids))
            self.ids = self.ids[:length]


@final
class CausalScorer(Scorer):
    """Sharing is checked once against plain passes, and dropped if they differ."""

    def __init__(self, module: Any) -> None:
        super().__init__(module)
        # A wrapper, such as that of PEFT, passes on what it is given.
        inner = module.get_base_model() if hasattr(module, "get_base_model") else module
        takes = inspect.signature(inner.forward).parameters
        self._picks_logits = "logits_to_keep" in takes
        self._cache_name = next((name for name in _CACHE_NAMES if name in takes), None)
        rope = str(getattr(module.config.get_text_config(), "rope_parameters", None))
        self._minds_length = any(kind in rope for kind in _ROPE_BY_LENGTH)
        self._can_share: bool | None = None

    def __call__(self, prompts: list[Ids], answer: Ids) -> Floats:
        if self._can_share is None:
            self._can_share = self._sharing_agrees()
        batches = [[place] for place in sorted(range(len(prompts)), key=prompts.__getitem__)]
        # In that order each long prompt begins most like the last, which saves more than a batch.
        are_long = self._device.type == "cpu" and 4 * np.mean(list(map(len, prompts))) > CPU_TOKENS
        if not (are_long or self._minds_length):
            batches = list(self._batches(prompts, answer))
        prefix = _Prefix() if self._can_share else None
        found = np.empty((len(prompts), len(answer)))
        for batch in batches:
            found[batch] = self._score([prompts[place] for place in batch], answer, prefix)
        return found

    def _score(self, prompts: list[Ids], answer: Ids, prefix: _Prefix | None) -> Any:
        return self._run(partial(self._forward, prompts, answer, prefix), len(prompts)).numpy()

    def _forward(self, prompts: list[Ids], answer: Ids, prefix: _Prefix | None, some: slice) -> Any:
        rows = [prompt + answer[:-1] for prompt in prompts[some]]
        if prefix is None:
            return self._read(rows, answer)[0]
        # The prompt's last token is always read, as its logits are wanted.
        shared = _common_start([prompt[:-1] for prompt in prompts[some]])
        prefix.cut_to(len(_common_start([prefix.ids, shared])))
        if len(rows) == 1:
            return self._extend(prefix, rows[0], answer)
        if len(shared) - len(prefix.ids) >= _WORTH_SHARING:
            self._extend(prefix, shared, shared[-1:])
        if not prefix.ids:
            return self._read(rows, answer)[0]
        cache = copy.deepcopy(prefix.cache)
        cache.batch_repeat_interleave(len(rows))
        rests = [row[len(prefix.ids) :] for row in rows]
        return self._read(rests, answer, cache)[0]

    def _extend(self, prefix: _Prefix, row: Ids, answer: Ids) -> Any:
        cache, rest = prefix.cache if prefix.ids else None, row[len(prefix.ids) :]
        prefix.ids = []  # Until the pass is through, as one that fails leaves the cache half made.
        found, prefix.cache = self._read([rest], answer, cache, keeps=True)
        prefix.ids = row
        return found

    def _read(
        self, rows: list[Ids], answer: Ids, cache: Any = None, *, keeps: bool = False
    ) -> tuple[Any, Any]:
        """The answer's log-odds, from each row's last positions; and the cache, if it `keeps`."""
        import torch

        inputs = self._padded(rows)
        ends = torch.tensor(list(map(len, rows)), device=inputs.device)
        places = ends[:, None] + torch.arange(-len(answer), 0, device=inputs.device)
        options, length = {"use_cache": keeps or cache is not None}, inputs.shape[1]
        if self._picks_logits:
            options["logits_to_keep"], places = places.unique(return_inverse=True)
        if cache is not None:
            options[str(self._cache_name)], length = cache, length + cache.get_seq_length()
        # No token looks at the padding that follows it, so none need be masked.
        mask = inputs.new_ones(len(rows), length)
        outputs = self._module(input_ids=inputs, attention_mask=mask, **options)
        logits = outputs.logits[torch.arange(len(rows), device=inputs.device)[:, None], places]
        return token_log_odds(logits, answer), outputs.get(self._cache_name) if keeps else None

    def _sharing_agrees(self) -> bool:
        import torch
        from transformers.cache_utils import DynamicLayer

        if self._minds_length or self._cache_name is None:
            return False
        start, prefix = list(range(1, _PROBE_TOKENS)), _Prefix()
        prompts, answer = [[*start, 5], [*start[:-3], 7, 8]], [3, 4]
        self._run(lambda _: self._extend(prefix, start, answer), 1)
        # A sliding window or a recurrent state has forgotten what it would have to go back to.
        layers = getattr(prefix.cache, "layers", [None])
        if any(type(layer) is not DynamicLayer for layer in layers):
            return False
        plain, shared = (self._score(prompts, answer, own) for own in (None, prefix))
        rounding = max(16 * torch.finfo(placement(self._module)[1]).eps, 1e-3)
        return bool(np.allclose(shared, plain, rtol=rounding, atol=rounding))


def _common_start(rows: list[Ids]) -> Ids:
    columns = takewhile(lambda column: len(set(column)) == 1, zip(*rows, strict=False))
    return [column[0] for column in columns]
