"""Use a Transformers tokenizer, and leave its settings as they were."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

# A tokenizer keeps the last call's truncation and padding as its state, so threads take turns.
_TURN = threading.RLock()


@contextmanager
def borrowed(tokenizer: Any) -> Iterator[None]:
    """Put that state back afterwards, since `save_pretrained` would write it."""
    backend = getattr(tokenizer, "backend_tokenizer", None)
    if backend is None:
        yield
        return
    with _TURN:
        truncation, padding = backend.truncation, backend.padding
        try:
            yield
        finally:
            backend.enable_truncation(**truncation) if truncation else backend.no_truncation()
            backend.enable_padding(**padding) if padding else backend.no_padding()


def encodable(text: str) -> str:
    """The text without lone surrogates, which tokenizers refuse."""
    return text.encode(errors="replace").decode()


def tokenize(tokenizer: Any, texts: Sequence[str | tuple[str, str]], **options: Any) -> Any:
    """The tokenizer's lists of numbers for these texts or pairs, by name."""
    safe = [encodable(own) if isinstance(own, str) else (*map(encodable, own),) for own in texts]
    with borrowed(tokenizer):
        return tokenizer(safe, **{**options, "verbose": False})
