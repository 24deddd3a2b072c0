import pickle

import numpy as np
import pytest
import torch
import transformers
from PIL import Image
from scipy.ndimage import maximum_filter, minimum_filter
from skimage import data

import limette

pytestmark = pytest.mark.slow

CAT = data.chelsea()
STRIPES = np.broadcast_to(np.arange(451) // 50, (300, 451))


@pytest.fixture(scope="module")
def resnet():
    return limette.from_pretrained("microsoft/resnet-50")


def tiny_pipeline(processor=None, **options):
    config = transformers.ResNetConfig(
        embedding_size=4, hidden_sizes=[8], depths=[1], layer_type="basic", num_labels=3
    )
    with torch.random.fork_rng():
        torch.manual_seed(0)
        model = transformers.ResNetForImageClassification(config).eval()
    processor = processor or transformers.ConvNextImageProcessorPil(size={"shortest_edge": 56})
    return transformers.pipeline(
        "image-classification", model, image_processor=processor, device="cpu", **options
    )


def scores(pipeline, image):
    return {item["label"]: item["score"] for item in pipeline(image)}


def weights(exp):
    return {item.name: item.weight for item in exp.attributions}


def test_a_real_resnet_predicts_what_its_pipeline_does(resnet):
    exp = limette.ImageExplainer(resnet, segments=4).explain(CAT)
    expected = scores(resnet, Image.fromarray(CAT))
    assert exp.target == next(iter(expected))
    assert {label: exp.outputs[label] for label in expected} == pytest.approx(expected, abs=1e-5)
    assert (exp.unit, exp.segments.shape) == ("probability", (300, 451))
    # The short side goes to 256, and the middle 224 × 224 is kept.
    assert exp.instance.crop == pytest.approx((19, 94, 281, 357), abs=1)


def test_every_form_of_a_photograph_gets_the_pipelines_prediction(tmp_path):
    pipeline = tiny_pipeline()
    exif = Image.Exif()
    exif[0x0112] = 6
    path = tmp_path / "turned.png"
    Image.fromarray(np.rot90(CAT)).save(path, exif=exif)
    explainer = limette.ImageExplainer(pipeline, segments=2)
    with Image.open(path) as opened:
        for image in (path, opened, CAT / 255, torch.tensor(CAT).permute(2, 0, 1)):
            exp = explainer.explain(image)
            assert exp.outputs == pytest.approx(scores(pipeline, str(path)), abs=1e-6)
            assert exp.segments.shape == (300, 451)
    grey = Image.fromarray(CAT).convert("L")
    assert explainer.explain(grey).outputs == pytest.approx(scores(pipeline, grey), abs=1e-6)


@pytest.mark.parametrize("function", ["none", "sigmoid"])
def test_the_pipelines_own_choice_of_activation_is_kept(function):
    pipeline = tiny_pipeline(function_to_apply=function)
    exp = limette.ImageExplainer(pipeline, segments=2).explain(CAT)
    assert exp.outputs == pytest.approx(scores(pipeline, Image.fromarray(CAT)), abs=1e-6)


def test_segments_outside_the_crop_cost_nothing():
    exp = limette.ImageExplainer(tiny_pipeline(), segments=STRIPES).explain(CAT)
    assert sorted(weights(exp)) == [1, 2, 3, 4, 5, 6, 7]
    assert exp.model_calls == 2**7 + 8  # with the check for a random model
    np.testing.assert_array_equal(exp.segments, STRIPES)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("ConvNext", {"size": {"shortest_edge": 112}}),
        ("ViT", {"size": {"height": 96, "width": 128}}),
        ("MobileViT", {"size": {"shortest_edge": 144}, "crop_size": {"height": 128, "width": 128}}),
    ],
)
def test_samples_differ_from_ones_prepared_singly_only_along_borders(name, options):
    processor = getattr(transformers, f"{name}ImageProcessorPil")(**options)
    pipeline, sent = tiny_pipeline(processor), []
    pipeline.model.register_forward_pre_hook(
        lambda module, args, kwargs: sent.extend(kwargs["pixel_values"].numpy()), with_kwargs=True
    )
    segments = np.add.outer(np.arange(300) // 170, np.arange(451) // 280 * 2)
    exp = limette.ImageExplainer(pipeline, segments=segments, fill="blue").explain(CAT)

    def prepared(photo):
        return processor(images=photo.astype(np.uint8), return_tensors="np")["pixel_values"][0]

    # Resampling mixes two segments where a picture of their labels has no pure value.
    shades = prepared(np.dstack([segments * 60 + 30] * 3))[0]
    inner = maximum_filter(shades, 3) == minimum_filter(shades, 3)
    assert inner.mean() > 0.85
    for mask in exp.samples.masks:
        expected = prepared(np.where(mask[segments, None], CAT, [0, 0, 255]))
        # The whole photograph is also sent once each way, to compare them.
        times = (exp.samples.masks == mask).all(axis=1).sum() + 2 * mask.all()
        assert sum(np.array_equal(one[:, inner], expected[:, inner]) for one in sent) == times
    assert (exp.instance.crop is None) == (name == "ViT")


def test_border_pixels_are_mixed_as_resizing_mixes_them():
    processor = transformers.ViTImageProcessorPil(
        size={"height": 40, "width": 40}, resample=Image.Resampling.BOX
    )
    pipeline, sent = tiny_pipeline(processor), []
    pipeline.model.register_forward_pre_hook(
        lambda module, args, kwargs: sent.extend(kwargs["pixel_values"].numpy()), with_kwargs=True
    )
    white, segments = np.full((160, 160, 3), 255, np.uint8), np.tri(160, dtype=int)
    exp = limette.ImageExplainer(pipeline, segments=segments, fill=0).explain(white)
    expected = 2 * segments.reshape(40, 4, 40, 4).mean(axis=(1, 3)) - 1
    times = (exp.samples.masks == [False, True]).all(axis=1).sum()
    assert sum(np.allclose(one, expected, atol=1e-6) for one in sent) == times > 0


class Counting(transformers.ConvNextImageProcessorPil):
    def __call__(self, images, **options):
        self.seen = getattr(self, "seen", 0) + (len(images) if isinstance(images, list) else 1)
        return super().__call__(images, **options)


class Standardising(transformers.ConvNextImageProcessorPil):
    def normalize(self, image, mean, std):
        return (image - image.mean()) / (image.std() + 1e-3)


def test_the_processors_work_does_not_grow_with_the_samples():
    processor = Counting(size={"shortest_edge": 56})
    exp = limette.ImageExplainer(tiny_pipeline(processor)).explain(CAT, num_samples=200)
    assert exp.model_calls > 100
    assert processor.seen < 10


def test_a_processor_that_adapts_to_the_image_runs_on_every_sample():
    pipeline = tiny_pipeline(Standardising(size={"shortest_edge": 56}))
    options = {"segments": STRIPES // 4, "fill": "black"}

    def by_hand(batch):
        return [scores(pipeline, Image.fromarray(photo))["LABEL_0"] for photo in batch]

    exp = limette.ImageExplainer(pipeline, **options).explain(CAT, target="LABEL_0")
    expected = limette.ImageExplainer(by_hand, **options).explain(CAT)
    assert weights(exp) == pytest.approx(weights(expected), abs=1e-6)


def test_a_difference_from_the_pipelines_own_call_leads_to_that_call(monkeypatch):
    pipeline = tiny_pipeline()
    prepare = type(pipeline).preprocess
    monkeypatch.setattr(
        type(pipeline),
        "preprocess",
        lambda self, x: prepare(self, x.rotate(90) if x.width > 400 else x),
    )
    photos, options = [CAT[:, :300], CAT], {"segments": 3, "fill": "black"}
    by_hand = limette.ImageExplainer(lambda batch: pipeline(batch), **options)
    many = limette.ImageExplainer(pipeline, **options).explain_many(photos)
    for photo, exp in zip(photos, many, strict=True):
        assert exp.outputs == pytest.approx(scores(pipeline, Image.fromarray(photo)), abs=1e-6)
    assert [exp.instance.crop is None for exp in many] == [False, True]
    expected = by_hand.explain(Image.fromarray(CAT))
    assert weights(many[1]) == pytest.approx(weights(expected), abs=1e-6)


class ChannelsLast(transformers.ConvNextImageProcessorPil):
    def __call__(self, images, **options):
        inputs = super().__call__(images, **options)
        inputs["pixel_values"] = inputs["pixel_values"].to(memory_format=torch.channels_last)
        return inputs


def test_both_ways_of_the_comparison_get_the_same_tensor_so_that_they_round_alike():
    pipeline, sent = tiny_pipeline(ChannelsLast(size={"shortest_edge": 56})), []
    pipeline.model.register_forward_pre_hook(
        lambda module, args, kwargs: sent.append(kwargs["pixel_values"]), with_kwargs=True
    )
    limette.ImageExplainer(pipeline, segments=2).explain(CAT)
    torch.testing.assert_close(*sent[:2], rtol=0, atol=0, check_stride=True)


def test_beit_can_be_trained_after_it_is_explained():
    config = transformers.BeitConfig(
        image_size=32,
        hidden_size=8,
        intermediate_size=8,
        num_hidden_layers=1,
        num_attention_heads=1,
        use_relative_position_bias=True,
    )
    model = transformers.BeitForImageClassification(config)
    image = torch.rand(3, 32, 32)
    limette.ImageExplainer(model, segments=2).explain(image)
    model(image[None]).logits.sum().backward()
    tables = [part for name, part in model.named_parameters() if "relative_position" in name]
    assert tables
    assert all(table.grad is not None for table in tables)


def test_running_out_of_memory_halves_the_batch_and_changes_nothing():
    pipeline = tiny_pipeline()
    explainer = limette.ImageExplainer(pipeline, segments=STRIPES, batch_size=64)
    expected = weights(pickle.loads(pickle.dumps(explainer)).explain(CAT))
    asked = []

    def cramped(module, args, kwargs):
        asked.append(len(kwargs["pixel_values"]))
        if asked[-1] > 10:
            raise RuntimeError("MPS backend out of memory")

    pipeline.model.register_forward_pre_hook(cramped, with_kwargs=True)
    assert weights(explainer.explain(CAT)) == pytest.approx(expected, abs=1e-6)
    assert 1 <= sum(count > 10 for count in asked) <= 3


def test_a_pipeline_refuses_to_be_prepared_for_twice():
    with pytest.raises(limette.LimetteError, match="not normalised"):
        limette.ImageExplainer(tiny_pipeline()).explain(CAT / 127.5 - 1)
    with pytest.raises(limette.LimetteError, match="Leave preprocess out"):
        limette.ImageExplainer(tiny_pipeline(), preprocess=np.asarray)


def test_a_pipelines_subclass_is_refused_since_its_steps_would_be_skipped():
    class Flipping(transformers.ImageClassificationPipeline):
        def preprocess(self, image):
            return super().preprocess(image.transpose(Image.Transpose.FLIP_TOP_BOTTOM))

    with pytest.raises(limette.LimetteError, match="subclass"):
        limette.ImageExplainer(tiny_pipeline(pipeline_class=Flipping))
