"""Laws of masks for a row with a text: does a long text drown the columns?"""

import numpy as np

import limette
from benchmarks.data import data_file
from benchmarks.studies import CLOTHING
from benchmarks.tables import markdown_table
from examples.clothing import CATEGORIES, NUMBERS, trained
from limette.neighborhoods.text.neighborhood import TextNeighborhood
from limette.neighborhoods.text.tokens import token_finder
from limette.sampling.kernels import Kernel
from limette.sampling.masks import text_design
from limette.sampling.perturbations import Perturbations

COLUMNS, TEXT = NUMBERS + CATEGORIES, "Review Text"
WORDS, CALLS, DELETED = 200, 2048, 5


def _counted(rng, count, weights):
    """`off`, with a count drawn by these weights."""
    counts = rng.choice(len(weights), count, p=weights / weights.sum())
    return rng.random((count, len(weights) - 1)).argsort(axis=1) < counts[:, None]


def _as_table(rng, count, features):
    return _counted(rng, count, Kernel().euclidean_law(features).count_weights)


def _as_text(rng, count, features):
    return _counted(rng, count, text_design(features, Kernel()).law.count_weights)


def _by_part(rng, count, features):
    words = features - len(COLUMNS)
    return np.hstack([_as_table(rng, count, len(COLUMNS)), _as_text(rng, count, words)])


LAWS = {
    "One count, as a table's (Limette's)": _as_table,
    "One count, as a text's": _as_text,
    "A count for each part": _by_part,
    "Fair coins": lambda rng, count, features: rng.random((count, features)) < 0.5,
    "Up to ten off": lambda rng, count, d: _counted(rng, count, (np.arange(d + 1) <= 10) * 1.0),
}


def _least_squares(off, outputs):
    return np.linalg.lstsq(np.column_stack([~off, np.ones(len(off))]), outputs)[0][:-1]


class _Review:
    """One row, and the probability of its predicted class at any masks."""

    def __init__(self, model, train, row):
        self.model, self.train, self.row = model, train, row
        self._words = TextNeighborhood(row[TEXT], token_finder("word", None)(row[TEXT]), Kernel())
        self.features = len(COLUMNS) + self._words.design.features
        self._column = model.predict_proba(row.to_frame().T)[0].argmax()

    def padded(self):
        """To `WORDS` words, with ones that the model does not know."""
        more = "".join(f" zz{n}" for n in range(WORDS + len(COLUMNS) - self.features))
        return _Review(
            self.model, self.train, self.row.replace(self.row[TEXT], self.row[TEXT] + more)
        )

    def outputs(self, off, rng):
        table = self.train.iloc[np.zeros(len(off), int)].assign(**self.row)
        for name, drawn in zip(COLUMNS, off.T, strict=False):
            table[name] = np.where(drawn, rng.choice(self.train[name], len(off)), table[name])
        table[TEXT] = self._words.perturb(Perturbations(masks=~off[:, len(COLUMNS) :]))
        return self.model.predict_proba(table)[:, self._column]

    def weights(self, law, calls, seed):
        rng = np.random.default_rng(seed)
        off = law(rng, calls, self.features)
        return _least_squares(off, self.outputs(off, rng))

    def limettes(self, calls):
        explainer = limette.TabularExplainer(self.model, self.train, text=[TEXT], fixed=["Title"])
        result = explainer.explain(self.row, num_samples=calls, num_features=None)
        return np.array([a.weight for a in sorted(result.attributions, key=lambda a: a.features)])

    def fall(self, weights):
        off = np.tile(np.argsort(np.argsort(-weights)) < DELETED, (129, 1))
        off[0] = False
        outputs = self.outputs(off, np.random.default_rng(0))
        return outputs[0] - outputs[1:].mean()


def _column_over_word(law, calls):
    """Five columns and five of the words play one and the same part."""
    off = law(np.random.default_rng(0), calls, len(COLUMNS) + WORDS)
    weights = _least_squares(off, 1 / (1 + np.exp(2 * off[:, :10].sum(axis=1) - 2)))
    return weights[:5].sum() / weights[5:10].sum()


def _scores(long, truths, found):
    some = slice(len(COLUMNS))
    errors = [
        np.abs(own[some] - truth[some]).max() / np.abs(truth).max()
        for own, truth in zip(found, truths, strict=True)
    ]
    return f"{np.mean(errors):.1%}", f"{np.mean(list(map(_Review.fall, long, found))):.3f}"


def run(quick=False):
    """The results as a section of Markdown."""
    model, train, test = trained(data_file(CLOTHING))
    count, calls = (1, 256) if quick else (12, CALLS)
    rows = test[(test["Rating"] == 3) & (test[TEXT] != "")].head(count)
    short = [_Review(model, train, row) for _, row in rows.iterrows()]
    long, table = [review.padded() for review in short], []
    for name, law in LAWS.items():
        truths = [review.weights(law, 4 * calls, 0) for review in short]
        found = [review.weights(law, calls, 1) for review in long]
        ratio = f"{_column_over_word(law, 16 * calls):.2f}"
        table.append((name, *_scores(long, truths, found), ratio))
        if law is _as_table:
            own = _scores(long, truths, [review.limettes(calls) for review in long])
            table.append(("The same, by Limette's own estimator", *own, ""))
    titles = "Law", "Columns moved by", f"Fall, top {DELETED}", "Column over word"
    return f"""## A text among columns

Which features are off together? Each law is tried on {count} clothing reviews of three stars, with
five columns, under the pipeline of `examples/clothing.py`. A review is padded to {WORDS} words with
ones that the model does not know, and gets {calls:,} calls and plain least squares.

*Columns moved by* is the largest change in a column's weight, as a share of the largest weight,
against the review without padding and with four times the calls. It includes the noise of both. The
*fall* is that in the probability with the {DELETED} largest weights' features off.
*Column over word* is the ratio of the weights in a made-up model that treats five columns and five
of {WORDS} words alike, and so should be 1.

{markdown_table(titles, table)}"""
