"""`include_instance=False` leaves nothing of the instance but the features shown."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import limette
from limette.compat.lime_text import LimeTextExplainer
from limette.explanation.withholding import without_instance
from tests.prompts.toys import SOURCE, case, reciter
from tests.views import made_up

FIXTURES = Path(__file__).parents[1] / "fixtures"
DATA = pd.DataFrame(
    {
        "debt": np.arange(40) * 100 + 7,
        "age": np.arange(40) % 7 + 61_001,
        "town": ["Lyon", "Metz"] * 20,
        "faith": ["SECRET faith", "other"] * 20,
    }
)


def lender(rows):
    refused = 0.1 + 0.8 * (rows["debt"] > 2000) * (rows["age"] < 61_006)
    return np.column_stack([1 - refused, refused])


def row(**options):
    explainer = limette.TabularExplainer(lender, DATA, fixed=["faith"], **options)
    own = DATA.iloc[[36]].assign(town="SECRET (x) town")
    exp = explainer.explain(own, num_features=1, num_samples=200)
    return exp.including(explainer.what_if(own), explainer.rule(own))


def mood(texts):
    return [0.1 + 0.8 * ("soggy" in str(text)) for text in texts]


def text():
    explainer = limette.TextExplainer(mood, class_names=["fine", "bad"])
    words = "my SECRET chips were soggy"
    return explainer.explain(words, num_features=1).including(explainer.what_if(words))


def named_texts():
    texts = {"title": "SECRET title", "body": "SECRET soggy chips"}
    return limette.TextExplainer(mood).explain(texts, num_features=1)


def prompt():
    asked = case(4, 3) | {"question": "SECRET?"}
    asked["context"] += " A SECRET stands here."
    return limette.PromptExplainer(reciter).explain(asked, num_features=2)


def series():
    explainer = limette.SeriesExplainer(lambda batch: batch[:, 1], windows=2)
    return explainer.explain([61_002.0, 5.0, 61_002.0, 1.0])


CASES = {
    "row": row,
    "text": text,
    "named texts": named_texts,
    "prompt": prompt,
    "series": series,
    "image": made_up.image,
    "volume": lambda: limette.load(FIXTURES / "version-1-volume.json"),
}


@pytest.fixture(scope="module", params=CASES)
def whole(request):
    return CASES[request.param]()


def test_nothing_but_the_features_shown_is_left(whole, tmp_path):
    whole.save(tmp_path / "why.json", include_instance=False)
    whole.save(tmp_path / "why.html", include_instance=False)
    loaded = limette.load(tmp_path / "why.json")
    views = [path.read_text(encoding="utf-8") for path in tmp_path.iterdir()]
    views += [str(loaded), loaded._repr_html_(), ascii(pickle.dumps(without_instance(whole)))]
    for view in views:
        for secret in ("SECRET", "61002", "61,002", "base64", "preview", 'checksum":'):
            assert secret not in view
    assert not any(item.spans for item in loaded.attributions)
    assert "feature_weights" not in loaded.to_dict()
    assert loaded.segments is None


def test_the_cases_do_hold_secrets(whole):
    form = json.dumps(whole.to_dict())
    assert any(secret in form for secret in ("SECRET", "61002", "preview"))


def test_it_loads_explains_the_same_and_stays_out(whole, tmp_path):
    whole.save(tmp_path / "why.json", include_instance=False)
    loaded = limette.load(tmp_path / "why.json")
    assert loaded == without_instance(whole)
    assert (loaded.as_list(), loaded.reasons()) == (whole.as_list(), whole.reasons())
    assert str(loaded).split("\n")[0] == str(whole).split("\n")[0]
    assert loaded.to_dict() == whole.to_dict(include_instance=False)
    assert loaded.to_html() == whole.to_html(include_instance=False)
    assert "<title>Explanation</title>" in loaded.to_html()
    figure = " ".join(text.get_text() for ax in loaded.plot().axes for text in ax.texts)
    for view in (loaded.to_html(), str(loaded), figure):
        assert "named here are still taken from it" in " ".join(view.split())


def test_a_figure_leaves_it_out_too(tmp_path):
    made_up.image().save(tmp_path / "with.svg")
    made_up.image().save(tmp_path / "without.svg", include_instance=False)
    holds = ["<image" in path.read_text(encoding="utf-8") for path in sorted(tmp_path.iterdir())]
    assert holds == [True, False]


def test_a_range_does_not_keep_the_value_behind_it():
    assert without_instance(row()).attributions[0].value == 3607
    binned = row(neighborhood="bins")
    assert "3607" in json.dumps(binned.to_dict()["attributions"])
    assert "3607" not in json.dumps(binned.to_dict(include_instance=False))


def test_a_what_if_does_not_lead_back_to_the_row_s_value():
    best = without_instance(row()).what_ifs[0]
    assert (best.instance, best.steps[0].values, best.distance) == (None, ("…", "1907"), 1.0)


def test_positions_do_not_spell_the_text():
    exp = without_instance(made_up.text("a b c", {"a": 0.1, "b": 0.3, "c": 0.2}))
    assert [item.features for item in exp.attributions] == [(0,), (1,), (2,)]


def test_a_rule_without_its_fixed_values_covers_nothing_by_mistake():
    rule = without_instance(row()).rule
    assert str(rule.conditions[0]) == "faith is unchanged"
    with pytest.raises(limette.LimetteError):
        rule.covers(DATA)


def test_of_an_answer_only_the_phrase_explained_is_kept():
    form = prompt().for_target("Lyon").to_dict(include_instance=False)
    assert (form["labels"], form["instance"]["answer"]) == (["Lyon"], "… Lyon …")
    assert form["attributions"][0]["name"] == SOURCE


def test_lime_s_option_leaves_the_text_out():
    def model(texts):
        return [[1 - share, share] for share in mood(texts)]

    exp = LimeTextExplainer().explain_instance("SECRET soggy chips", model, num_features=1)
    assert "SECRET" in exp.as_html()
    assert "SECRET" not in exp.as_html(text=False)


@pytest.mark.parametrize("given", ["no", None, 0])
def test_only_true_or_false_is_taken(given):
    with pytest.raises(limette.LimetteError, match="True or False"):
        made_up.text().to_dict(include_instance=given)


def test_the_saved_form_opens_whole():
    path = FIXTURES / "version-1-withheld.json"
    exp = limette.load(path)
    assert exp.to_dict() == json.loads(path.read_text(encoding="utf-8"))
    assert exp.reasons() == ["debt = 3607 speaks for class 1."]
    assert "faith is unchanged" in exp.to_html()
