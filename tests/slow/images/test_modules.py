import copy
import pickle

import numpy as np
import pytest
import torch
from PIL import Image
from sklearn.datasets import load_digits

import limette
from limette.neighborhoods.image.painters import BlendingPainter, TensorPainter

pytestmark = pytest.mark.slow

DIGITS = load_digits()
IMAGES = torch.tensor(DIGITS.images / 16, dtype=torch.float32)[:, None]
OPTIONS = {"segments": 9, "fill": 0, "activation": "softmax"}


@pytest.fixture(scope="module")
def network():
    nn = torch.nn
    with torch.random.fork_rng():
        torch.manual_seed(0)
        net = nn.Sequential(
            nn.Conv2d(1, 6, 3), nn.ReLU(), nn.Dropout(0.1), nn.Flatten(), nn.Linear(216, 10)
        )
        optimiser = torch.optim.Adam(net.parameters(), 0.03)
        for _ in range(40):
            optimiser.zero_grad()
            nn.functional.cross_entropy(net(IMAGES), torch.tensor(DIGITS.target)).backward()
            optimiser.step()
    return net


@pytest.fixture(scope="module")
def by_hand(network):
    frozen = copy.deepcopy(network).eval()
    explainer = limette.ImageExplainer(lambda b: frozen(torch.tensor(b)).detach(), **OPTIONS)
    return explainer.explain(IMAGES[3].numpy())


def assert_same(exp, reference, tolerance=1e-5):
    assert exp.target == reference.target == 3
    assert dict(exp.as_list()) == pytest.approx(dict(reference.as_list()), abs=tolerance)


@pytest.mark.parametrize(
    "image", [IMAGES[3], IMAGES[3].double(), IMAGES[3].clone().requires_grad_(), IMAGES[3].numpy()]
)
def test_a_module_gives_what_a_wrapper_around_it_gives(network, by_hand, image):
    assert_same(limette.ImageExplainer(network, **OPTIONS).explain(image), by_hand)
    assert network.training


def test_a_module_runs_in_its_own_dtype_and_after_pickling(network, by_hand):
    explainer = limette.ImageExplainer(copy.deepcopy(network).bfloat16(), **OPTIONS)
    assert_same(pickle.loads(pickle.dumps(explainer)).explain(IMAGES[3]), by_hand, 0.02)


def test_preprocess_turns_pillow_images_into_the_modules_input(network, by_hand):
    def preprocess(images):
        return torch.tensor(np.stack(images))[:, None] / 16

    explainer = limette.ImageExplainer(network, preprocess=preprocess, **OPTIONS)
    assert_same(explainer.explain(Image.fromarray(np.uint8(DIGITS.images[3]))), by_hand)


def test_a_stacked_tensor_is_many_images(network, by_hand):
    many = limette.ImageExplainer(network, **OPTIONS).explain_many(IMAGES[:4])
    assert [exp.target for exp in many] == [0, 1, 2, 3]
    assert_same(many[3], by_hand)


@pytest.mark.parametrize("dtype", [torch.uint8, torch.bfloat16, torch.float64])
@pytest.mark.parametrize("shape", [(3, 12, 16), (12, 16, 3), (12, 16)])
def test_a_function_gets_tensors_like_the_one_given(dtype, shape):
    image = (torch.arange(np.prod(shape)) % 200).reshape(shape).to(dtype)
    before, seen = image.clone(), set()

    def model(batch):
        seen.add((batch.dtype, batch.shape[1:]))
        total = batch.double().flatten(1).sum(1)
        batch.zero_()
        return total

    exp = limette.ImageExplainer(model, segments=4, fill=0).explain(image)
    assert seen == {(dtype, shape)}
    assert sum(item.weight for item in exp.attributions) == pytest.approx(before.double().sum())
    assert torch.equal(image, before)


def test_running_out_of_memory_while_painting_halves_the_batch(network, by_hand, monkeypatch):
    paint, asked = TensorPainter.paint, []

    def cramped(self, masks):
        asked.append(len(masks))
        if len(masks) > 20:
            raise torch.OutOfMemoryError("CUDA out of memory.")
        return paint(self, masks)

    monkeypatch.setattr(TensorPainter, "paint", cramped)
    exp = limette.ImageExplainer(network, batch_size=128, **OPTIONS).explain(IMAGES[3])
    assert_same(exp, by_hand)
    assert 1 <= sum(count > 20 for count in asked) <= 3


def test_batches_are_painted_on_the_images_device():
    image = torch.empty((3, 4, 4), device="meta")
    points = np.stack([np.eye(4, dtype=int), np.tri(4, dtype=int)])
    batch = BlendingPainter(image, image, points).paint(np.ones((5, 2), bool))
    assert (batch.device.type, batch.shape) == ("meta", (5, 3, 4, 4))


class Around(torch.nn.Module):
    """A convolution, after a step that the test chooses."""

    def __init__(self, before=torch.clone):
        super().__init__()
        self.before, self.sent = before, []
        self.convolution = torch.nn.Conv2d(3, 2, 1)
        with torch.no_grad():
            self.convolution.weight.copy_(torch.arange(6.0).view(2, 3, 1, 1) / 6)
            self.convolution.bias.zero_()

    def forward(self, images):
        self.sent.append(len(images))
        maps = self.convolution(self.before(images)).flatten(1)
        return maps @ torch.linspace(0, 1, maps.shape[1]) / maps.shape[1]


PHOTO = torch.rand(3, 12, 12, generator=torch.Generator().manual_seed(0))


def assert_runs_as_in_a_function(module, image, **options):
    def function(batch):
        return module(options.get("preprocess", torch.clone)(batch)).detach()

    expected = limette.ImageExplainer(function, segments=4, fill=0).explain(image)
    module.sent.clear()
    exp = limette.ImageExplainer(module, segments=4, fill=0, **options).explain(image)
    assert exp.prediction == pytest.approx(expected.prediction, abs=1e-6)
    assert dict(exp.as_list()) == pytest.approx(dict(expected.as_list()), abs=1e-6)


def test_bytes_reach_a_module_that_scales_them_itself():
    module = Around(before=lambda x: x / 255 if x.dtype == torch.uint8 else x)
    assert_runs_as_in_a_function(module, (PHOTO * 255).byte())


def test_bytes_are_not_taken_for_floats_of_an_unknown_range():
    with pytest.raises(RuntimeError, match="preprocess="):
        limette.ImageExplainer(Around()).explain((PHOTO * 255).byte())


def test_a_module_is_sent_no_more_images_than_are_counted():
    module = Around()
    exp = limette.ImageExplainer(module, segments=16).explain(PHOTO, num_samples=40)
    assert sum(module.sent) == exp.model_calls <= 40


@pytest.mark.parametrize(("batch_size", "largest"), [(None, 3), (15, 15)])
def test_a_cpu_gets_few_large_images_at_once_unless_told_otherwise(
    batch_size, largest, monkeypatch
):
    monkeypatch.setattr(torch, "get_num_threads", lambda: 1)
    module = Around()
    enlarge = torch.nn.Upsample((224, 224))
    assert_runs_as_in_a_function(module, PHOTO, preprocess=enlarge, batch_size=batch_size)
    assert max(module.sent) == largest


def test_images_that_were_overwritten_are_painted_again():
    def cramped(images):
        images *= 2
        if len(images) > 4 and not torch.is_grad_enabled():
            raise torch.OutOfMemoryError
        return images

    assert_runs_as_in_a_function(Around(), PHOTO, preprocess=cramped)
