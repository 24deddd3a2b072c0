"""PyTorch image models, split so that their batches can be built on their own device."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, final

import numpy as np
from numpy.typing import NDArray

from limette.errors import LimetteError
from limette.models.inference import placement
from limette.models.pipelines import PipelineScores
from limette.models.torch_module import Forward, is_module

_ACCELERATOR_BATCH = 64


@final
@dataclass(frozen=True, slots=True)
class ImageNetwork:
    """A module, or a Transformers pipeline's.

    Attributes:
        module: The network.
        model: What `adapt` takes. It is sent a batch whose slices are built on demand, and asks
            for smaller ones when memory runs out.
        prepare: A pipeline's processor, from (H, W, 3) bytes to the (C, h, w) values that the
            network reads. It gives None where that reads patches or a padding mask.
        scores: A pipeline's, by which a batch built here is held to the pipeline's own call.
    """

    module: Any
    model: Any
    prepare: Callable[[NDArray[np.uint8]], NDArray[Any] | None] | None = None
    scores: PipelineScores | None = None

    @property
    def batch_size(self) -> int | None:
        """An accelerator needs more images at once than suit a processor's cache."""
        device, _ = placement(self.module)
        return None if device is None or device.type == "cpu" else _ACCELERATOR_BATCH

    def place(self, values: NDArray[Any]) -> Any:
        """A copy on the module's device. Floats take its dtype."""
        import torch

        device, dtype = placement(self.module)
        # PyTorch can do little with unsigned types wider than a byte.
        wide = values.dtype.kind == "u" and values.itemsize > 1
        native = np.int64 if wide else values.dtype.newbyteorder("=")
        tensor = torch.from_numpy(values.astype(native, order="C"))
        return tensor.to(device=device, dtype=dtype if tensor.is_floating_point() else None)


def image_network(model: Any, *, preprocessed: bool, split: bool, raw: bool) -> ImageNetwork | None:
    """The model as a network, unless its images have to be built on the host.

    `raw` asks a pipeline for its logits.
    """
    # Not a subclass, whose own steps would be skipped.
    if type(model).__module__ == "transformers.pipelines.image_classification":
        if preprocessed:
            raise LimetteError(
                "A pipeline prepares its images itself. Leave preprocess out, or pass "
                "pipeline.model in place of the pipeline."
            )
        module, processor = model.model, model.image_processor
        logits = Forward(module, partial(_arguments, processor), split=split)
        scores = PipelineScores(model, logits, raw=raw)
        predictor = scores.predictor(partial(_score, scores))
        return ImageNetwork(module, predictor, partial(_prepare, processor), scores)
    return ImageNetwork(model, model) if is_module(model) and not preprocessed else None


def _score(scores: PipelineScores, images: Any) -> NDArray[np.float64]:
    """A list of Pillow images goes through the pipeline's own call."""
    if isinstance(images, list):
        return np.stack([scores.own(image) for image in images])
    return scores.batched(images)


def _arguments(processor: Any, images: Any) -> Any:
    """For an array of photographs, or a tensor of prepared images."""
    if isinstance(images, np.ndarray):
        return _process(processor, images)
    return {"pixel_values": images}


def _prepare(processor: Any, photo: NDArray[np.uint8]) -> NDArray[Any] | None:
    inputs = _process(processor, [photo])
    if set(inputs) != {"pixel_values"} or inputs["pixel_values"].ndim != 4:
        return None
    values: NDArray[Any] = inputs["pixel_values"][0].float().cpu().numpy()
    return values


def _process(processor: Any, photos: Any) -> Any:
    from PIL import Image

    # Of an array, the processor would have to guess the layout.
    return processor(images=[Image.fromarray(photo) for photo in photos], return_tensors="pt")
