import json
import pickle
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from limette.neighborhoods.text.builder import TextBuilder
from limette.neighborhoods.text.neighborhood import TextNeighborhood
from limette.neighborhoods.text.tokens import token_finder
from limette.sampling.kernels import Kernel
from limette.sampling.perturbations import Perturbations


def assert_matches_substitution(text, mask, samples):
    spans = token_finder("word", r"\S+")(text)
    random = np.random.default_rng(0)
    features = random.integers(5, size=len(spans))
    masks = random.random((samples, 5)) < 0.5

    def substitute(row):
        kept = iter(row[features])
        return re.sub(r"\S+", lambda match: match.group() if next(kept) else mask, text)

    build = pickle.loads(pickle.dumps(TextBuilder(text, spans, features, mask)))
    assert build(masks) == [substitute(row) for row in masks]


@given(st.text("ab最🎉\0 \n", max_size=80).filter(str.strip), st.sampled_from(["", "[MASK]"]))
def test_texts_equal_those_made_token_by_token(text, mask):
    assert_matches_substitution(text, mask, samples=20)


@pytest.mark.parametrize("words", [3_001, 20_003, 140_001])
def test_long_texts_do_too(words):
    assert_matches_substitution(" ".join(map(str, range(words))), "_", samples=3)


def test_the_published_example_gives_the_same_texts(data_dir):
    example = json.loads((data_dir / "worked_example.json").read_text())
    text = example["texts"][0]
    neighborhood = TextNeighborhood(text, token_finder("word", r"\w+")(text), Kernel())
    assert [neighborhood.feature(j).name for j in range(51)] == example["words"]
    assert neighborhood.perturb(Perturbations(np.array(example["masks"], bool))) == example["texts"]
