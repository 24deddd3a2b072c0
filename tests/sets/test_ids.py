import pickle
import uuid

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.linear_model import LinearRegression

import limette
from tests.sets import pages, toys

ROWS = pd.DataFrame(np.random.default_rng(0).normal(size=(12, 2)), columns=["a", "b"])
TEST = ROWS.loc[[7, 2, 11, 0]]
EXPLAINER = limette.TabularExplainer(LinearRegression().fit(ROWS, ROWS @ [2, 1]), ROWS)
NAMES = ["C7", "C2", "C11", "C0"]


def values(explanation):
    return list(explanation.instance.values)


def test_a_shuffled_frames_rows_keep_their_index_everywhere(tmp_path):
    many = EXPLAINER.explain_many(TEST)
    assert (many.ids, many.indices) == ((7, 2, 11, 0), (0, 1, 2, 3))
    many.save(tmp_path / "m.jsonl")
    loaded = limette.load(tmp_path / "m.jsonl")
    for view in (many, many[1:], many.pick(2), loaded, pickle.loads(pickle.dumps(many))):
        for own in view.ids:
            assert values(view.by_id(own)) == ROWS.loc[own].tolist()
        assert view.weights().index.tolist() == list(view.ids)
    many.save(tmp_path / "m.csv")
    many.save(tmp_path / "m.parquet")
    files = pd.read_csv(tmp_path / "m.csv"), pd.read_parquet(tmp_path / "m.parquet")
    for table in (many.to_frame(), *files):
        expected = [ROWS.loc[row.id, row.name] for row in table.itertuples()]
        assert table["value"].tolist() == pytest.approx(expected)
    page = many.to_html()
    assert pages.picked(page) == list(map(str, many.pick(5).ids))
    assert f"a = {ROWS.loc[11, 'a']:.3f}"[:-1] in pages.listed(page)["11"]["view"]
    assert "counted from 0" not in page


@pytest.mark.parametrize(
    ("instances", "ids"),
    [
        (TEST, NAMES),
        (TEST.to_numpy(), np.array(NAMES)),
        (TEST, pd.Series(NAMES, TEST.index)),
        (TEST, iter(NAMES)),
        (TEST, pd.Series(NAMES)),
        (TEST.set_axis(pd.Index(NAMES, name="who")), "who"),
        (TEST, pa.array(NAMES)),
        (TEST.assign(who=NAMES), "who"),
        (pl.DataFrame(TEST.to_dict("list") | {"who": NAMES}), "who"),
    ],
)
def test_ids_come_in_any_form(instances, ids):
    many = EXPLAINER.explain_many(instances, ids=ids)
    assert many.ids == tuple(NAMES)
    assert values(many["C11"]) == ROWS.loc[11].tolist()


@pytest.mark.parametrize(
    ("ids", "message"),
    [
        (NAMES[:3], "4 instances and 3 ids"),
        ("bb", "which the instances lack. Did you mean 'b'"),
        (set(NAMES), "must be a list"),
        ([[1], [2], [3], [4]], "cannot be an id"),
        (TEST, "one column"),
        (pd.Series(NAMES, [1, 3, 4, 5]), "not that of the instances"),
        (pd.Series(NAMES, TEST.index).sort_index(), r"ids\.loc\[instances\.index\]"),
    ],
)
def test_bad_ids_are_refused_before_any_call(ids, message):
    model = toys.Counting(lambda rows: rows["a"])
    with pytest.raises(limette.LimetteError, match=message):
        limette.TabularExplainer(model, ROWS).explain_many(TEST, ids=ids)
    assert model.batches == []


@pytest.mark.parametrize(
    ("index", "shown"),
    [
        (pd.date_range("2024-02-28", periods=4), "2024-02-29"),
        (pd.date_range("2024-02-28", periods=4, freq="h", tz="UTC"), "2024-02-28 01:00:00+00:00"),
        (pd.MultiIndex.from_product([["Oslo", "Lyon"], [1, 2]]), "Oslo, 2"),
        (pd.Index([1, 2, np.nan, 4]), "2"),
        (pd.Index([1, 2**62 + 1, None, 4], "Int64"), str(2**62 + 1)),
        (pd.Index([uuid.UUID(int=n) for n in range(4)]), str(uuid.UUID(int=1))),
        (pd.Index([0, "1", 1.5, None]), "1"),
    ],
)
def test_any_index_is_found_again_after_saving(index, shown, tmp_path):
    many = EXPLAINER.explain_many(TEST.set_axis(index))
    many.save(tmp_path / "m.jsonl")
    many.save(tmp_path / "m.parquet")
    loaded = limette.load(tmp_path / "m.jsonl")
    assert loaded == many
    assert [loaded.by_id(own) for own in index] == list(many)
    assert list(pages.listed(loaded.to_html()))[1] == shown
    assert many.weights().index[1] == index[1]


def test_an_id_that_rows_share_never_gives_just_one_of_them():
    many = EXPLAINER.explain_many(TEST.set_axis([5, 6, 5, 7]))
    with pytest.raises(limette.LimetteError, match="2 explanations have the id 5"):
        many.by_id(5)
    assert many.by_id([5]).indices == (0, 2)
    assert list(pages.listed(many.to_html())) == ["5 (at 0)", "6", "5 (at 2)", "7"]


def test_skips_failures_and_checkpoints_keep_ids(tmp_path):
    texts = pd.Series(["good tea", "bad egg", "warm bun"], ["x", "y", "z"])
    explainer = limette.TextExplainer(toys.Fragile("egg", KeyError))
    with pytest.raises(KeyError) as caught:
        explainer.explain_many(texts)
    assert caught.value.finished.ids == ("x",)
    many = explainer.explain_many(texts, on_error="skip", checkpoint=tmp_path / "c.jsonl")
    assert set(limette.load(tmp_path / "c.jsonl").ids) == {"x", "z"}
    many.save(tmp_path / "m.jsonl")
    for view in (many, limette.load(tmp_path / "m.jsonl")):
        assert "Instance y: KeyError" in pages.words(view.to_html())
        with pytest.raises(limette.LimetteError, match="'y' was skipped"):
            view["y"]
        assert view[texts.str.contains("a ?$|egg")].ids == ("x",)


def test_selection_by_mask_list_and_id():
    many = EXPLAINER.explain_many(TEST, ids=NAMES)
    mask = [True, False, False, True]
    for key in (mask, np.array(mask), pd.Series(mask, TEST.index), pl.Series(mask), [0, -1]):
        assert (many[key].ids, many[key].indices) == (("C7", "C0"), (0, 3))
    assert many[["C0", "C2"]] == many.by_id(pd.Index(["C0", "C2"])) == many[np.array([3, 1])]
    assert many[np.int64(2)] is many[2] is many["C11"]
    assert len(many[[]]) == len(many[np.zeros(4, bool)]) == 0


@pytest.mark.parametrize(
    ("key", "error", "message"),
    [
        (ROWS["a"] > 0, limette.LimetteError, "12 entries for 4"),
        (ROWS["a"][4:8] > 0, limette.LimetteError, "not that of the rows"),
        ((TEST["a"] > 0).sort_index(), limette.LimetteError, "in their order"),
        ([True, False], limette.LimetteError, "2 entries for 4"),
        (pd.array([True, None, False, True]), limette.LimetteError, "Fill its gaps"),
        (TEST > 0, limette.LimetteError, "not with a table"),
        ([0.5], limette.LimetteError, "by_id"),
        ([7, 11], IndexError, "by_id"),
        (11, IndexError, "by_id"),
        ("11", limette.LimetteError, "Did you mean 11"),
    ],
)
def test_a_selection_that_could_give_other_rows_is_refused(key, error, message):
    with pytest.raises(error, match=message):
        EXPLAINER.explain_many(TEST)[key]


def test_work_saved_without_ids_still_equals_the_same_work():
    named = EXPLAINER.explain_many(TEST)
    assert named == EXPLAINER.explain_many(TEST.to_numpy().tolist())
    assert named != limette.Explanations(named, ids=NAMES)


def test_a_mask_goes_by_the_frames_index_whatever_the_ids_are(tmp_path):
    shuffled = ROWS.sample(frac=1, random_state=0).rename_axis("who").reset_index()
    many = EXPLAINER.explain_many(shuffled, ids="who")
    mask, expected = shuffled["a"] > 0, set(ROWS.index[ROWS["a"] > 0])
    assert set(many[mask].ids) == expected
    assert set(many[many.weights()["a"] > -2 * ROWS["a"].mean()].ids) == expected
    named = EXPLAINER.explain_many(shuffled, ids=list("abcdefghijkl"))
    with pytest.raises(limette.LimetteError, match="in their order"):
        named[mask.sort_values()]
    many.save(tmp_path / "m.jsonl")
    # A file has only the ids, so the mask's numbers could be those.
    with pytest.raises(limette.LimetteError, match="to_numpy"):
        limette.load(tmp_path / "m.jsonl")[mask]


def test_an_index_and_a_tuple_of_ids_select_by_id():
    many = EXPLAINER.explain_many(TEST)
    assert many[TEST.index[TEST.index < 3]].ids == (2, 0)
    assert many.by_id(many[1:3].ids).ids == (2, 11)


def test_one_explanation_knows_whose_it_is(tmp_path):
    many = EXPLAINER.explain_many(TEST)
    assert limette.Explanations([own for own in many if own.id != 2]).ids == (7, 11, 0)
    assert [own.id for own in limette.Explanations(many, ids=NAMES)] == NAMES
    many.by_id(11).save(tmp_path / "one.json")
    one = limette.load(tmp_path / "one.json")
    assert one.id == 11
    assert str(one).startswith("Row 11\n")
    assert pages.words(one.to_html()).startswith("Row 11 The model predicts")


def test_a_resumed_call_has_its_own_ids(tmp_path):
    EXPLAINER.explain_many(TEST, checkpoint=tmp_path / "c")
    again = EXPLAINER.explain_many(TEST, checkpoint=tmp_path / "c", ids=NAMES)
    assert [own.id for own in again] == list(again.ids) == NAMES
