"""What a kind of data can bring along: words, parts, a bound model and a reduced target."""

import html
import pickle
from dataclasses import dataclass, replace

import numpy as np
import pytest

import limette
from limette.explanation.instances import (
    CompositeInstance,
    Instance,
    Part,
    TableInstance,
    TextInstance,
)
from limette.explanation.vocabulary import Vocabulary
from tests.engine.subjects import by_feature
from tests.engine.toy_kinds import ChordExplainer, EchoExplainer
from tests.views import made_up

CHORDS = [[2.0, 3.0], [3.0, 1.0, 5.0, 4.0], [5.0, 2.0, 1.0]]


def loudness(batch):
    return batch.sum(axis=1)


def figure_text(exp):
    figure = exp.plot()
    texts = figure.findobj(lambda artist: hasattr(artist, "get_text"))
    return " ".join(" ".join(text.get_text() for text in texts).split())


def test_every_view_speaks_in_the_neighborhoods_words():
    exp = ChordExplainer(loudness).explain(np.arange(1.0, 7), num_features=3)
    for view in (exp.to_html(), " ".join(str(exp).split()), figure_text(exp)):
        assert "what the note adds, against the same input with it muted" in view
        assert "3 other notes" in view
        assert "its column" not in view
    assert "The chord" in exp.to_html()
    assert "3 chords" in ChordExplainer(loudness).explain_many(CHORDS).to_html()


def test_the_words_are_saved_with_the_result(tmp_path):
    many = ChordExplainer(loudness).explain_many(CHORDS)
    many.save(tmp_path / "all.jsonl")
    assert limette.load(tmp_path / "all.jsonl").to_html() == many.to_html()
    assert limette.load(tmp_path / "all.jsonl") == pickle.loads(pickle.dumps(many)) == many


def test_the_words_stay_text():
    words = Vocabulary(instance=made_up.HOSTILE, feature=made_up.HOSTILE, off=made_up.HOSTILE)
    many = ChordExplainer(loudness, vocabulary=words).explain_many(CHORDS, num_features=1)
    for page in (many[1].to_html(), many.to_html()):
        assert "</script><mark>" not in page
        assert made_up.HOSTILE in html.unescape(page)
    assert "[red]fee_$_per_$" in str(many[1])
    assert "[red]fee_" in figure_text(many[1])


def row_and_review():
    row = TableInstance(("stars", "price"), (2, 9.5))
    parts = (Part("order", row, 0), Part("review", TextInstance("soggy chips"), 2))
    items = [
        made_up.attribution(0, "stars", -0.2, description="stars = 2", value=2),
        made_up.attribution(2, "soggy", -0.4, spans=((0, 5),)),
    ]
    return made_up.explanation(CompositeInstance(parts), items, feature_count=4)


def test_each_part_is_shown_by_its_own_kind_under_its_own_name():
    page = row_and_review().to_html()
    order, review = page[page.index('"lm-title">order') :].split('"lm-title">review')
    assert "9.5" in order
    assert "soggy" not in order
    assert "soggy</mark>" in review
    assert "stars = 2" in figure_text(row_and_review())
    assert "chips" in str(row_and_review())


def row_and_picture():
    row = TableInstance(("stars", "price"), (2, 9.5))
    parts = (Part("order", row, 0), Part("photo", made_up.image().instance, 2))
    items = [
        made_up.attribution(0, "stars", -0.2, description="stars = 2", value=2),
        made_up.attribution(5, 9, 0.5, description="segment 9"),
    ]
    return made_up.explanation(CompositeInstance(parts), items, feature_count=6)


def test_each_part_goes_by_the_words_of_its_own_kind():
    page = row_and_picture().to_html()
    assert "segment 9" in page[: page.index("<h2")]
    assert "with its segments numbered" in page
    assert "redrawn from the data, or " in page


def test_parts_are_saved_and_loaded(tmp_path):
    row_and_review().save(tmp_path / "why.json")
    assert limette.load(tmp_path / "why.json") == row_and_review()


@dataclass(frozen=True)
class Sound(Instance):
    kind = "sound"


@pytest.mark.parametrize("use", [str, limette.Explanation.to_html, limette.Explanation.to_dict])
def test_an_unknown_kind_is_an_error(use):
    with pytest.raises(limette.LimetteError, match="of the kind 'sound'"):
        use(replace(row_and_review(), instance=Sound()))


def test_a_target_may_be_a_reduction_over_outputs(tmp_path):
    exp = EchoExplainer().explain(CHORDS[1])
    assert (exp.target, exp.prediction) == ("all", 39)
    assert by_feature(exp) == pytest.approx([9, 3, 15, 12])
    for kept in (exp, pickle.loads(pickle.dumps(exp))):
        assert by_feature(kept.for_target("echo 2")) == pytest.approx([0, 0, 15, 0])
        assert kept.for_target("echo 2").for_target("all") == exp
    exp.save(tmp_path / "why.json")
    assert limette.load(tmp_path / "why.json") == exp


def test_instances_may_differ_in_their_number_of_outputs(tmp_path):
    explainer, path = EchoExplainer(), tmp_path / "work.jsonl"
    many = explainer.explain_many(CHORDS, checkpoint=path)
    assert list(many) == [explainer.explain(chord) for chord in CHORDS]
    assert [len(exp.outputs) for exp in many] == [3, 5, 4]
    assert list(explainer.explain_many(CHORDS, checkpoint=path)) == list(many)
    assert "n2" in many.to_html()
