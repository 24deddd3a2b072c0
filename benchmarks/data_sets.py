"""The page's list of data sets: where each file comes from, and the form that it must have."""

from benchmarks.studies import (
    ADULT,
    AMES,
    CLOTHING,
    PHOTOS,
    POSTS,
    REVIEWS,
    STUDIES,
    TITANIC,
    XQUAD,
)
from benchmarks.tables import markdown_table

_COPY = "Copy it unchanged"
_CAT, _COFFEE, _HOPPER, _FLOWER, _ROCKET, _TOWER = PHOTOS
# Files, with their origin and how to make them.
SOURCES = {
    (ADULT,): (
        "[UCI Adult](https://doi.org/10.24432/C5XW20), by Barry Becker and Ronny Kohavi (1996). "
        "CC BY 4.0",
        "Take `adult.data` (32,561 rows), remove the space after each comma, and put the header "
        "below on top",
    ),
    (AMES,): (
        "[House sales in Ames, Iowa](https://jse.amstat.org/v19n3/decock.pdf), by Dean De Cock "
        "(2011). Published for teaching, with no open licence stated",
        "Take the copy in [wblakecannon/ames](https://github.com/wblakecannon/ames) and drop its "
        "unnamed index column. That leaves 2,930 rows and 82 columns, with `Order`, `PID` and "
        "`SalePrice`",
    ),
    (TITANIC,): (
        "[Kaggle's Titanic](https://www.kaggle.com/c/titanic), under its competition rules",
        "Rename `train.csv` (891 rows)",
    ),
    (POSTS,): (
        "[20 Newsgroups](http://qwone.com/~jason/20Newsgroups/), collected by Ken Lang (1995) and "
        "split by date by Jason Rennie. No licence is stated for this split",
        "Take `alt.atheism` and `soc.religion.christian` from scikit-learn's `fetch_20newsgroups`, "
        "with headers and in its default order: 1,079 `train` posts, then 717 `test`. Each has "
        "`split`, `label` (the group) and `text`",
    ),
    REVIEWS: (
        "[Multi-Domain Sentiment](https://www.cs.jhu.edu/~mdredze/datasets/sentiment/), by "
        "Blitzer, Dredze and Pereira (2007). No licence stated",
        "From `processed_acl`, take 1,000 `negative` reviews, then 1,000 `positive`. Each has that "
        "`label`, and a `text` of its features without `_`, each repeated by its count",
    ),
    (CLOTHING,): (
        "Women's E-Commerce Clothing Reviews, published on Kaggle by nicapotato. Said to be CC0",
        "Join the validation and test parts of the copy in "
        "[georgian-io/Multimodal-Toolkit](https://github.com/georgian-io/Multimodal-Toolkit) "
        "(4,698 rows). Only `Review Text` is read",
    ),
    (XQUAD,): (
        "[XQuAD](https://github.com/google-deepmind/xquad), by Artetxe, Ruder and Yogatama (2020), "
        "from SQuAD 1.1 (Rajpurkar et al., 2016). CC BY-SA 4.0",
        "Take 32 articles of the English file. Each has its `title`, `paragraphs` and `questions`, "
        "and each question its `question`, `answer`, `paragraph` and `start` within that",
    ),
    (_CAT,): ("scikit-image's sample data, by Stefan van der Walt. CC0", _COPY),
    (_COFFEE,): ("scikit-image's sample data, by Rachel Michetti. CC0", _COPY),
    (_ROCKET,): ("scikit-image's sample data, by SpaceX. Public domain", _COPY),
    (_HOPPER,): ("Matplotlib's sample data, by the US Navy. Public domain", _COPY),
    (_TOWER,): (
        "scikit-learn's sample data, by "
        "[danielbuechele](https://www.flickr.com/photos/danielbuechele/6061409035/). CC BY 2.0",
        _COPY,
    ),
    (_FLOWER,): (
        "scikit-learn's sample data, by "
        "[vultilion](https://www.flickr.com/photos/vultilion/6056698931/). CC BY 2.0",
        _COPY,
    ),
}
_ADULT_HEADER = (
    "age,workclass,fnlwgt,education,education-num,marital-status,occupation,relationship,race,sex,"
    "capital-gain,capital-loss,hours-per-week,native-country,income"
)


def _row(files, origin, recipe):
    readers = [study for study in STUDIES.values() if files[0] in study.files]
    needed = "`bench-long`" if all(study.long for study in readers) else "`bench`"
    return ", ".join(f"`{name}`" for name in files), needed, origin, recipe


def section():
    """The list as Markdown."""
    rows = [_row(files, *source) for files, source in SOURCES.items()]
    table = markdown_table(("File", "For", "Origin", "To make it"), rows, numbers=False)
    return f"""\
## Data sets

The repository holds no data. Put these files in one folder, and name it in `LIMETTE_DATA`. A study
that lacks one is skipped, and the others still run. A `.gz` file is compressed with gzip, and a
`.jsonl` file holds one JSON object a line, in UTF-8.

{table}
Adult's header is:

```text
{_ADULT_HEADER}
```

Breast cancer and Digits come with scikit-learn. Some long studies also download networks from
Hugging Face: `distilbert/distilbert-base-uncased-finetuned-sst-2-english`, `microsoft/resnet-50`,
`google/flan-t5-small` and `HuggingFaceTB/SmolLM2-135M-Instruct`.
"""
