"""Was it the stars or the words? A review and its columns, weighed on one scale.

Usage: python examples/clothing.py clothing_reviews.csv.gz [--out why.html]

The file is Women's E-Commerce Clothing Reviews, which nicapotato published on Kaggle.
"""

import argparse

import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import limette

TEXTS = ["Title", "Review Text"]
NUMBERS = ["Rating", "Age", "Positive Feedback Count"]
CATEGORIES = ["Department Name", "Division Name"]


def trained(path: str) -> tuple:
    """One pipeline of TF-IDF and numbers, its training rows, and the rows held out."""
    reviews = pd.read_csv(path).fillna(dict.fromkeys(TEXTS, ""))
    labels = reviews["Recommended IND"].map({0: "not recommended", 1: "recommended"})
    rows = reviews[NUMBERS + CATEGORIES + TEXTS]
    train, test, train_labels, _ = train_test_split(rows, labels, random_state=0)
    encoder = make_column_transformer(
        (StandardScaler(), NUMBERS),
        (OneHotEncoder(handle_unknown="ignore"), CATEGORIES),
        *((TfidfVectorizer(min_df=3), column) for column in TEXTS),
    )
    model = make_pipeline(encoder, LogisticRegression(C=5, max_iter=1000))
    return model.fit(train, train_labels), train, test


def main(path: str, out: str | None) -> None:
    """Explain a review of three stars, where the words have to decide."""
    model, train, test = trained(path)
    explainer = limette.TabularExplainer(model, train, text=TEXTS)
    explanation = explainer.explain(test[test["Rating"] == 3].iloc[0])
    print(explanation)
    if out:
        explanation.save(out)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", help="clothing_reviews.csv.gz")
    parser.add_argument("--out", help="a page or a figure to write")
    main(**vars(parser.parse_args()))
