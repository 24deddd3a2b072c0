"""A Transformers text-classification pipeline, run in batches of texts of one length."""

import itertools
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, final

import numpy as np
from numpy.typing import NDArray

from limette.errors import LimetteError
from limette.models.caller import current_caller
from limette.models.inference import Runner, evaluating, placement
from limette.models.pairs import Texts, as_pair
from limette.models.pipelines import PipelineScores
from limette.models.text_limit import TokenLimit
from limette.models.text_window import window_read
from limette.models.tokenizing import encodable, tokenize

# A CPU is fastest while a batch's activations stay in its cache; a GPU needs more to be busy.
_CPU_TOKENS = 1024
_DEVICE_TOKENS = 32768
# The tokenizer keeps some hundred bytes a token, so it is not given all texts at once.
_TEXTS_ENCODED_AT_ONCE = 1024


def is_text_pipeline(model: object) -> bool:
    """Whether this is what `transformers.pipeline("text-classification")` returns.

    A subclass is not: its own steps would be skipped.
    """
    return type(model).__module__ == "transformers.pipelines.text_classification"


@final
class TextPipeline:
    """The pipeline's scores for every label, under the tokenizer's options that it was made with.

    A text on which the pipeline would fail for its length is cut. `raw` asks for logits.
    """

    def __init__(self, pipeline: Any, *, raw: bool) -> None:
        self._pipeline = pipeline
        self._runner = Runner(pipeline.model)
        self._limit = TokenLimit(pipeline.model, pipeline.tokenizer)
        self._scores = PipelineScores(pipeline, self._logits, raw=raw)
        self._in_batches = True
        self.predictor = self._scores.predictor(self._score)

    def verify(self, item: Any) -> None:
        """Compare with the pipeline's own call. After any difference, only that call is used."""
        if self._in_batches:
            texts = _as_texts([item])
            self._in_batches &= self._scores.agree(
                [item], _argument(self._readable(texts)[0]), **self._cut(texts)
            )

    def window(self, text: str, prepare: Callable[[str], Any]) -> tuple[int, int]:
        """The part of a text that the model reads. `prepare` makes any part of it an input."""

        def ids(part: str, **options: Any) -> Any:
            texts = _as_texts([prepare(part)])
            return self._tokenize(texts, **(options or self._cut(texts)))["input_ids"][0]

        if len(ids(text, truncation=False, padding=False, max_length=None)) <= len(ids(text)):
            return 0, len(text)
        from_end = self._pipeline.tokenizer.truncation_side == "left"
        start, end = window_read(text, ids, from_end=from_end)
        # Of a pair, it may be the other text that is cut.
        is_whole = not (text[:start] + text[end:]).strip()
        return (0, len(text)) if is_whole else (start, end)

    def _score(self, inputs: Any) -> NDArray[np.float64]:
        with evaluating(self._runner.module):
            if self._in_batches:
                return self._scores.batched(inputs)
            texts = self._readable(_as_texts(inputs))
            return np.stack([self._scores.own(_argument(t), **self._cut([t])) for t in texts])

    def _tokenize(self, texts: list[Texts], **options: Any) -> Any:
        pipeline = self._pipeline
        options = pipeline._preprocess_params | options
        if options.get("padding") in (True, "longest") and len(texts) > 1:
            # The pipeline takes each text alone, so none is padded to another's length.
            each = [tokenize(pipeline.tokenizer, [text], **options) for text in texts]
            return {name: [one[name][0] for one in each] for name in each[0]}
        return tokenize(pipeline.tokenizer, texts, **options)

    def _cut(self, texts: list[Texts], ids: list[list[int]] | None = None) -> dict[str, Any]:
        """Options that cut these texts, if the network cannot read them. `ids` are theirs."""
        limit = self._limit.stated
        if limit is None:
            return {}
        lengths = [*map(len, ids or self._tokenize(texts)["input_ids"])]
        if max(lengths) <= limit:
            return {}
        longest, length = texts[np.argmax(lengths)], min(max(lengths), 2 * limit)
        trial = partial(self._scores.own, _argument(longest), truncation=True, max_length=length)
        return {"truncation": True, "max_length": limit} if self._limit.binds(trial) else {}

    def _readable(self, texts: list[Texts], ids: list[list[int]] | None = None) -> list[Texts]:
        """Without special tokens an empty text has no token at all, and no model reads that."""
        tokenizer = self._pipeline.tokenizer
        return [
            text if found else tokenizer.eos_token or tokenizer.unk_token
            for text, found in zip(texts, ids or self._tokenize(texts)["input_ids"], strict=True)
        ]

    def _encode(self, texts: list[Texts]) -> dict[str, list[NDArray[np.int32]]]:
        encoded: dict[str, list[NDArray[np.int32]]] = {}
        for start in range(0, len(texts), _TEXTS_ENCODED_AT_ONCE):
            some = texts[start : start + _TEXTS_ENCODED_AT_ONCE]
            found = self._tokenize(some)
            ids = found["input_ids"]
            if (cut := self._cut(some, ids)) or not all(ids):
                found = self._tokenize(self._readable(some, ids), **cut)
            for name, rows in found.items():
                encoded.setdefault(name, []).extend(np.array(row, np.int32) for row in rows)
        return encoded

    def _logits(self, inputs: Any) -> Any:
        import torch

        texts, module = _as_texts(inputs), self._runner.module
        device, _ = placement(module)
        budget = _CPU_TOKENS if device.type == "cpu" else _DEVICE_TOKENS
        if getattr(module.config.get_text_config(), "pad_token_id", None) is None:
            budget = 1  # Such a model, as GPT-2 is, refuses batches.
        encoded = self._encode(texts)
        lengths = np.array([len(ids) for ids in encoded["input_ids"]])
        logits = torch.empty(
            (len(texts), module.config.num_labels), dtype=torch.float64, device="cpu"
        )
        answered, caller = 0, current_caller()
        for rows in _batches(lengths, budget):
            batch = {key: np.stack([ids[row] for row in rows]) for key, ids in encoded.items()}
            logits[rows] = self._runner(partial(self._forward, batch), len(rows)).double()
            caller.note_answers(answered := answered + len(rows))
        return logits

    def _forward(self, batch: dict[str, NDArray[np.int32]], rows: slice) -> Any:
        import torch

        inputs = {name: torch.from_numpy(ids[rows]).long() for name, ids in batch.items()}
        return self._pipeline.forward(inputs)["logits"]


def _as_texts(inputs: Any) -> list[Texts]:
    if not (isinstance(inputs, list) and all(isinstance(own, str | Mapping) for own in inputs)):
        raise LimetteError(
            "A text-classification pipeline reads a list of str, or of dicts of two. Use "
            "TextExplainer, and let any preprocess= function return such a list."
        )
    texts = [own if isinstance(own, str) else as_pair(own) for own in inputs]
    # The pipeline's own call takes an empty second text for none.
    return [own if isinstance(own, str) or own[1] else own[0] for own in texts]


def _argument(texts: Texts) -> str | dict[str, str]:
    """As the pipeline's own call takes it."""
    if isinstance(texts, str):
        return encodable(texts)
    return {"text": encodable(texts[0]), "text_pair": encodable(texts[1])}


def _batches(lengths: NDArray[np.intp], budget: int) -> Iterator[list[int]]:
    """Positions of texts of one length, so that nothing is padded, within a budget of tokens."""
    order = np.argsort(lengths, kind="stable").tolist()
    for length, group in itertools.groupby(order, lengths.__getitem__):
        rows = list(group)
        size = max(1, budget // int(length))
        yield from (rows[start : start + size] for start in range(0, len(rows), size))
