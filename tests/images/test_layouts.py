import numpy as np
import pytest
from PIL import Image
from skimage import data

import limette

PHOTO = data.astronaut()[:192:2, 100:324:2]
GREY = PHOTO[..., 1]
MEAN, SD = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])

COLOUR = {
    "uint8": PHOTO,
    "uint16": PHOTO.astype(np.uint16) * 257,
    "big-endian": (PHOTO.astype(np.uint16) * 257).astype(">u2"),
    "int64": PHOTO.astype(np.int64),
    "float 0-1": PHOTO / 255,
    "float32 0-1": PHOTO / np.float32(255),
    "float 0-255": PHOTO.astype(np.float32),
    "float -1-1": PHOTO / 127.5 - 1,
    "normalised": ((PHOTO / 255 - MEAN) / SD).astype(np.float32),
    "channels first": PHOTO.transpose(2, 0, 1),
    "column-major": np.asfortranarray(PHOTO),
    "RGBA": np.dstack([PHOTO, np.full_like(GREY, 255)]),
}
GREYS = {
    "flat": GREY,
    "one channel": GREY[..., None],
    "one channel first": GREY[None] / 255,
    "twelve bits": GREY.astype(np.uint16) * 16,
}
ARRAYS = COLOUR | GREYS | {"bool": GREY > 128, "half": PHOTO.astype(np.float16)}


def sent_and_explained(image, **options):
    sent = []

    def model(batch):
        sent.append(batch)
        return [np.asarray(one, dtype=float).std() for one in batch]

    return sent, limette.ImageExplainer(model, **options).explain(image, num_samples=128)


@pytest.mark.parametrize("fill", ["mean", "blur", 0])
@pytest.mark.parametrize("form", ARRAYS)
def test_the_model_gets_the_layout_and_dtype_given(form, fill):
    image = ARRAYS[form]
    sent, exp = sent_and_explained(image, fill=fill, segments=4)
    assert {(type(b), b.shape[1:], b.dtype) for b in sent} == {
        (np.ndarray, image.shape, image.dtype)
    }
    assert any(np.array_equal(one, image) for batch in sent for one in batch)
    assert exp.segments.shape == GREY.shape


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "L", "LA", "1", "CMYK", "YCbCr", "I;16", "I", "F"])
def test_a_pillow_image_arrives_as_a_list_of_its_mode(mode):
    image = Image.fromarray(GREY if mode == "I;16" else PHOTO).convert(mode)
    sent, _ = sent_and_explained(image, segments=4)
    assert all(isinstance(batch, list) for batch in sent)
    images = [one for batch in sent for one in batch]
    assert {(one.mode, one.size) for one in images} == {(mode, image.size)}
    once_each = images[:-8]  # The rest look for a random model.
    assert sum(one.tobytes() == image.tobytes() for one in once_each) == 1


def test_a_palette_image_arrives_as_its_colours():
    image = Image.fromarray(PHOTO).quantize(16)
    sent, _ = sent_and_explained(image, segments=4)
    assert any(one.tobytes() == image.convert("RGB").tobytes() for b in sent for one in b)


@pytest.mark.parametrize(
    ("image", "plain"),
    [pytest.param(image, PHOTO, id=form) for form, image in COLOUR.items()]
    + [pytest.param(image, GREY, id=form) for form, image in GREYS.items()]
    + [pytest.param(Image.fromarray(PHOTO).convert(m), PHOTO, id=m) for m in ("RGB", "CMYK")],
)
def test_segments_and_preview_depend_on_neither_range_nor_layout(image, plain):
    exp, reference = sent_and_explained(image)[1], sent_and_explained(plain)[1]
    np.testing.assert_array_equal(exp.segments, reference.segments)
    shown = np.broadcast_to(np.atleast_3d(plain), PHOTO.shape)
    np.testing.assert_allclose(exp.instance.preview.astype(int), shown, atol=1)


def test_a_drawing_held_in_the_alpha_channel_is_shown_on_white():
    image = np.zeros((20, 20, 4), np.uint8)
    image[5:15, 8:12, 3] = 255
    preview = sent_and_explained(image)[1].instance.preview
    np.testing.assert_array_equal(preview[..., 0], 255 - image[..., 3])


def test_a_large_preview_is_scaled_to_640():
    exp = sent_and_explained(np.zeros((100, 2000), np.uint8), segments=2)[1]
    assert exp.instance.preview.shape == (32, 640, 3)


@pytest.mark.parametrize("axis", [0, -1])
def test_many_bands_need_channel_axis(axis):
    bands = np.moveaxis(np.dstack([PHOTO, PHOTO, GREY]), -1, axis)
    with pytest.raises(limette.LimetteError, match="Set channel_axis"):
        sent_and_explained(bands)
    assert sent_and_explained(bands, channel_axis=axis)[1].segments.shape == GREY.shape


def test_preprocess_maps_each_batch():
    explainer = limette.ImageExplainer(
        lambda rows: rows[:, 0], preprocess=lambda b: b.reshape(len(b), -1) / 2, segments=4, fill=0
    )
    exp = explainer.explain(np.full((8, 8), 10, np.uint8))
    assert exp.as_list()[0] == ("segment 0, upper left", pytest.approx(5))
