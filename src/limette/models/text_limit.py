"""How many tokens a Transformers network can read."""

import itertools
import re
from collections.abc import Callable
from typing import Any, final

from limette.models.inference import placement

# A tokenizer that knows no limit reports 1e30.
NO_LIMIT = 10**9
_POSITION_TABLE = re.compile(r"(?<!rel_)(?<!relative_)pos(?!t)|wpe")


@final
class TokenLimit:
    """The length that a network states, and whether it fails past it.

    BERT does. Networks with relative or rotary positions, such as DeBERTa and Llama, read on.

    Attributes:
        stated: That length in tokens, or None.
    """

    def __init__(self, module: Any, tokenizer: Any) -> None:
        positions = getattr(module.config.get_text_config(), "max_position_embeddings", None)
        embeddings = getattr(module.base_model, "embeddings", None)
        # RoBERTa's positions start after its padding index.
        unused = getattr(getattr(embeddings, "position_embeddings", None), "padding_idx", None)
        if positions and unused is not None:
            positions -= unused + 1
        limits = positions, tokenizer.model_max_length
        self.stated = next((int(n) for n in limits if n and 0 < n < NO_LIMIT), None)
        self._module = module
        self._binds: bool | None = None

    def binds(self, read_longer: Callable[[], object]) -> bool:
        """Whether it fails on more. `read_longer` tries it, and is called once at most."""
        if self._binds is None:
            self._binds = self._fails(read_longer)
        return self._binds

    def _fails(self, read_longer: Callable[[], object]) -> bool:
        device, _ = placement(self._module)
        # An index past a table's end is an exception on a CPU, but leaves a GPU unusable.
        if device.type != "cpu" and self.has_position_table():
            return True
        try:
            read_longer()
        except (IndexError, RuntimeError, ValueError):
            return True
        return False

    def has_position_table(self) -> bool:
        """Whether the network looks its positions up in a table with a row for each."""
        tensors = itertools.chain(self._module.named_parameters(), self._module.named_buffers())
        return any(
            _POSITION_TABLE.search(name)
            and tensor.is_floating_point()
            and tensor.ndim == 2
            and len(tensor) >= (self.stated or 0)
            for name, tensor in tensors
        )
