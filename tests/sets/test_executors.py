import multiprocessing
from concurrent import futures

import pytest

import limette
from tests.sets import toys

TEXTS = toys.texts(60)


def fourth_call(number, _):
    return number == 4


def new_processes():
    return futures.ProcessPoolExecutor(2, multiprocessing.get_context("spawn"))


@pytest.fixture(scope="module")
def processes():
    with new_processes() as pool:
        yield pool


@pytest.fixture
def threads():
    with futures.ThreadPoolExecutor(3) as pool:
        yield pool


@pytest.fixture(scope="module")
def serial():
    return limette.TextExplainer(toys.sentiment).explain_many(TEXTS)


@pytest.mark.parametrize("neighborhood", ["values", "bins", "slopes"])
def test_threads_give_the_serial_results_and_the_true_total(threads, neighborhood):
    model, data = toys.Counting(toys.price), toys.frame(40)
    explainer = limette.TabularExplainer(model, data, neighborhood=neighborhood)
    many = explainer.explain_many(data, num_samples=128, executor=threads)
    assert many.model_calls == sum(model.batches)
    toys.assert_same(many, explainer.explain_many(data, num_samples=128))


def test_a_process_pays_for_the_stream_once(processes):
    data = toys.frame(300)
    explainer = limette.TabularExplainer(toys.price, data, neighborhood="bins")
    many = explainer.explain_many(data, num_samples=512, executor=processes)
    assert many.model_calls <= 2 * 511 + 300
    toys.assert_same(many, explainer.explain_many(data, num_samples=512))


def test_the_model_does_not_travel_with_every_chunk(processes, serial, tmp_path):
    model = toys.Traveller(tmp_path / "log")
    many = limette.TextExplainer(model).explain_many(TEXTS, executor=processes)
    toys.assert_same(many, serial)
    # Only with the chunks, four at most, that are in flight when a worker finds that it lacks it.
    assert len(model.log.read_text().split()) <= 8


def test_few_chunks_are_in_flight(threads, monkeypatch):
    submitted, counts, submit = [], [], threads.submit

    def watched(*arguments):
        submitted.append(submit(*arguments))
        counts.append(sum(not future.done() for future in submitted))
        return submitted[-1]

    monkeypatch.setattr(threads, "submit", watched)
    limette.TextExplainer(toys.sentiment).explain_many(toys.texts(200), executor=threads)
    assert max(counts) <= 6 < len(submitted) < 100


@pytest.mark.parametrize("pool", ["threads", "processes"])
def test_a_failure_is_named_and_finished_work_is_kept(request, pool, serial, tmp_path):
    options = {"executor": request.getfixturevalue(pool), "checkpoint": tmp_path / "work.jsonl"}
    with pytest.raises(KeyError, match="explained instance 41"):
        limette.TextExplainer(toys.Fragile("n41", KeyError)).explain_many(TEXTS, **options)
    assert set(limette.load(options["checkpoint"]).indices) >= set(range(41))
    toys.assert_same(limette.TextExplainer(toys.sentiment).explain_many(TEXTS, **options), serial)


@pytest.mark.parametrize("pool", ["threads", "processes"])
@pytest.mark.parametrize("error", [KeyError, KeyboardInterrupt])
def test_the_error_holds_what_every_worker_finished(request, pool, error, serial):
    explainer = limette.TextExplainer(toys.Fragile("n41", error))
    with pytest.raises(error) as caught:
        explainer.explain_many(TEXTS, executor=request.getfixturevalue(pool))
    finished = caught.value.finished
    assert len(finished) >= (41 if error is KeyError else 25)
    toys.assert_same(finished, [serial[i] for i in finished.indices])


@pytest.mark.parametrize("pool", ["threads", "processes"])
def test_a_passing_fault_on_a_worker_is_no_failure(request, pool, serial):
    model = toys.Failing(toys.sentiment, fourth_call)
    many = limette.TextExplainer(model).explain_many(TEXTS, executor=request.getfixturevalue(pool))
    toys.assert_same(many, serial)
    assert many.model_calls > serial.model_calls


def test_processes_skip_but_not_everything(processes):
    explainer = limette.TextExplainer(toys.Fragile("n41", AwkwardError))
    many = explainer.explain_many(TEXTS, executor=processes, on_error="skip")
    assert (len(many), list(many.skipped)) == (59, [41])
    assert "no good" in many.skipped[41]
    with pytest.raises(limette.LimetteError, match="Skipping cannot help"):
        explainer.explain_many(TEXTS, executor=processes, on_error="skip", target="spam")


class AwkwardError(Exception):
    """Pickles, but cannot be unpickled."""

    def __init__(self, message):
        super().__init__(message, "and more")


def test_an_error_that_cannot_travel_still_arrives(processes):
    explainer = limette.TextExplainer(toys.Fragile("n2", AwkwardError))
    with pytest.raises(RuntimeError, match=r"(?s)AwkwardError.*no good.*instance 2"):
        explainer.explain_many(TEXTS, executor=processes)


def test_a_model_that_cannot_travel_is_refused(processes):
    explainer = limette.TextExplainer(lambda batch: toys.sentiment(batch))
    with pytest.raises(limette.LimetteError, match="top level of a module"):
        explainer.explain_many(TEXTS, executor=processes)


def test_a_dead_process_loses_no_saved_work(serial, tmp_path):
    path = tmp_path / "work.jsonl"
    with new_processes() as pool, pytest.raises(futures.BrokenExecutor) as caught:
        limette.TextExplainer(toys.Fragile("n59")).explain_many(
            TEXTS, executor=pool, checkpoint=path
        )
    finished = caught.value.finished
    assert finished.indices == tuple(sorted(limette.load(path).indices))
    assert len(finished) > 45
    toys.assert_same(finished, [serial[i] for i in finished.indices])
    resumed = limette.TextExplainer(toys.sentiment).explain_many(TEXTS, checkpoint=path)
    toys.assert_same(resumed, serial)


@pytest.mark.parametrize("executor", [2, "dask", futures.ThreadPoolExecutor])
def test_what_is_no_executor_is_refused(executor):
    with pytest.raises(limette.LimetteError, match="executor must be"):
        limette.TextExplainer(toys.sentiment).explain_many(TEXTS, executor=executor)
