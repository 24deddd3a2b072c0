"""On a GPU: time beside `lime`, weights beside the CPU's, and rounding by batch."""

import contextlib
import copy
import io
import statistics
import sys
import time

import numpy as np
import torch
from lime.lime_image import LimeImageExplainer
from lime.lime_tabular import LimeTabularExplainer
from lime.lime_text import LimeTextExplainer

import limette
from benchmarks import neural_networks as networks

ROUNDS = 3
BATCH = 64
DTYPES = torch.float32, torch.float16, torch.bfloat16
QUIET = {"target": 1, "num_features": None, "progress": False}


class Table:
    name, samples, build = "Perceptron", 5000, staticmethod(networks.perceptron)

    def __init__(self, module, device):
        self.module, self.weight = module.to(device), module[0].weight

    def inputs(self, count, seed):
        return torch.tensor(np.random.default_rng(seed).normal(size=(count, 20))).to(self.weight)

    @torch.no_grad()
    def probabilities(self, batch):
        return self.module(batch).double().softmax(-1).cpu().numpy()

    def limette(self, samples):
        explainer = limette.TabularExplainer(
            self.module, networks.ROWS, activation="softmax", exact=False
        )
        return explainer.explain(networks.ROWS[0], num_samples=samples, **QUIET)

    def lime(self, samples):
        LimeTabularExplainer(networks.ROWS, random_state=0).explain_instance(
            networks.ROWS[0],
            lambda rows: self.probabilities(torch.tensor(rows).to(self.weight)),
            num_samples=samples,
        )


class Text:
    name, samples, build = "DistilBERT", 5000, staticmethod(networks.distilbert)

    def __init__(self, module, device):
        self.pipeline = networks.text_pipeline(module, device)

    def inputs(self, count, seed):
        options = {"truncation": True, "max_length": 96, "return_tensors": "pt"}
        return self.pipeline.tokenizer(networks.texts(count, seed), **options)["input_ids"]

    @torch.no_grad()
    def probabilities(self, ids, mask=None):
        logits = self.pipeline.model(ids.to(self.pipeline.device), mask).logits
        return logits.double().softmax(-1).cpu().numpy()

    def limette(self, samples):
        explainer = limette.TextExplainer(self.pipeline, tokenizer=r"\w+")
        return explainer.explain(networks.REVIEW, num_samples=samples, **QUIET)

    def lime(self, samples):
        def padded(texts):
            batch = self.pipeline.tokenizer(texts, padding=True, return_tensors="pt")
            mask = batch["attention_mask"].to(self.pipeline.device)
            return self.probabilities(batch["input_ids"], mask)

        LimeTextExplainer(random_state=0).explain_instance(
            networks.REVIEW,
            lambda x: np.vstack([padded(x[i : i + 256]) for i in range(0, len(x), 256)]),
            num_samples=samples,
        )


class Photo:
    name, samples, build = "ResNet-50", 1000, staticmethod(networks.resnet)
    photo = np.ascontiguousarray(networks.PHOTO[32:480:2, 144:368])
    segments = np.add.outer(np.arange(224) // 32 * 7, np.arange(224) // 32)

    def __init__(self, module, device):
        self.pipeline = networks.image_pipeline(module, device)

    def inputs(self, count, seed):
        photos = networks.photos(count, seed)
        return self.pipeline.image_processor(photos, return_tensors="pt")["pixel_values"]

    @torch.no_grad()
    def probabilities(self, pixels):
        logits = self.pipeline.model(pixels.to(self.pipeline.device, self.pipeline.dtype)).logits
        return logits.double().softmax(-1).cpu().numpy()

    def limette(self, samples):
        explainer = limette.ImageExplainer(self.pipeline, segments=self.segments)
        return explainer.explain(self.photo, num_samples=samples, **QUIET)

    def lime(self, samples):
        def classify(photos):
            pixels = torch.from_numpy(photos).to(self.pipeline.device).permute(0, 3, 1, 2)
            return self.probabilities(pixels / 127.5 - 1)

        with contextlib.redirect_stderr(io.StringIO()):  # lime always draws a progress bar
            LimeImageExplainer(random_state=0).explain_instance(
                self.photo,
                classify,
                top_labels=1,
                num_samples=samples,
                batch_size=BATCH,
                segmentation_fn=lambda _: self.segments,
            )


def _seconds(job, samples):
    start = time.perf_counter()
    job(samples)  # Its results are on the host, so the device has finished.
    return time.perf_counter() - start


def _weights(exp):
    return np.array([item.weight for item in sorted(exp.attributions, key=lambda a: a.features)])


def _rounding(subject, count):
    """The most that a probability moves: on a repeat, beside other inputs, and by batch size."""
    inputs, others = subject.inputs(count, 1), subject.inputs(count, 2)

    def in_batches(batch, size):
        return np.vstack([subject.probabilities(part) for part in batch.split(size)])

    whole = in_batches(inputs, count)
    mixed = in_batches(torch.stack([others, inputs], dim=1).flatten(0, 1), count)[1::2]
    sizes = [in_batches(inputs, size) for size in (1, 7, BATCH, count)]
    moves = in_batches(inputs, count) - whole, mixed - whole, np.ptp(sizes, axis=0)
    return [abs(move).max() for move in moves]


def run(quick: bool = False, device: str = "cuda") -> str:
    """The measurements, as a table in Markdown."""
    lines = [
        "| Network | Dtype | Limette, s | `lime`, s | Weights, off the CPU's | Repeated | "
        "Other neighbours | Other batch size |",
        "|---|---|---:|---:|---:|---:|---:|---:|",
    ]
    for kind in (Table, Text, Photo):
        module, samples = kind.build(), 16 if quick else kind.samples
        reference = _weights(kind(module, "cpu").limette(min(samples, 512)))
        for dtype in DTYPES[: 1 if quick else None]:
            subject = kind(copy.deepcopy(module).to(dtype), device)
            gap = abs(_weights(subject.limette(min(samples, 512))) - reference).max()
            # In turns, after a round that pays for imports and the choice of kernels.
            jobs = subject.limette, subject.lime
            rounds = [
                [_seconds(job, samples) for job in jobs] for _ in range(1 if quick else 1 + ROUNDS)
            ]
            cells = [
                kind.name,
                str(dtype).removeprefix("torch."),
                *(f"{statistics.median(x):.3g}" for x in zip(*rounds[-ROUNDS:], strict=True)),
                f"{gap / abs(reference).max():.2%}",
                *(f"{move:.1g}" for move in _rounding(subject, 2 if quick else 256)),
            ]
            lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


if __name__ == "__main__":
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}\n")
    print(run(quick="--quick" in sys.argv))
