import numpy as np
import pytest
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier

import limette

DATA = np.random.default_rng(0).normal(size=(400, 4))


def two_classes(chances):
    return np.column_stack([1 - chances, chances])


def saturating(rows):
    return two_classes(1 / (1 + np.exp(-rows @ [2, -1.5, 1, 0.5])))


def additive(rows):
    return two_classes(0.5 + 0.12 * np.tanh(3 * rows).sum(axis=1))


@pytest.mark.parametrize(
    ("model", "link"),
    [
        (saturating, "logit"),
        (additive, "identity"),
        (lambda rows: two_classes(1.0 * (rows.sum(axis=1) > 0)), "identity"),
        (lambda rows: rows[:, 0] * rows[:, 1], "identity"),
        (GradientBoostingClassifier(n_estimators=10).fit(DATA, DATA[:, 0] > 0), "logit"),
        (RandomForestClassifier(5, random_state=0).fit(DATA, DATA[:, 0] > 0), "identity"),
    ],
)
def test_it_gives_what_the_better_link_would(model, link):
    explainer, row = limette.TabularExplainer(model, DATA), [1.0, -1.0, 0.5, 1.0]
    found, expected = explainer.explain(row, link="auto"), explainer.explain(row, link=link)
    assert (found.unit, found.attributions) == (expected.unit, expected.attributions)
    assert found.exact == hasattr(model, "fit")
    assert found.options["link"] == "auto"
    assert found.for_target(next(iter(found.outputs))).unit == found.unit


def praise(texts):
    """A sum in log-odds, but for short texts, where it is a sum in probability."""
    counts = np.array(
        [[text.count("good"), text.count("fine"), text.count("ok")] for text in texts]
    )
    steep = 1 / (1 + np.exp(4 - counts @ [4, 3.5, 0]))
    return two_classes(
        np.where(counts[:, 2], 0.5, 0)
        + np.where(counts[:, :2].any(1), steep, 0.018) * (1 - counts[:, 2])
    )


TEXTS = ["good fine tea", "ok tea", "fine good toast", "good fine jam", "ok jam", "fine good egg"]


def test_many_instances_share_one_choice(tmp_path):
    explainer = limette.TextExplainer(praise)
    assert [explainer.explain(text, link="auto").unit for text in TEXTS[:2]] == [
        "log-odds",
        "probability",
    ]
    many = explainer.explain_many(TEXTS, link="auto", checkpoint=tmp_path / "run")
    assert [each.attributions for each in many] == [
        each.attributions for each in explainer.explain_many(TEXTS, link="logit")
    ]
    assert next(iter(many.importance())) == "good"

    lines = (tmp_path / "run").read_bytes().splitlines(keepends=True)
    (tmp_path / "run").write_bytes(lines[0])
    assert explainer.explain_many(TEXTS, link="auto", checkpoint=tmp_path / "run") == many
    assert not explainer.explain_many([], link="auto")
