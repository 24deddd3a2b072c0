"""Time to explain a 100-word review with DistilBERT, beside `lime` and Captum's `Lime`."""

import sys
import time
from functools import partial

import torch
from captum._utils.models.linear_model import SkLearnLasso
from captum.attr import Lime, LimeBase
from lime.lime_text import LimeTextExplainer

import limette
from benchmarks.neural_networks import REVIEW
from benchmarks.workloads import BATCH, SST2, WORDS, in_padded_batches

ROUNDS = 3


def _limette(pipeline, samples):
    explainer = limette.TextExplainer(pipeline, tokenizer=WORDS)
    explainer.explain(REVIEW, target="POSITIVE", num_samples=samples, progress=False)


def _lime(pipeline, samples):
    classify = in_padded_batches(pipeline, by_length=False)
    LimeTextExplainer(random_state=0).explain_instance(REVIEW, classify, num_samples=samples)


def _word_features(pipeline):
    """The review's (1, n) token ids, and each token's word. Punctuation and markers have -1."""
    encoded = pipeline.tokenizer(REVIEW, return_tensors="pt")
    features, numbers = torch.full_like(encoded["input_ids"], -1), {}
    for position, word in enumerate(encoded.word_ids()):
        spelling = "" if word is None else REVIEW[slice(*encoded.word_to_chars(word))]
        if spelling.isalnum():
            features[0, position] = numbers.setdefault(spelling, len(numbers))
    return encoded["input_ids"], features


@torch.no_grad()
def _probabilities(pipeline, ids):
    return pipeline.model(ids).logits.softmax(dim=1)


def _captum(pipeline, samples):
    ids, features = _word_features(pipeline)
    torch.manual_seed(0)
    Lime(partial(_probabilities, pipeline)).attribute(
        ids,
        # Tokens outside words are their own baseline, and so never change.
        baselines=ids.where(features < 0, pipeline.tokenizer.unk_token_id),
        target=1,
        feature_mask=features.clamp(min=0),
        n_samples=samples,
        perturbations_per_eval=BATCH,
    )


def _captum_deleting(pipeline, samples):
    ids, features = _word_features(pipeline)
    words = int(features.max()) + 1
    torch.manual_seed(0)
    LimeBase(
        partial(_probabilities, pipeline),
        interpretable_model=SkLearnLasso(alpha=0.01),
        similarity_func=lambda _, __, kept, **___: kept.float().mean(),
        perturb_func=lambda _, **__: torch.randint(2, (1, words)),
        perturb_interpretable_space=True,
        from_interp_rep_transform=lambda kept, _, **__: ids[
            (features < 0) | (kept[0, features] == 1)
        ][None],
        to_interp_rep_transform=None,
    ).attribute(ids, target=1, n_samples=samples)


def _measure(explain, pipeline, samples):
    """Seconds taken, and the mean number of token positions that the model computed a sample."""
    shapes = []
    embeddings = pipeline.model.get_input_embeddings()
    with embeddings.register_forward_pre_hook(lambda _, inputs: shapes.append(inputs[0].shape)):
        start = time.perf_counter()
        explain(pipeline, samples)
        seconds = time.perf_counter() - start
    return seconds, sum(rows * length for rows, length in shapes) / sum(rows for rows, _ in shapes)


def run(quick: bool = False) -> str:
    """The comparison, as a section of Markdown."""
    samples = 16 if quick else 512  # The least that Limette's default budget spends.
    pipeline = limette.from_pretrained(SST2, device="cpu", dtype=torch.float32)
    methods = {
        "Limette": _limette,
        "`lime`": _lime,
        "Captum `Lime`": _captum,
        "Captum `LimeBase`": _captum_deleting,
    }
    for explain in methods.values():
        explain(pipeline, BATCH)  # Imports and first-call set-up are not timed.
    # In turns, since a machine's speed drifts.
    count = 1 if quick else ROUNDS
    rounds = [[_measure(job, pipeline, samples) for job in methods.values()] for _ in range(count)]
    results = {name: sorted(runs)[count // 2] for name, *runs in zip(methods, *rounds, strict=True)}
    ours = results["Limette"][0]
    return "\n".join(
        [
            "## A Transformer on a review",
            "",
            f"DistilBERT SST-2 in float32 on {torch.get_num_threads()} CPU thread(s), a made-up "
            f"review of {len(REVIEW.split())} words, the same word features and {samples} samples "
            f"each. Times are the median wall time of {count} run(s), taken in turns. Command: "
            "`python -m benchmarks.neural_text`.",
            "",
            "- Limette gets the pipeline, and runs texts of one length together, unpadded.",
            "- `lime` has no tutorial for Transformers. Its function runs padded batches of "
            f"{BATCH}.",
            "- Captum's `Lime` gets token ids, a feature mask and "
            f"`perturbations_per_eval={BATCH}`, as in its tutorial's part on images. It replaces "
            "words, where the others delete them.",
            "- Captum's `LimeBase` follows the part on texts: it deletes each word with "
            "probability ½, and runs one text a call.",
            "",
            "| Explainer | Tokens computed a sample | Seconds | Times Limette's |",
            "|---|---:|---:|---:|",
            *(
                f"| {name} | {tokens:.0f} | {seconds:.1f} | {seconds / ours:.2f} |"
                for name, (seconds, tokens) in results.items()
            ),
        ]
    )


if __name__ == "__main__":
    print(run(quick="--quick" in sys.argv))
