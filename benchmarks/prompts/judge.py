"""The language models, and a plain forward pass that shares no code with Limette's."""

from dataclasses import dataclass
from functools import cache

import torch
import transformers

from benchmarks.prompts.cases import TEMPLATE


@dataclass(frozen=True)
class Judge:
    """A model with its tokenizer."""

    model: object
    tokenizer: object

    @property
    def is_causal(self):
        return not self.model.config.is_encoder_decoder

    @property
    def answer_tokens(self):
        """The most. A small chat model first repeats the question."""
        return 40 if self.is_causal else 24

    def chat(self, prompt):
        """The text that a causal model reads."""
        messages = [{"role": "user", "content": prompt}]
        return self.tokenizer.apply_chat_template(
            messages, tokenize=False, add_generation_prompt=True
        )

    def ids(self, prompt):
        if self.is_causal:
            return self.tokenizer.encode(self.chat(prompt), add_special_tokens=False)
        return self.tokenizer.encode(prompt, verbose=False)

    def answer(self, prompt):
        """The greedy answer's tokens."""
        ids = torch.tensor([self.ids(prompt)])
        made = self.model.generate(ids, max_new_tokens=self.answer_tokens, do_sample=False)[0]
        made = made[ids.shape[1] if self.is_causal else 1 :].tolist()
        return made[:-1] if made[-1] == self.tokenizer.eos_token_id else made

    @torch.no_grad()
    def log_probability(self, prompt, answer):
        ids, labels = torch.tensor([self.ids(prompt)]), torch.tensor([answer])
        if self.is_causal:
            ids = torch.cat([ids, labels[:, :-1]], dim=1)
            logits = self.model(ids, logits_to_keep=len(answer), use_cache=False).logits
        else:
            logits = self.model(ids, labels=labels).logits
        return float(logits.double().log_softmax(-1).gather(-1, labels[..., None]).sum())

    def explainer(self):
        import limette

        return limette.PromptExplainer(
            (self.model, self.tokenizer), template=TEMPLATE, max_new_tokens=self.answer_tokens
        )


@cache
def load(name):
    config = transformers.AutoConfig.from_pretrained(name)
    kind = "AutoModelForSeq2SeqLM" if config.is_encoder_decoder else "AutoModelForCausalLM"
    model = getattr(transformers, kind).from_pretrained(name, dtype=torch.float32)
    return Judge(model, transformers.AutoTokenizer.from_pretrained(name))
