"""What the demo trains and explains."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from skimage import data
from sklearn.datasets import load_wine
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline

from limette import Explanation, Explanations, ImageExplainer, TabularExplainer, TextExplainer
from limette.cli.demo.faces import face_probability, train_face_finder
from limette.cli.demo.reviews import made_up_reviews


@dataclass(frozen=True, slots=True)
class Scene:
    """One explanation, with its file's name and a caption that credits the data.

    `whole` has the explanations behind a report on its model, if it has one.
    """

    name: str
    caption: str
    explanation: Explanation
    whole: Explanations | None = None


def scenes() -> Iterator[Scene]:
    """Each as soon as it is ready."""
    yield _table()
    yield _text()
    yield _image()


def _table() -> Scene:
    wines = load_wine()
    names = [name.replace("_", " ") for name in wines.feature_names]
    cultivars = [f"cultivar {number + 1}" for number in wines.target]
    train, test, labels, truths = train_test_split(wines.data, cultivars, random_state=0)
    forest = RandomForestClassifier(random_state=0).fit(train, labels)
    explainer = TabularExplainer(forest, train, feature_names=names)
    explanation = explainer.explain(test[0], num_features=6)
    whole = explainer.explain_many(wines.data, target=explanation.target, progress=False)
    caption = (
        "A random forest tells three grape cultivars apart by a wine's chemistry. It has not "
        f"seen this wine, which is of {truths[0]}. Data: UCI Wine, by Forina and others."
    )
    return Scene("table", caption, explanation, whole)


def _text() -> Scene:
    texts, verdicts = made_up_reviews(2000)
    pipeline = make_pipeline(CountVectorizer(), LogisticRegression()).fit(texts, verdicts)
    review = "The service was slow on Sunday, but the fish was delicious and the terrace is lovely."
    explanation = TextExplainer(pipeline).explain(review, num_features=3)
    caption = (
        "A logistic regression judges a restaurant review by its words. "
        f"Data: {len(texts):,} reviews, all made up."
    )
    return Scene("text", caption, explanation)


def _image() -> Scene:
    model = partial(face_probability, train_face_finder())
    explainer = ImageExplainer(model, class_names=["no face", "face"])
    explanation = explainer.explain(data.astronaut(), num_features=5)
    caption = (
        "A face detector searches a photograph of the astronaut Eileen Collins. "
        "Data: 100 faces from Labeled Faces in the Wild; the photograph is NASA's."
    )
    return Scene("image", caption, explanation)
