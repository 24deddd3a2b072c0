import pytest

import limette
from tests.sets import toys

distributed = pytest.importorskip("distributed")
TEXTS = toys.texts(120)


@pytest.fixture(scope="module")
def client():
    cluster = distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        worker_dashboard_address="127.0.0.1:0",
    )
    with cluster, distributed.Client(cluster, set_as_default=False) as connected:
        yield connected


@pytest.fixture(scope="module")
def serial():
    return limette.TextExplainer(toys.sentiment).explain_many(TEXTS)


def test_the_explainer_reaches_each_worker_once_and_leaves_again(client, serial, tmp_path):
    model = toys.Traveller(tmp_path / "log")
    many = limette.TextExplainer(model).explain_many(TEXTS, executor=client)
    toys.assert_same(many, serial)
    assert many.model_calls == serial.model_calls
    arrivals = model.log.read_text().split()
    assert len(arrivals) == len(set(arrivals)) == 2
    assert "limette" not in str(client.run(lambda dask_worker: list(dask_worker.plugins)))


def test_a_lambda_on_rows_pays_for_the_stream_once_a_worker(client):
    data = toys.frame(200)
    explainer = limette.TabularExplainer(lambda rows: toys.price(rows), data, neighborhood="bins")
    many = explainer.explain_many(data, num_samples=512, executor=client)
    assert many.model_calls <= 2 * 511 + 200
    toys.assert_same(many, explainer.explain_many(data, num_samples=512))


def test_a_failure_names_its_instance(client):
    with pytest.raises(KeyError, match="explained instance 33") as caught:
        limette.TextExplainer(toys.Fragile("n33", KeyError)).explain_many(TEXTS, executor=client)
    assert caught.value.finished.indices[:33] == tuple(range(33))


def test_a_failure_can_be_skipped(client, serial):
    explainer = limette.TextExplainer(toys.Fragile("n33", KeyError))
    many = explainer.explain_many(TEXTS, executor=client, on_error="skip")
    assert many.skipped == {33: "KeyError: 'no good'"}
    toys.assert_same(many, [*serial[:33], *serial[34:]])


def test_a_worker_killed_midway_changes_nothing(client, serial, tmp_path):
    model, path = toys.Fragile("n60", once=tmp_path / "killed"), tmp_path / "work.jsonl"
    many = limette.TextExplainer(model).explain_many(TEXTS, executor=client, checkpoint=path)
    assert model.once.exists()
    toys.assert_same(many, serial)
    assert sorted(limette.load(path).indices) == list(range(120))
    client.wait_for_workers(2, timeout=60)
