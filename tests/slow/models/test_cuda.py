import copy

import numpy as np
import pytest
import torch
import transformers
from PIL import Image

import limette
from benchmarks import neural_networks as networks

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device"),
]

DEVICE = "cuda"
TEXT = "The acting is warm the jokes land"
QUARTERS = np.add.outer(np.arange(512) // 256 * 2, np.arange(512) // 256)
every_dtype = pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])


@pytest.fixture(scope="module")
def resnet():
    return networks.resnet()


@pytest.fixture(scope="module")
def distilbert():
    return networks.distilbert()


def scores(pipeline, item, **options):
    return {entry["label"]: entry["score"] for entry in pipeline(item, top_k=2, **options)}


def explain_unharmed(module, explain):
    """The explanation, from a module in training mode that must stay as it was."""
    before = copy.deepcopy(module.train().state_dict())
    exp = explain()
    assert all(part.training for part in module.modules())
    torch.testing.assert_close(module.state_dict(), before, rtol=0, atol=0)
    module.eval()
    return exp


def batch_sizes(module):
    sizes = []
    module.register_forward_hook(lambda _, __, answer: sizes.append(len(answer.logits)))
    return sizes


@every_dtype
def test_a_module_on_rows_gives_its_own_prediction(dtype):
    module = networks.perceptron().to(DEVICE, dtype)
    rows = torch.tensor(networks.ROWS).to(DEVICE, dtype)
    for data in (networks.ROWS, rows):
        explainer = limette.TabularExplainer(module, data)
        exp = explain_unharmed(module, lambda e=explainer, row=data[0]: e.explain(row))
        assert list(exp.outputs.values()) == module(rows[:1])[0].tolist()
    module(rows).sum().backward()
    assert module[0].weight.grad.any()


@every_dtype
def test_a_module_on_images_gives_its_own_prediction(resnet, dtype):
    module = copy.deepcopy(resnet).to(DEVICE, dtype)
    image = (torch.tensor(networks.PHOTO).permute(2, 0, 1) / 127.5 - 1).contiguous()
    placed = image.to(DEVICE, dtype)
    own = module(placed[None]).logits[0].double().softmax(0).tolist()
    function = torch.no_grad()(lambda batch: module(batch).logits.double().softmax(1))
    for model, instance in (module, image), (module, placed), (function, placed):
        explainer = limette.ImageExplainer(model, segments=QUARTERS)
        assert list(explainer.explain(instance).outputs.values()) == pytest.approx(own)
    explain_unharmed(module, lambda: limette.ImageExplainer(module, segments=4).explain(image))


@every_dtype
def test_a_text_pipeline_gives_its_own_prediction_and_stays_in_batches(distilbert, dtype):
    pipeline = networks.text_pipeline(copy.deepcopy(distilbert).to(dtype), DEVICE)
    sizes = batch_sizes(pipeline.model)
    exp = explain_unharmed(pipeline.model, lambda: limette.TextExplainer(pipeline).explain(TEXT))
    assert exp.outputs == pytest.approx(scores(pipeline, TEXT), abs=1e-6)
    assert max(sizes) > 1


@every_dtype
def test_an_image_pipeline_gives_its_own_prediction_and_stays_in_batches(resnet, dtype):
    pipeline = networks.image_pipeline(copy.deepcopy(resnet).to(dtype), DEVICE)
    sizes, photo = batch_sizes(pipeline.model), Image.fromarray(networks.PHOTO)
    explainer = limette.ImageExplainer(pipeline, segments=QUARTERS)
    exp = explain_unharmed(pipeline.model, lambda: explainer.explain(photo))
    assert exp.outputs == pytest.approx(scores(pipeline, photo), abs=1e-6)
    assert max(sizes) > 1


def test_weights_in_full_precision_are_the_cpus(distilbert, resnet, monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)

    def weights(device):
        table = networks.perceptron().to(device)
        text = networks.text_pipeline(copy.deepcopy(distilbert), device)
        image = networks.image_pipeline(copy.deepcopy(resnet), device)
        return [
            dict(exp.as_list())
            for exp in (
                limette.TabularExplainer(table, networks.ROWS).explain(
                    networks.ROWS[0], num_samples=512
                ),
                limette.TextExplainer(text).explain(TEXT),
                limette.ImageExplainer(image, segments=QUARTERS).explain(networks.PHOTO),
            )
        ]

    for found, expected in zip(weights(DEVICE), weights("cpu"), strict=True):
        assert found == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(("kind", "read"), [("Roberta", 14), ("GPT2", 16), ("Llama", 512)])
def test_a_text_past_the_last_position_leaves_the_device_usable(kind, read):
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    config = getattr(transformers, f"{kind}Config")(max_position_embeddings=16, **sizes)
    module = transformers.AutoModelForSequenceClassification.from_config(config).eval()
    pipeline = networks.text_pipeline(module, DEVICE)
    exp = limette.TextExplainer(pipeline).explain(networks.REVIEW, num_samples=32)
    own = scores(pipeline, networks.REVIEW, truncation=True, max_length=read)
    assert exp.outputs == pytest.approx(own, abs=1e-6)


def test_a_batch_that_does_not_fit_the_device_is_halved():
    class Hungry(torch.nn.Linear):
        def forward(self, rows):
            if len(rows) > 100:
                torch.empty(1 << 40, dtype=torch.uint8, device=DEVICE)
            return super().forward(rows)

    module = Hungry(20, 1).to(DEVICE)
    exp = limette.TabularExplainer(module, networks.ROWS).explain(networks.ROWS[0])
    assert exp.fidelity > 0.999
