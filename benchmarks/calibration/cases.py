"""Models and data that are chosen to break the intervals."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit

import limette
from benchmarks.calibration import truths
from benchmarks.calibration.truths import SumOfProducts

TABLE, MASKS = ("values", "bins", "slopes"), ("text", "image")
_ROWS = 5000


@dataclass(frozen=True)
class Case:
    """A model's mean output, and what it is explained on.

    Attributes:
        mean: Of rows, or of masks. Under `link="logit"` it gives log-odds.
        source: The number of words or segments, or a function of a generator that gives the data
            and the row.
        answer: Turns means into what the model returns, given a generator.
        must_cover: Whether a warning is no way out, at the default options.
    """

    name: str
    kinds: tuple[str, ...]
    mean: Callable
    source: Any
    answer: Callable = lambda means, rng: means
    link: str = "identity"
    must_cover: bool = False

    def set_up(self, kind, width, variant):
        """An explainer, its instance and the truth. `variant` seeds the data and any noise."""
        rng = np.random.default_rng([variant, 1])
        options = {"kernel_width": width}
        if self.link == "logit":
            options["task"] = "classification"

        def model(inputs):
            return self.answer(self.mean(inputs), rng)

        if kind in TABLE:
            data, row = self.source(np.random.default_rng(variant))
            edges = dict(enumerate(truths.quartiles(data).tolist()))
            explainer = limette.TabularExplainer(
                model, data, neighborhood=kind, bins=edges, exact=False, **options
            )
            exact = isinstance(self.mean, SumOfProducts)
            truth = truths.by_closed_form if exact else truths.by_monte_carlo
            return explainer, row, truth(kind, self.mean, data, row, width)
        build = _on_text if kind == "text" else _on_image
        truth = truths.by_enumeration(kind, self.mean, self.source, width)
        return *build(model, self.source, options), truth


def _on_text(model, words, options):
    letters = [chr(ord("a") + place) for place in range(words)]

    def read(texts):
        return model(np.array([[letter in text for letter in letters] for text in texts], float))

    return limette.TextExplainer(read, **options), " ".join(letters)


def _on_image(model, count, options):
    segments = np.tile(np.arange(count), (6, 1))
    explainer = limette.ImageExplainer(
        lambda images: model(images[:, 0]), segments=segments, fill=0, **options
    )
    return explainer, np.ones(segments.shape)


def _same(values):
    return values


def _above(edge):
    return lambda values: 1.0 * (values > edge)


def _linear(*slopes):
    return SumOfProducts(*((slope, {j: _same}) for j, slope in enumerate(slopes)))


def _plus(model, *terms):
    return SumOfProducts(*model.terms, *terms)


def _columns(count, draw, *arguments):
    """The row is like any other, but not among the data."""

    def source(rng):
        drawn = getattr(rng, draw)(*arguments, size=(_ROWS + 1, count))
        return drawn[1:], drawn[0]

    return source


def _centred(count):
    return lambda rng: (rng.standard_normal((_ROWS, count)), np.zeros(count))


def _with_extreme_cell(rng):
    data = rng.standard_normal((_ROWS, 3))
    data[rng.integers(_ROWS), 0] = 20_000
    return data, np.array([2.0, 1, 1])


def _with_rare_codes(rng):
    data = rng.standard_normal((_ROWS, 3))
    data[:, 0] = rng.choice([1, 2, 5], _ROWS)
    data[rng.choice(_ROWS, 4, replace=False), 0] = 3, 4, 4, 4
    return data, np.array([5.0, 1, 1])


def _by_code(values):
    return values + 20_000 * (values == 3) - 1000 * (values == 4)


def _rare_pattern(masks):
    pattern = masks[:, :4].all(axis=1) & ~masks[:, 4:8].any(axis=1)
    return masks @ np.linspace(0.05, 0.01, masks.shape[1]) + pattern


def _tangled(inputs):
    effects = np.cos(np.arange(inputs.shape[1]) * 2.0) * np.linspace(2, 0.5, inputs.shape[1])
    pairs = inputs[:, 0] * inputs[:, 3] - inputs[:, 1] * inputs[:, 2]
    return 0.6 * (inputs @ effects + pairs + np.sin(3 * inputs[:, 4] + inputs[:, 1]))


def _squashed(inputs):
    return expit(2 * _tangled(inputs))


def _normal_noise(means, rng):
    return means + 0.1 * rng.standard_normal(len(means))


def _coin(means, rng):
    return 1.0 * (rng.random(len(means)) < means)


def _probability(log_odds, rng):
    return expit(log_odds)


def _noisy_probability(log_odds, rng):
    # Small, so that the log-odds of the mean are the mean log-odds but for a 10,000th.
    return expit(log_odds + 0.02 * rng.standard_normal(len(log_odds)))


_SUM, _DRAWN = _linear(3, -2, 1, 0.5, 0), ("values", "bins")
_NORMAL, _LOGNORMAL = _columns(5, "normal"), _columns(5, "lognormal", 0, 1.5)
_RATIO = SumOfProducts((1, {0: _same, 1: np.reciprocal}))
_PRODUCT = _plus(_linear(0, 0, 1), (1, {0: _same, 1: _same}))
_RULES = _plus(
    _linear(0.02, 0.01),
    (1, {0: _above(1), 1: _above(0.5), 2: _above(0)}),
    (3, {3: _above(1.5), 4: _above(1)}),
)
_CHANCE = SumOfProducts((0.3, {0: np.ones_like}), (0.4, {0: _above(0)}))
_LOADED = SumOfProducts((0.85, {0: np.ones_like}), (0.12, {0: _above(0)}))
_SELDOM = SumOfProducts((0.05, {0: np.ones_like}), (0.6, {0: _above(0)}), (0.3, {1: _above(0)}))
_WAVES = _plus(_linear(1, -0.5), (1, {0: np.sin, 2: np.cos}), (0.7, {1: np.tanh, 3: np.tanh}))

CASES = (
    Case("One extreme cell", TABLE, _linear(1, 1, 1), _with_extreme_cell, must_cover=True),
    Case("Rare codes", ("values",), _plus(_linear(0, 1, 1), (1, {0: _by_code})), _with_rare_codes),
    Case("A sum of Pareto(1.2)", TABLE, _SUM, _columns(5, "pareto", 1.2), must_cover=True),
    Case("A sum of lognormals", TABLE, _SUM, _LOGNORMAL, must_cover=True),
    Case("A sum of Cauchy", _DRAWN, _SUM, _columns(5, "standard_cauchy")),
    Case("5 of 14 lognormals", _DRAWN, _SUM, _columns(14, "lognormal", 0, 2)),
    Case("A ratio of lognormals", _DRAWN, _RATIO, _columns(3, "lognormal", 0, 1)),
    Case("A ratio of normals", _DRAWN, _RATIO, _columns(3, "normal", 2)),
    Case("A product of lognormals", TABLE, _PRODUCT, _LOGNORMAL),
    Case("An exponential", TABLE, SumOfProducts((1, {0: np.exp, 1: np.exp})), _NORMAL),
    Case("Rules", TABLE, _RULES, _NORMAL),
    Case("A rare step", TABLE, _plus(_SUM, (100, {0: _above(2.5)})), _centred(5)),
    Case("A rare pattern", MASKS, _rare_pattern, 17),
    Case("A saturating table model", TABLE, _squashed, _NORMAL),
    Case("A saturating model of masks", MASKS, _squashed, 16),
    Case("Log-odds of a table model", TABLE, _WAVES, _NORMAL, _probability, "logit"),
    Case("Log-odds of masks", MASKS, _tangled, 16, _probability, "logit"),
    Case("A sum with noise", TABLE, _SUM, _NORMAL, _normal_noise, must_cover=True),
    Case("Masks with noise", MASKS, _squashed, 13, _normal_noise),
    Case("A coin, 4 features", MASKS, _CHANCE, 4, _coin, must_cover=True),
    Case("A loaded coin, 3 features", MASKS, _LOADED, 3, _coin),
    Case("A coin, 14 features", MASKS, _SELDOM, 14, _coin),
    Case("A coin on a table", TABLE, _SELDOM, _NORMAL, _coin),
    Case("Noisy log-odds", MASKS, _tangled, 6, _noisy_probability, "logit"),
)
