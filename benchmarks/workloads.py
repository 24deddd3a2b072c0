"""Real models with instances to explain, set up alike for Limette and for `lime`."""

import atexit
import hashlib
import pickle
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, wraps
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import limette
from benchmarks.data import data_file, records
from benchmarks.studies import PHOTOS

INSTANCES = 5
CACHE = Path(__file__).parent / ".cache"
WORDS = r"\w+"
SST2 = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
# The texts that a peer's wrapper runs at once.
BATCH = 16
RESNET = "microsoft/resnet-50"
TITANIC_COLUMNS = ["Pclass", "Sex", "Age", "SibSp", "Parch", "Fare", "Embarked"]
# Made up for this benchmark.
SENTENCES = (
    "The first hour drags badly, but the last act is so tender and so well played that I left "
    "the cinema forgiving almost everything.",
    "It wants to be a sharp comedy about marriage and ends up as a string of tired jokes that "
    "a gifted cast cannot rescue.",
    "A small, patient film about two sisters and a failing orchard, shot with real affection and "
    "not a trace of sentimentality.",
    "The music is lovely and the costumes are splendid, yet the story never finds a reason to "
    "exist, and the ending feels like an apology.",
    "I expected another noisy sequel, and instead got a clever, funny adventure that respects "
    "its audience and knows exactly when to stop.",
)


@dataclass(frozen=True)
class Workload:
    """A model as a plain function, and what to explain with it."""

    name: str
    kind: str
    predict: Callable[[Any], np.ndarray]
    instances: list
    data: np.ndarray | None = None
    columns: tuple[str, ...] = ()
    categorical: tuple[int, ...] = ()
    regression: bool = False
    expensive: bool = False

    def target(self, instance):
        """The column of the predicted class."""
        batch = [instance] if self.kind == "text" else instance[None]
        return 0 if self.regression else int(self.predict(batch)[0].argmax())

    def segments(self, image):
        """Limette's default segments, for both tools to use."""
        blind = limette.ImageExplainer(lambda images: np.zeros(len(images)))
        return blind.explain(image, num_samples=8).segments

    def explainer(self, **options):
        """Limette's explainer, on the same features as `lime`'s. It samples, whatever the model."""
        if self.kind == "text":
            return limette.TextExplainer(self.predict, tokenizer=WORDS, **options)
        if self.kind == "image":
            return limette.ImageExplainer(self.predict, **options)
        categorical = list(self.categorical) or None
        return limette.TabularExplainer(
            self.predict, self.data, categorical=categorical, exact=False, **options
        )

    def lime_explainer(self, seed):
        """`lime`'s explainer at its defaults."""
        from lime import lime_image, lime_tabular, lime_text

        if self.kind == "text":
            return lime_text.LimeTextExplainer(random_state=seed)
        if self.kind == "image":
            return lime_image.LimeImageExplainer(random_state=seed)
        return lime_tabular.LimeTabularExplainer(
            self.data,
            mode="regression" if self.regression else "classification",
            categorical_features=list(self.categorical),
            random_state=seed,
        )

    def run_lime(self, explainer, instance, **options):
        """`lime`'s explanation of the predicted class."""
        if self.kind == "image":
            segments = self.segments(instance)
            options |= {"top_labels": None, "segmentation_fn": lambda _: segments}
        labels = (self.target(instance),)
        return explainer.explain_instance(instance, self.predict, labels=labels, **options)


def remembered(name, predict):
    """The same function, with each input's output kept on disk. Never used where time counts."""
    path = CACHE / f"{name}.pickle"
    known = pickle.loads(path.read_bytes()) if path.exists() else {}
    size = len(known)

    @atexit.register
    def keep():
        if len(known) > size:
            CACHE.mkdir(exist_ok=True)
            earlier = pickle.loads(path.read_bytes()) if path.exists() else {}
            path.write_bytes(pickle.dumps(earlier | known))

    @wraps(predict)
    def function(inputs):
        raw = (item.encode() if isinstance(item, str) else item.tobytes() for item in inputs)
        keys = [hashlib.sha1(item).digest() for item in raw]
        new = list({key: row for row, key in enumerate(keys) if key not in known}.values())
        if new:
            outputs = predict([inputs[row] for row in new]).tolist()
            known.update(zip((keys[row] for row in new), outputs, strict=True))
        return np.array([known[key] for key in keys])

    return function


def split(count):
    """The positions of the training rows, which are 80%, and of the test rows."""
    return np.split(np.random.default_rng(0).permutation(count), [count * 4 // 5])


def _table(name, frame, labels, model, regression=False):
    """Label-encode, as `lime` needs; train on 80% of the rows; explain the first of the others."""
    categorical = tuple(i for i, kind in enumerate(frame.dtypes) if kind.kind not in "iuf")
    encoded = frame.apply(
        lambda column: (
            column.fillna(column.median())
            if column.dtype.kind in "iuf"
            else pd.Series(pd.factorize(column.fillna("none"), sort=True)[0], index=column.index)
        )
    ).to_numpy(float)
    train, test = split(len(frame))
    model.fit(encoded[train], np.asarray(labels)[train])
    predict = model.predict if regression else model.predict_proba
    rows, columns = list(encoded[test]), tuple(frame.columns)
    return Workload(name, "table", predict, rows, encoded[train], columns, categorical, regression)


def on_adult(name, model):
    """Any classifier, fitted to Adult's encoded columns."""
    frame = pd.read_csv(data_file("adult.csv.gz"))
    labels = frame.pop("income").str.startswith(">")
    return _table(f"Adult, {name}", frame, labels, model)


@cache
def adult():
    from xgboost import XGBClassifier

    model = XGBClassifier(n_estimators=300, max_depth=5, learning_rate=0.1, random_state=0)
    return on_adult("XGBoost", model)


@cache
def titanic():
    from xgboost import XGBClassifier

    frame = pd.read_csv(data_file("titanic.csv"))
    model = XGBClassifier(n_estimators=300, max_depth=5, learning_rate=0.1, random_state=0)
    return _table("Titanic, XGBoost", frame[TITANIC_COLUMNS], frame["Survived"], model)


def _cancer(name, model):
    from sklearn.datasets import load_breast_cancer

    return _table(name, *load_breast_cancer(return_X_y=True, as_frame=True), model)


@cache
def cancer_forest():
    from sklearn.ensemble import RandomForestClassifier

    return _cancer("Breast cancer, forest", RandomForestClassifier(100, random_state=0))


@cache
def cancer_mlp():
    from sklearn.neural_network import MLPClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    network = MLPClassifier((64, 32), max_iter=1000, random_state=0)
    return _cancer("Breast cancer, MLP", make_pipeline(StandardScaler(), network))


@cache
def ames():
    from lightgbm import LGBMRegressor

    frame = pd.read_csv(data_file("ames_housing.csv.gz")).drop(columns=["Order", "PID"])
    prices = frame.pop("SalePrice")
    model = LGBMRegressor(n_estimators=200, random_state=0, verbose=-1)
    return _table("Ames, LightGBM", frame, prices, model, regression=True)


def _newsgroups(name, classifier, remember):
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline

    posts = pd.DataFrame(records("newsgroups_atheism_christian"))
    train, test = (posts[posts["split"] == part] for part in ("train", "test"))
    model = make_pipeline(TfidfVectorizer(lowercase=False), classifier)
    predict = model.fit(train["text"], train["label"]).predict_proba
    predict = remembered(name, predict) if remember else predict
    return Workload(f"Newsgroups, {name}", "text", predict, list(test["text"]))


@cache
def news_forest(remember=True):
    from sklearn.ensemble import RandomForestClassifier

    return _newsgroups("forest", RandomForestClassifier(500, random_state=0), remember)


@cache
def news_logistic(remember=True):
    from sklearn.linear_model import LogisticRegression

    return _newsgroups("logistic regression", LogisticRegression(C=10), remember)


def precision():
    """For long studies of networks. Without a processor's help, bfloat16 is far slower."""
    import torch

    return "bfloat16" if torch.cpu.get_capabilities().get("avx512_bf16") else "float32"


def in_padded_batches(pipeline, *, by_length):
    """A text pipeline as the function that its user would write for `lime`."""
    import torch

    @torch.inference_mode()
    def predict(texts):
        outputs = np.empty((len(texts), 2))
        order = np.argsort([len(text) for text in texts]) if by_length else np.arange(len(texts))
        for rows in np.array_split(order, -(-len(texts) // (64 if by_length else BATCH))):
            some = [texts[row] for row in rows]
            batch = pipeline.tokenizer(some, padding=True, return_tensors="pt")
            outputs[rows] = pipeline.model(**batch).logits.double().softmax(-1)
        return outputs

    return predict


@cache
def distilbert():
    import torch

    pipeline = limette.from_pretrained(SST2, device="cpu", dtype=getattr(torch, precision()))
    predict = remembered(f"distilbert-{precision()}", in_padded_batches(pipeline, by_length=True))
    return Workload("SST-2, DistilBERT", "text", predict, list(SENTENCES), expensive=True)


@cache
def resnet(remember=True, size=112):
    """ResNet-50 on small square crops, reduced to each photograph's class against the rest."""
    import torch
    from PIL import Image, ImageOps
    from transformers import AutoModelForImageClassification

    dtype = getattr(torch, precision()) if remember else torch.float32
    network = AutoModelForImageClassification.from_pretrained(RESNET, dtype=dtype)
    network.to(memory_format=torch.channels_last)
    mean, spread = torch.tensor([0.485, 0.456, 0.406]), torch.tensor([0.229, 0.224, 0.225])
    files = (Image.open(data_file(name)).convert("RGB") for name in PHOTOS)
    photos = [np.asarray(ImageOps.fit(file, (size, size))) for file in files]

    @torch.inference_mode()
    def probabilities(images):
        pixels = ((torch.from_numpy(np.stack(images)) / 255 - mean) / spread).to(dtype)
        logits = [network(batch.permute(0, 3, 1, 2)).logits for batch in pixels.split(32)]
        return torch.cat(logits).double().softmax(-1).numpy()

    classes = np.unique(probabilities(photos).argmax(axis=1))

    def predict(images):
        kept = probabilities(images)[:, classes]
        return np.column_stack([kept, 1 - kept.sum(axis=1)])

    function = remembered(f"resnet{size}-{precision()}", predict) if remember else predict
    return _Photographs("Photographs, ResNet-50", "image", function, photos, expensive=True)


class _Photographs(Workload):
    def target(self, instance):
        """The predicted class, not the column that holds all the others."""
        return int(self.predict(instance[None])[0, :-1].argmax())


@cache
def digits():
    from sklearn.datasets import load_digits
    from sklearn.neural_network import MLPClassifier

    pixels, labels = load_digits(return_X_y=True)
    model = MLPClassifier((64,), max_iter=1000, alpha=0.1, random_state=0)
    model.fit(pixels[200:] / 16, labels[200:])
    # Four times the size, so that segments need not follow the model's pixels.
    images = [np.kron(image.reshape(8, 8) / 16, np.ones((4, 4))) for image in pixels[:200]]

    def predict(batch):
        small = np.asarray(batch).reshape(-1, 8, 4, 8, 4).mean(axis=(2, 4))
        return model.predict_proba(small.reshape(-1, 64))

    return Workload("Digits, MLP", "image", predict, images)
