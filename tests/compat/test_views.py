import math

import numpy as np
import pytest
from matplotlib import pyplot
from sklearn.linear_model import Lasso

import limette
from limette.compat.explanation import DomainMapper, Explanation
from limette.compat.lime_tabular import LimeTabularExplainer
from limette.compat.lime_text import LimeTextExplainer

DATA = np.column_stack([np.linspace(0, 9, 200), np.arange(200) % 2])
MARKUP = "</script><mark>$_$"


def model(rows):
    second = (np.sin(rows[:, 0]) * rows[:, 1] + 1) / 2
    return np.column_stack([1 - second, second])


def explain(name="sex", class_names=("no", "yes"), **options):
    explainer = LimeTabularExplainer(
        DATA,
        feature_names=["age", name],
        categorical_features=[1],
        categorical_names={1: ["female", "male"]},
        class_names=class_names,
        random_state=0,
    )
    return explainer.explain_instance(DATA[21], model, num_samples=500, **options)


@pytest.mark.parametrize("metric", ["euclidean", "l2"])
def test_the_native_form_has_the_same_weights_with_intervals(metric, tmp_path):
    explanation = explain(top_labels=2, distance_metric=metric)
    native = explanation.to_limette(1)
    assert native.as_list() == explanation.as_list(1)
    assert (native.target, native.unit, native.rest) == ("yes", "probability", 0)
    assert native.fidelity == explanation.score
    assert all(item.low < item.weight < item.high for item in native.attributions)
    assert native.instance.names == ("age", "sex")
    assert native.instance.values == (DATA[21, 0], "male")
    assert explanation.to_limette(0).target == "no"
    native.save(tmp_path / "why.json")
    assert limette.load(tmp_path / "why.json") == native


def test_weights_from_elsewhere_claim_no_interval():
    edited = explain()
    edited.local_exp[1] = [(id_, 2 * weight) for id_, weight in edited.local_exp[1]]
    bare = Explanation(DomainMapper())
    bare.local_exp[1] = [(0, 0.5)]
    for explanation in (edited, bare, explain(model_regressor=Lasso(1e-4))):
        native = explanation.to_limette()
        assert native.attributions[0].stderr == math.inf
        assert "more calls" not in explanation.as_html()
        assert not native.converged
        assert "error is unknown" in explanation.as_html()
        assert "error is unknown" in " ".join(str(native).split())


def test_weights_from_elsewhere_load_back_equal(tmp_path):
    by_hand = Explanation(DomainMapper())
    by_hand.local_exp[1], by_hand.intercept[1] = [(7, 0.5), (3, -0.1)], 0.1
    by_hand.predict_proba, by_hand.score = [0.4, 0.6], 0.8
    for explanation in (by_hand, explain(model_regressor=Lasso(1e-4))):
        explanation.to_limette().save(tmp_path / "why.json")
        assert limette.load(tmp_path / "why.json") == explanation.to_limette()


def test_assigned_names_are_shown():
    explanation = explain()
    mapper = explanation.domain_mapper
    mapper.discretized_feature_names = ["young", "a man"]
    mapper.exp_feature_names[0], mapper.feature_values = "years", ["about one", "True"]
    explanation.class_names = ["dies", "lives"]
    page = explanation.as_html()
    assert all(name in page for name in ["young", "a man", "years", "about one", "lives"])
    mapper.feature_names = ["Alter", "Geschlecht"]
    assert "Geschlecht" in explanation.as_html()
    figure = explanation.as_pyplot_figure(figsize=(5, 2))
    assert figure is pyplot.gcf()
    assert tuple(figure.get_size_inches()) == (5, 2)
    assert {label.get_text() for label in figure.axes[0].get_yticklabels()} == {"young", "a man"}
    pyplot.close(figure)


def test_markup_is_shown_as_typed(tmp_path):
    text = LimeTextExplainer(class_names=["a", MARKUP]).explain_instance(
        f"cold {MARKUP}", lambda texts: [[0, len(text)] for text in texts]
    )
    for explanation in (explain(MARKUP, ["a", MARKUP]), text):
        explanation.save_to_file(tmp_path / "page.htm")
        page = (tmp_path / "page.htm").read_text()
        assert page.count("</script>") == 1  # That of the page's own.
        assert "&lt;/script&gt;&lt;mark&gt;" in page
        figure = explanation.as_pyplot_figure()
        figure.canvas.draw()
        pyplot.close(figure)


@pytest.mark.parametrize("names", [None, ["one"], ["same", "same"], np.array([4, 5, 6])])
def test_any_class_names_will_do(names):
    native = explain(class_names=names).to_limette()
    assert len(native.outputs) == 2
    assert native.prediction == model(DATA[[21]])[0, 1]


def test_the_instance_can_be_left_out():
    text = LimeTextExplainer().explain_instance(
        "cold private", lambda texts: [[0, "cold" in text] for text in texts], num_features=1
    )
    assert "private" in text.as_html()
    assert "private" not in text.as_html(text=False)
    assert "0.949" in explain().as_html()
    assert "0.949" not in explain().as_html(show_table=False)


def test_a_label_that_was_not_explained_is_a_key_error():
    with pytest.raises(KeyError, match=r"only \[1\]"):
        explain().as_list(0)
    with pytest.raises(limette.LimetteError, match="has 2 outputs"):
        explain(labels=[2])
