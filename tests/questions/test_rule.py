"""Rules against models whose true rule, or whose precision under any rule, is known."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse, stats

import limette
from limette.engine.questions import oracle
from limette.engine.questions.binomial import samples_to_show
from tests.engine.subjects import EVERY_KIND, build
from tests.questions.customers import ROW, Counting, churn, deciding, explainer, margin, table
from tests.questions.test_what_if import CLASSES, Contrary

LOYAL = ROW | {"contract": "two years", "tenure": 50}


def is_loyal(rows):
    return (rows["contract"] == "two years") & (rows["tenure"] > 30)


@pytest.fixture(scope="module")
def loyal():
    return explainer(deciding(lambda rows: ~is_loyal(rows))).rule(LOYAL)


def test_a_planted_rule_is_found_with_its_coverage(loyal):
    assert [str(own) for own in loyal.conditions] == ["tenure > 30", "contract = two years"]
    assert (loyal.found, loyal.precision, loyal.data_precision) == (True, 1, 1)
    assert loyal.coverage == is_loyal(table()).mean()


@pytest.mark.parametrize(
    "convert",
    [
        pl.from_pandas,
        pd.DataFrame.to_numpy,
        lambda frame: frame.to_dict("records"),
        lambda frame: frame[frame.columns[::-1]].astype({"contract": "category"}),
    ],
)
def test_covers_reads_any_form_of_table(loyal, convert):
    other = table(100, seed=1)
    assert loyal.covers(convert(other)).tolist() == is_loyal(other).tolist()


def test_covers_leaves_out_missing_values_and_refuses_other_types(loyal):
    other = pd.DataFrame([LOYAL, LOYAL | {"tenure": None}, LOYAL | {"contract": None}])
    assert loyal.covers(other).tolist() == [True, False, False]
    with pytest.raises(limette.LimetteError, match="type"):
        loyal.covers(other.assign(tenure="50"))
    with pytest.raises(limette.LimetteError, match="tenure"):
        loyal.covers(other.drop(columns="tenure"))


@pytest.mark.parametrize("seed", range(8))
def test_a_rule_holds_on_rows_that_it_never_saw(seed):
    row, unseen = table().iloc[[seed]], table(100_000, seed=1)
    rule = explainer().rule(row, seed=seed)
    covered = unseen[rule.covers(unseen)]
    assert rule.found
    assert rule.covers(row).all()
    assert ((margin(covered) > 0) == (margin(row) > 0)).mean() >= 0.95
    assert rule.coverage == rule.covers(table()).mean()


def test_the_interval_is_clopper_and_pearsons():
    rules = [explainer().rule(ROW, precision=0.8, seed=seed) for seed in range(5)]
    for rule in rules:
        hits = round(rule.precision * rule.samples)
        assert (rule.low, rule.high) == pytest.approx(
            stats.binomtest(hits, rule.samples).proportion_ci()
        )
        assert 0.8 <= rule.low < rule.precision
    assert min(rule.precision for rule in rules) < 1  # Only then is the upper end computed.
    assert samples_to_show(0.95, 0) == np.ceil(np.log(0.025) / np.log(0.95))


def test_parity_has_no_short_rule_and_says_so():
    data = np.random.default_rng(0).integers(0, 2, (2000, 10))
    subject = limette.TabularExplainer(deciding(lambda rows: rows.sum(1) % 2), data, **CLASSES)
    rules = [subject.rule(data[0], seed=seed) for seed in range(5)]
    for rule in rules:
        assert not rule.found
        assert str(rule).startswith("No short rule was found")
    # One 95% interval in twenty misses by right, so the samples are pooled.
    hits = sum(round(rule.precision * rule.samples) for rule in rules)
    low, high = stats.binomtest(hits, sum(rule.samples for rule in rules)).proportion_ci(0.999)
    assert low < 0.5 < high


def test_max_conditions_is_kept():
    rule = explainer(deciding(is_loyal)).rule(LOYAL, max_conditions=1)
    assert (len(rule.conditions), rule.found) == (1, False)
    assert "max_conditions" in rule.warnings[0]


def test_an_outcome_that_nearly_always_holds_needs_no_condition():
    rule = explainer(deciding(lambda rows: rows["charges"] > 20.2)).rule(ROW)
    assert (rule.conditions, rule.found, rule.coverage) == ((), True, 1)
    assert rule.covers(table(5)).all()


@pytest.mark.parametrize("seed", range(3))
def test_a_rare_outcome_gets_its_whole_rule(seed):
    data = np.random.default_rng(0).integers(0, 10, (5000, 12))
    model = deciding(lambda rows: (rows[:, :4] >= 8).all(axis=1))
    rule = limette.TabularExplainer(model, data, **CLASSES).rule([9] * 12, seed=seed)
    assert list(map(str, rule.conditions)) == ["x0 > 7", "x1 > 7", "x2 > 7", "x3 > 7"]
    assert rule.found


@pytest.mark.parametrize("kind", EVERY_KIND)
def test_every_kind_of_data_gives_the_features_that_suffice(kind):
    model = deciding(lambda masks: masks[:, 1] * masks[:, 12] > 0)
    subject, instance, reader = build(kind, model, **CLASSES)
    rule = subject.rule(instance)
    assert ([own.feature for own in rule.conditions], rule.found) == ([1, 12], True)
    assert rule.model_calls == len(reader.sent)


def test_words_are_covered_as_tokens():
    model = deciding(lambda texts: ["not" in text and "bad" in text for text in texts])
    rule = limette.TextExplainer(model, **CLASSES).rule("the fish was not at all bad")
    assert rule.coverage is None
    assert rule.covers(["bad, not good", "nothing bad", ""]).tolist() == [True, False, False]


def test_a_regression_stays_in_its_range():
    rule = explainer(margin, class_names=None).rule(ROW, target=(0.5, None))
    unseen = table(50_000, seed=1)
    assert rule.found
    assert (margin(unseen[rule.covers(unseen)]) >= 0.5).mean() >= 0.95


def test_the_models_own_decision_counts():
    row, unseen = ROW | {"tenure": 60, "charges": 60.0}, table(50_000, seed=1)
    rule = explainer(Contrary(), class_names=None).rule(row)
    assert (Contrary().predict(unseen[rule.covers(unseen)]) == "stays").mean() >= 0.95


def test_a_missing_value_and_a_date_can_be_conditions():
    days = pd.date_range("2024-01-10", periods=4, freq="10D")
    data = pd.DataFrame({"day": days.repeat(100), "pay": np.tile([*range(7), *[np.nan] * 3], 40)})
    model = deciding(lambda rows: rows["pay"].isna() & (rows["day"] > "2024-01-20"))
    rule = explainer(model, data).rule(data.iloc[[-1]])
    assert list(map(str, rule.conditions)) == ["day > 2024-01-20", "pay is missing"]
    assert rule.covers(data).tolist() == (model(data) > 0.5).tolist()


def test_a_one_hot_group_is_one_condition():
    data = pd.get_dummies(table(), columns=["contract"])
    subject = explainer(deciding(lambda rows: rows["contract_monthly"]), data, groups="auto")
    rule = subject.rule(data[data["contract_monthly"]].iloc[:1])
    assert list(map(str, rule.conditions)) == ["contract = monthly"]
    assert rule.covers(data).tolist() == data["contract_monthly"].tolist()


def test_a_random_model_cannot_be_surer_than_its_coin():
    rng = np.random.default_rng(0)

    def model(texts):
        chances = [1 if text == "a b c d" else 0.85 * ("a" in text) for text in texts]
        return (rng.random(len(texts)) < chances).astype(float)

    rule = limette.TextExplainer(model, **CLASSES).rule("a b c d", max_conditions=2)
    assert not rule.found
    assert "random" in rule.warnings[0]


@pytest.mark.parametrize("budget", [352, 400, 600])
@pytest.mark.parametrize("function", [churn, deciding(lambda rows: rows["age"] % 2)])
def test_the_budget_is_never_passed(budget, function):
    model = Counting(function)
    rule = explainer(model).rule(ROW, max_samples=budget)
    assert rule.model_calls == model.calls <= budget
    assert rule.found or "max_samples" in rule.warnings[0] or function is not churn


def test_a_deadline_ends_the_search_and_is_named(monkeypatch):
    model = Counting(churn)
    monkeypatch.setattr(oracle.time, "monotonic", lambda: model.calls / 100)
    rule = explainer(model).rule(ROW, max_seconds=1)
    assert model.calls < 150
    assert not rule.found
    assert "max_seconds" in rule.warnings[0]


def test_the_same_seed_gives_the_same_answer():
    assert explainer().rule(ROW) == explainer().rule(ROW)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"precision": 1}, "No number of samples"),
        ({"precision": 95}, "such as 0.95"),
        ({"max_conditions": 0}, "max_conditions"),
        ({"max_samples": 100}, "at least 352 inputs"),
        ({"target": "stays"}, "ask for a what-if"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(limette.LimetteError, match=message):
        explainer().rule(ROW, **options)


def test_sparse_data_is_refused_with_the_cure():
    data = sparse.eye(5, format="csr")
    with pytest.raises(limette.LimetteError, match="toarray"):
        limette.TabularExplainer(lambda rows: [0.9] * rows.shape[0], data, **CLASSES).rule(data[0])


@pytest.mark.parametrize("groups", [None, {"terms": ["contract", "paperless"]}])
def test_what_the_explainer_holds_fixed_is_part_of_the_rule(groups, tmp_path):
    model = deciding(lambda rows: ~is_loyal(rows))
    rule = explainer(model, fixed=["contract", "paperless"], groups=groups).rule(LOYAL)
    assert [str(own) for own in rule.conditions if own.feature is not None] == ["tenure > 30"]
    expected = is_loyal(table()) & table()["paperless"]
    assert (rule.coverage, rule.data_precision) == (expected.mean(), 1)
    assert "two years" in " ".join(str(rule).split()).partition("the model predicts")[0]
    rule.save(tmp_path / "rule.json")
    assert (limette.load(tmp_path / "rule.json").covers(table()) == expected).all()


def test_so_is_a_fixed_text():
    model = deciding(lambda pairs: ["not" in pair["claim"] for pair in pairs])
    pair = {"claim": "it is not so", "proof": "we looked twice"}
    rule = limette.TextExplainer(model, fixed=["claim"], **CLASSES).rule(pair)
    assert "If claim is unchanged, the model" in str(rule)
    assert rule.covers([pair | {"proof": "none"}, pair | {"claim": "so"}]).tolist() == [True, False]


def test_and_a_fixed_channel():
    series = pd.DataFrame({"load": np.arange(12.0) % 5, "mode": np.arange(12.0) % 2})
    model = deciding(lambda batch: [True] * len(batch))
    rule = limette.SeriesExplainer(model, fixed=["mode"], **CLASSES).rule(series)
    assert list(map(str, rule.conditions)) == ["mode is unchanged"]


def test_integers_that_floats_cannot_tell_apart_share_a_bin():
    data = table(200).assign(number=np.arange(200) + 2**60)
    rule = explainer(deciding(lambda rows: ~is_loyal(rows)), data).rule(LOYAL | {"number": 2**60})
    assert [own.name for own in rule.conditions] == ["tenure", "contract"]
