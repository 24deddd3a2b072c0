"""Pairs of texts, and zero-shot pipelines."""

import pytest
import transformers

import limette
from tests.slow.models.test_text_pipelines import scores, tiny

pytestmark = pytest.mark.slow

RANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
PAIR = {"query": "capital of France", "passage": "Paris is the capital of France"}


@pytest.fixture(scope="module")
def ranker():
    return limette.from_pretrained(RANKER)


def as_text_pair(first, second):
    return {"text": first, "text_pair": second}


def test_a_real_ranker_gets_a_true_pair(ranker):
    exp = limette.TextExplainer(ranker, fixed=["query"]).explain(PAIR)
    assert exp.prediction == pytest.approx(ranker(as_text_pair(*PAIR.values()))["score"], abs=1e-6)
    assert {item.name for item in exp.attributions[:3]} == {"Paris", "capital", "France"}


def test_every_sample_has_the_pipelines_own_score_for_its_pair(ranker):
    pipeline = tiny(ranker.tokenizer)
    exp = limette.TextExplainer(pipeline).explain({"text_pair": "no", "text": "hot tea?"})
    masks = exp.samples.masks.tolist()
    for (no, hot, too), outputs in zip(masks, exp.samples.outputs, strict=True):
        pair = as_text_pair(f"{'hot' * hot} {'tea' * too}?", "no" * no)
        assert outputs[1] == pytest.approx(scores(pipeline, pair)["LABEL_1"], abs=1e-5)


def test_a_pair_past_the_limit_is_cut_where_the_tokenizer_cuts_it(ranker):
    pipeline, pair = tiny(ranker.tokenizer), {"a": "hot tea", "b": "a b c d e f g h i j k l"}
    exp = limette.TextExplainer(pipeline).explain(pair, num_features=None)
    own = scores(pipeline, as_text_pair(*pair.values()), truncation=True, max_length=12)
    assert exp.outputs == pytest.approx(own, abs=1e-5)
    assert {item.name for item in exp.attributions} == {"hot", "tea", *"abcdefg"}
    assert exp.warnings[0].endswith("'b'.")


@pytest.mark.parametrize("fixed", [[], ["b"]])
def test_where_both_texts_are_cut_only_the_words_read_are_features(ranker, fixed):
    pipeline, pair = tiny(ranker.tokenizer), {"a": "a b c d e f g h i j", "b": "k l m n o p q"}
    exp = limette.TextExplainer(pipeline, fixed=fixed).explain(pair, num_samples=40)
    own = scores(pipeline, as_text_pair(*pair.values()), truncation=True, max_length=12)
    assert exp.outputs == pytest.approx(own, abs=1e-5)
    assert {item.name for item in exp.attributions} == set("abcde" if fixed else "abcdeklmn")


def test_three_texts_are_no_pair(ranker):
    with pytest.raises(limette.LimetteError, match="reads a pair"):
        limette.TextExplainer(ranker).explain(PAIR | {"title": "Paris"})


def test_a_cross_encoder_of_sentence_transformers_keeps_its_own_score():
    from sentence_transformers import CrossEncoder

    encoder = CrossEncoder(RANKER)
    exp = limette.TextExplainer(encoder, fixed=["passage"]).explain(PAIR)
    assert exp.prediction == pytest.approx(encoder.predict([tuple(PAIR.values())])[0], abs=1e-5)
    with pytest.raises(limette.LimetteError, match="reads pairs"):
        limette.TextExplainer(encoder).explain("Paris")


def zero_shot(**options):
    tokenizer = transformers.AutoTokenizer.from_pretrained(RANKER, model_max_length=12)
    labels = ["contradiction", "neutral", "entailment"]
    names = {"id2label": dict(enumerate(labels)), "label2id": {"entailment": 2}}
    model = tiny(tokenizer, **names).model
    return transformers.pipeline(
        "zero-shot-classification", model, tokenizer=tokenizer, hypothesis_template="{}", **options
    )


@pytest.mark.parametrize("multi_label", [False, True])
def test_a_zero_shot_pipeline_works_as_it_comes(multi_label):
    labels = ["tea", "jam", "bread"]
    pipeline = zero_shot(multi_label=multi_label)
    exp = limette.TextExplainer(pipeline, class_names=labels).explain("hot drink")
    own = pipeline("hot drink", labels)
    assert exp.outputs == pytest.approx(dict(zip(own["labels"], own["scores"], strict=True)))
    assert exp.target == own["labels"][0]
    made_with = zero_shot(multi_label=multi_label, candidate_labels=labels)
    assert limette.TextExplainer(made_with).explain("hot drink") == exp
    with pytest.raises(limette.LimetteError, match="needs labels"):
        limette.TextExplainer(pipeline)


def test_a_zero_shot_pipelines_unread_words_get_no_weight():
    explainer = limette.TextExplainer(zero_shot(), class_names=["tea", "jam"])
    exp = explainer.explain("a b c d e f g h i j k l", num_samples=40)
    assert exp.feature_count == 8
    assert "cut off" in exp.warnings[0]
