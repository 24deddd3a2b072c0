"""A Transformers language model: its window, its greedy answer and the odds of a given one."""

from typing import Any, NamedTuple, final

import numpy as np

from limette.arrays import Floats
from limette.errors import LimetteError
from limette.models.inference import evaluating, placement
from limette.models.language.causal import CausalScorer
from limette.models.language.encoding import Encoding, Tokens
from limette.models.language.scoring import Seq2SeqScorer
from limette.models.text_limit import NO_LIMIT
from limette.optional import is_instance

# For a network that has no window, as T5 has none. Memory grows with the square of this.
_MOST_TOKENS = 4096
_WINDOW_NAMES = ("max_position_embeddings", "max_encoder_position_embeddings", "max_seq_len")


class Pretrained(NamedTuple):
    """A network with its tokenizer, where Transformers has no pipeline for it."""

    model: Any
    tokenizer: Any


def network_of(model: Any) -> "Network | None":
    """For a pipeline or a (model, tokenizer) pair. None for what is no PyTorch module."""
    if is_instance(model, "transformers.pipelines.base", "Pipeline"):
        model = model.model, model.tokenizer
    module, tokenizer = model if isinstance(model, tuple) and len(model) == 2 else (model, None)
    if not is_instance(module, "torch.nn", "Module"):
        return None
    if not (hasattr(module, "can_generate") and module.can_generate()):
        raise LimetteError(
            f"A {type(module).__name__} does not generate text. Give a causal or encoder-decoder "
            "language model, or for a classifier use TextExplainer."
        )
    if not hasattr(tokenizer, "apply_chat_template"):
        raise LimetteError(
            "The model needs its tokenizer. Pass the pair (model, tokenizer), a text-generation "
            "pipeline, or limette.from_pretrained(name)."
        )
    return Network(module, tokenizer)


@final
class Network:
    """A causal or an encoder-decoder model."""

    def __init__(self, module: Any, tokenizer: Any) -> None:
        self._module, self._is_causal = module, not module.config.is_encoder_decoder
        self.encoding = Encoding(tokenizer, is_causal=self._is_causal)
        self._scorer = CausalScorer(module) if self._is_causal else Seq2SeqScorer(module)
        self._padding = tokenizer.pad_token_id or tokenizer.eos_token_id
        config = module.config.get_text_config()
        positions = next(filter(None, (getattr(config, name, 0) for name in _WINDOW_NAMES)), 0)
        stated = tokenizer.model_max_length if tokenizer.model_max_length < NO_LIMIT else 0
        self._has_window = positions > 0
        self._window: int = positions if self._has_window else max(_MOST_TOKENS, stated)

    def check(self, prompt: Any, answer: Tokens | None) -> None:
        """Refuse what does not fit the window."""
        self._check(self.encoding.prompts([prompt]), len(answer.ids) if answer else 1)

    def answer(self, prompt: Any, most_tokens: int) -> tuple[list[int], bool]:
        """The greedy answer's ids without the one that ends it, and whether it was cut off."""
        import torch

        (ids,), module = self.encoding.prompts([prompt]), self._module
        most = min(most_tokens, self._window - (len(ids) if self._is_causal else 2))
        inputs = torch.tensor([ids], device=placement(module)[0])
        with evaluating(module), torch.no_grad():
            (made,) = module.generate(
                input_ids=inputs,
                attention_mask=torch.ones_like(inputs),
                max_new_tokens=most,
                do_sample=False,
                num_beams=1,
                num_return_sequences=1,
                return_dict_in_generate=False,
                pad_token_id=self._padding,
            ).tolist()
        new = made[len(ids) if self._is_causal else 1 :]
        has_ended = new[-1] in np.ravel(module.generation_config.eos_token_id).tolist()
        return new[: len(new) - has_ended], len(new) >= most and not has_ended

    def log_odds(self, prompts: list[Any], answer: Tokens) -> Floats:
        """(prompts, own tokens): of each token, given the prompt and the tokens before it."""
        rows = self.encoding.prompts(prompts)
        self._check(rows, len(answer.ids))
        found = self._scorer(rows, answer.ids)[:, answer.own]
        if np.isnan(found).any():
            raise LimetteError("The model's logits are NaN. Load it in float32 or bfloat16.")
        return found

    def _check(self, prompts: list[list[int]], answer: int) -> None:
        size = max(map(len, prompts))
        if (size + answer if self._is_causal else max(size, answer)) <= self._window:
            return
        limit, cure = "the model's window is", "use a model with a larger window"
        if not self._has_window:
            limit, cure = "the limit for this model is", "raise its tokenizer's model_max_length"
        answered = f" and the answer {answer:,}" if answer > 1 else ""
        raise LimetteError(
            f"The prompt has {size:,} tokens{answered}, and {limit} {self._window:,} with the "
            f"answer. Shorten the context, or {cure}."
        )
