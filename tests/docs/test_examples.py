import re

from tests.docs.examples import printed_by


def bars(printed):
    """The words that stand before a weight, in order."""
    return re.findall(r"^ *(\S+) +[^\w\n]*[+−-]\d\.\d+", printed, re.MULTILINE)


def test_sex_and_class_lead_on_the_titanic(data_dir):
    printed = printed_by("titanic.py", data_dir / "titanic.csv")
    columns = ["Sex = ", "Pclass = ", "Embarked = ", "Age ", "Fare = ", "Cabin "]
    shown = sorted((column for column in columns if column in printed), key=printed.index)
    assert shown[:2] == ["Sex = ", "Pclass = "]


def test_quality_and_size_set_the_price_of_a_house(data_dir):
    printed = printed_by("ames.py", data_dir / "ames_housing.csv.gz")
    for description in ["Overall Qual = 10", "Gr Liv Area = ", "Overall Qual > 7"]:
        assert description in printed


def test_the_newsgroups_forest_leans_on_header_words(data_dir):
    printed = printed_by("newsgroups.py", data_dir / "newsgroups_atheism_christian.jsonl.gz")
    assert {"Posting", "Host", "NNTP"} <= set(bars(printed))


def test_japanese_sentences_are_explained_by_their_words(data_dir):
    printed = printed_by("japanese.py", data_dir / "ja_chabsa.jsonl.gz")
    assert {"減", "増"} <= set("".join(bars(printed)))


def test_stars_and_words_share_a_chart_in_the_clothing_reviews(data_dir):
    printed = printed_by("clothing.py", data_dir / "clothing_reviews.csv.gz")
    chart = printed[printed.index("Weights") : printed.index("Baseline")]
    assert "Rating = 3" in chart
    assert "” in Review Text" in chart
