"""Several texts by name, and an image with its caption."""

import numpy as np
import pytest

import limette
from limette import ImageExplainer, LimetteError, TextExplainer

PAIR = {"query": "cheap tea", "passage": "tea is cheap, <b>jam</b> is dear"}


def overlap(inputs):
    return [sum(word in own["passage"] for word in own["query"].split()) for own in inputs]


def weights(exp):
    return {item.description: item.weight for item in exp.attributions if item.weight}


def test_a_word_in_two_texts_is_two_features():
    def model(inputs):
        return [("tea" in own["query"]) - 3 * ("tea" in own["passage"]) for own in inputs]

    exp = TextExplainer(model).explain(PAIR)
    assert weights(exp) == pytest.approx({"“tea” in passage": -3, "“tea” in query": 1})
    assert [(item.value, item.spans) for item in exp.attributions[:2]] == [
        ("passage", ((0, 3),)),
        ("query", ((6, 9),)),
    ]
    assert "query: cheap [+tea]" in str(exp)
    assert "<b>jam" not in exp.to_html()


def test_with_the_others_fixed_a_text_has_the_weights_that_it_would_have_alone():
    def bound(texts):
        return np.sqrt(overlap([PAIR | {"passage": text} for text in texts]))

    exp = TextExplainer(lambda own: np.sqrt(overlap(own)), fixed=["query"]).explain(PAIR)
    alone = TextExplainer(bound).explain(PAIR["passage"])
    assert [(a.name, a.weight) for a in exp.attributions] == alone.as_list()
    assert "not varied" in exp.to_html()


def test_empty_texts_and_plain_values_are_passed_on_in_their_order():
    given, sent = {"id": 7, "title": None, "query": "", "passage": "tea"}, []
    TextExplainer(lambda inputs: sent.extend(inputs) or overlap(inputs)).explain(given)
    assert {tuple(own) for own in sent} == {tuple(given)}
    assert {tuple(own.values()) for own in sent} == {(7, None, "", "tea"), (7, None, "", "")}


def test_a_remote_function_gets_one_dict_and_caches_it(tmp_path):
    remote = limette.Remote(lambda own: overlap([own])[0], cache=tmp_path / "c.db", name="overlap")
    exp = TextExplainer(remote, fixed=["passage"]).explain(PAIR)
    assert weights(exp) == pytest.approx({"“tea” in query": 1, "“cheap” in query": 1})


@pytest.mark.parametrize(
    ("fixed", "instance", "message"),
    [
        (["Query"], PAIR, "Did you mean 'query'"),
        (["query"], "tea", "must be a dict"),
        (list(PAIR), PAIR, "nothing to explain"),
        ([], {}, "nothing to explain"),
        ([], {0: "tea"}, "Give each a name"),
        ([], {"query": b"tea"}, "Decode it"),
        ([], {"query": "tea", "photo": np.eye(8)}, "ImageExplainer"),
    ],
)
def test_what_cannot_be_explained_is_refused(fixed, instance, message):
    with pytest.raises(LimetteError, match=message):
        TextExplainer(overlap, fixed=fixed).explain(instance)


def matches(inputs):
    scores = [own["photo"][0, 0] + 2 * ("cat" in own["caption"]) for own in inputs]
    for own in inputs:
        own["photo"][:] = -1
    return scores


def test_an_image_and_its_caption_are_weighed_in_one_fit(tmp_path):
    quarters = np.kron([[1, 2], [3, 4]], np.ones((4, 4), int))
    given = {"photo": np.ones((8, 8)), "caption": "a cat"}
    exp = ImageExplainer(matches, segments=quarters, fill=0).explain(given)
    assert weights(exp) == pytest.approx(
        {"“cat” in caption": 2, "segment 1, upper left in photo": 1}
    )
    assert exp.feature_count == 6
    assert (exp.segments == quarters).all()
    assert "cat</mark>" in exp.to_html()
    assert "<svg" in exp.to_html()
    exp.save(tmp_path / "why.png")
    exp.save(tmp_path / "why.json")
    assert limette.load(tmp_path / "why.json") == exp
    words = ImageExplainer(matches, fixed=["photo"]).explain(given)
    assert weights(words) == pytest.approx({"“cat” in caption": 2})


def test_a_fixed_image_needs_no_segments_and_plain_values_pass():
    halves = np.indices((8, 8))[0] // 4
    given = {"other": np.eye(20), "photo": np.ones((8, 8)), "caption": "", "n": np.int64(3)}
    given["day"] = np.datetime64("2024-03-01")
    exp = ImageExplainer(matches, segments=halves, fill=0, fixed=["other"]).explain(given)
    assert (exp.segments == halves).all()
    assert exp.instance.parts[-1].content.values == ("", 3, "2024-03-01")
    with pytest.raises(LimetteError, match="concerns 'other'"):
        ImageExplainer(matches, segments=halves).explain(given)
