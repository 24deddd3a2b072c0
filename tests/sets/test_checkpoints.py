import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import limette
from limette.engine.many import driver
from tests.sets import toys

TEXTS = toys.texts(12)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "work.jsonl"


def run(path, model=toys.sentiment, texts=TEXTS, **options):
    return limette.TextExplainer(model).explain_many(texts, checkpoint=path, **options)


def test_a_killed_process_resumes_and_repeats_nothing(path):
    script = (
        "import sys, limette; from tests.sets import toys; "
        "limette.TextExplainer(toys.Fragile('n1030'))"
        ".explain_many(toys.texts(1040), checkpoint=sys.argv[1])"
    )
    root = Path(__file__).parents[2]
    assert subprocess.run([sys.executable, "-c", script, path], cwd=root).returncode == 9
    saved = len(limette.load(path))
    assert 1024 <= saved <= 1030

    model, texts = toys.Counting(toys.sentiment), toys.texts(1040)
    many = run(path, model, texts)
    checks = sum(model.batches) - (1040 - saved) * many[0].model_calls
    assert 1 <= checks <= 64
    assert many.model_calls == 1040 * many[0].model_calls + checks
    toys.assert_same(many[1000:], run(None, texts=texts[1000:]))
    assert sorted(limette.load(path).indices) == list(range(1040))


@pytest.mark.parametrize("share", [0, 0.0002, 0.05, 0.5, 0.999, 1])
def test_a_file_cut_anywhere_resumes(path, share):
    whole = run(path)
    content = path.read_bytes()
    path.write_bytes(content[: round(share * len(content))])
    toys.assert_same(run(path), whole)
    assert sorted(limette.load(path).indices) == list(range(12))


def test_work_before_a_failure_is_kept(path):
    with pytest.raises(KeyError, match="instance 7"):
        run(path, toys.Fragile("n7", KeyError))
    assert sorted(limette.load(path).indices) == list(range(7))
    toys.assert_same(run(path), run(None))


@pytest.mark.parametrize("mended", [["good"], []])
def test_the_instance_that_failed_may_be_mended_or_removed(path, mended):
    with pytest.raises(KeyError, match="instance 5"):
        run(path, toys.Fragile("oops", KeyError), texts=[*TEXTS[:5], "oops", *TEXTS[5:]])
    texts = [*TEXTS[:5], *mended, *TEXTS[5:]]
    toys.assert_same(run(path, texts=texts), run(None, texts=texts))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"texts": TEXTS[::-1]}, "other inputs: instance 0 differs"),
        ({"texts": [*TEXTS[:11], "new"]}, "other inputs: instance 11 differs"),
        ({"texts": TEXTS[:6]}, "other inputs: 12, not 6"),
        ({"texts": [*TEXTS, "new"]}, "other inputs: 12, not 13"),
        ({"seed": 1}, "seed was 0 and is 1"),
        ({"num_features": 2}, "num_features was 10 and is 2"),
        ({"target": 0}, "target was 1 and is 0"),
        ({"model": lambda batch: toys.sentiment(batch)[:, ::-1]}, "another model"),
        ({"model": lambda batch: 0.99 * toys.sentiment(batch) + 0.005}, "another model"),
        ({"model": lambda batch: toys.sentiment(batch)[:, 1]}, "labels differ"),
    ],
)
def test_another_call_is_refused_and_changes_nothing(path, change, message):
    run(path)
    path.write_bytes(content := path.read_bytes() + b'{"checkp')
    with pytest.raises(limette.LimetteError, match=message):
        run(path, **change)
    assert path.read_bytes() == content


def test_a_model_that_only_rounds_differently_is_the_same(path):
    first = run(path)
    assert run(path, lambda batch: toys.sentiment(batch).astype(np.float32)) == first


def test_rows_resume_but_not_against_other_data(path):
    data = toys.frame(60)

    def explain(background):
        explainer = limette.TabularExplainer(toys.price, background, neighborhood="bins")
        return explainer.explain_many(data[:9], num_samples=64, checkpoint=path)

    assert explain(data) == explain(data.copy())
    with pytest.raises(limette.LimetteError, match="other options: data was"):
        explain(data[:50])


def test_images_resume_but_not_other_images(path):
    images = np.random.default_rng(0).random((3, 16, 16))
    explainer = limette.ImageExplainer(lambda batch: batch[:, 0, 0], segments=4)
    first = explainer.explain_many(images, checkpoint=path)
    assert explainer.explain_many(images, checkpoint=path) == first
    with pytest.raises(limette.LimetteError, match="instance 0 differs"):
        explainer.explain_many(images[::-1], checkpoint=path)


@pytest.mark.parametrize("content", [b"my notes", b"a,b\n1,2\n", b'{"a": 1}\n', b"\x89PNG\r\n"])
def test_some_other_file_is_left_alone(path, content):
    path.write_bytes(content)
    with pytest.raises(limette.LimetteError, match="some other file"):
        run(path)
    assert path.read_bytes() == content


DAMAGE = {
    "cut": lambda line: line[:50] + b"\n",
    "cut with its line end": lambda line: line[:50],
    "zeros": lambda line: bytes(len(line) - 1) + b"\n",
    "no UTF-8": lambda line: b"\xff" * 20 + line[20:],
    "other JSON": lambda line: b"[]\n",
    "a digit": lambda line: line.replace(b'"prediction":0', b'"prediction":1'),
    "an option": lambda line: line.replace(b'"seed":0', b'"seed":1'),
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("number", [0, 5, 11])
def test_a_damaged_line_costs_only_itself(path, damage, number):
    whole = run(path)
    lines = path.read_bytes().splitlines(keepends=True)
    lines[number] = DAMAGE[damage](lines[number])
    path.write_bytes(b"".join(lines))
    model = toys.Counting(toys.sentiment)
    assert run(path, model) == whole
    assert sum(model.batches) == 11 + whole[0].model_calls
    assert sorted(limette.load(path).indices) == list(range(12))


def test_loading_names_a_damaged_line_and_passes_over_an_unfinished_one(path):
    run(path)
    content = path.read_bytes()
    path.write_bytes(content[:-30])
    assert len(limette.load(path)) == 11
    path.write_bytes(content.replace(b'"index":2,', b'"index":3,'))
    with pytest.raises(limette.LimetteError, match=r"(?s)line 3 is damaged.*Repeat the call"):
        limette.load(path)


def test_rows_that_were_saved_twice_count_once(path):
    whole = run(path)
    path.write_bytes(2 * path.read_bytes())
    assert limette.load(path) == whole == run(path)
    assert path.read_bytes().count(b"\n") == 12


def test_all_but_a_few_texts_are_saved_though_the_model_answers_whole_batches(path):
    paid = 29 * run(None)[0].model_calls
    model = toys.Failing(toys.sentiment, lambda _, inputs: inputs > paid, KeyboardInterrupt)
    with pytest.raises(KeyboardInterrupt) as caught:
        run(path, model, toys.texts(40))
    assert len(limette.load(path)) >= 29 - 4
    assert limette.load(path) == caught.value.finished


@pytest.mark.parametrize(
    ("per_call", "per_input", "most_unsaved", "most_calls"),
    [(0, 0.5, 8, 300), (0, 1e-5, 1000 / 8, 50), (1, 1e-5, 1000 / 8, 50)],
)
def test_slow_models_risk_few_rows_and_others_share_batches(
    path, monkeypatch, per_call, per_input, most_unsaved, most_calls
):
    clock, unsaved, data = [0.0], [], toys.frame(1000)
    monkeypatch.setattr(driver, "time", SimpleNamespace(perf_counter=lambda: clock[0]))

    def model(rows):
        clock[0] += per_call + per_input * len(rows)
        unsaved.append(sum(counted.batches) - 63 - path.read_bytes().count(b"\n"))
        return toys.price(rows)

    counted = toys.Counting(model)
    explainer = limette.TabularExplainer(counted, data, neighborhood="bins")
    many = explainer.explain_many(data, num_samples=64, checkpoint=path)
    assert many.model_calls == 63 + 1000
    assert max(unsaved) <= most_unsaved
    assert len(counted.batches) <= most_calls


def test_a_full_disk_is_one_line_and_loses_nothing(path):
    with (
        toys.room_for(8000),
        pytest.raises(limette.LimetteError, match="Free some space") as caught,
    ):
        run(path)
    assert len(caught.value.finished) == len(limette.load(path)) + 1 > 1
    assert run(path) == run(None)


def test_a_bad_path_is_refused_before_any_work(tmp_path):
    model = toys.Counting(toys.sentiment)
    with pytest.raises(limette.LimetteError, match="cannot be opened"):
        run(tmp_path / "absent" / "work.jsonl", model)
    assert model.batches == []


def test_a_changed_tokenizer_of_the_same_name_is_refused(path):
    def explain(letters):
        explainer = limette.TextExplainer(
            toys.sentiment, tokenizer=lambda text: [word[:letters] for word in text.split()]
        )
        return explainer.explain_many(TEXTS, checkpoint=path, interactions=1)

    assert explain(9) == explain(9)
    with pytest.raises(limette.LimetteError, match="instance 0 had other features"):
        explain(2)
