"""The kernel, which weights a mask by its distance from the instance."""

import math
from dataclasses import dataclass

import numpy as np

from limette.arrays import Floats
from limette.older_pickles import reads_older_pickles
from limette.sampling.laws import CountLaw, too_narrow
from limette.sampling.shapley import ShapleyLaw

_MAX_DECAY = 200


@reads_older_pickles
@dataclass(frozen=True, slots=True)
class Kernel:
    """exp(−D² / 2σ²), or Shapley's.

    Attributes:
        width: σ. None leaves it at the default for the distance D.
        is_shapley: Whether it is Shapley's, which has no width and no distance.
    """

    width: float | None = None
    is_shapley: bool = False

    def cosine_log_weights(self, features: int, default_width: float, unit: float = 1) -> Floats:
        """Of a mask with 0, 1, ... features off, where D is `unit` times the cosine distance."""
        distances = unit * (1 - np.sqrt(1 - np.arange(features + 1) / features))
        return np.asarray(-((distances / (self.width or default_width)) ** 2) / 2)

    def euclidean_decay(self, features: int) -> float:
        """Where D is Euclidean, the kernel is exp(−decay × D²): a product over the features."""
        width = self.width or 0.75 * math.sqrt(features)
        decay = 0.5 / width / width
        if decay > _MAX_DECAY:
            raise too_narrow()
        return decay

    def euclidean_law(self, features: int) -> CountLaw:
        """That kernel on masks with a uniform number of features off, or Shapley's own law."""
        if self.is_shapley:
            return ShapleyLaw(features)
        return CountLaw(-self.euclidean_decay(features) * np.arange(features + 1, dtype=float))
