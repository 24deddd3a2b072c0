import numpy as np
import pytest

import limette
from limette.engine.many.same_model import within_noise
from tests.sets import toys

TEXTS = toys.texts(40)


def coin(seed, low=0.3, high=0.7):
    rng = np.random.default_rng(seed)
    return lambda batch: (
        1.0 * (rng.random(len(batch)) < [high if "good" in t else low for t in batch])
    )


def noisy(seed, shift=0.0):
    rng = np.random.default_rng(seed)
    return lambda batch: toys.sentiment(batch)[:, 1] + rng.normal(shift, 0.1, len(batch))


def run(path, model, texts=TEXTS):
    return limette.TextExplainer(model).explain_many(texts, num_samples=64, checkpoint=path)


@pytest.mark.parametrize("make", [coin, noisy])
@pytest.mark.parametrize("count", [1, 40])
def test_a_random_model_resumes_its_own_work(make, count, tmp_path):
    first = run(tmp_path / "work", make(0), TEXTS[:count])
    for seed in range(1, 6):
        assert run(tmp_path / "work", make(seed), TEXTS[:count]) == first


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (noisy(0), noisy(1, shift=0.2)),
        (noisy(0), lambda batch: toys.sentiment(batch)[:, 0]),
        (lambda batch: toys.sentiment(batch)[:, 0], noisy(1)),
        (coin(0, 0.1, 0.9), coin(1, 0.9, 0.1)),
        (coin(0, 0.9, 0.9), coin(1, 0.1, 0.1)),
    ],
)
def test_another_model_is_refused_through_the_noise(before, after, tmp_path):
    run(tmp_path / "work", before)
    with pytest.raises(limette.LimetteError, match="another model"):
        run(tmp_path / "work", after)


def test_a_change_to_one_instance_of_a_steady_model_is_refused(tmp_path):
    run(tmp_path / "work", lambda batch: [1.0 * ("good" in text) for text in batch])
    with pytest.raises(limette.LimetteError, match=r"another model.*instance 7,"):
        run(tmp_path / "work", lambda batch: [1.0 * (("good" in t) != ("n7" in t)) for t in batch])


def test_a_model_that_is_now_sure_of_an_instance_shows_its_noise_near_it(tmp_path):
    def model(answer):
        toss = coin(0)
        return lambda batch: np.where([text == TEXTS[0] for text in batch], answer, toss(batch))

    first = run(tmp_path / "work", model(0.69), TEXTS[:1])
    assert run(tmp_path / "work", model(1.0), TEXTS[:1]) == first


NOISES = {
    "normal": lambda rng, shape: rng.normal(size=shape),
    "one for each call": lambda rng, shape: rng.normal(size=(shape[0], 1, 1)) + np.zeros(shape),
    "skewed": lambda rng, shape: rng.exponential(size=shape),
    "fair": lambda rng, shape: 1.0 * (rng.random(shape) < 0.5),
    "likely": lambda rng, shape: 1.0 * (rng.random(shape) < 0.95),
    "rare": lambda rng, shape: 1.0 * (rng.random(shape) < 0.002),
}


@pytest.mark.parametrize("noise", NOISES)
@pytest.mark.parametrize("averaged", [1, 8])
def test_no_false_alarm_in_hundreds_of_checks(noise, averaged):
    rng = np.random.default_rng(0)
    for instances in [1, 4, 16, 64] * 50:
        rounds = NOISES[noise](rng, (32, instances, 1))
        # Instances are saved from separate batches.
        saved = NOISES[noise](rng, (instances * averaged, 1, 1)).reshape(averaged, -1, 1).mean(0)
        jump = np.abs(rounds - rounds.mean(axis=0)).max() or 1.0
        assert within_noise(saved, rounds, jump, 0.0)
