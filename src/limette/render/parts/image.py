"""A picture, with its segments shaded."""

import base64
import io
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from limette.explanation.instances import ImageInstance
from limette.render import palette
from limette.render.parts.base import PartView

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from rich.text import Text

    from limette.render.figure_text import Typeface
    from limette.render.sheet import Sheet

_THUMBNAIL_SIDE, _SPOTLIGHT_SIDE = 192, 480
_MAX_HEIGHT = 260.0


class ImageView(PartView):
    """Its imports are put off, so that texts and tables do not wait for SciPy and scikit-image."""

    content: ImageInstance
    styles = ("parts/image.css",)

    @property
    def crop_note(self) -> str:
        """What the hatching on the picture means, if it has any."""
        note = "The model never saw the hatched part: its crop cuts it off."
        return note if self.content.crop else ""

    def photo(self) -> dict[str, Any]:
        """The pictures and the outlines for a page."""
        from limette.render.picture import shaded_picture

        picture = shaded_picture(self.content, self.bars)
        height, width, _ = picture.pixels.shape
        return {
            "shaded": _jpeg(picture.pixels, max(height, width)),
            "original": _jpeg(picture.original, _THUMBNAIL_SIDE),
            "width": width,
            "height": height,
            "regions": [(region, _path(region.loops)) for region in picture.regions],
        }

    def spotlight(self, segments: Mapping[int, int]) -> str:
        from limette.render.picture import spotlit

        return _jpeg(spotlit(self.content, list(segments.values())), _SPOTLIGHT_SIDE)

    def terminal(self, coloured: bool) -> "Iterator[Text]":
        from rich.text import Text

        cropped = " The model saw only a crop of the picture." if self.content.crop else ""
        advice = f"To see the {self.words.feature}s, save the explanation as .html or .png."
        yield Text(advice + cropped, "dim")

    def figure_notes(self) -> list[str]:
        return [self.crop_note]

    def draw(self, sheet: "Sheet", typeface: "Typeface") -> None:
        """The picture as given, beside the shaded one."""
        from limette.render.figure_panels import WIDTH, draw_picture
        from limette.render.sheet import GAP, ROOM

        preview = self.content.preview
        aspect = preview.shape[1] / preview.shape[0]
        height = min((ROOM - GAP) / 2 / aspect, _MAX_HEIGHT)
        width = height * aspect
        original = sheet.axes((WIDTH - GAP) / 2 - width, width, height)
        original.imshow(preview, origin="upper", aspect="equal")
        original.set_axis_off()
        sheet.skip(-height - GAP)
        shaded = sheet.axes((WIDTH + GAP) / 2, width, height)
        draw_picture(shaded, self.content, self.bars, weighted=False)

    def draw_alone(self, ax: "Axes", caption: str) -> bool:
        from limette.render.figure_panels import SIZE, draw_picture

        draw_picture(ax, self.content, self.bars, weighted=True)
        hatched = "\nHatched: not seen by the model" if self.content.crop else ""
        ax.set_title(caption + hatched, size=SIZE, color=palette.INK)
        return True


def _jpeg(pixels: NDArray[np.uint8], side: int) -> str:
    from PIL import Image

    image, jpeg = Image.fromarray(pixels), io.BytesIO()
    image.thumbnail((side, side))
    image.save(jpeg, "JPEG", quality=82)
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg.getvalue()).decode()}"


def _path(loops: Sequence[NDArray[np.float64]]) -> str:
    return "".join(f"M{' '.join(f'{value:.0f}' for value in loop.ravel())}Z" for loop in loops)
