"""How much of explaining a photograph is the network's own work, beside `lime` and Captum."""

import contextlib
import io
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from captum.attr import Lime
from lime.lime_image import LimeImageExplainer
from PIL import Image

import limette
from benchmarks.data import data_file

MODEL = "microsoft/resnet-50"
SIDE = (224, 224)
ROUNDS = 3


def timed(network: Any, job: Callable[[], object]) -> tuple[float, float]:
    """Seconds for the job in all, and inside the network's forward passes."""
    marks: list[float] = []

    def mark(*_: object) -> None:
        if network.device.type != "cpu":
            torch.accelerator.synchronize()
        marks.append(time.perf_counter())

    with (
        network.register_forward_pre_hook(mark),
        network.register_forward_hook(mark),
        contextlib.redirect_stderr(io.StringIO()),  # lime always draws a progress bar
    ):
        start = time.perf_counter()
        job()
        total = time.perf_counter() - start
    return total, sum(marks[1::2]) - sum(marks[::2])


def peer_jobs(
    pipeline: Any, photo: Image.Image, exp: limette.Explanation, samples: int
) -> dict[str, Callable[[], object]]:
    """The peers' calls, on the crop and the segments of Limette's explanation."""
    network, processor = pipeline.model, pipeline.image_processor
    top, left, bottom, right = exp.instance.crop
    box = (left, top, right, bottom)
    cropped = np.asarray(photo.resize(SIDE, Image.Resampling.BICUBIC, box))
    labels = Image.fromarray(exp.segments.astype(np.int32)).resize(
        SIDE, Image.Resampling.NEAREST, box
    )
    segments = np.unique(labels, return_inverse=True)[1].reshape(SIDE)
    means = np.array([cropped[segments == s].mean(axis=0) for s in range(segments.max() + 1)])
    target = list(exp.outputs).index(exp.target)
    mean, sd = (torch.tensor(x)[:, None, None] for x in (processor.image_mean, processor.image_std))

    def normalised(images: Any) -> torch.Tensor:
        tensors = [(torch.tensor(x).permute(2, 0, 1).float() / 255 - mean) / sd for x in images]
        return torch.stack(tensors).to(network.device)

    @torch.no_grad()
    def probabilities(batch: torch.Tensor) -> torch.Tensor:
        return network(pixel_values=batch).logits.softmax(dim=1)

    return {
        "`lime`": lambda: LimeImageExplainer(random_state=0).explain_instance(
            cropped,
            lambda images: probabilities(normalised(images)).cpu().numpy(),
            top_labels=1,
            num_samples=samples,
            segmentation_fn=lambda _: segments,
        ),
        "Captum's `Lime`": lambda: Lime(probabilities).attribute(
            normalised([cropped]),
            baselines=normalised([means[segments]]),
            target=target,
            feature_mask=torch.tensor(segments, device=network.device)[None, None],
            n_samples=samples,
            perturbations_per_eval=16,
        ),
    }


def run(quick: bool = False) -> str:
    """The benchmark as a Markdown section."""
    samples = 24 if quick else 128
    pipeline = limette.from_pretrained(MODEL)
    photo = Image.open(data_file("images/chelsea.png")).convert("RGB")
    explainer = limette.ImageExplainer(pipeline)

    # A short run of each pays for its imports.
    first = explainer.explain(photo, num_samples=16, progress=False)
    for job in peer_jobs(pipeline, photo, first, 4).values():
        timed(pipeline.model, job)
    jobs = {
        "Limette": lambda: explainer.explain(photo, num_samples=samples, progress=False),
        **peer_jobs(pipeline, photo, first, samples),
    }
    # In turns, since a machine's speed drifts by more than these differ.
    rounds = [[timed(pipeline.model, job) for job in jobs.values()] for _ in range(ROUNDS)]
    times = {name: sorted(runs)[ROUNDS // 2] for name, *runs in zip(jobs, *rounds, strict=True)}
    device = pipeline.model.device
    where = torch.cuda.get_device_name(device) if device.type == "cuda" else device.type.upper()
    rows = [
        f"| {name} | {total:.1f} | {total - forward:.2f} | {forward / total:.1%} "
        f"| {total / times['Limette'][0]:.2f} |"
        for name, (total, forward) in times.items()
    ]
    return "\n".join(
        [
            "## A photograph through ResNet-50",
            "",
            f"`{MODEL}` in float32 on {where} explains a 451 × 300 photograph of a cat with "
            f"{samples} samples, {first.feature_count} segments and the mean fill. Limette gets "
            "the pipeline and the whole photograph, and its time includes segmentation. The peers "
            "get the 224 × 224 crop and the same segments ready made, and are called as in their "
            "PyTorch image tutorials: `lime` with a function that normalises and stacks each batch "
            "of 10, Captum with a normalised tensor and 16 perturbations a call. Both have "
            "gradients off, which `lime`'s tutorial leaves on. Times are the median wall time of "
            f"{ROUNDS} runs, taken in turns. "
            "Command: `python -m benchmarks.neural_image`.",
            "",
            "| Explainer | Total, s | Outside the network, s | Forward pass | Total ÷ Limette's |",
            "|---|---:|---:|---:|---:|",
            *rows,
        ]
    )


if __name__ == "__main__":
    print(run(quick="--quick" in sys.argv))
