"""How much the study of trees measures."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Size:
    """The counts behind each table.

    Attributes:
        catboost_trees: None for CatBoost's default.
        forest_trees: In each forest.
        bulk_rows: Rows for `explain_many`.
        bulk_rounds: Turns of each tool on them.
        lime_rows: Those of them that `lime` gets.
        shap_seconds: The least time for which shap gets rows, until it has them all.
        rounds: Turns of each tool on single rows, and on first answers.
        rows_a_round: Single rows in each turn.
        judged_rows: Rows on which the error is measured.
        seeds: Runs on each of them.
        long_run: Samples that stand for the true weights, where none are exact.
        parquet_rows: Rows of each file.
    """

    catboost_trees: int | None = None
    forest_trees: int = 100
    bulk_rows: int = 5000
    bulk_rounds: int = 3
    lime_rows: int = 20
    shap_seconds: float = 1.0
    rounds: int = 5
    rows_a_round: int = 4
    judged_rows: int = 10
    seeds: int = 2
    long_run: int = 2**18
    parquet_rows: tuple[int, ...] = (100_000, 1_000_000)


FULL = Size()
QUICK = Size(
    catboost_trees=10,
    forest_trees=3,
    bulk_rows=4,
    bulk_rounds=1,
    lime_rows=1,
    shap_seconds=0,
    rounds=1,
    rows_a_round=1,
    judged_rows=1,
    seeds=1,
    long_run=2**15,
    parquet_rows=(2, 6),
)
