"""scikit-image's segmentations as functions of the image alone."""

from typing import Any

import numpy as np

from limette.compat.utils.generic_utils import has_arg
from limette.errors import LimetteError, check_choice
from limette.neighborhoods.image.colours import levelled
from limette.neighborhoods.image.picture import read_picture


class BaseWrapper:
    """A function, and the options to call it with.

    Examples:
        >>> from limette.compat.wrappers.scikit_image import BaseWrapper
        >>> BaseWrapper(scale=2, sigma=1).filter_params(lambda image, scale: image)
        {'scale': 2}
    """

    def __init__(self, target_fn: Any = None, **target_params: Any) -> None:
        self.target_fn = target_fn
        self.target_params = target_params

    def set_params(self, **params: Any) -> None:
        """Replace the options. The function must take all of them."""
        function = self if self.target_fn is None else self.target_fn
        if not callable(function):
            raise TypeError(f"target_fn must be a function, not {self.target_fn!r}.")
        for name in params:
            if not has_arg(function, name):
                raise LimetteError(f"The function has no parameter {name!r}. Leave it out.")
        self.target_params = params

    def filter_params(self, fn: Any, override: dict[str, Any] | None = None) -> dict[str, Any]:
        """Those of the options that `fn` takes, and then `override`."""
        taken = {name: value for name, value in self.target_params.items() if has_arg(fn, name)}
        return taken | (override or {})


class SegmentationAlgorithm(BaseWrapper):
    """Segments an image.

    Args:
        algo_type: `"quickshift"`, `"felzenszwalb"` or `"slic"`.
        **target_params: Options of that scikit-image function. Others are dropped.

    Examples:
        >>> import numpy as np
        >>> from limette.compat.wrappers.scikit_image import SegmentationAlgorithm
        >>> SegmentationAlgorithm("slic", n_segments=4)(np.ones((20, 20, 3))).shape
        (20, 20)
    """

    def __init__(self, algo_type: str, **target_params: Any) -> None:
        from skimage import segmentation

        check_choice("algo_type", algo_type, ("quickshift", "felzenszwalb", "slic"))
        super().__init__(getattr(segmentation, algo_type), **target_params)
        self.algo_type = algo_type
        self.target_params = self.filter_params(self.target_fn)

    def __call__(self, *args: Any) -> Any:
        """The (H, W) labels of the image."""
        image = args[0]
        in_lab = self.algo_type == "quickshift" and self.target_params.get("convert2lab", True)
        if in_lab and self.target_params.get("channel_axis", -1) in (-1, 2):
            image = _as_rgb(image)
        return self.target_fn(image, **self.target_params)


def _as_rgb(image: Any) -> Any:
    """Quickshift compares colours in Lab space, and so takes exactly three channels."""
    pixels = np.atleast_3d(image)
    if pixels.ndim != 3 or pixels.shape[2] == 3:
        return image
    if pixels.shape[2] == 1:
        return pixels.repeat(3, axis=2)
    return levelled(read_picture(pixels, -1), pixels.size)
