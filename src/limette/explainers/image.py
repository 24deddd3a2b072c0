"""The explainer for images."""

import hashlib
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any, Literal, final

import numpy as np

from limette.errors import LimetteError
from limette.explainers.base import Explainer
from limette.explanation.instances import Cell, ImageInstance
from limette.models.adapt import adapt, threshold_setting
from limette.models.pipelines import wants_logits
from limette.models.predictor import Activation, TaskType
from limette.models.torch_module import is_module
from limette.models.vision import image_network
from limette.neighborhoods.composite import Member
from limette.neighborhoods.image.colours import preview
from limette.neighborhoods.image.device import device_painter, photo_painter, prepared_painter
from limette.neighborhoods.image.fills import Fill, check_fill, filled
from limette.neighborhoods.image.neighborhood import ImageNeighborhood
from limette.neighborhoods.image.painters import Painter, painter_for
from limette.neighborhoods.image.picture import (
    Picture,
    check_channel_axis,
    is_pillow,
    is_tensor,
    read_picture,
    upright,
)
from limette.neighborhoods.image.segmentation import Segments, check_segments, segment
from limette.neighborhoods.named import (
    NamedInputs,
    check_names,
    fixed_names,
    fixed_setting,
    is_cell,
)
from limette.neighborhoods.text.neighborhood import TextNeighborhood
from limette.neighborhoods.text.tokens import checked_text, token_finder
from limette.neighborhoods.volume.neighborhood import volume_neighborhood


@final
class ImageExplainer(Explainer):
    """Explains a prediction on an image by what each of its segments adds over a fill.

    An image is an array or tensor of shape (H, W), (H, W, C) or (C, H, W), a Pillow image, or a
    path, which is read as upright RGB bytes. The model gets a batch in the same layout and dtype:
    one array or tensor, or a list of Pillow images.

    An instance may also be a dict of images and texts by name, such as a photograph and its
    caption. The model then gets a list of such dicts. There a `str` is a text, whose words are
    features, and a file is a `Path`.

    Args:
        model: A function of a batch of images, an estimator, a network, or a Transformers
            image-classification pipeline.
        segments: About how many segments SLIC should find (by default 50); a method, `"slic"`,
            `"quickshift"`, `"felzenszwalb"` or `"grid"`; an (H, W) array of integer labels; or a
            function from the image, as a NumPy array in its own layout, to such labels.
        fill: What replaces a hidden segment: `"mean"`, its own mean colour; `"blur"`; a colour's
            name; one number, or one a channel, in the image's own range; or an image of its size.
        channel_axis: 0 for channels first, -1 for channels last. By default, the axis of at most
            four entries.
        preprocess: Maps each batch of images to the model's input.
        class_names: A label for each of the model's outputs.
        task: `"classification"` or `"regression"`, where the model does not say.
        kernel_width: Of the kernel on a mask's cosine distance. By default 0.25.
        batch_size: The most images in one call. By default, it is set by their size.
        activation: `"softmax"` or `"sigmoid"`, to turn raw scores into probabilities.
        threshold: The probability of the second of two classes from which it is predicted. By
            default the model's own `predict` decides, or else the largest output.
        kernel: `"shapley"` makes the weights Shapley values, which add up to the prediction from
            the output with every segment hidden.
        volume: Whether an instance is a 3-D scan: (D, H, W), with any channels before or after.
            Its segments and fill are then 3-D too. An array as `segments` implies it, if it has
            three axes that are each longer than 4.
        fixed: Those of a dict's inputs that are never changed.

    Examples:
        >>> import limette
        >>> import numpy as np
        >>> def top_left(batch):
        ...     return batch[:, 0, 0]
        >>> quarters = np.kron([[1, 2], [3, 4]], np.ones((8, 8), int))
        >>> explainer = limette.ImageExplainer(top_left, segments=quarters, fill=0)
        >>> explainer.explain(np.ones((16, 16))).attributions[0].description
        'segment 1, upper left'
    """

    _default_max_samples = 1024

    def __init__(
        self,
        model: Any,
        *,
        segments: Any = None,
        fill: Any = "mean",
        channel_axis: int | None = None,
        preprocess: Callable[[Any], Any] | None = None,
        class_names: Iterable[Any] | None = None,
        task: TaskType | None = None,
        kernel_width: float | None = None,
        batch_size: int | None = None,
        activation: Activation | None = None,
        threshold: float | None = None,
        kernel: Literal["shapley"] | None = None,
        volume: bool = False,
        fixed: Iterable[str] | None = None,
    ) -> None:
        if volume not in (True, False):
            raise LimetteError(f"volume must be True or False, not {volume!r}.")
        # A short axis is more likely the channels of labels that were given by mistake.
        shape = getattr(segments, "shape", ())
        self._is_volume = bool(volume) or (len(shape) == 3 and min(shape) > 4)
        self._segments = check_segments(segments, 3 if self._is_volume else 2)
        self._fixed = fixed_names(fixed)
        self._fill = check_fill(fill)
        self._channel_axis = check_channel_axis(channel_axis, 4 if self._is_volume else 3)
        self._preprocess = preprocess
        split = batch_size is None
        self._network = image_network(
            model,
            preprocessed=preprocess is not None,
            split=split,
            raw=wants_logits(task, activation),
        )
        self._lazy = self._network is not None or is_module(model)
        if self._network is not None:
            model = self._network.model
            batch_size = self._network.batch_size if batch_size is None else batch_size
        adapted = adapt(
            model,
            class_names=class_names,
            task=task,
            activation=activation,
            threshold=threshold,
            preprocess=preprocess,
            split=split,
        )
        super().__init__(adapted, kernel_width, batch_size, kernel)
        self._threshold = threshold_setting(threshold)

    def _settings(self) -> dict[str, Cell]:
        return {
            "segments": _as_cell(self._segments),
            "fill": _as_cell(self._fill),
            "channel_axis": self._channel_axis,
            "preprocess": _as_cell(self._preprocess),
            **self._threshold,
            **({"volume": True} if self._is_volume else {}),
            **fixed_setting(self._fixed),
        }

    def _neighborhood(self, instance: Any) -> ImageNeighborhood | NamedInputs:
        check_names(instance, self._fixed)
        if not isinstance(instance, Mapping):
            return self._of_image(instance, self._segments, self._fill, lazy=self._lazy)
        if self._network is not None:
            raise LimetteError(
                "This network reads one image. For inputs by name, pass a function of a list of "
                "dicts, or a module with a preprocess= function that takes such a list."
            )
        members = {name: self._member(name, value) for name, value in instance.items()}
        return NamedInputs(
            instance, {name: own for name, own in members.items() if own}, self._kernel
        )

    def _member(self, name: str, value: Any) -> Member | None:
        """None for an input that is passed on as it is."""
        if isinstance(value, str):
            text = checked_text(value, f"The text {name!r}")
            if name in self._fixed or not len(spans := token_finder("word", None)(text)):
                return None
            return Member.of(name, TextNeighborhood(text, spans, self._kernel))
        if is_cell(value):
            return None
        try:
            if name not in self._fixed:
                return Member.of(
                    name, self._of_image(value, self._segments, self._fill, lazy=False)
                )
            # It is never hidden, so the options, which may be for another image, play no part.
            return replace(
                Member.of(name, self._of_image(value, 1, "mean", lazy=False)), features=0
            )
        except LimetteError as error:
            raise LimetteError(f"{error} This concerns {name!r}.") from error

    def _of_image(
        self, instance: Any, segments: Segments, hidden: Fill, *, lazy: bool
    ) -> ImageNeighborhood:
        if self._is_volume:
            return volume_neighborhood(instance, segments, hidden, self._channel_axis, self._kernel)
        network = self._network
        if network and network.prepare and is_pillow(instance):
            instance = upright(instance)  # as a pipeline itself does
        picture = read_picture(instance, self._channel_axis)
        regions = segment(picture, segments)
        fill = filled(picture, regions, hidden)
        crop = None
        if network is None:
            painter = painter_for(instance, picture, fill, regions)
        elif network.prepare is None:
            painter = device_painter(picture, fill, regions, network.place)
        else:
            painter, crop = prepared_painter(picture, fill, regions, network.prepare, network.place)
            photos = photo_painter(picture, fill, regions)
            if network.scores and not network.scores.agree(_whole(painter), _whole(photos)[0]):
                painter, crop, lazy = photos, None, False
        shown = ImageInstance(preview(picture), regions.labels, crop)
        return ImageNeighborhood(shown, regions, painter, self._kernel, lazy=lazy)

    def _collect(self, instances: Any) -> Any:
        if isinstance(instances, np.ndarray) and instances.dtype.kind in "OU":
            return instances.tolist()
        if isinstance(instances, np.ndarray) or is_tensor(instances):
            shape = tuple(instances.shape)
            if not self._is_one(instances):
                return instances
            given = f"one array of shape {shape}"
        elif isinstance(instances, str | os.PathLike | Mapping) or not isinstance(
            instances, Iterable
        ):
            given = f"one {type(instances).__name__}"
        else:
            return list(instances)
        raise LimetteError(
            "explain_many takes a list of images or paths, or images stacked along a first axis, "
            f"and this is {given}. For one image call explain; otherwise pass a list."
        )

    def _is_one(self, array: Any) -> bool:
        """Whether it is no stack. A stack of grey images has the axes of one with channels."""
        fewest = 3 + self._is_volume
        if array.ndim != fewest:
            return bool(array.ndim != fewest + 1)
        first, *_, last = array.shape
        return self._channel_axis is not None or last <= 4 or (is_tensor(array) and first <= 4)


def _whole(painter: Painter) -> Any:
    """A batch of one image, with nothing hidden."""
    return painter.paint(np.ones((1, len(painter.names)), dtype=bool))


def _as_cell(option: Any) -> Cell:
    """An option as plain data, in which different arrays differ."""
    if isinstance(option, Picture):
        option = option.pixels
    if isinstance(option, np.ndarray):
        if option.ndim < 2:
            return str(option.tolist())
        digest = hashlib.sha256(np.ascontiguousarray(option).data).hexdigest()[:12]
        return f"array {' × '.join(map(str, option.shape))}, {digest}"
    if callable(option):
        return str(getattr(option, "__qualname__", type(option).__qualname__))
    cell: Cell = option
    return cell
