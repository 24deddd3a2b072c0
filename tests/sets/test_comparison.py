import csv

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import LinearRegression

import limette
from tests.sets import pages, toys
from tests.views import made_up

ROWS = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 3)), columns=list("abc"))
ROWS.index = [f"C{n}" for n in range(60)]
CENTRED = ROWS - ROWS.mean()


def explained(slopes, rows=ROWS, columns="abc", data=ROWS):
    data = data[list(columns)]
    model = LinearRegression().fit(data, data @ slopes)
    return limette.TabularExplainer(model, data).explain_many(rows, num_features=1)


def tables(weights, ids=None):
    """Exact explanations of rows that each have a value of their own."""
    names = tuple(f"x{j}" for j in range(weights.shape[1]))
    return limette.Explanations(
        (
            made_up.table(
                dict.fromkeys(names, n if ids is None else ids[n]),
                (),
                exact=True,
                _feature_names=names,
                _feature_weights=tuple(row),
            )
            for n, row in enumerate(weights.tolist())
        ),
        ids=ids,
    )


@pytest.fixture(scope="module")
def versions():
    return explained([1, 2, 3]).compare(explained([1, -4, 2.5], ROWS[::-1]))


def test_two_versions_get_the_paired_t_interval(versions):
    frame = versions.to_frame()
    assert (versions.paired, frame.index.tolist()) == (60, ["b", "c", "a"])
    assert frame["clear"].tolist() == [True, True, False]
    for name, before, after in (("b", 2, 4), ("c", 3, 2.5)):
        sizes = CENTRED[name].abs()
        interval = stats.ttest_rel(after * sizes, before * sizes).confidence_interval()
        expected = [before * sizes.mean(), after * sizes.mean(), interval.low, interval.high]
        assert frame.loc[name, ["before", "after", "low", "high"]].tolist() == pytest.approx(
            expected
        )


def test_the_rows_that_changed_most_count_a_change_of_sign(versions):
    expected = (6 * CENTRED["b"].abs() + CENTRED["c"].abs() / 2).sort_values(ascending=False)
    frame = versions.most_changed()
    assert frame.index.tolist() == expected.index.tolist()
    assert frame["change"].tolist() == pytest.approx(expected.tolist())
    first, own = frame.iloc[0], CENTRED.loc[frame.index[0], "b"]
    assert [first.weight_before, first.weight_after] == pytest.approx([2 * own, -4 * own])
    assert (first["name"], first.index_before + first.index_after) == ("b", 59)
    assert pages.picked(versions.to_html()) == frame.index[:25].tolist()
    assert len(versions.most_changed(3)) == 3


def test_two_cohorts_get_an_unpaired_error_even_if_their_row_numbers_agree():
    parts = ROWS[:20].reset_index(drop=True), ROWS[20:].reset_index(drop=True)
    found = explained([1, 2, 3], parts[0]).compare(explained([1, 2, 3], parts[1]))
    assert (found.paired, len(found.most_changed()), found.warnings) == (0, 0, ())
    for name, slope in zip("abc", (1, 2, 3), strict=True):
        sizes, row = slope * CENTRED[name].abs(), found.to_frame().loc[name]
        tests = (stats.ttest_ind(sizes[20:], sizes[:20], equal_var=own) for own in (True, False))
        error = max(row.change / test.statistic for test in tests)
        assert row.high - row.change == pytest.approx(error * stats.t.ppf(0.975, 19))
    assert "No row is in both" in pages.words(found.to_html())


@pytest.mark.parametrize("shared", [0, 30, 60])
def test_intervals_hold_at_their_rate_however_the_sets_overlap(shared):
    rng, trials = np.random.default_rng(0), 4000
    # Each column is a trial. The true means are 2 and 3, and a row's two weights are correlated.
    first = rng.gamma(4, 0.5, (120, trials))
    second = first + rng.gamma(4, 0.25, first.shape)
    later = range(60 - shared, 120 - shared)
    found = tables(first[:60], range(60)).compare(tables(second[later], later))
    frame = found.to_frame()
    assert found.paired == shared
    assert 0.935 < ((frame["low"] < 1) & (frame["high"] > 1)).mean() < 0.97


def test_a_small_cohort_that_lacks_the_rare_large_weights_is_not_called_different():
    rng = np.random.default_rng(0)
    weights = 0.1 + (rng.random((330, 1000)) < 0.04) * rng.exponential(5, (330, 1000))
    found = tables(weights[:30], range(30)).compare(tables(weights[30:], range(30, 330)))
    frame = found.to_frame()
    assert ((frame["low"] < 0) & (frame["high"] > 0)).mean() > 0.94
    assert not frame["clear"].any()


def test_among_many_columns_chance_is_not_called_clear():
    weights = np.random.default_rng(0).normal(size=(200, 300))
    weights[100:, 7] *= 3
    frame = (
        tables(weights[:100], range(100)).compare(tables(weights[100:], range(100, 200))).to_frame()
    )
    assert (frame["low"] * frame["high"] > 0).sum() > 5
    assert frame.index[frame["clear"]].tolist() == ["x7"]


def test_another_seed_or_budget_is_no_change_of_the_model():
    rows = toys.frame(60).assign(idle=np.arange(60.0))
    explainer = limette.TabularExplainer(toys.price, rows, neighborhood="bins")
    rough = explainer.explain_many(rows, num_samples=64, num_features=2, seed=1)
    found = rough.compare(explainer.explain_many(rows, num_samples=4000, num_features=2))
    assert found.paired == 60
    assert not found.to_frame()["clear"].any()
    assert "no column clearly gained or lost" in str(found)


def test_rows_pair_up_when_a_version_drops_a_column_or_takes_narrower_floats():
    narrow = ROWS.astype("float32")
    found = explained([1, 2, 3]).compare(explained([1, 2], narrow, "ab", narrow))
    with pytest.warns(UserWarning, match="or other columns of it"):
        assert (found.paired, found.to_frame().loc["c", "after"]) == (60, 0)


def test_the_same_rows_pair_up_without_ids_in_any_order():
    before, after = (explained([1, 2, 3], r.to_dict("records")) for r in (ROWS, ROWS[::-1]))
    found = before.compare(after)
    assert (found.paired, found.most_changed()["change"].max()) == (60, pytest.approx(0))
    assert "None has changed" in found.to_html()


def test_the_same_ids_with_other_values_are_not_taken_for_the_same_rows():
    found = explained([1, 2, 3]).compare(explained([1, 2, 3], ROWS + 1))
    assert found.paired == 0
    assert "same ids but other values" in found.warnings[0]


def test_one_row_gives_no_interval():
    found = explained([1, 2, 3], ROWS[:1]).compare(explained([9, 2, 3], ROWS[:1]))
    assert not found.to_frame()["clear"].any()
    assert "unknown" in str(found)
    assert "unknown" in pages.words(found.to_html())


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (toys.of_weights([{"a": 1.0}], unit="log-odds"), "same link"),
        (toys.of_weights([{"a": 1.0}], unit="score"), "summary"),
        (toys.of_weights([{"a": 1.0}], target="bad"), "same target"),
        (toys.of_weights([{"z": 1.0}]), "no column or word in common"),
        (toys.of_weights([]), "no explanations"),
        (limette.Explanations([made_up.image()]), "not comparable"),
        (made_up.text(), "not this Explanation"),
    ],
)
def test_what_cannot_be_compared_is_refused(other, message):
    with pytest.raises(limette.LimetteError, match=message):
        toys.of_weights([{"a": 1.0}]).compare(other)


def test_options_that_change_what_a_weight_means_are_warned_of():
    model = LinearRegression().fit(ROWS, ROWS["a"])
    bins = limette.TabularExplainer(model, ROWS, neighborhood="bins").explain_many(ROWS)
    found = explained([1, 0, 0]).compare(bins)
    assert "neighborhood='values' and neighborhood='bins'" in pages.words(found.to_html())


def test_other_background_rows_are_warned_of_in_every_view():
    found = explained([1, 2, 3]).compare(explained([1, 2, 3], data=ROWS[ROWS["a"] > 0]))
    for view in (str(found), pages.words(found.to_html())):
        assert "measured against different data" in view
    for frame in (found.to_frame, found.most_changed):
        with pytest.warns(UserWarning, match="measured against different data"):
            frame()


def test_reversed_decisions_are_in_the_headline_though_no_column_changes_in_size():
    before = toys.of_weights([{"a": 0.3}] * 3)
    after = toys.of_weights([{"a": -0.3}] * 3, prediction=0.17, outputs={"bad": 0.83, "good": 0.17})
    assert "lost influence. The prediction changed for 3 texts." in str(before.compare(after))


def test_printed_figures_add_up(versions):
    for line in str(versions).splitlines()[4:7]:
        before, after, change = (float(word.rstrip("*")) for word in line.split()[:3])
        assert after - before == pytest.approx(change, abs=1e-9)


def test_users_text_stays_text(tmp_path):
    name = f"={made_up.HOSTILE}\x1b"
    before, after = (
        limette.Explanations(toys.of_weights([{name: weight}] * 3), ids=[name, "b", "c"])
        for weight in (1.0, 2.0)
    )
    found = before.compare(after)
    for page in (found.to_html(), found._repr_html_()):
        assert made_up.HOSTILE in pages.words(page)
        assert "<mark>" not in page
    assert "\x1b" not in str(found)
    found.save(tmp_path / "c.csv")
    with (tmp_path / "c.csv").open(encoding="utf-8-sig", newline="") as file:
        [row] = csv.DictReader(file)
    assert (row["name"], row["change"]) == (f"'{name}", "1.0")
