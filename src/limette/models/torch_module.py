"""A `torch.nn.Module`, given tensors on its own device."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, final

import numpy as np

from limette.errors import LimetteError
from limette.models.arrays import as_numbers, is_texts
from limette.models.heads import head_predictor, task_of
from limette.models.inference import Runner, joined, placement
from limette.models.outputs import OutputError
from limette.models.predictor import Predictor
from limette.optional import is_instance

# Beyond this, activations leave the cache, and each pass takes its memory from the system anew.
_PIXELS_A_THREAD = 3 * 224 * 224
_TEXT_CURE = (
    "Give TextExplainer a preprocess= function from a list of texts to the module's input. "
    "For a Transformers model, pass its pipeline or use limette.from_pretrained."
)
_BYTES_CURE = (
    "The module was sent the image's own bytes, since the range that it was trained on is unknown. "
    "If it reads floats, pass the image as it reads it, or give preprocess=."
)


def is_module(model: object) -> bool:
    """Whether this is a PyTorch module, and not a Keras model on its torch back end."""
    return is_instance(model, "torch.nn", "Module") and not is_instance(model, "keras", "Model")


def module_predictor(
    module: Any, preprocess: Callable[[Any], Any] | None = None, *, split: bool = True
) -> Predictor:
    """The module's outputs as they are, unless it is a Transformers classifier."""
    forward = Forward(module, preprocess, split=split)
    if is_instance(module, "transformers.modeling_utils", "PreTrainedModel") and task_of(
        kind.__name__ for kind in type(module).__mro__
    ):
        return head_predictor(module.config, forward)
    return Predictor(forward)


@final
class Forward:
    """A module's one output, for any batch that has a length and slices.

    The batch is cut before `preprocess`, whose results need not have a row for each input:
    `EmbeddingBag` takes flat ids and offsets.

    Args:
        module: The network.
        preprocess: From a slice of the batch to the module's arguments.
        split: Whether a CPU may be given fewer images at once than the batch has.
    """

    def __init__(
        self, module: Any, preprocess: Callable[[Any], Any] | None, *, split: bool
    ) -> None:
        self._runner = Runner(module)
        self._preprocess = preprocess
        self._split = split

    def __call__(self, inputs: Any) -> Any:
        if self._preprocess is None and len(getattr(inputs, "shape", ())) == 2:
            inputs = _batch(inputs)  # Frames and sparse matrices each slice in their own way.
        module = self._runner.module
        place = partial(self._place, *placement(module), _takes_ids(module))
        return self._runner(lambda rows: self._run(inputs[rows], place), len(inputs))

    def _run(self, inputs: Any, place: Callable[[Any], Any]) -> Any:
        if self._preprocess is not None:
            inputs = self._preprocess(inputs)
        if isinstance(inputs, Mapping):
            names, values = list(inputs), [*map(place, inputs.values())]
        else:
            names, values = [], [*map(place, inputs if isinstance(inputs, tuple) else [inputs])]

        def forward(*arguments: Any) -> Any:
            module = self._runner.module
            named = dict(zip(names, arguments, strict=False))
            return _tensor_of(module(**named) if names else module(*arguments))

        try:
            if self._split and len(values) == 1 and _are_cpu_images(values[0]):
                return joined([(forward(part), len(part)) for part in _few_at_a_time(values[0])])
            return forward(*values)
        except (TypeError, AttributeError) as error:
            if is_texts(inputs) and "list" in str(error):
                message = f"This module cannot read a list of texts ({error}). {_TEXT_CURE}"
                raise LimetteError(message) from error
            raise
        except RuntimeError as error:
            if any(map(_are_byte_images, values)):
                error.add_note(_BYTES_CURE)
            raise

    def _place(self, device: Any, dtype: Any, takes_ids: bool, value: Any) -> Any:
        """An argument on the module's device, in the dtype that it most likely reads."""
        import torch

        batch = _batch(value)
        if is_texts(batch):
            return batch
        chosen = self._preprocess is not None and batch is value
        floats = dtype or torch.get_default_dtype()
        if batch.is_floating_point():
            wanted = dtype if chosen else floats
        elif chosen or _are_byte_images(batch):
            # Layers that scale bytes to [0, 1] let floats through, so a cast would skip them.
            wanted = None
        elif takes_ids and batch.ndim < 4:  # Images are never ids.
            wanted = None if batch.dtype == torch.bool else torch.int64
        else:
            wanted = floats
        # The module may overwrite a table's rows, which are sent again if memory runs out.
        return batch.to(device=device, dtype=wanted, copy=batch.ndim == 2)


def _are_cpu_images(batch: Any) -> bool:
    return getattr(batch, "ndim", 0) == 4 and batch.is_cpu and batch.is_floating_point()


def _few_at_a_time(images: Any) -> Any:
    import torch

    # The channels are the shortest axis, wherever they are.
    pixels = math.prod(sorted(images.shape[1:])[1:])
    most = max(1, _PIXELS_A_THREAD * torch.get_num_threads() // pixels)
    return images.tensor_split(math.ceil(len(images) / most))


def _are_byte_images(batch: Any) -> bool:
    import torch

    return bool(getattr(batch, "dtype", None) == torch.uint8 and batch.ndim > 2)


def _takes_ids(module: Any) -> bool:
    """A network that looks up no embeddings wants floats, whatever the table's dtype."""
    import torch

    return any(
        isinstance(part, torch.nn.Embedding | torch.nn.EmbeddingBag)
        or getattr(part, "original_name", "").startswith("Embedding")  # in TorchScript
        for part in module.modules()
    )


def _batch(inputs: Any) -> Any:
    """Texts as they are, and anything else as one tensor."""
    import torch

    if isinstance(inputs, torch.Tensor) or is_texts(inputs):
        return inputs
    if isinstance(inputs, list) and inputs and isinstance(inputs[0], torch.Tensor):
        return torch.stack(inputs)
    return torch.from_numpy(np.require(as_numbers(inputs), requirements=["C", "W"]))


def _tensor_of(answer: Any) -> Any:
    import torch

    if isinstance(answer, Mapping) and "logits" in answer:
        answer = answer["logits"]
    elif "logits" in getattr(answer, "_fields", ()):
        answer = answer.logits
    elif isinstance(answer, Mapping) and len(answer) == 1:
        (answer,) = answer.values()
    elif isinstance(answer, tuple | list) and answer:
        # By custom the scores come first, or after a loss.
        answer = next((part for part in answer if getattr(part, "ndim", 0)), answer[0])
    if not isinstance(answer, torch.Tensor):
        raise OutputError(
            f"The module returned a {type(answer).__name__}, not one tensor,",
            "Wrap it in a module that returns the one to explain.",
        )
    return answer
