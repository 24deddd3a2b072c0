"""Small networks of many designs, with random weights, against one plain pass a prompt."""

import copy
import itertools

import numpy as np
import pytest

import limette
from tests.prompts.toys import QUESTION, SOURCE, case, filler

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
pytestmark = pytest.mark.slow

TEMPLATE = "Read these notes with care, and then answer in a few words, as you were told to do.\n"
TEMPLATE += "{context}\n{question}"
ANSWER = "It is in Lyon."
SIZES = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4}
ROTARY = {**SIZES, "intermediate_size": 32, "num_key_value_heads": 2, "initializer_range": 0.3}
LONG_ROPE = {
    "rope_type": "longrope",
    "rope_theta": 1e4,
    "short_factor": [1.0] * 4,
    "long_factor": [4.0] * 4,
}
DESIGNS = {
    "llama": ROTARY,
    "gpt2": {**SIZES, "initializer_range": 0.3},
    "mistral": {**ROTARY, "sliding_window": 30},
    "phi3": {**ROTARY, "original_max_position_embeddings": 52, "rope_parameters": LONG_ROPE},
    "bloom": {**SIZES, "initializer_range": 0.3},
    "mamba": {"hidden_size": 32, "num_hidden_layers": 2, "initializer_range": 0.3},
    "t5": {"d_model": 32, "d_ff": 32, "num_layers": 2, "decoder_start_token_id": 0},
    "bart": {"d_model": 32, "encoder_layers": 1, "decoder_layers": 1, "init_std": 0.3},
}


@pytest.fixture(scope="module")
def tokenizer():
    """Of few tokens, so that logits cost nothing."""
    words = [*filler(40), TEMPLATE, QUESTION, SOURCE, ANSWER]
    whole = transformers.AutoTokenizer.from_pretrained("distilbert/distilgpt2")
    return whole.train_new_from_iterator([words * 3], 400)


def network(design, tokenizer, **more):
    torch.manual_seed(0)
    ids = {"vocab_size": len(tokenizer), "bos_token_id": 0, "eos_token_id": 0, "pad_token_id": 0}
    config = transformers.AutoConfig.for_model(design, **DESIGNS[design] | ids | more)
    kind = "AutoModelForSeq2SeqLM" if config.is_encoder_decoder else "AutoModelForCausalLM"
    return getattr(transformers, kind).from_config(config).eval()


@torch.no_grad()
def plain_logs(model, tokenizer, prompt, answer):
    """Each token's log-probability."""
    ids = tokenizer(prompt, return_tensors="pt").input_ids
    if model.config.is_encoder_decoder:
        labels = tokenizer(answer, return_tensors="pt").input_ids
        logits = model(ids, labels=labels).logits
    else:
        labels = tokenizer(f" {answer}", return_tensors="pt").input_ids
        logits = model(torch.cat([ids, labels[:, :-1]], dim=1)).logits[:, -labels.shape[1] :]
    return logits.double().log_softmax(-1).gather(-1, labels[..., None]).ravel().numpy()


def prompt_of(sentences, mask):
    return TEMPLATE.format(context=" ".join(itertools.compress(sentences, mask)), question=QUESTION)


def explain(model, tokenizer, count, **options):
    explainer = limette.PromptExplainer((model, tokenizer), template=TEMPLATE)
    return explainer.explain(case(count, answer=ANSWER), **options)


@pytest.mark.parametrize("count", [8, 50], ids=["in batches", "one by one"])
@pytest.mark.parametrize("design", DESIGNS)
def test_outputs_are_the_networks_own_probabilities(design, count, tokenizer):
    model = network(design, tokenizer)
    exp = explain(model, tokenizer, count, num_samples=12)
    prompts = [prompt_of(filler(count), mask) for mask in exp.samples.masks]
    expected = [plain_logs(model, tokenizer, prompt, ANSWER) for prompt in prompts]
    np.testing.assert_allclose(np.log(exp.samples.outputs), expected, atol=2e-4)
    assert exp.prediction == pytest.approx(np.exp(expected[0].sum()), rel=1e-3)
    assert (exp.target, exp.unit, exp.model_calls) == (ANSWER, "log-odds", 12)


def test_weights_of_the_answer_and_of_a_phrase_are_least_squares_on_log_odds(tokenizer):
    model, masks = network("llama", tokenizer), list(itertools.product([0, 1], repeat=4))
    logs = np.array([plain_logs(model, tokenizer, prompt_of(filler(4), m), ANSWER) for m in masks])
    exp = explain(model, tokenizer, 4)
    assert exp.prediction < 1e-9  # Far under any bound that a probability is clipped to.
    pieces = tokenizer.tokenize(f" {ANSWER}")
    for result, columns in ((exp, slice(None)), (exp.for_target("Lyon"), [pieces.index("ĠLyon")])):
        total = logs[:, columns].sum(axis=1)
        fitted = np.linalg.lstsq(np.c_[masks, np.ones(16)], total - np.log1p(-np.exp(total)))[0]
        weights = [a.weight for a in sorted(result.attributions, key=lambda a: a.features)]
        assert weights == pytest.approx(fitted[:4], abs=1e-3)
        assert not any("clipped" in warning for warning in result.warnings)


@pytest.mark.parametrize("count", [8, 50])
def test_prefixes_are_read_once_and_logits_only_for_the_answer(count, tokenizer):
    model, read, scored = network("llama", tokenizer), [], []
    explainer = limette.PromptExplainer((model, tokenizer), template=TEMPLATE)
    explainer.explain(case(2, answer=ANSWER))
    model.get_input_embeddings().register_forward_hook(lambda _, x, y: read.append(y.shape[:2]))
    model.lm_head.register_forward_hook(lambda _, x, y: scored.append(y.shape[:2]))
    exp = explainer.explain(case(count, answer=ANSWER), num_samples=32)
    prompts = [f"{prompt_of(filler(count), mask)} {ANSWER}" for mask in exp.samples.masks]
    whole = sum(map(len, tokenizer(prompts).input_ids))
    assert np.prod(read, axis=1).sum() < 0.9 * whole
    assert all(rows * length <= 512 for rows, length in read if rows > 1)
    tokens = exp.samples.outputs.shape[1]
    assert all(length <= rows * tokens for rows, length in scored)


def test_a_network_whose_cache_misleads_shares_no_prefix(tokenizer):
    model = network("llama", tokenizer)

    def mix(_, inputs, embedded):
        return embedded + embedded[:, :1]

    model.get_input_embeddings().register_forward_hook(mix)
    exp = explain(model, tokenizer, 50, num_samples=8)
    expected = plain_logs(model, tokenizer, prompt_of(filler(50), exp.samples.masks[-1]), ANSWER)
    np.testing.assert_allclose(np.log(exp.samples.outputs[-1]), expected, atol=2e-4)


def test_the_answer_is_generated_greedily_once_and_the_model_is_left_as_it_was(tokenizer):
    model = network("gpt2", tokenizer, eos_token_id=None)
    ids = tokenizer(prompt_of(filler(6), [1] * 6), return_tensors="pt").input_ids
    greedy = tokenizer.decode(model.generate(ids, max_new_tokens=5)[0, ids.shape[1] :])
    model.train().generation_config.update(do_sample=True, num_beams=2)
    before, generations = copy.deepcopy(model.generation_config), []
    generate = model.generate
    model.generate = lambda **options: generations.append(1) or generate(**options)
    explainer = limette.PromptExplainer((model, tokenizer), template=TEMPLATE, max_new_tokens=5)
    exp = explainer.explain(case(6), num_samples=16)
    assert (exp.target, len(generations)) == (greedy.rstrip("\ufffd").strip(), 1)
    assert any("cut off" in warning for warning in exp.warnings)
    assert explainer.explain(case(6), num_samples=16) == exp
    assert (model.training, model.generation_config) == (True, before)


@pytest.mark.parametrize(
    ("design", "count", "more", "limit"),
    [("gpt2", 30, {"n_positions": 128}, "window is 128"), ("t5", 900, {}, "is 4,096")],
)
def test_a_prompt_past_the_window_is_refused_with_its_size(design, count, more, limit, tokenizer):
    size = len(tokenizer(prompt_of(filler(count), [1] * count), verbose=False).input_ids)
    with pytest.raises(limette.LimetteError, match=f"has {size:,} tokens.*{limit}"):
        explain(network(design, tokenizer, **more), tokenizer, count)


def test_a_tokenizer_without_offsets_still_places_a_phrase():
    bytewise = transformers.ByT5Tokenizer()
    explainer = limette.PromptExplainer((network("t5", bytewise), bytewise))
    exp = explainer.explain(case(3, answer="在北京 ok"))
    own = exp.samples.outputs[0]
    assert len(own) == len("在北京 ok".encode())
    assert exp.for_target("北京").prediction == pytest.approx(own[3:9].prod())


def test_a_model_that_cannot_be_used_is_refused_with_the_cure(tokenizer):
    model = network("llama", tokenizer)
    refusals = {
        "needs its tokenizer": lambda: limette.PromptExplainer(model),
        "does not generate": lambda: limette.PromptExplainer((model.model, tokenizer)),
        "only text": lambda: limette.PromptExplainer((model, tokenizer), similarity=max),
        "no chat template": lambda: limette.PromptExplainer((model, tokenizer)).explain(
            [{"role": "user", "content": f"{SOURCE} {QUESTION}"}]
        ),
    }
    for cause, call in refusals.items():
        with pytest.raises(limette.LimetteError, match=cause):
            call()


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
@pytest.mark.parametrize("design", ["llama", "t5"])
def test_a_gpu_gives_the_processors_outputs(design, tokenizer):
    model = network(design, tokenizer)
    on_cpu = explain(model, tokenizer, 50, num_samples=24).samples.outputs
    on_gpu = explain(model.cuda(), tokenizer, 50, num_samples=24).samples.outputs
    np.testing.assert_allclose(np.log(on_gpu), np.log(on_cpu), atol=1e-3)
