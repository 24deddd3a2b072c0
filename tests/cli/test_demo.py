import subprocess
import sys

import numpy as np
import pytest

from limette.cli.demo.scenes import scenes

# Runs the command as on a machine that has only the core dependencies, and no network.
BARE = """
import runpy, sys
from importlib.machinery import PathFinder
absent = "pandas polars pyarrow skops torch pooch".split()
find = PathFinder.find_spec
PathFinder.find_spec = lambda name, *rest: None if name in absent else find(name, *rest)
def offline(event, arguments):
    assert event not in ("socket.connect", "socket.getaddrinfo"), arguments
sys.addaudithook(offline)
runpy.run_module("limette", run_name="__main__")
"""


@pytest.fixture(scope="module")
def explanations():
    return {scene.name: scene.explanation for scene in scenes()}


def test_it_runs_offline_without_extras_and_says_where_its_reports_are(tmp_path):
    done = subprocess.run(
        [sys.executable, "-c", BARE, "demo"], cwd=tmp_path, capture_output=True, encoding="utf-8"
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.count("The model predicts") == 3
    assert "made up" in " ".join(done.stdout.split())
    for name in ("table", "text", "image"):
        report = tmp_path / "limette-demo" / f"{name}.html"
        assert str(report) in done.stdout
        assert "The model predicts" in report.read_text(encoding="utf-8")
    whole = tmp_path / "limette-demo" / "table-model.html"
    assert "Which columns matter" in whole.read_text(encoding="utf-8")


def test_its_explanations_fit_well_and_carry_no_warning(explanations):
    for explanation in explanations.values():
        assert explanation.warnings == ()
        assert explanation.fidelity > 0.8


def test_the_review_is_judged_by_its_opinions(explanations):
    signs = {item.name: np.sign(item.weight) for item in explanations["text"].attributions}
    assert signs == {"delicious": 1, "lovely": 1, "slow": -1}


def test_the_face_detector_looks_at_the_face(explanations):
    explanation = explanations["image"]
    nose = explanation.segments[125, 225]
    assert explanation.target == "face"
    assert explanation.attributions[0].name == nose
