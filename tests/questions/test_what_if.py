"""What-ifs against brute force, and against models whose answers are known."""

from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier

import limette
from limette.engine.questions import oracle
from tests.engine.subjects import EVERY_KIND, build
from tests.questions.customers import ROW, Counting, churn, deciding, explainer, margin, table

CLASSES = {"class_names": ["no", "yes"]}


def test_each_single_change_is_the_nearest_value_of_the_data_that_suffices():
    data, found = table(), explainer().what_if(ROW)
    charges = data["charges"][data["charges"] < 55.9].max()
    assert [own.changes for own in found] == [
        {"contract": "two years"},
        {"charges": charges},
        {"tenure": 34},
    ]
    assert found[2].distance == pytest.approx(29 / data["tenure"].std(ddof=0))
    assert (found.current, found.complete, found.warnings) == ("leaves", True, ())
    for own in found:
        assert own.instance.dtypes.equals(data.dtypes)
        assert own.instance.iloc[0].to_dict() == ROW | own.changes
        assert (own.target, own.prediction) == ("stays", pytest.approx(1 - churn(own.instance)[0]))


@given(st.integers(0, 10_000))
def test_on_a_small_grid_the_first_result_has_the_fewest_changes_and_none_is_needless(seed):
    rng = np.random.default_rng(seed)
    grid = np.array(list(product(range(4), repeat=4)))
    truth = rng.random((4,) * 4) < rng.choice([0.01, 0.05, 0.2])
    truth[0, 0, 0, 0] = False
    model = deciding(lambda rows: truth[tuple(rows.T)])
    found = limette.TabularExplainer(model, grid, **CLASSES).what_if([0] * 4)
    assert bool(found) == truth.any()
    sizes = [len(own.changes) for own in found]
    assert sizes == sorted(sizes)
    assert sizes[:1] == sorted((np.argwhere(truth) > 0).sum(axis=1))[:1]
    for own in found:
        row = own.instance[0]
        assert truth[tuple(row)]
        for part in (c for n in range(len(own.changes)) for c in combinations(row.nonzero()[0], n)):
            assert not truth[tuple(np.where(np.isin(range(4), part), row, 0))]
    assert not any(a.changes.keys() <= b.changes.keys() for a, b in combinations(found, 2))


def test_a_narrow_window_among_thousands_of_values_is_found():
    data = np.column_stack([np.arange(5000), np.arange(5000) % 7])
    model = deciding(lambda rows: (rows[:, 0] == 3217) | (rows[:, 0] == 4000))
    found = limette.TabularExplainer(model, data, **CLASSES).what_if([10, 0])
    assert (found[0].changes, found.complete) == ({"x0": 3217}, True)


@pytest.mark.parametrize("needed", [2, 3, 4])
def test_changes_that_do_nothing_alone_are_found_together(needed):
    data = np.random.default_rng(0).integers(0, 10, (1000, 12))
    model = deciding(lambda rows: (rows[:, 3 : 3 + needed] >= 6).all(axis=1))
    found = limette.TabularExplainer(model, data, **CLASSES).what_if([0] * 12)
    assert [own.changes for own in found] == [{f"x{3 + at}": 6 for at in range(needed)}]


def test_of_many_small_effects_the_fewest_are_taken():
    weights = np.linspace(1, 2, 300)
    data = np.random.default_rng(0).integers(0, 2, (50, 300))
    model = lambda rows: 1 / (1 + np.exp(23 - rows @ weights))  # noqa: E731
    found = limette.TabularExplainer(model, data, groups={}, **CLASSES).what_if([0] * 300)
    assert len(found[0].changes) == 12


@pytest.mark.parametrize("kind", EVERY_KIND)
def test_every_kind_of_data_gives_the_fewest_features(kind):
    model = deciding(lambda masks: (masks[:, 1] + masks[:, 12] > 0) & (masks[:, 9] > 0))
    subject, instance, reader = build(kind, model, **CLASSES)
    found = subject.what_if(instance)
    assert [[step.feature for step in own.steps] for own in found] == [[9], [1, 12]]
    assert found.model_calls == len(reader.sent)
    for own in found:
        batch = own.instance if isinstance(subject, limette.TabularExplainer) else [own.instance]
        assert reader(batch if kind in ("text", "pair") else np.array(batch)) == [0.1]


def test_a_word_is_removed_wherever_it_stands_unless_it_is_fixed():
    model = deciding(lambda texts: ["cold" in text and "soggy" in text for text in texts])
    subject = limette.TextExplainer(model, **CLASSES)
    (found,) = subject.what_if("soggy chips, cold soggy fish", fixed=["cold"])
    assert (found.changes, found.instance.split()) == ({"soggy": None}, ["chips,", "cold", "fish"])


def test_with_no_way_it_says_so_and_gives_the_nearest_miss():
    found = explainer().what_if(ROW, change=["tenure", "age"], ranges={"tenure": (0, 20)})
    assert (len(found), found.complete) == (0, True)
    assert found.nearest.changes == {"tenure": 20}
    assert found.nearest.prediction == pytest.approx(1 - churn(found.nearest.instance)[0])
    assert str(found).startswith("No change was found")


def test_a_constant_model_has_no_nearest_miss():
    found = explainer(lambda rows: np.full(len(rows), 0.9)).what_if(ROW)
    assert (len(found), found.nearest) == (0, None)
    assert "nor any that comes closer" in " ".join(str(found).split())


@pytest.mark.parametrize("budget", [32, 33, 50, 100, 400])
@pytest.mark.parametrize("function", [churn, deciding(lambda rows: rows["age"] > 0)])
def test_the_budget_is_never_passed(budget, function):
    model = Counting(function)
    found = explainer(model).what_if(ROW, max_samples=budget)
    assert found.model_calls == model.calls <= budget
    assert all(function(own.instance) < 0.5 for own in found)
    assert found or not found.complete


def test_a_deadline_ends_the_search_and_is_named(monkeypatch):
    model = Counting(deciding(lambda rows: rows["age"] > 0))
    monkeypatch.setattr(oracle.time, "monotonic", lambda: model.calls / 100)
    found = explainer(model).what_if(ROW, max_seconds=2)
    assert model.calls < 250
    assert "max_seconds" in found.warnings[-1]


@pytest.mark.parametrize("ends", [(None, -1), (3, None), (-0.5, -0.49)])
def test_a_regression_is_brought_into_its_range(ends):
    found = explainer(margin, class_names=None).what_if(ROW, target=ends)
    assert len(found[0].changes) == 1
    for own in found:
        assert (ends[0] or -np.inf) <= margin(own.instance)[0] <= (ends[1] or np.inf)
        assert own.prediction == margin(own.instance)[0]


def test_a_probability_can_have_a_range():
    for own in explainer().what_if(ROW, target={"leaves": (None, 0.2)}):
        assert own.prediction == pytest.approx(churn(own.instance)[0])
        assert own.prediction <= 0.2


def test_of_three_classes_the_nearest_or_the_named_one_is_reached():
    def model(rows):
        return np.eye(3)[np.digitize(rows["tenure"], [20, 50])]

    subject = explainer(model, class_names=["new", "settled", "loyal"])
    assert [(own.changes, own.target) for own in subject.what_if(ROW)] == [
        ({"tenure": 20}, "settled")
    ]
    assert subject.what_if(ROW, target="loyal")[0].changes == {"tenure": 50}


def test_labels_that_do_not_exclude_each_other_turn_on_and_off():
    def model(rows):
        return 0.1 + 0.7 * np.column_stack([rows["age"] > 30, rows["tenure"] > 9, rows["age"] > 90])

    subject = explainer(model, class_names=["a", "b", "c"], task="classification")
    assert subject.what_if(ROW)[0].changes == {"age": 30}
    assert subject.what_if(ROW, target="b")[0].changes == {"tenure": 10}


def test_two_labels_that_add_up_to_one_by_chance_are_not_taken_for_classes():
    def model(rows):
        return np.column_stack([rows["age"] > 30, rows["tenure"] > 9]).astype(float)

    subject = explainer(model, class_names=["a", "b"], task="classification")
    assert [own.changes for own in subject.what_if(ROW)] == [{"age": 30}]
    assert list(map(str, subject.rule(ROW).conditions)) == ["age > 30"]


def test_a_threshold_moves_the_edge():
    found = explainer(threshold=0.8).what_if(ROW, change=["tenure"])
    assert found[0].changes == {"tenure": 11}


class Contrary:
    """Its decision is not the likelier class, and it says nothing of a threshold."""

    classes_ = np.array(["stays", "leaves"])

    def predict_proba(self, rows):
        return np.column_stack([1 - churn(rows), churn(rows)])

    def predict(self, rows):
        return self.classes_[(churn(rows) > 0.3).astype(int)]


def test_the_models_own_decision_counts():
    found = explainer(Contrary(), class_names=None).what_if(ROW, change=["tenure"])
    assert found[0].changes == {"tenure": 48}


def test_a_tuned_threshold_is_followed():
    data = table()[["tenure", "charges"]]
    model = FixedThresholdClassifier(LogisticRegression(C=1e-3), threshold=0.2)
    model.fit(data, margin(table()) > 0)
    row = data[model.predict(data)].iloc[:1]
    (found,) = limette.TabularExplainer(model, data).what_if(row, change=["charges"])
    others = pd.DataFrame({"tenure": row["tenure"].item(), "charges": data["charges"]})
    assert found.changes == {"charges": others["charges"][~model.predict(others)].max()}


def test_a_random_model_is_named_and_luck_is_no_result():
    rng = np.random.default_rng(0)

    def model(rows):
        return ((rng.random(len(rows)) < 0.8) & (rows["age"] < 70)).to_numpy(float)

    for seed in range(5):
        found = explainer(model).what_if(ROW, seed=seed)
        assert "random" in found.warnings[0]
        assert not found.complete


def test_a_sparse_row_changes_only_its_entries():
    data = sparse.random(200, 5000, density=0.02, format="csr", random_state=0)
    column = data[0].indices[3]
    model = deciding(lambda rows: rows[:, [column]].toarray()[:, 0] > 0)
    found = limette.TabularExplainer(model, data, **CLASSES).what_if(data[0])
    assert [own.changes for own in found] == [{f"x{column}": 0}]
    assert sparse.issparse(found[0].instance)


def test_the_same_seed_gives_the_same_answer():
    assert explainer().what_if(ROW, fixed=["contract"]) == explainer().what_if(
        ROW, fixed=["contract"]
    )


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (churn, {"target": "leaves"}, "already meets"),
        (churn, {"target": "stay"}, "not one of the model's labels"),
        (churn, {"target": (0, 0.2)}, "say which one's probability"),
        (churn, {"count": 0}, "count"),
        (churn, {"max_samples": 5}, "max_samples"),
        (churn, {"max_seconds": 0}, "max_seconds"),
        (margin, {}, "Name the range"),
        (margin, {"target": (2, 1)}, "low end first"),
        (margin, {"target": (None, None)}, "finite end"),
        (margin, {"target": (float("nan"), 1)}, "finite end"),
        (margin, {"target": ("a", 1)}, "numbers or None"),
    ],
)
def test_bad_options_are_refused(model, options, message):
    subject = explainer(model) if model is churn else explainer(model, class_names=None)
    with pytest.raises(limette.LimetteError, match=message):
        subject.what_if(ROW, **options)


def test_a_deadline_that_passes_during_the_first_call_is_told():
    found = explainer().what_if(ROW, max_seconds=1e-9)
    assert (len(found), found.complete) == (0, False)
    assert "Raise max_seconds" in found.warnings[0]
