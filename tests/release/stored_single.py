"""The calls behind the pickles of single explanations, which hold their evidence too.

To store a release's, check it out into OLD, and from this project's root run

    PYTHONPATH=OLD/src python -m tests.release.stored_single tests/fixtures/release-N
"""

import gzip
import pickle
import sys
from pathlib import Path

import numpy as np
from scipy import sparse

import limette
from tests.release import stored


def two_prices(rows):
    rows = rows.toarray() if sparse.issparse(rows) else np.asarray(rows, float)
    return np.column_stack([stored.price(rows), rows[:, 0] * rows[:, 1] - np.sin(rows[:, 2])])


def explanations():
    row, few = stored.NEW_ROWS[2], {"num_samples": 96}
    thin = limette.TabularExplainer(two_prices, sparse.csr_matrix(stored.ROWS), task="regression")
    image = stored.image(lambda batch: np.asarray(batch, float)[:, 0, ::7, 0])
    return {
        **{
            name: stored.table(two_prices, neighborhood=name).explain(row, **few)
            for name in ("values", "bins", "slopes")
        },
        "grouped": stored.grouped(two_prices).explain(row, **few),
        "sparse": thin.explain(sparse.csr_matrix(row), **few),
        "text": stored.text(stored.praise).explain(stored.TEXTS[2]),
        "long text": stored.text(stored.praise).explain("a b c good d e f g soggy h", **few),
        "image": image.explain(stored.IMAGES[1]),
    }


def weights_by_label(explanation):
    return {
        label: {a.features: a.weight for a in explanation.for_target(label).attributions}
        for label in explanation.outputs
    }


if __name__ == "__main__":
    made = {name: (exp, weights_by_label(exp)) for name, exp in explanations().items()}
    packed = gzip.compress(pickle.dumps(made, protocol=4), mtime=0)
    Path(f"{sys.argv[1]}-single.pickle.gz").write_bytes(packed)
