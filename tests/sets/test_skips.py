import pickle
from concurrent import futures

import numpy as np
import pytest

import limette
from tests.sets import pages, toys

TEXTS = toys.texts(40)
BAD = (0, 1, 17, 39)
SPOILED = [f"{text} oops" if i in BAD else text for i, text in enumerate(TEXTS)]
GOOD = tuple(i for i in range(40) if i not in BAD)
REASON = "KeyError: 'no good'"


def skipping(model, texts=SPOILED, **options):
    return limette.TextExplainer(model).explain_many(texts, on_error="skip", **options)


@pytest.fixture(scope="module")
def many():
    return skipping(toys.Fragile("oops", KeyError))


def test_skips_are_listed_and_the_rest_are_unharmed(many):
    assert many.skipped == dict.fromkeys(BAD, REASON)
    assert many.indices == GOOD
    toys.assert_same(many, skipping(toys.sentiment, [TEXTS[i] for i in GOOD]))
    assert f"4 skipped\n  Instances 0, 1, 17, 39: {REASON}" in str(many)


def test_every_view_gives_positions_in_the_input(many):
    for view in (many, many[5:20], many.pick(4)):
        assert [item.instance.text for item in view] == [SPOILED[i] for i in view.indices]
    numbered = many.to_frame().query("name.str.match('n[0-9]')")
    assert numbered["name"].tolist() == [f"n{i}" for i in numbered["index"]]
    page = many.pick(2).to_html()
    assert "4 texts could not be explained" in page
    assert list(pages.listed(page)) == list(map(str, GOOD))


@pytest.mark.parametrize("part", [slice(None), slice(3), slice(0)])
def test_skips_survive_files_and_pickles(many, part, tmp_path):
    many[part].save(tmp_path / "many.jsonl")
    for copy in (limette.load(tmp_path / "many.jsonl"), pickle.loads(pickle.dumps(many[part]))):
        assert (copy, copy.skipped, copy.model_calls) == (
            many[part],
            many.skipped,
            many.model_calls,
        )
    assert many != limette.Explanations(many, indices=many.indices)


def test_a_reason_stays_text(many):
    odd = limette.Explanations(many, skipped={50: "<mark>\x1b[2J\n" + "long " * 999})
    assert "<mark>" not in odd.to_html()
    assert "\x1b" not in str(odd)
    assert len(str(odd)) < 500


def test_threads_skip_the_same(many):
    with futures.ThreadPoolExecutor(2) as pool:
        found = skipping(toys.Fragile("oops", KeyError), executor=pool)
    assert (found.skipped, found.indices) == (many.skipped, many.indices)


def test_a_checkpoint_tries_the_skipped_again(many, tmp_path):
    path = tmp_path / "work.jsonl"
    for _ in range(2):
        assert skipping(toys.Fragile("oops", KeyError), checkpoint=path).skipped == many.skipped
    assert len(limette.TextExplainer(toys.sentiment).explain_many(SPOILED, checkpoint=path)) == 40


def test_empty_and_missing_texts_are_skipped():
    found = skipping(toys.sentiment, ["", "good fish", None, "?!", float("nan"), "soggy"])
    assert (found.indices, list(found.skipped)) == ((1, 5), [0, 2, 3, 4])
    assert "nothing to explain" in found.skipped[0]
    assert "not a string" in found.skipped[2]


def test_unreadable_rows_and_images_are_skipped(tmp_path):
    data = toys.frame(50)
    rows = data[:6].to_dict("records")
    del rows[4]["n"]
    found = limette.TabularExplainer(toys.price, data).explain_many(
        rows, num_samples=32, on_error="skip"
    )
    assert found.indices == (0, 1, 2, 3, 5)
    assert found.skipped[4].startswith("The row lacks 'n'")

    image = np.random.default_rng(0).random((16, 16))
    explainer = limette.ImageExplainer(lambda batch: batch[:, 0, 0], segments=4)
    found = explainer.explain_many([image, tmp_path / "absent.png", image], on_error="skip")
    assert (found.indices, list(found.skipped)) == ((0, 2), [1])


@pytest.mark.parametrize("batch_size", [None, 100])
def test_shared_samples_that_fail_cost_only_the_rows_that_need_them(batch_size):
    data = toys.frame(400)
    rows = data[:12].copy()
    rows.loc[[2, 3, 9], "city"] = "Nowhere"
    rows.loc[[5, 10], "city"] = "Elsewhere"

    def model(batch):
        # The rows themselves are answered, and the samples that they share are not.
        if (~batch["x"][batch["city"] == "Nowhere"].isin(rows["x"])).any():
            raise KeyError("Nowhere")
        return toys.price(batch)

    explainer = limette.TabularExplainer(model, data, neighborhood="bins", batch_size=batch_size)
    found = explainer.explain_many(rows, max_samples=2048, on_error="skip")
    assert list(found.skipped) == [2, 3, 9]
    toys.assert_same(
        found, [explainer.explain(rows.iloc[i], max_samples=2048) for i in found.indices]
    )


@pytest.mark.parametrize("count", [1, 5, 2000])
def test_a_fault_of_the_call_is_raised_and_soon(count):
    model, texts = toys.Counting(toys.sentiment), toys.texts(count)
    with pytest.raises(limette.LimetteError, match="not one of the model's labels"):
        skipping(model, texts, target="spam")
    assert sum(model.batches) <= 48

    broken = toys.Failing(toys.sentiment, lambda *_: True)
    with pytest.raises(ConnectionError, match="Skipping cannot help") as caught:
        skipping(broken, texts)
    assert broken.calls <= 4 * 48
    assert caught.value.finished.skipped == {}


def test_a_model_that_breaks_down_midway_is_raised():
    model = toys.Failing(toys.sentiment, lambda _, inputs: inputs > 9000)
    with pytest.raises(ConnectionError, match="had been explained before") as caught:
        skipping(model, toys.texts(2000))
    assert caught.value.finished.indices[:300] == tuple(range(300))
    assert model.calls < 1000


@pytest.mark.parametrize("bad", [range(70), range(10, 80), range(30, 100)])
def test_a_long_run_of_bad_instances_is_still_skipped(bad):
    texts = ["oops" if i in bad else text for i, text in enumerate(toys.texts(100))]
    model = toys.Counting(toys.Fragile("oops", KeyError))
    found = skipping(model, texts)
    assert (list(found.skipped), len(found)) == (list(bad), 30)
    assert found.model_calls == sum(model.batches)


def test_an_unknown_choice_is_refused():
    with pytest.raises(limette.LimetteError, match="on_error must be one of 'raise', 'skip'"):
        limette.TextExplainer(toys.sentiment).explain_many(TEXTS, on_error="ignore")
