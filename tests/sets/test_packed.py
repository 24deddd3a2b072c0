"""Very many explanations are kept packed, and behave as a few do."""

import copy
import pickle
import tracemalloc
from dataclasses import replace

import numpy as np
import pyarrow.parquet as pq
import pytest

import limette
from limette.explanation import many as many_module
from limette.explanation import packed, tidy
from limette.explanation.columns import pack
from limette.explanation.instances import TableInstance
from tests.views import made_up

DATA = np.random.default_rng(0).standard_normal((45, 4)).round(1)


def model(rows):
    scores = np.exp(rows[:, :3] * rows[:, 3:])
    return scores / scores.sum(axis=1, keepdims=True)


def explain_many(rows=DATA, function=model, **options):
    explainer = limette.TabularExplainer(function, DATA)
    return explainer.explain_many(rows, num_samples=64, **options)


@pytest.fixture(scope="module")
def plain():
    return explain_many()


@pytest.fixture
def early(monkeypatch):
    """Pack from the eleventh explanation on, in blocks of eight."""
    monkeypatch.setattr(packed, "MOST_UNPACKED", 10)
    monkeypatch.setattr(many_module, "MOST_UNPACKED", 10)
    monkeypatch.setattr(packed, "_BLOCK_ROWS", 8)
    monkeypatch.setattr(tidy, "_EXPLANATIONS_PER_ROW_GROUP", 7)


def is_packed(many):
    return isinstance(many._items, packed.Packed)


def packed_from(items):
    packer = packed.Packer()
    for item in items:
        packer.append(item)
    return limette.Explanations(packer.at(range(len(items))))


@pytest.mark.parametrize(
    "values",
    [
        [1, 1.0, True, "1", None, 0, -0.0, False, np.float32(1)],
        [0.0, -0.0, 0.0],
        [float("nan"), 1.5, float("inf")],
        [2**70, 1, -1],
        [2**63 - 1, 256, 0],
        [-1, 300],
        ["", "a\0", "≤ 3", "\ud83d", "\ude00", "a\0", "😀"],
        ["x" * 255, "", "y"],
        [(), (1,), (1.0, "a"), ((0, 2), (5, 7)), (True,)],
        [tuple(range(255)), ()],
        [{"a": 1, "b": 2}, {"b": 2, "a": 1}, {}, {0: 0.5}, {False: 0.5}],
        [TableInstance(("a", "b"), (1, None)), TableInstance(("c",), (1.0,))],
    ],
)
def test_values_come_back_with_their_types(values):
    column = pack(values)
    for rows in (range(len(values)), [len(values) - 1, 0, 0], []):
        found, wanted = column.take(np.array(rows, np.intp)), [values[row] for row in rows]
        assert found == wanted
        assert ascii(found) == ascii(wanted)


def test_a_few_stay_the_objects_that_they_are(plain):
    assert plain[3] is plain[3] is plain[2:5][1]


def test_they_are_a_sequence_of_the_same_explanations(plain, early):
    many = explain_many()
    assert is_packed(many)
    assert many == plain == pickle.loads(pickle.dumps(many)) == copy.deepcopy(many)
    assert [each.to_dict() for each in many] == [each.to_dict() for each in plain]
    assert (many[-1], many[np.int64(9)]) == (plain[-1], plain[9])
    assert list(reversed(many)) == list(plain)[::-1]
    for part in (slice(3, 40), slice(None, None, -3), slice(6, 9), slice(0)):
        assert many[part] == plain[part]
    assert is_packed(many[3:40])
    assert not is_packed(many[6:9])
    assert many != limette.Explanations([*plain[:-1], replace(plain[-1], rest=9.0)])
    with pytest.raises(IndexError):
        many[len(many)]


def test_summaries_and_files_are_the_same(plain, early, tmp_path):
    many = explain_many()
    assert len({each.target for each in many}) > 1
    assert many.importance() == plain.importance()
    assert many.pick(4) == plain.pick(4)
    assert many.to_frame().equals(plain.to_frame())
    for suffix in ("html", "csv", "parquet", "jsonl"):
        many.save(tmp_path / f"packed.{suffix}")
        plain.save(tmp_path / f"plain.{suffix}")
        assert len({path.read_bytes() for path in tmp_path.glob(f"*.{suffix}")}) == 1
    loaded = limette.load(tmp_path / "plain.jsonl")
    assert is_packed(loaded)
    assert loaded == plain


def test_every_kind_can_be_packed(early):
    texts = [made_up.text(f"great {'slow ' * i}view", fidelity=i or None) for i in range(20)]
    bare = [made_up.table(weights=(0.5, 0.2)[: (i > 9) * (i % 3)]) for i in range(20)]
    pictures = limette.ImageExplainer(lambda batch: batch[:, 0, 0], segments="grid").explain_many(
        [np.eye(8) * i for i in range(1, 13)], num_samples=40
    )
    for items in (texts, bare, list(pictures)):
        many = packed_from(items)
        assert is_packed(many)
        assert list(many) == items
        assert many.to_frame().equals(limette.Explanations(items).to_frame())


def test_a_failed_call_keeps_its_results_and_resumes(plain, early, tmp_path):
    rows, path = DATA.copy(), tmp_path / "run.jsonl"
    rows[30] = 99

    def fragile(batch):
        if (batch == 99).any():
            raise ZeroDivisionError
        return model(batch)

    with pytest.raises(ZeroDivisionError) as caught:
        explain_many(rows, fragile, checkpoint=path)
    finished = caught.value.finished
    assert is_packed(finished)
    assert list(finished) == [plain[index] for index in finished.indices]
    assert explain_many(checkpoint=path) == plain


@pytest.mark.parametrize(
    ("last", "kind"), [(1, "int64"), (2**63, None), ("other", "string"), (0.5, "string")]
)
def test_row_groups_have_the_types_of_the_whole_table(last, kind, early, tmp_path, monkeypatch):
    targets = [0] * 20 + [last]
    many = packed_from([made_up.table(target=target) for target in targets])
    many.save(tmp_path / "groups.parquet")
    monkeypatch.setattr(tidy, "_EXPLANATIONS_PER_ROW_GROUP", 100)
    many.save(tmp_path / "whole.parquet")
    assert pq.ParquetFile(tmp_path / "groups.parquet").num_row_groups == 3
    table = pq.read_table(tmp_path / "groups.parquet")
    assert table.equals(pq.read_table(tmp_path / "whole.parquet"))
    assert table.schema.field("target").type == (kind or str(np.array(targets).dtype))


def test_a_row_takes_under_a_kilobyte(monkeypatch):
    monkeypatch.setattr(packed, "MOST_UNPACKED", 0)
    rng, names = np.random.default_rng(0), [f"column {j}" for j in range(14)]
    tracemalloc.start()
    try:
        packer = packed.Packer()
        for _ in range(2048):
            cells = [*rng.random(6).round(5).tolist(), *rng.integers(0, 9, 8).tolist()]
            row = dict(zip(names, cells, strict=True))
            packer.append(made_up.table(row, rng.standard_normal(10).tolist()))
        size = tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()
    assert size / len(packer) < 1000
