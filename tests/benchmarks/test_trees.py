"""A tiny version of the study of trees, without shap."""

import os
from dataclasses import replace

import numpy as np
import pytest

from benchmarks import headlines
from benchmarks.processes import in_child
from benchmarks.tables import read_cell
from benchmarks.trees import bulk, first, parquet, report, single, subjects
from benchmarks.trees.rows import distinct_rows
from benchmarks.trees.size import FULL, QUICK
from benchmarks.trees.study import THREADS, Study, Timings


@pytest.fixture
def titanic(data_dir):
    return subjects.titanic(QUICK.forest_trees)


def test_made_rows_are_distinct_and_keep_their_columns(titanic):
    rows = distinct_rows(titanic.rows, FULL.bulk_rows)
    assert len(rows.drop_duplicates()) == len(rows) == FULL.bulk_rows
    assert rows.dtypes.equals(titanic.rows.dtypes)
    assert rows["Age"].isna().any()
    assert all(rows[name].isin(titanic.rows[name]).all() for name in rows)


def test_too_few_distinct_rows_are_refused():
    assert distinct_rows(np.eye(2), 4).shape == (4, 2)
    with pytest.raises(ValueError, match="distinct"):
        distinct_rows(np.eye(2), 5)


def test_the_peers_get_the_model_that_limette_gets(titanic):
    expected = titanic.model.predict_proba(titanic.rows)
    workload, (trees, transform) = titanic.for_lime(), titanic.for_shap()
    np.testing.assert_allclose(workload.predict(workload.instances), expected)
    np.testing.assert_allclose(trees.predict_proba(transform(titanic.rows)), expected)


@pytest.mark.parametrize(("one_thread", "expected"), [(True, "1"), (False, None)])
def test_a_child_has_its_own_threads(one_thread, expected, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "7")
    assert in_child(os.getenv, "OMP_NUM_THREADS", one_thread=one_thread) == expected


def test_a_tiny_study_is_reported_with_a_peers_refusal(titanic):
    def refusing(subject, size):
        raise bulk.RefusedError("no such trees")

    subject = replace(titanic, rows=distinct_rows(titanic.rows, QUICK.bulk_rows))
    tools = {"Limette": bulk.with_limette, "`lime`": bulk.with_lime, "Peer": refusing}
    timings = Timings(
        {subject.name: bulk.measure(subject, QUICK, tools)},
        {subject.name: single.times(subject, QUICK)},
        {subject.name: first.measure(subject, QUICK)},
    )
    qualities, export = single.qualities(subject, QUICK), parquet.measure(subject)
    assert qualities[1].exact == 0
    assert 0 < qualities[1].error < 0.5
    assert export.rows == QUICK.bulk_rows
    study = Study(QUICK, dict.fromkeys(THREADS, timings), {subject.name: qualities}, [export])
    section = report.section(study)
    assert read_cell(section, f"{subject.name}, nothing set", "Peer, ms") == "refuses"
    assert section.count("no such trees") == 1


def test_the_ratios_and_their_means_reach_the_headlines():
    def paces(*seconds):
        return {name: bulk.Pace(each, 10) for name, each in zip(bulk.TOOLS, seconds, strict=True)}

    timings = Timings(
        {"A": paces(1, 100, 2, 0.5), "B": paces(2, 800, 16, 1)},
        {"A": single.Times(8, 4, 16), "B": single.Times(8, 1, 16)},
        {},
    )
    exports = [parquet.Export(FULL.parquet_rows[-1], 123.4, 1500, 90)]
    section = report.section(Study(FULL, dict.fromkeys(THREADS, timings), {}, exports))
    quoted = [
        headlines.figures(each, section) for each in headlines.HEADLINES if each.study == "trees"
    ]
    assert quoted == [["200"], ["4.00", "0.500"], ["4.00"], ["123", "1,500"]]
