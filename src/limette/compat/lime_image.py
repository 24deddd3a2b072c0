"""`lime`'s explainer for images."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from limette.arrays import Floats, Ints
from limette.compat._call import Call, is_stock, new_base
from limette.compat._fitting import by_design, by_samples
from limette.compat._model import NumberedModel
from limette.compat._weights import Weights
from limette.compat.wrappers.scikit_image import SegmentationAlgorithm
from limette.engine.progress import Progress
from limette.errors import LimetteError, check_count, check_feature_count
from limette.explanation.instances import ImageInstance
from limette.explanation.result import Explanation
from limette.neighborhoods.base import Feature
from limette.neighborhoods.image.colours import preview
from limette.neighborhoods.image.fills import filled
from limette.neighborhoods.image.neighborhood import ImageNeighborhood
from limette.neighborhoods.image.painters import ArrayPainter
from limette.neighborhoods.image.picture import Picture, Pixels, as_array, read_picture
from limette.neighborhoods.image.regions import Regions
from limette.sampling.kernels import Kernel

__all__ = ["ImageExplanation", "LimeImageExplainer", "SegmentationAlgorithm"]


class ImageExplanation(Weights):
    """What `explain_instance` returns for an image.

    It has the `local_exp`, `intercept`, `score`, `local_pred` and `top_labels` of
    `explanation.Explanation`. A feature's number is its label in `segments`.

    Examples:
        >>> import numpy as np
        >>> from limette.compat.lime_image import LimeImageExplainer
        >>> image, halves = np.ones((2, 2, 3)), np.array([[0, 1], [0, 1]])
        >>> exp = LimeImageExplainer().explain_instance(
        ...     image, lambda batch: batch[:, 0, 0], hide_color=0, segmentation_fn=lambda _: halves
        ... )
        >>> exp.get_image_and_mask(0)[1].tolist()
        [[1, 0], [1, 0]]
    """

    def __init__(self, image: Pixels, segments: Pixels) -> None:
        super().__init__()
        self.image, self.segments = image, segments

    def get_image_and_mask(
        self,
        label: int,
        positive_only: bool = True,
        negative_only: bool = False,
        hide_rest: bool = False,
        num_features: int = 5,
        min_weight: float = 0.0,
    ) -> tuple[Pixels, Pixels]:
        """An image and a mask of the leading segments, as `mark_boundaries` takes them.

        Args:
            label: One that was explained.
            positive_only: Mark segments that speak for the label, with 1.
            negative_only: Mark those against it, with 1. With neither, the first are tinted
                green and marked 1, the others red and -1.
            hide_rest: Black out the segments that are not marked.
            num_features: Mark at most this many.
            min_weight: Leave out weights of smaller size.
        """
        pairs = self._pairs(label)
        if positive_only and negative_only:
            raise LimetteError("For negative_only=True, also pass positive_only=False.")
        one_sided = positive_only or negative_only
        if one_sided:
            sign = 1 if positive_only else -1
            pairs = [pair for pair in pairs if sign * pair[1] > max(min_weight, 0)]
        image = np.asarray(self.image)
        if not one_sided and image.shape[-1] == 1:  # Tints need colours.
            image = image.repeat(3, axis=-1)
        shown = np.zeros(image.shape) if hide_rest else image.copy()
        mask = np.zeros_like(self.segments)
        if not one_sided:
            mask = mask.astype(np.promote_types(mask.dtype, np.int8))
        brightest = image.max()
        for segment, weight in pairs[:num_features]:
            if weight and abs(weight) >= min_weight:
                inside = self.segments == segment
                shown[inside] = image[inside]
                mask[inside] = 1 if one_sided or weight > 0 else -1
                if not one_sided:
                    shown[inside, int(weight > 0)] = brightest
        return shown, mask

    def to_limette(self, label: int | None = None) -> Explanation:
        """One label's explanation as a `limette.Explanation`; by default the top label's."""
        picture, regions = _read(self.image, self.segments)
        places = regions.places()

        def describe(name: int) -> tuple[int, Feature]:
            position = int(regions.names.searchsorted(name))
            return position, Feature(int(name), f"segment {name}, {places[position]}", None)

        label = self._leading_label() if label is None else label
        return self._native(label, ImageInstance(preview(picture), regions.labels), describe)


class LimeImageExplainer:
    """Explains an image classifier by hiding each segment with probability one half.

    `LimeTextExplainer` documents the options. Here `kernel_width` is on the distance itself.

    Examples:
        >>> import numpy as np
        >>> from limette.compat.lime_image import LimeImageExplainer
        >>> image, halves = np.ones((2, 2, 3)), np.array([[0, 1], [0, 1]])
        >>> exp = LimeImageExplainer().explain_instance(
        ...     image, lambda batch: batch[:, 0, 0], hide_color=0, segmentation_fn=lambda _: halves
        ... )
        >>> segment, weight = exp.local_exp[0][0]
        >>> segment, round(weight)
        (0, 1)
    """

    def __init__(
        self,
        kernel_width: float = 0.25,
        kernel: Callable[..., Any] | None = None,
        verbose: bool = False,
        feature_selection: str = "auto",
        random_state: Any = None,
    ) -> None:
        self.feature_selection = feature_selection
        self.base = new_base(kernel, kernel_width, verbose, random_state)
        self.random_state = self.base.random_state

    def explain_instance(
        self,
        image: Any,
        classifier_fn: Callable[[Pixels], Any],
        labels: Iterable[int] = (1,),
        hide_color: Any = None,
        top_labels: int | None = 5,
        num_features: int = 100000,
        num_samples: int = 1000,
        batch_size: int = 10,
        segmentation_fn: Callable[[Pixels], Any] | None = None,
        distance_metric: Any = "cosine",
        model_regressor: Any = None,
        random_seed: int | None = None,
        progress_bar: bool = True,
    ) -> ImageExplanation:
        """Explain one image. `LimeTextExplainer.explain_instance` documents the other options.

        Args:
            image: (H, W, C), or (H, W), which the model is sent with three equal channels.
            classifier_fn: From an array of images to their (n, k) probabilities.
            hide_color: What a hidden segment is filled with. By default, its own mean.
            batch_size: The most images in one call.
            segmentation_fn: From the image to its segments' labels. By default, quickshift.
            random_seed: Has no effect, as with `lime` on any current scikit-image.
            progress_bar: Whether long work shows a bar, on a terminal or in a notebook.
        """
        image = as_array(image, "The image")
        if image.ndim == 2:
            image = np.stack([image] * 3, axis=-1)
        batch_size = check_count("batch_size", batch_size)
        options = labels, top_labels, num_features, num_samples, distance_metric, model_regressor
        call = Call(self, _reshaping(classifier_fn, image.shape), *options)
        if segmentation_fn is None:
            segmentation_fn = SegmentationAlgorithm(
                "quickshift", kernel_size=4, max_dist=200, ratio=0.2
            )
        segments = as_array(segmentation_fn(image), "What segmentation_fn returns")
        picture, regions = _read(image, segments)
        if hide_color is None:
            fill = filled(picture, regions, "mean")
        else:
            fill = _coloured(image, hide_color).reshape(picture.pixels.shape)

        kernel = call.native_kernel("cosine")
        # `to_limette` makes the preview, which most `lime` programs never need.
        unseen = ImageInstance(np.zeros((0, 0, 3), np.uint8), regions.labels)
        painter = ArrayPainter(picture, fill, regions)
        neighborhood = ImageNeighborhood(unseen, regions, painter, kernel or Kernel())
        if kernel and is_stock(self, LimeImageExplainer, "data_labels"):
            progress = None if progress_bar else False
            found = by_design(call, neighborhood, batch_size=batch_size, progress=progress)
        else:
            # A subclass written for the last release knows no `progress_bar`.
            quiet = {} if progress_bar else {"progress_bar": False}
            masks, outputs = self.data_labels(
                image,
                fill.reshape(image.shape),
                segments,
                lambda batch: call.model(np.asarray(batch), len(batch)),
                call.num_samples,
                batch_size=batch_size,
                **quiet,
            )
            data = np.asarray(masks, dtype=float)
            found = by_samples(call, neighborhood, data, np.asarray(outputs, dtype=float))

        explanation = ImageExplanation(image, segments)
        explanation._record(found, regions.names.tolist(), ranked=bool(call.top))
        return explanation

    def data_labels(
        self,
        image: Pixels,
        fudged_image: Pixels,
        segments: Pixels,
        classifier_fn: Callable[[Pixels], Any],
        num_samples: int,
        batch_size: int = 10,
        progress_bar: bool = True,
    ) -> tuple[Ints, Floats]:
        """Random masks, the first all ones, and the model's outputs at them.

        The masks have a column for each label in `segments`, in ascending order. Where one has
        a 0, that segment's pixels come from `fudged_image`.
        """
        picture, regions = _read(image, segments)
        fill = _coloured(np.asarray(image), fudged_image).reshape(picture.pixels.shape)
        painter = ArrayPainter(picture, fill, regions)
        function = _reshaping(classifier_fn, np.shape(image))
        model = NumberedModel(function, classifies=True, second_wanted=False)
        masks = self.random_state.randint(2, size=(num_samples, len(regions)))
        masks[0] = 1
        outputs = []
        with Progress("model calls", num_samples, None if progress_bar else False) as bar:
            for start in range(0, num_samples, check_count("batch_size", batch_size)):
                batch = masks[start : start + batch_size] > 0
                outputs.append(model(painter.paint(batch), len(batch)))
                bar.advance(len(batch))
        return masks, np.concatenate(outputs)


def _read(image: Any, segments: Any) -> tuple[Picture, Regions]:
    """The image as (H, W, C). A volume with segments of its own depth becomes one tall picture."""
    image, labels = np.asarray(image), np.asarray(segments)
    if labels.ndim < 2 or labels.shape != image.shape[: labels.ndim] or not image.size:
        raise LimetteError(
            f"The segments have the shape {labels.shape}, and the image {image.shape}. "
            "Give one label a pixel, and put the image's channels last."
        )
    if labels.dtype.kind not in "iu" and not np.array_equal(labels, np.trunc(labels + 0.0)):
        raise LimetteError("The segments' labels must be whole numbers. Round them.")
    size = math.prod(labels.shape[:-1]), labels.shape[-1]
    regions = Regions.of(labels.reshape(size).astype(np.intp, copy=False))
    check_feature_count(len(regions), "Give a coarser segmentation_fn.")
    return read_picture(image.reshape(*size, -1), -1), regions


def _reshaping(function: Callable[[Pixels], Any], shape: tuple[int, ...]) -> Callable[[Any], Any]:
    return lambda batch: function(batch.reshape(-1, *shape))


def _coloured(image: Pixels, colour: Any) -> Pixels:
    fill = np.empty(image.shape, image.dtype)
    try:
        fill[...] = colour
    except (ValueError, TypeError, OverflowError) as error:
        raise LimetteError(
            f"The fill does not suit an image of {image.dtype.name} and shape {image.shape}: "
            f"{error}. Give one number, or one a channel."
        ) from None
    return fill
