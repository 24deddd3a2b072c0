"""Checkpoints and pickles that commit 9b09abe wrote, by `stored*.py`. Never remake them.

Beside each pickle is the same result as JSON Lines, which says what the pickle must hold.
"""

import copy
import dataclasses
import gzip
import json
import pickle
import shutil
from pathlib import Path

import pytest

import limette
from tests.release import stored

FIXTURES = Path(__file__).parents[1] / "fixtures"


def unpickled(kind):
    return pickle.loads((FIXTURES / f"release-1-{kind}.pickle").read_bytes())


@pytest.mark.parametrize("kind", stored.CHECKPOINTS)
def test_a_half_finished_checkpoint_resumes(kind, tmp_path):
    make, model, instances = stored.CALLS[kind]
    path = Path(shutil.copy(FIXTURES / f"release-1-{kind}.checkpoint", tmp_path))
    lines = path.read_bytes().splitlines()[: stored.SAVED]
    sent = []

    def counted(batch):
        sent.append(len(batch))
        return model(batch)

    many = make(counted).explain_many(instances, checkpoint=path)
    resumed, sent[:] = sum(sent), []
    fresh = make(counted).explain_many(instances)
    assert resumed < sum(sent)
    assert [exp.prediction for exp in many] == [exp.prediction for exp in fresh]
    for saved in map(json.loads, lines):
        position = saved["index"]
        assert many[position].model_calls == saved["model_calls"]
        assert [a.weight for a in many[position].attributions] == [
            a["weight"] for a in saved["attributions"]
        ]
    now = path.read_bytes().splitlines()
    assert now[: stored.SAVED] == lines
    assert len([line for line in now if b'"attributions"' in line]) == len(instances)
    assert make(model).explain_many(instances, checkpoint=path) == many


@pytest.mark.parametrize("kind", stored.PICKLES)
def test_a_pickled_result_is_whole(kind):
    many, twin = unpickled(kind), limette.load(FIXTURES / f"release-1-{kind}-as-pickled.jsonl")
    assert len(many) == len(stored.CALLS[kind][2])
    assert many == twin == copy.deepcopy(many)
    assert many.model_calls == twin.model_calls
    # A field or property that came later must have a value too.
    for value in (many, many[0], many[0].instance, many[0].attributions[0]):
        fields = dataclasses.fields(value) if dataclasses.is_dataclass(value) else ()
        for name in [*filter(str.islower, dir(value)), *(field.name for field in fields)]:
            assert (
                name.startswith("__") or name in ("_concepts", "_matrix") or hasattr(value, name)
            ), name
    with pytest.raises(limette.LimetteError, match="no samples"):
        many[0].for_target(many[0].target)


@pytest.mark.parametrize("kind", stored.PICKLES)
def test_a_pickled_result_renders_and_saves(kind, tmp_path):
    many = unpickled(kind)
    leading = many[0].attributions[0].description
    assert leading in str(many[0])
    assert leading in many[0].to_html()
    assert many[0].to_frame()["description"][0] == leading
    many[0].save(tmp_path / "one.png")
    many.save(tmp_path / "all.jsonl")
    assert limette.load(tmp_path / "all.jsonl") == many
    assert many.to_html() == limette.load(tmp_path / "all.jsonl").to_html()


@pytest.mark.parametrize(
    "kind", ["values", "bins", "slopes", "grouped", "sparse", "text", "long text", "image"]
)
def test_one_pickled_explanation_still_refits_for_every_label(kind):
    packed = (FIXTURES / "release-1-single.pickle.gz").read_bytes()
    exp, released = pickle.loads(gzip.decompress(packed))[kind]
    assert exp.attributions[0].description in str(exp)
    assert len(exp.samples.masks) == exp.model_calls
    for label, weights in released.items():
        refitted = exp.for_target(label)
        assert pickle.loads(pickle.dumps(exp)).for_target(label) == refitted
        assert {a.features for a in refitted.attributions} == weights.keys()
        # The samples are the same, but the estimator may have been improved since.
        for a in refitted.attributions:
            assert a.weight == pytest.approx(weights[a.features], abs=a.stderr / 4 + 1e-9)


def test_a_pickled_result_can_be_summed_up():
    many = unpickled("text")
    assert list(many.importance())[:2] == ["soggy", "good"]
    assert many.importance()["soggy"] == pytest.approx(0.75**0.5)
    assert "soggy" in many.pick(1)[0].instance.text


def test_a_checkpoint_redoes_only_the_text_that_was_cut_at_an_abbreviation(tmp_path):
    texts = [
        "Dr. Lee signed it. She left.",
        "It rained. We stayed in.",
        "Mr. Ito came. He sat down.",
    ]
    path = Path(shutil.copy(FIXTURES / "release-1-sentences.checkpoint", tmp_path / "run.jsonl"))
    assert [exp.feature_count for exp in limette.load(path)] == [3, 2]
    sound = path.read_bytes().splitlines()[1]
    explainer = limette.TextExplainer(lambda batch: [len(t) / 7 for t in batch], unit="sentence")
    many = explainer.explain_many(texts, checkpoint=path)
    assert [exp.feature_count for exp in many] == [2, 2, 2]
    assert path.read_bytes().splitlines()[0] == sound
    assert explainer.explain_many(texts, checkpoint=path) == many
