import numpy as np
import pandas as pd
import pytest

from limette import LimetteError, TabularExplainer
from tests.tables.tabletools import (
    Spy,
    every_frame,
    every_library,
    every_neighborhood,
    explain,
    numbers,
    unseen_warnings,
)

PLACE = {"place": ["lat", "lon"]}


def places(count, seed=0):
    values = np.random.default_rng(seed).normal(size=(count, 3))
    return pd.DataFrame(values, columns=["lat", "lon", "x"])


def height(table):
    return 5 * numbers(table, 0) + numbers(table, 2)


def summary(data, rows, groups=PLACE, model=height, **options):
    explainer = TabularExplainer(model, data, groups=groups, **options)
    return explainer.explain_many(rows, num_samples=256)


@every_library
@every_neighborhood
def test_a_group_of_measurements_counts_as_one_thing(convert, neighborhood):
    options = {"neighborhood": neighborhood, "feature_names": ["lat", "lon", "x"]}
    rows = pd.concat([places(12, seed=1), places(500)[:2]])
    many = summary(convert(places(500)), convert(rows), **options)
    name, importance = next(iter(many.importance().items()))
    assert name == "place"
    truth = 5 * np.abs(rows.lat - places(500).lat.mean()).sum()
    assert importance == pytest.approx(truth**0.5, rel=0.02)
    assert not any(map(unseen_warnings, many))


def test_a_group_that_matters_little_does_not_come_first():
    many = summary(places(500), places(30, 1), model=lambda table: table.lat + 5 * table.x)
    assert "x" in next(iter(many.importance()))


@pytest.mark.parametrize(
    "change",
    [
        lambda frame: (frame * 1000).astype(int),
        lambda frame: (frame * 2).round(),
        lambda frame: frame.astype("float32"),
        lambda frame: frame.astype(object),
        lambda frame: frame.assign(lon=frame.lon.where(frame.x > -1)),
        lambda frame: frame.assign(lon=pd.to_datetime(frame.lon.round(3) * 1e3, unit="D")),
        lambda frame: frame.assign(lon=np.where(frame.lon > 0, "east", "west")),
        lambda frame: frame.assign(lon=frame.lon > 0),
    ],
    ids=["integers", "a grid", "float32", "objects", "gaps", "dates", "a category", "a flag"],
)
def test_new_numbers_are_no_typo(change):
    many = summary(change(places(100)), change(places(20, seed=1)))
    assert next(iter(many.importance())) == "place"
    assert not any(map(unseen_warnings, many))


def test_a_few_rows_of_measurements_are_not_taken_for_levels():
    assert "place" in summary(places(6), places(2, seed=1)).importance()


@every_frame
@every_neighborhood
@pytest.mark.parametrize(
    ("change", "warns"),
    [({}, False), ({"town": "Olso"}, True), ({"land": "Peru"}, True), ({"lat": np.nan}, True)],
)
def test_what_is_odd_beside_new_numbers_still_warns(convert, neighborhood, change, warns):
    data = places(100).assign(town=["Oslo", "Lima"] * 50, land=["Norway", "Peru"] * 50)
    row = {"lat": 0.5, "lon": 0.25, "x": 0.0, "town": "Oslo", "land": "Norway"} | change
    options = {"groups": {"place": ["lat", "lon", "town", "land"]}, "num_samples": 64}
    found = explain(Spy(), convert(data), row, neighborhood=neighborhood, **options)
    assert bool(unseen_warnings(found)) == warns


@pytest.mark.parametrize(("levels", "categorical"), [(5, None), (50, ["lat", "lon"])])
def test_codes_stay_categories(levels, categorical):
    data = places(200).assign(lat=np.arange(200) % levels, lon=np.arange(200) % levels)
    seen, unseen = summary(data, [[0, 0, 0.5], [0, 1, 0.5]], categorical=categorical)
    assert seen.attributions[0].concept == "place = (lat = 0, lon = 0)"
    assert not unseen_warnings(seen)
    assert unseen_warnings(unseen)


def test_many_flags_count_as_one_thing_but_one_hot_columns_do_not():
    flags = np.random.default_rng(0).integers(2, size=(120, 30))
    one_hot = np.tile(np.eye(30, dtype=int), (4, 1))
    groups = {"tags": range(30)}
    assert list(summary(flags, flags[:3], groups).importance()) == ["tags"]
    assert list(summary(one_hot, one_hot[:1], groups).importance()) == ["tags = x0"]


@every_frame
def test_a_members_value_is_read_as_it_would_be_alone(convert):
    data = convert(places(50).assign(lon=pd.date_range("2024-01-01", periods=50)))
    model = Spy()
    explain(model, data, [0.5, "2025-03-01", 0.0], groups=PLACE, num_samples=64)
    assert model.seen(1)[0] == pd.Timestamp("2025-03-01")
    with pytest.raises(LimetteError, match=r"'lat' .* cannot take '0,5'"):
        explain(model, data, ["0,5", "2025-03-01", 0.0], groups=PLACE)
