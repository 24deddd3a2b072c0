import pickle

import numpy as np
import pytest
import torch
import transformers

import limette
from limette.models.adapt import adapt
from limette.models.text_limit import TokenLimit

pytestmark = pytest.mark.slow

SST2 = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
TEXTS = ["a dull and very long film", "good", "", "not good", "so dull"]


@pytest.fixture(scope="module")
def sst2():
    return limette.from_pretrained(SST2)


def tiny(tokenizer, kind="Bert", options=None, **settings):
    """A pipeline around a small network of random weights, with 12 positions."""
    torch.manual_seed(0)
    config = getattr(transformers, f"{kind}Config")(
        vocab_size=len(tokenizer),
        hidden_size=8,
        intermediate_size=8,
        num_hidden_layers=1,
        num_attention_heads=1,
        max_position_embeddings=12,
        initializer_range=0.5,
        **settings,
    )
    model = transformers.AutoModelForSequenceClassification.from_config(config).eval()
    return transformers.pipeline(
        "text-classification", model=model, tokenizer=tokenizer, **(options or {})
    )


def scores(pipeline, text, **options):
    return {entry["label"]: entry["score"] for entry in pipeline(text, top_k=None, **options)}


def test_a_real_model_is_explained_under_its_own_labels(sst2):
    explanation = limette.TextExplainer(sst2).explain("the film was wonderful")
    assert explanation.outputs == pytest.approx(scores(sst2, "the film was wonderful"), abs=1e-5)
    assert (explanation.target, explanation.unit) == ("POSITIVE", "probability")
    assert explanation.attributions[0].name == "wonderful"


def test_a_hook_sees_the_models_own_numbers(sst2):
    pipeline, states = tiny(sst2.tokenizer), []
    pipeline.model.base_model.register_forward_hook(lambda _, __, out: states.append(out[0]))
    pipeline(TEXTS[0])
    adapt(pipeline)(TEXTS[:1], 1)
    torch.testing.assert_close(*states, rtol=0, atol=0)


def test_a_head_that_was_changed_to_read_every_token_gets_them(sst2):
    pipeline = tiny(sst2.tokenizer)
    pipeline.model.bert.pooler.forward = lambda states: states.mean(dim=1)
    expected = [scores(pipeline, text)["LABEL_1"] for text in TEXTS]
    np.testing.assert_allclose(adapt(pipeline)(TEXTS, 5)[:, 1], expected, atol=1e-5)


def test_nothing_is_padded_and_rows_keep_their_order(sst2):
    masks = []
    with sst2.model.register_forward_pre_hook(
        lambda _, args, named: masks.append(named["attention_mask"]), with_kwargs=True
    ):
        outputs = adapt(sst2)(TEXTS, 5)
    assert all(mask.all() for mask in masks)
    assert sorted(map(len, masks)) == [1, 1, 1, 2]
    expected = [scores(sst2, text)["POSITIVE"] for text in TEXTS]
    np.testing.assert_allclose(outputs[:, 1], expected, atol=1e-5)


@pytest.mark.parametrize(
    ("settings", "unit"),
    [
        ({"num_labels": 3}, "probability"),
        ({"num_labels": 3, "problem_type": "multi_label_classification"}, "probability"),
        ({"num_labels": 2, "problem_type": "regression"}, "value"),
        ({"num_labels": 1, "problem_type": "regression"}, "value"),
        ({"num_labels": 1}, "probability"),
        ({"num_labels": 3, "options": {"function_to_apply": "none"}}, "score"),
        ({"num_labels": 3, "options": {"function_to_apply": "sigmoid"}}, "probability"),
    ],
)
def test_every_head_gives_the_pipelines_own_scores(sst2, settings, unit):
    pipeline = tiny(sst2.tokenizer, **settings)
    model = pickle.loads(pickle.dumps(adapt(pipeline)))
    outputs = model(TEXTS[:1], 1)
    expected = [score for _, score in sorted(scores(pipeline, TEXTS[0]).items())]
    assert outputs[0, -len(expected) :] == pytest.approx(expected, abs=1e-5)
    assert model.meaning(outputs).unit == unit


@pytest.mark.parametrize(
    ("kind", "options", "side", "read"),
    [
        ("Bert", None, "right", "abcdefghij"),
        ("Bert", None, "left", "ghijklmnop"),
        ("Bert", {"truncation": True, "max_length": 5}, "right", "abc"),
        ("Roberta", None, "right", "abcdefgh"),
    ],
)
def test_a_long_text_is_cut_where_the_model_stops_reading(kind, options, side, read):
    tokenizer = transformers.AutoTokenizer.from_pretrained(SST2, truncation_side=side)
    pipeline = tiny(tokenizer, kind, options)
    text = " ".join("abcdefghijklmnop")
    explanation = limette.TextExplainer(pipeline).explain(text, num_features=None, num_samples=64)
    assert sorted(item.name for item in explanation.attributions) == list(read)
    assert all(text[slice(*item.spans[0])] == item.name for item in explanation.attributions)
    expected = scores(pipeline, text, truncation=True, max_length=len(read) + 2)
    assert explanation.outputs == pytest.approx(expected, abs=1e-5)
    assert any("cut off" in warning for warning in explanation.warnings)


def test_the_cut_allows_for_what_preprocess_adds(sst2):
    explainer = limette.TextExplainer(
        tiny(sst2.tokenizer), preprocess=lambda texts: [f"film review: {text}" for text in texts]
    )
    explanation = explainer.explain(" ".join("abcdefghijklmnop"))
    assert sorted(item.name for item in explanation.attributions) == list("abcdefg")
    assert any("cut off" in warning for warning in explanation.warnings)


@pytest.mark.parametrize("filler", range(6, 10))
def test_a_cut_inside_a_word_keeps_the_prediction(sst2, filler):
    pipeline = tiny(sst2.tokenizer)
    text = "a " * filler + "wonderful unforgettableness antidisestablishmentarianism"
    explanation = limette.TextExplainer(pipeline).explain(text)
    expected = scores(pipeline, text, truncation=True, max_length=12)
    assert explanation.outputs == pytest.approx(expected, abs=1e-5)


def test_a_bare_model_takes_its_tokenizer_as_preprocess(sst2):
    pipeline = tiny(sst2.tokenizer)
    with pytest.raises(limette.LimetteError, match="pipeline"):
        limette.TextExplainer(pipeline.model).explain("good")
    explainer = limette.TextExplainer(
        pipeline.model, preprocess=lambda texts: sst2.tokenizer(texts, padding=True)
    )
    assert explainer.explain("so good").outputs == pytest.approx(scores(pipeline, "so good"))


def test_a_model_without_special_tokens_reads_the_empty_text(sst2):
    config = transformers.GPT2Config(vocab_size=len(sst2.tokenizer), n_embd=8, n_layer=1, n_head=1)
    model = transformers.GPT2ForSequenceClassification(config).eval()
    pipeline = transformers.pipeline(
        "text-classification", model=model, tokenizer=sst2.tokenizer, add_special_tokens=False
    )
    explanation = limette.TextExplainer(pipeline).explain("so very good")
    assert explanation.outputs == pytest.approx(scores(pipeline, "so very good"), abs=1e-5)
    assert explanation.model_calls == 2**3 + 8  # with the check for a random model


def test_only_classifiers_are_loaded(sst2, tmp_path):
    pipeline = tiny(sst2.tokenizer)
    pipeline.save_pretrained(tmp_path / "classifier")
    assert limette.from_pretrained(tmp_path / "classifier")("good") == pipeline("good")
    pipeline.model.base_model.save_pretrained(tmp_path / "encoder")
    with pytest.raises(limette.LimetteError, match="not a text or image classifier"):
        limette.from_pretrained(tmp_path / "encoder")
    with pytest.raises(limette.LimetteError, match="save_pretrained"):
        limette.from_pretrained(tmp_path)


def assert_every_sample_is_the_pipelines(pipeline, text="So very dull film"):
    exp = limette.TextExplainer(pipeline).explain(text)
    for mask, outputs in zip(exp.samples.masks, exp.samples.outputs, strict=True):
        own = scores(pipeline, " ".join(np.array(text.split())[mask]))
        assert dict(zip(exp.outputs, outputs, strict=True)) == pytest.approx(own, abs=1e-5)


@pytest.mark.parametrize(("kind", "side"), [("FNet", "right"), ("GPT2", "left")])
@pytest.mark.parametrize(
    "options",
    [
        {"padding": "max_length", "max_length": 10},
        {"padding": True},
        {"padding": True, "pad_to_multiple_of": 3},
        {"padding": True, "max_length": 4},
        {"padding": "max_length", "max_length": 10, "add_special_tokens": False},
    ],
)
def test_the_tokenizers_options_apply_to_every_sample(kind, side, options):
    tokenizer = transformers.AutoTokenizer.from_pretrained(SST2, padding_side=side)
    assert_every_sample_is_the_pipelines(tiny(tokenizer, kind, options, pad_token_id=0))


@pytest.mark.parametrize(
    ("options", "read"),
    [
        ({"max_length": 5}, "abc"),
        ({"max_length": 5, "truncation": True, "add_special_tokens": False}, "abcde"),
        ({"max_length": 5, "truncation": True, "padding": "max_length"}, "abc"),
        ({"max_length": 5, "truncation": False}, "abcdefg"),
    ],
)
def test_a_text_is_cut_only_as_the_pipeline_cuts_it(sst2, options, read):
    pipeline, text = tiny(sst2.tokenizer, options=options), " ".join("abcdefg")
    exp = limette.TextExplainer(pipeline).explain(text)
    assert exp.outputs == pytest.approx(scores(pipeline, text), abs=1e-6)
    assert sorted(item.name for item in exp.attributions) == list(read)


@pytest.mark.parametrize(
    ("kind", "settings", "binds"),
    [
        ("Llama", {}, False),
        ("DebertaV2", {"position_biased_input": False, "relative_attention": True}, False),
        ("DebertaV2", {}, True),
        ("GPT2", {}, True),
    ],
)
def test_a_network_that_reads_past_its_stated_length_gets_the_whole_text(
    sst2, kind, settings, binds
):
    pipeline, text = tiny(sst2.tokenizer, kind, **settings), " ".join("abcdefghijklmnop")
    exp = limette.TextExplainer(pipeline).explain(text, num_samples=32)
    cut = {"truncation": True, "max_length": 12} if binds else {}
    assert exp.outputs == pytest.approx(scores(pipeline, text, **cut), abs=1e-6)
    assert exp.feature_count == (10 if binds else 16)
    assert any("cut off" in warning for warning in exp.warnings) == binds
    assert TokenLimit(pipeline.model, sst2.tokenizer).has_position_table() == binds


def test_a_mask_that_lengthens_samples_past_the_limit_is_survived(sst2):
    pipeline, text = tiny(sst2.tokenizer), " ".join("abcdef")
    exp = limette.TextExplainer(pipeline, mask="x y z").explain(text)
    assert exp.outputs == pytest.approx(scores(pipeline, text), abs=1e-6)


def test_a_replaced_step_is_run_on_every_sample(sst2):
    pipeline = tiny(sst2.tokenizer)
    prepare = pipeline.preprocess
    pipeline.preprocess = lambda text: prepare(text if "film" in text else "nothing")
    assert_every_sample_is_the_pipelines(pipeline)


def test_a_difference_on_any_instance_leads_to_the_pipelines_own_call(sst2, monkeypatch):
    pipeline = tiny(sst2.tokenizer, num_labels=3, id2label={0: "twin", 1: "only", 2: "twin"})
    kind, texts = type(pipeline), ["a good film", "a dull film"]
    prepare = kind.preprocess
    monkeypatch.setattr(kind, "preprocess", lambda self, x: prepare(self, x.replace("dull", "so")))
    many = limette.TextExplainer(pipeline).explain_many(texts)
    for text, exp in zip(texts, many, strict=True):
        own = pipeline.forward(pipeline.preprocess(text))["logits"][0].softmax(0)
        assert list(exp.outputs.values()) == pytest.approx(own.tolist(), abs=1e-6)


@pytest.mark.parametrize("replaced", [False, True])
def test_the_users_activation_takes_the_place_of_the_pipelines(sst2, replaced):
    pipeline = tiny(sst2.tokenizer)
    if replaced:
        pipeline.preprocess = pipeline.preprocess
    for options, function in (
        ({"task": "regression"}, "none"),
        ({"activation": "sigmoid"}, "sigmoid"),
    ):
        exp = limette.TextExplainer(pipeline, **options).explain("so dull")
        own = scores(pipeline, "so dull", function_to_apply=function)
        assert exp.outputs == pytest.approx(own, abs=1e-6)


def test_the_pipeline_and_its_tokenizer_are_left_as_they_were():
    tokenizer = transformers.AutoTokenizer.from_pretrained(SST2)
    pipeline = tiny(tokenizer)
    pipeline.model.train()
    tokenizer("a", truncation=True, max_length=7, padding="max_length")
    before = tokenizer.backend_tokenizer.to_str()
    limette.TextExplainer(pipeline).explain(" ".join("abcdefghijklmnop"), num_samples=16)
    assert tokenizer.backend_tokenizer.to_str() == before
    assert all(part.training for part in pipeline.model.modules())


@pytest.mark.parametrize("batch_size", [None, 1])
def test_a_function_may_return_what_the_pipeline_does(sst2, batch_size):
    pipeline = tiny(sst2.tokenizer, num_labels=3)
    explainer = limette.TextExplainer(lambda x: pipeline(x, top_k=None), batch_size=batch_size)
    exp, direct = explainer.explain(TEXTS[0]), limette.TextExplainer(pipeline).explain(TEXTS[0])
    assert (exp.target, exp.unit) == (direct.target, direct.unit)
    assert dict(exp.as_list()) == pytest.approx(dict(direct.as_list()), abs=1e-5)
