"""Turn masks into images."""

from collections.abc import Hashable, Sequence
from typing import Any, Protocol, final

import numpy as np

from limette.arrays import Bools
from limette.neighborhoods.image.picture import Picture, Pixels, is_tensor, to_pillow
from limette.neighborhoods.image.regions import Labels, Regions

# This much of the image and the fill stays in the processor's cache for the whole batch.
_STRIP_BYTES = 1 << 17


class Painter(Protocol):
    """Makes the variants of one image."""

    @property
    def names(self) -> Labels:
        """The label of the segment that each column of a mask keeps."""

    @property
    def image_bytes(self) -> int:
        """The size of one variant."""

    @property
    def form(self) -> Hashable:
        """Batches of painters with equal forms can be joined."""

    def paint(self, masks: Bools) -> Any:
        """A new batch with one image for each mask."""

    def join(self, batches: Sequence[Any]) -> Any:
        """Several batches as one."""


@final
class ArrayPainter:
    """Makes arrays in the picture's own layout and dtype.

    It works on bytes, so every dtype costs the same and no value is rounded: a mask is stretched
    along the runs into bytes of all ones or all zeros, and picks the bits of image or fill.
    """

    def __init__(self, picture: Picture, fill: Pixels, regions: Regions) -> None:
        """`fill` is the (H, W, C) picture with every segment hidden."""
        image = picture.laid_out(picture.pixels)
        self.names = regions.names
        self.image_bytes = image.nbytes
        self.form = (image.shape, image.dtype)
        self._fill = _bytes(picture.laid_out(fill.astype(image.dtype, copy=False)))
        self._difference = _bytes(image) ^ self._fill
        planes = image.shape[0] if picture.channel_axis == 0 else 1
        pixel_bytes = image.nbytes // (planes * regions.labels.size)
        self._owners = np.tile(regions.owners, planes)
        self._lengths = np.tile(regions.lengths * pixel_bytes, planes)

    def paint(self, masks: Bools) -> Pixels:
        """A new (n, ...) array with one image for each of the (n, segments) masks."""
        switches = np.where(masks, np.uint8(255), np.uint8(0))
        batch = switches.take(self._owners, axis=1).repeat(self._lengths, axis=1)
        for start in range(0, self.image_bytes, _STRIP_BYTES):
            strip = slice(start, start + _STRIP_BYTES)
            block = batch[:, strip]
            block &= self._difference[strip]
            block ^= self._fill[strip]
        shape, dtype = self.form
        return batch.view(dtype).reshape(len(masks), *shape)

    def join(self, batches: Sequence[Pixels]) -> Pixels:
        """Several batches as one."""
        return np.concatenate(batches, dtype=self.form[1])


@final
class PillowPainter:
    """Makes lists of Pillow images, which keep the original's mode and metadata."""

    def __init__(self, arrays: ArrayPainter, mode: str, info: dict[Any, Any]) -> None:
        self.names = arrays.names
        self.image_bytes = arrays.image_bytes
        self.form = (mode, arrays.form)
        self._arrays = arrays
        self._mode = mode
        # A palette's transparency has become a channel; its index would now be misread.
        stale = "transparency" if mode == "RGBA" else None
        self._info = {key: value for key, value in info.items() if key != stale}

    def paint(self, masks: Bools) -> list[Any]:
        """A new list with one image for each mask."""
        images = [to_pillow(self._arrays.paint(mask[None])[0], self._mode) for mask in masks]
        for image in images:
            image.info.update(self._info)
        return images

    def join(self, batches: Sequence[list[Any]]) -> list[Any]:
        """Several batches as one."""
        return [image for batch in batches for image in batch]


@final
class TensorPainter:
    """Makes tensors on the image's own device, so that only masks travel there."""

    def __init__(
        self, image: Any, fill: Any, channel_axis: int | None, labels: Labels, names: Labels
    ) -> None:
        """`image` and `fill` are alike. `labels` has their size, and `names` ascends."""
        import torch

        self.names = names
        self.image_bytes = int(image.numel() * image.element_size())
        self.form = (tuple(image.shape), image.dtype, image.device)
        self._image = image.contiguous()
        self._fill = fill.contiguous()
        positions = np.searchsorted(names, labels)
        if channel_axis is not None:
            positions = np.expand_dims(positions, channel_axis)
        self._map_shape = positions.shape
        self._positions = torch.as_tensor(positions.ravel(), device=image.device)

    def paint(self, masks: Bools) -> Any:
        """A new (n, ...) tensor with one image for each mask."""
        import torch

        kept = torch.tensor(masks, device=self._image.device).index_select(1, self._positions)
        return torch.where(kept.view(len(masks), *self._map_shape), self._image, self._fill)

    def join(self, batches: Sequence[Any]) -> Any:
        """Several batches as one."""
        import torch

        return torch.cat(list(batches))


@final
class BlendingPainter:
    """Makes (C, h, w) tensors of a resized image, in which a pixel may cover several segments.

    Such a pixel is mixed by the share of it that is kept, as resizing would mix it. Networks
    react to the hard, stepped borders that one label a pixel would give.
    """

    def __init__(self, image: Any, fill: Any, points: Labels) -> None:
        """`points` is (k, h, w): the labels at k places spread over each pixel."""
        import torch

        self.names = np.unique(points)
        self._hard = TensorPainter(image, fill, 0, points[0], self.names)
        self.image_bytes, self.form = self._hard.image_bytes, self._hard.form
        mixed = np.flatnonzero((points != points[0]).any(axis=0))
        positions = np.searchsorted(self.names, points.reshape(len(points), -1)[:, mixed])
        self._mixed = torch.as_tensor(mixed, device=image.device)
        self._positions = torch.as_tensor(positions, device=image.device)
        self._image, self._fill = (x.flatten(1)[:, self._mixed] for x in (image, fill))

    def paint(self, masks: Bools) -> Any:
        """A new (n, C, h, w) tensor with one image for each mask."""
        batch = self._hard.paint(masks)
        shares = batch.new_tensor(masks)[:, self._positions].mean(dim=1, keepdim=True)
        batch.flatten(2).index_copy_(2, self._mixed, self._fill.lerp(self._image, shares))
        return batch

    def join(self, batches: Sequence[Any]) -> Any:
        """Several batches as one."""
        return self._hard.join(batches)


def painter_for(image: Any, picture: Picture, fill: Pixels, regions: Regions) -> Painter:
    """A painter of batches like `image`, from which `picture` was read."""
    if is_tensor(image):
        hidden = image.new_tensor(picture.laid_out(fill).copy())
        return TensorPainter(
            image.detach(), hidden, picture.channel_axis, regions.labels, regions.names
        )
    arrays = ArrayPainter(picture, fill, regions)
    return arrays if picture.mode is None else PillowPainter(arrays, picture.mode, image.info)


def _bytes(array: Pixels) -> Pixels:
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8)
