"""The table that opens the page. It quotes cells of the sections, and has no figures itself."""

import re
from dataclasses import dataclass

from benchmarks.tables import markdown_table, read_cell


@dataclass(frozen=True)
class Headline:
    """A question, and its answer's wording, whose gaps are filled by these (row, column) cells."""

    study: str
    question: str
    wording: str
    cells: tuple[tuple[str, str], ...]


def _down(column, *rows):
    return tuple((row, column) for row in rows)


def _across(row, *columns):
    return tuple((row, column) for column in columns)


_TREES_MEAN = "Geometric mean, one thread"
HEADLINES = (
    Headline(
        "trees",
        "Exact weights for many rows of a tree model, against a loop over `lime`",
        "{}× as fast",
        _across(_TREES_MEAN, "Times faster than `lime`"),
    ),
    Headline(
        "trees",
        "The same, against shap's `TreeExplainer`",
        "{}× as fast as with 100 background rows, {}× as with none",
        _across(_TREES_MEAN, "Times faster than shap, 100 rows", "Times faster than shap, none"),
    ),
    Headline(
        "trees",
        "One row of a tree model at every default, against `lime`",
        "{}× as fast",
        _across(_TREES_MEAN, "Default, times faster"),
    ),
    Headline(
        "trees",
        "A million rows to Parquet",
        "{} s, in {} MB",
        _across("1,000,000", "Seconds", "Peak memory, MB"),
    ),
    Headline(
        "ranking",
        'Model calls to find the three leading features, with `tolerance="ranking"`',
        "{}× fewer than `lime` on sentences, {}× on posts, {}× on photographs",
        _down("Times fewer", "SST-2, DistilBERT", "Newsgroups, forest", "Photographs, ResNet-50"),
    ),
    Headline(
        "prompts",
        "The sources of a language model's answer, against ContextCite",
        "{} of its time on SmolLM2, {} on flan-t5",
        _down("Share of the time", "SmolLM2-135M-Instruct", "flan-t5-small"),
    ),
    Headline(
        "what_if",
        "Columns that the best what-if changes, and its speed, against dice-ml's random method",
        "{} to its {}, {}× as fast",
        _across(
            "XGBoost, capital free, against dice-random",
            "Best, Limette",
            "Best, peer",
            "Times faster",
        ),
    ),
    Headline(
        "rules",
        "Rules whose precision holds on unseen rows, against anchor-exp",
        "{} to its {}, from {} of its model calls",
        (
            *_down("Holds", "XGBoost, Limette", "XGBoost, anchor-exp"),
            ("XGBoost", "Share of the inputs"),
        ),
    ),
    Headline(
        "series",
        "Time series whose leading window overlaps a planted shape",
        "{} with the default fill, {} with zeros",
        _across("All", '`"blend"`', "0"),
    ),
    Headline(
        "remote",
        "A server with 50 ms of latency, through `Remote` with 16 connections",
        '{}× as fast as one call at a time, {}× with `tolerance="ranking"`',
        _down("Times faster", "Defaults", '`tolerance="ranking"`'),
    ),
    Headline(
        "calls",
        "Model calls to reach `lime`'s error",
        "{}× fewer on tables, {}× on text, {}× on photographs",
        _down(
            "Times fewer",
            "Tables, geometric mean",
            "Text, geometric mean",
            "Photographs, ResNet-50",
        ),
    ),
    Headline(
        "coverage",
        "95% intervals that hold the converged weight",
        "{} on tables, {} on newsgroup posts, {} on photographs",
        _down("Covered", 'Tables, `"values"`', "Newsgroups, both models", "ResNet-50, 500 calls"),
    ),
    Headline(
        "faithfulness",
        "Agreement between seeds on Adult, less the best peer's",
        "{}",
        _across("Adult, XGBoost", "Limette's lead"),
    ),
    Headline(
        "own_time",
        "The explainer's own time, against `lime`'s",
        "{}× as fast on a table, {}× on a text, {}× on a photograph",
        _down(
            "Times faster",
            'Table of 30 columns, `"values"`, 10 features',
            "Text of 300 words, 10 features",
            "Photograph of 224 × 224, with segmentation",
        ),
    ),
    Headline(
        "compat_time",
        "The same, through `limette.compat`",
        "{}× as fast on a table, {}× on a text",
        _down("Times faster", "Table of 30 columns, 10 features", "Text of 300 words, 10 features"),
    ),
)


def figures(headline, section):
    """The cells that a headline quotes from its study's section. A missing one is None."""
    return [read_cell(section, *cell) for cell in headline.cells]


def _link(section):
    title = re.match(r"## (.+)", section)[1]
    anchor = re.sub(r"[^\w\- ]", "", title).replace(" ", "-").lower()
    return f"[{title}](#{anchor})"


def table(sections):
    """The headlines whose figures these sections hold."""
    rows = []
    for headline in HEADLINES:
        section = sections.get(headline.study, "")
        if all(found := figures(headline, section)):
            rows.append((headline.question, headline.wording.format(*found), _link(section)))
    return markdown_table(("Measure", "Limette", "Method and all figures"), rows, numbers=False)
