import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import sparse
from sklearn.linear_model import LinearRegression

import limette
from limette.explanation import packed, summary
from limette.render.model import dependence
from limette.render.model.values import RAMP, Values
from tests.sets import pages, toys
from tests.views import made_up

FIXTURES = Path(__file__).parents[1] / "fixtures"
SLOPES = np.array([1.0, -4.0, 0.5, 2.0, 0.0])
ROWS = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 5)), columns=list("abcde"))
# Under "values", a linear model's weights in closed form.
TRUE = (ROWS - ROWS.mean()) * SLOPES
MODEL = LinearRegression().fit(ROWS, ROWS @ SLOPES)


@pytest.fixture(scope="module")
def many():
    return limette.TabularExplainer(MODEL, ROWS).explain_many(ROWS, num_features=1)


def test_weights_that_are_not_shown_count(many, tmp_path):
    many.save(tmp_path / "m.jsonl")
    loaded = limette.load(tmp_path / "m.jsonl")
    pd.testing.assert_frame_equal(loaded.weights(), TRUE.rename_axis("id"), atol=1e-9)
    expected = TRUE.abs().mean().sort_values(ascending=False)
    assert loaded.summary().index.tolist() == expected.index.tolist()
    assert loaded.summary()["mean_abs_weight"].tolist() == pytest.approx(expected.tolist())


def test_sampled_weights_that_are_not_shown_are_those_that_would_be():
    explainer = limette.TabularExplainer(MODEL, ROWS, exact=False)
    few, every = (
        explainer.explain_many(ROWS[:4], num_features=count, num_samples=200) for count in (1, None)
    )
    shown = every.to_frame().pivot(index="id", columns="name", values="weight")
    assert few.weights().to_numpy() == pytest.approx(shown.to_numpy())


def test_a_saved_set_with_ids_and_every_weight_still_opens():
    many = limette.load(FIXTURES / "version-1-ids.jsonl")
    assert many.ids == (("Oslo", 7), ("Lyon", 9))
    assert many.weights().to_numpy().ravel() == pytest.approx([-2, -1, 2, 1])
    assert "Instance Kyiv, 8: " in pages.words(many.to_html())


def test_the_summary_does_not_grow_with_the_group_as_importance_does(many):
    thrice = limette.Explanations(list(many) * 3)
    pd.testing.assert_frame_equal(thrice.summary().iloc[:, :3], many.summary().iloc[:, :3])
    assert sum(thrice.importance().values()) == pytest.approx(
        3**0.5 * sum(many.importance().values())
    )


def test_packed_explanations_give_the_same(many, monkeypatch):
    monkeypatch.setattr(packed, "MOST_UNPACKED", 0)
    packer = packed.Packer()
    for explanation in list(many) * 7:
        packer.append(explanation)
    items = packer.at(range(240, 280))
    assert isinstance(items, packed.Packed)
    pd.testing.assert_frame_equal(limette.Explanations(items).weights(), many.weights())


@pytest.mark.parametrize("positional", [False, True])
def test_a_word_has_no_weight_in_a_text_that_lacks_it(positional, monkeypatch):
    def model(texts):
        return [2 * text.count("good") - text.count("cold") for text in texts]

    texts = ["good good tea", "cold tea", "cold good jam", "bun", "egg", "ham", "pie"]
    many = limette.TextExplainer(model, positional=positional).explain_many(texts, num_features=1)
    first = many.summary().iloc[:2]
    assert first.index.tolist() == ["good", "cold"]
    assert first.to_numpy().ravel() == pytest.approx(
        [6 / 7, 0.75, 6 / 7, 2, 2 / 7, 0.25, -2 / 7, 2]
    )
    dense = many.weights()
    assert dense["good"].tolist() == pytest.approx([4, 0, 2, 0, 0, 0, 0])
    monkeypatch.setattr(summary, "_MOST_DENSE", 0)
    pd.testing.assert_frame_equal(many.weights().sparse.to_dense(), dense)


def test_columns_and_the_words_of_a_text_column_are_ranked_together():
    rows = pd.DataFrame({"n": [0, 2, 0, 2], "k": 1, "note": ["late n", "ok", "ok", "late"]})

    def model(batch):
        return batch["n"] + 4 * batch["note"].str.contains("late")

    explainer = limette.TabularExplainer(model, rows, text=["note"], fixed=["k"])
    means = explainer.explain_many(rows, num_features=1).summary()["mean_abs_weight"]
    expected = {"“late” in note": 2, "n": 1, "“n” in note": 0, "“ok” in note": 0}
    assert means.to_dict() == pytest.approx(expected, abs=1e-3)


def test_sparse_rows_line_up_by_column():
    data = sparse.csr_array([[2.0, 0, 0], [0, 0, 4], [2, 4, 0], [0, 0, 0.0]])
    explainer = limette.TabularExplainer(lambda rows: rows @ np.array([1, 2, 3]), data)
    weights = explainer.explain_many(data[:3]).weights()[["x0", "x1", "x2"]]
    assert weights.to_numpy().ravel() == pytest.approx([1, 0, 0, 0, 0, 9, 1, 6, 0], abs=1e-3)


def test_signed_means_are_withheld_where_labels_differ():
    many = limette.Explanations(
        made_up.text("a", {"a": 1.0}, feature_count=1, target=label) for label in ("good", "bad")
    )
    assert many.summary().loc["a"].isna().tolist() == [False, False, True, False]


def test_older_files_say_that_they_lack_the_weights_not_shown(many):
    older = limette.Explanations(replace(e, _feature_names=(), _feature_weights=()) for e in many)
    with pytest.warns(UserWarning, match="40 of the 40 explanations have only the weights"):
        weights = older.weights()
    assert (weights.count(axis=1) == 1).all()
    assert weights["b"].dropna().to_numpy() == pytest.approx(TRUE["b"][weights["b"].notna()])
    assert "means are too low" in pages.words(older.to_html())
    whole = limette.load(FIXTURES / "version-1-many.jsonl")
    assert whole.summary().loc["soggy", "mean_abs_weight"] == pytest.approx(0.4)


def test_weights_that_do_not_fit_their_features_are_damage(many, tmp_path):
    (tmp_path / "a.json").write_text(json.dumps(many[0].to_dict() | {"feature_weights": [1.0]}))
    with pytest.raises(limette.LimetteError, match="'feature_weights' needs a weight"):
        limette.load(tmp_path / "a.json")


def test_images_have_no_summary():
    with pytest.raises(limette.LimetteError, match="not comparable"):
        limette.Explanations([made_up.image()]).summary()


def test_the_report_opens_with_the_ranking_and_each_column_has_its_plot(many):
    text = pages.words(many.to_html())
    assert text.startswith("Across 40 rows, the model leans most on b, d and a.")
    for name in "abcd":
        assert f"{name} {TRUE[name].abs().mean():.2f} Weight against the value of {name}" in text


def test_the_beeswarm_has_every_weight_coloured_by_value(many):
    bars, swarms = many.plot().axes[2:4]
    assert bars.patches[0].get_width() == pytest.approx(TRUE["b"].abs().mean())
    leading = swarms.collections[0]
    weights, heights = np.asarray(leading.get_offsets()).T
    assert np.sort(weights) == pytest.approx(np.sort(TRUE["b"]))
    assert np.abs(heights).max() < 0.5
    # The slope is negative, so the highest value has the lowest weight.
    ends = leading.get_facecolors()[[weights.argmax(), weights.argmin()], :3]
    assert [f"#{bytes(np.rint(255 * own).astype('u1')).hex()}" for own in ends] == [
        RAMP[0],
        RAMP[-1],
    ]


def test_the_dependence_plot_has_weight_against_value(many):
    ax = Figure().subplots()
    assert many.plot(column="d", ax=ax) is ax.figure
    for values, weights in (np.asarray(ax.collections[0].get_offsets()).T, ax.lines[-1].get_data()):
        assert weights == pytest.approx(2 * (values - ROWS["d"].mean()))
    assert len(ax.collections[0].get_offsets()) == 40
    with pytest.raises(limette.LimetteError, match="Did you mean 'd'"):
        many.plot(column="D")


def test_a_category_is_drawn_by_level():
    rows = toys.frame(30)
    explainer = limette.TabularExplainer(lambda batch: 2.0 * (batch["city"] == "Oslo"), rows)
    (ax,) = explainer.explain_many(rows).plot(column="city").axes[1:2]
    share = (rows["city"] == "Oslo").mean()
    assert ax.get_yticklabels()[0].get_text() == f"Oslo ({round(30 * share)})"
    means = [line.get_xdata()[0] for line in ax.lines[:3]]
    assert means == pytest.approx([2 - 2 * share, -2 * share, -2 * share], abs=1e-3)


def test_missing_and_far_values_stand_beside_the_line():
    cells = [*range(200), 1e9, None, None, "inf"]
    scatter = dependence.scatter_of(Values.of(cells), np.arange(204.0))
    aside = {label: at for at, label in scatter.ticks if at > 199}
    assert list(aside) == ["missing", "inf", "far higher"]
    assert scatter.across[:200].tolist() == cells[:200]
    assert scatter.across[200] == aside["far higher"] < scatter.axis.high < 400
    assert scatter.trend[:, 0] == pytest.approx(scatter.trend[:, 1])


def test_dates_lie_on_a_line():
    days = [str(day.date()) for day in pd.date_range("2020-01-01", periods=12, freq="100D")]
    scatter = dependence.scatter_of(Values.of(days), np.zeros(12))
    assert np.diff(scatter.across) == pytest.approx(100)
    assert dict(scatter.ticks)[scatter.across[0] + 366] == "2021-01-01"


def test_times_keep_their_own_clock_and_durations_lie_on_a_line():
    zoned, plain = (Values.of([f"2024-05-01 09:00:00{zone}"]).numbers for zone in ("+09:00", ""))
    assert zoned == plain
    durations = [str(pd.Timedelta(hours=hours)) for hours in (6, 36, -12)]
    assert Values.of(durations).numbers.tolist() == [0.25, 1.5, -0.5]


def test_rare_levels_are_joined_and_come_last():
    cells = ["a", "a", "b", "b", *map("key {}".format, range(30))]
    levels = dependence.levels_of("id", Values.of(cells), np.arange(34.0))
    found = [(level.label, level.mean) for level in levels]
    assert found == [("b", 2.5), ("a", 0.5), ("30 others", 18.5)]


@pytest.mark.parametrize("exact", [True, False])
def test_a_category_with_numbers_for_names_is_drawn_by_level(exact, tmp_path):
    rows = ROWS[:24].assign(zip=[10_000 + 77 * (n % 12) for n in range(24)])[["a", "zip"]]
    model = LinearRegression().fit(rows, rows["a"] + rows["zip"] / 9999)
    explainer = limette.TabularExplainer(model, rows, categorical=["zip"], exact=exact)
    explainer.explain_many(rows, num_features=1, num_samples=None if exact else 64).save(
        tmp_path / "m.jsonl"
    )
    text = pages.words(limette.load(tmp_path / "m.jsonl").to_html())
    assert "Weight by the value of zip" in text
    assert "Weight against the value of a" in text
