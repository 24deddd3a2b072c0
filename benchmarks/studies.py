"""The studies: what each needs, and which of them a default run leaves out."""

from dataclasses import dataclass

from benchmarks.processes import ROOT

_RESULTS = ROOT / "benchmarks" / "results"


@dataclass(frozen=True)
class Study:
    """A module of this package whose `run(quick)` gives its part of the page.

    Attributes:
        files: What it reads from the folder of data sets.
        packages: Those whose versions bear on its figures, besides the ones that all use.
        long: Whether it is left out by default, for its time or for needing torch.
        timed: Whether its figures depend on the hardware.
        within: The subpackage that holds the module, if one does.
        apart: Whether it runs in the environment that `make peers` sets up.
    """

    files: tuple[str, ...]
    packages: tuple[str, ...]
    long: bool = False
    timed: bool = True
    within: str | None = None
    apart: bool = False


ADULT, AMES, TITANIC = "adult.csv.gz", "ames_housing.csv.gz", "titanic.csv"
POSTS = "newsgroups_atheism_christian.jsonl.gz"
REVIEWS = "reviews_books.jsonl.gz", "reviews_dvd.jsonl.gz"
CLOTHING = "clothing_reviews.csv.gz"
XQUAD = "xquad_en.jsonl.gz"
CAT = "images/chelsea.png"
PHOTOS = (
    *(CAT, "images/coffee.png", "images/grace_hopper.jpg"),
    *("images/flower.jpg", "images/rocket.jpg", "images/china.jpg"),
)
_NETWORKS = "scikit-image", "torch", "transformers"
_CHEAP_MODELS = Study((POSTS, CAT), ("lime", "scikit-image"))

# In the order of the page.
STUDIES = {
    "trees": Study((ADULT, AMES, TITANIC), ("lime", "shap", "xgboost", "lightgbm", "catboost")),
    "wall_time": Study(
        (ADULT, TITANIC, POSTS, *PHOTOS), ("lime", "xgboost", *_NETWORKS), long=True
    ),
    "ranking": Study((POSTS, CLOTHING, *PHOTOS), ("lime", *_NETWORKS), long=True),
    "prompts": Study((XQUAD,), ("context-cite", "captum", "torch", "transformers"), long=True),
    "what_if": Study((ADULT,), ("dice-ml", "xgboost"), long=True, within="questions", apart=True),
    "rules": Study((ADULT,), ("anchor-exp", "xgboost"), long=True, within="questions", apart=True),
    "possible_rows": Study((ADULT, AMES), ()),
    "mixed": Study((CLOTHING,), (), timed=False),
    "series": Study((), ("lime", "shap", "aeon"), long=True, timed=False),
    "remote": Study((), ()),
    "calls": Study(
        (ADULT, AMES, POSTS, *PHOTOS),
        ("lime", "xgboost", "lightgbm", *_NETWORKS),
        long=True,
        timed=False,
    ),
    "coverage": Study(
        (ADULT, AMES, POSTS, *PHOTOS), ("xgboost", "lightgbm", *_NETWORKS), long=True, timed=False
    ),
    "calibration": Study((), (), long=True, timed=False),
    "faithfulness": Study(
        (ADULT, POSTS), ("lime", "captum", "shap", "xgboost", "torch"), long=True, timed=False
    ),
    "own_time": _CHEAP_MODELS,
    "compat_time": _CHEAP_MODELS,
    "growth": _CHEAP_MODELS,
    "many": Study((ADULT,), ("lime", "xgboost"), long=True),
    "model_report": Study((ADULT, AMES, CLOTHING), ("xgboost", "playwright"), long=True),
    "neural_text": Study((), ("lime", "captum", "torch", "transformers"), long=True),
    "neural_image": Study((CAT,), ("lime", "captum", *_NETWORKS), long=True),
    "paper": Study(REVIEWS, (), long=True, timed=False),
}


def named(*, long):
    """The names of the long studies, or of the others."""
    return [name for name, study in STUDIES.items() if study.long == long]


def module(name):
    """The full name of a study's module."""
    return ".".join(filter(None, ("benchmarks", STUDIES[name].within, name)))


def kept(name, quick=False):
    """The file in which a study hands over its result. Quick results never reach the page."""
    return (_RESULTS / "quick" if quick else _RESULTS) / f"{name}.md"
