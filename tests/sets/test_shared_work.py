import weakref

import numpy as np
import pytest

import limette
from limette.engine.many import driver
from limette.sampling import cache
from tests.sets import toys


def test_texts_share_batches_and_the_total_is_true():
    model = toys.Counting(toys.sentiment)
    many = limette.TextExplainer(model).explain_many(toys.texts(100))
    assert many.model_calls == sum(model.batches) == 100 * many[0].model_calls
    # They go in groups of 1, 4, 5, 10, 20, 40 and 20, each in four batches: the instances, their
    # variants, and the check for a random model, twice.
    assert len(model.batches) <= 7 * 4


def test_batches_keep_to_the_size_asked_for():
    model = toys.Counting(toys.sentiment)
    limette.TextExplainer(model, batch_size=10).explain_many(toys.texts(20))
    assert max(model.batches) == 10


@pytest.mark.parametrize("options", [{"num_samples": 512}, {}])
def test_one_stream_of_bins_serves_every_row(options):
    model, data = toys.Counting(toys.price), toys.frame(300)
    many = limette.TabularExplainer(model, data, neighborhood="bins").explain_many(data, **options)
    dearest = max(item.model_calls for item in many)
    assert many.model_calls == sum(model.batches) == dearest + 299


def test_rows_with_one_rare_level_share_its_samples():
    data = toys.frame(1000)
    data.loc[1:5, "city"] = "Rare"
    explainer = limette.TabularExplainer(toys.price, data, neighborhood="bins")
    one, five = (explainer.explain_many(data[:end], num_samples=512) for end in (2, 6))
    assert five.model_calls == one.model_calls + 4


def test_an_identifier_neither_fills_the_cache_nor_evicts_the_shared_rows(monkeypatch):
    data = toys.frame(300).assign(key=[f"k{i}" for i in range(300)])
    explainer = limette.TabularExplainer(toys.price, data, neighborhood="bins")
    unbounded = explainer.explain_many(data, num_samples=128)

    lengths, trim = [], cache.Cache.trim

    def watched(self, needed_since):
        trim(self, needed_since)
        lengths.append(len(self))

    monkeypatch.setattr(cache.Cache, "trim", watched)
    monkeypatch.setattr(cache, "_MAX_BYTES", 1)
    monkeypatch.setattr(driver, "_ALIVE_BYTES", 300_000)
    bounded = explainer.explain_many(data, num_samples=128)
    toys.assert_same(bounded, unbounded)
    assert bounded.model_calls == unbounded.model_calls
    assert max(lengths) < 30


def test_few_large_images_are_held_at_once(monkeypatch):
    alive, counts = weakref.WeakSet(), []
    make = limette.ImageExplainer._neighborhood

    def watched(self, image):
        alive.add(neighborhood := make(self, image))
        counts.append(len(alive))
        return neighborhood

    monkeypatch.setattr(limette.ImageExplainer, "_neighborhood", watched)
    monkeypatch.setattr(driver, "_ALIVE_BYTES", 2 << 20)
    halves = np.arange(2).repeat(64 * 128).reshape(128, 128)
    explainer = limette.ImageExplainer(lambda batch: batch[:, 0, 0], segments=halves)
    assert len(explainer.explain_many([np.random.default_rng(0).random((128, 128))] * 40)) == 40
    assert max(counts) <= 6
