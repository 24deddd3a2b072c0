"""The surroundings of one image: the image with some of its segments hidden."""

from collections.abc import Sequence
from typing import Any, Protocol, TypeAlias, final

import numpy as np

from limette.arrays import Bools
from limette.explanation.instances import Instance
from limette.explanation.vocabulary import OF_IMAGE
from limette.neighborhoods.base import Feature, Neighborhood
from limette.neighborhoods.image.painters import Painter
from limette.neighborhoods.image.regions import Labels
from limette.sampling.kernels import Kernel
from limette.sampling.masks import image_design
from limette.sampling.perturbations import Perturbations

# Painting waits for `collate`, so these are small and every batch is new.
MaskedImages: TypeAlias = tuple[Painter, Bools]


class Placed(Protocol):
    """Segments that can say where they are."""

    @property
    def names(self) -> Labels:
        """Their labels, ascending."""

    def places(self) -> list[str]:
        """Of each, in words."""


@final
class Unpainted:
    """A batch of masks, whose slices are images. They are painted when they are asked for."""

    def __init__(self, images: Sequence[MaskedImages]) -> None:
        self._images = images

    def __len__(self) -> int:
        return sum(len(masks) for _, masks in self._images)

    def __getitem__(self, rows: slice) -> Any:
        start, stop, _ = rows.indices(len(self))
        batches = []
        for painter, masks in self._images:
            if start < len(masks) and stop > 0:
                batches.append(painter.paint(masks[max(start, 0) : stop]))
            start, stop = start - len(masks), stop - len(masks)
        return batches[0] if len(batches) == 1 else self._images[0][0].join(batches)


@final
class ImageNeighborhood(Neighborhood):
    """Its features are the segments that the painter can hide.

    With `lazy`, a batch is `Unpainted`: a model that runs out of memory can ask for less of it.
    """

    vocabulary = OF_IMAGE
    constant_output_cure = (
        "Try another fill, since this one may leave what the model looks at unchanged: "
        "a flat colour such as fill=0, or for a dark image a light one."
    )

    def __init__(
        self,
        instance: Instance,
        regions: Placed,
        painter: Painter,
        kernel: Kernel,
        *,
        lazy: bool = False,
    ) -> None:
        self.instance = instance
        self.design = image_design(len(painter.names), kernel)
        self.input_bytes = painter.image_bytes
        self.batch_key = (type(painter), painter.form)
        self._painter = painter
        self._lazy = lazy
        self._places = dict(zip(regions.names.tolist(), regions.places(), strict=True))

    def feature(self, position: int) -> Feature:
        """A segment's label, and where it is."""
        name = int(self._painter.names[position])
        return Feature(name, f"segment {name}, {self._places[name]}", None)

    def feature_names(self) -> None:
        """Segments of different images have nothing in common."""

    def original(self) -> MaskedImages:
        """The image with nothing hidden."""
        return self._painter, np.ones((1, len(self._painter.names)), dtype=bool)

    def perturb(self, perturbations: Perturbations) -> MaskedImages:
        """The images of these perturbations."""
        assert perturbations.masks is not None
        return self._painter, perturbations.masks

    def collate(self, inputs: Sequence[MaskedImages]) -> Any:
        """One new batch, in the form that the user gave."""
        batch = Unpainted(inputs)
        return batch if self._lazy else batch[:]
