"""What an explanation keeps of a 3-D scan."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from limette.explanation import vocabulary
from limette.explanation.instances import Cell, ImageInstance, Instance
from limette.explanation.vocabulary import Vocabulary


@dataclass(frozen=True, slots=True, eq=False)
class VolumeInstance(Instance):
    """Some slices to draw on, and the segments.

    Attributes:
        slices: Positions along the first axis, ascending.
        previews: (slices, h, w) grey bytes.
        segments: (D, H, W) labels at the scan's own size. An attribution's `name` is its label.
        telling: For each feature, the one of `slices` that changes most when it is hidden.
        checksum: Of all the voxels.

    Examples:
        >>> import limette
        >>> import numpy as np
        >>> scan = np.zeros((8, 8, 8))
        >>> scan[2, 1, 1] = 1
        >>> halves = np.indices(scan.shape)[0] // 4
        >>> explainer = limette.ImageExplainer(lambda batch: batch[:, 2, 1, 1], segments=halves)
        >>> explainer.explain(scan).instance.telling[0]
        2
    """

    kind: ClassVar[str] = "volume"
    naming: ClassVar = "numbered"
    slices: tuple[int, ...]
    previews: NDArray[np.uint8]
    segments: NDArray[np.integer[Any]]
    telling: tuple[int, ...]
    checksum: str

    def slice_at(self, position: int) -> ImageInstance:
        """One of `slices`, as a picture."""
        grey = self.previews[self.slices.index(position)]
        return ImageInstance(np.dstack([grey] * 3), self.segments[position])

    def default_vocabulary(self, options: Mapping[str, Cell]) -> Vocabulary:
        return vocabulary.OF_VOLUME

    def fingerprint(self) -> bytes:
        return self.checksum.encode() + self.segments.tobytes()

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, VolumeInstance)
            and (self.slices, self.telling) == (other.slices, other.telling)
            and self.checksum == other.checksum
            and np.array_equal(self.previews, other.previews)
            and np.array_equal(self.segments, other.segments)
        )
