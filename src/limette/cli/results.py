"""Printing and saving results."""

import itertools
import os
import sys
from collections.abc import Sequence
from json import dumps
from pathlib import Path

from limette import Explanation, Explanations, LimetteError
from limette.cli.advice import advised_flags
from limette.cli.extras import require
from limette.cli.messages import tell
from limette.explanation.finding import Finding
from limette.explanation.withholding import without_instance
from limette.render.formats import column_format, counted, short
from limette.render.model import overview
from limette.render.model.lines import Lines, outcome

DATA_FORMATS = (".jsonl", ".csv", ".parquet")
_FEATURES_SHOWN = 10


def check_destinations(paths: Sequence[Path], formats: Sequence[str], kept: Sequence[Path]) -> None:
    """Refuse, before the work, files that could not be written or would replace one of `kept`."""
    for path in paths:
        if path.suffix.lower() not in formats:
            raise LimetteError(f"--out {str(path)!r} must end in one of {', '.join(formats)}.")
        if path.suffix.lower() == ".parquet":
            require("Writing a Parquet file", "files", "pyarrow")
        if path.is_dir() or not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
            raise LimetteError(
                f"Cannot write {str(path)!r}. Give --out a file in a folder that exists and that "
                "you may write to."
            )
        if path.resolve() in [other.resolve() for other in kept]:
            raise LimetteError(f"--out would overwrite {str(path)!r}, an input. Choose another.")


def save(result: Explanation | Explanations | Finding, path: Path) -> None:
    """Write one file, and say so."""
    result.save(path)
    tell(f"Wrote {path}")


def rescue(finished: Explanations, out: Path, checkpoint: Path | None) -> str:
    """Keep what a report had finished when it failed, and say where it is."""
    count = f"The {counted(len(finished), 'explanation')} finished so far"
    if checkpoint is not None:
        return f"Run the command again to resume from {str(checkpoint)!r}."
    endings = (f".partial{f'-{n}' if n > 1 else ''}.jsonl" for n in itertools.count(1))
    path = next(path for path in map(out.with_suffix, endings) if not path.exists())
    try:
        finished.save(path)
    except (LimetteError, OSError):
        return f"{count} could not be saved."
    return (
        f"{count} went to {str(path)!r}, which `limette show` opens. "
        "With --checkpoint, a run can resume."
    )


def present(
    result: Explanation | Finding, paths: Sequence[Path], as_json: bool, no_instance: bool
) -> None:
    """Save one result, and print it."""
    if no_instance and isinstance(result, Explanation):
        result = without_instance(result)
    for path in paths:
        save(result, path)
    print(dumps(result.to_dict(), allow_nan=False) if as_json else result)
    if not as_json and (advised := advised_flags(getattr(result, "warnings", ()))):
        sys.stdout.flush()
        tell(f"Note: As flags, what the warnings suggest is {', '.join(advised)}.")


def present_many(many: Explanations, pick: int, paths: Sequence[Path]) -> None:
    """Save the report, or all the data, and print what they say in brief."""
    # The data first, so that a summary that cannot be made does not cost the work.
    data = [path for path in paths if path.suffix.lower() in DATA_FORMATS]
    for path in data:
        save(many, path)
    comparable = overview.are_comparable(many)
    picks = many.pick(pick) if comparable else many
    for path in paths:
        if path not in data:
            save(picks, path)
    warned = sum(map(bool, many._values("warnings")))
    print(
        f"Explanations: {len(many):,}. Model calls: {many.model_calls:,}. "
        f"With warnings: {warned:,}. {overview.exact_note(many)}".strip()
    )
    if many.skipped:
        print(f"\nSkipped: {len(many.skipped):,}", *overview.skip_lines(many), sep="\n  ")
    if not comparable:
        return
    matrix = many._matrix
    print(f"\nMean absolute weight, in {overview.quantity(many)}")
    figure = column_format(matrix.mean_abs, signed=False)
    for number in matrix.ranked[:_FEATURES_SHOWN]:
        print(f"  {figure(matrix.mean_abs[number]):>9}  {short(matrix.names[number])}")
    if caution := matrix.caution():
        print(f"Warning: {caution}")
    print("\nImportance, which the picks go by")
    for name, importance in list(many.importance().items())[:_FEATURES_SHOWN]:
        print(f"  {importance:>#9.4g}  {short(name)}")
    for title, shares in overview.breakdowns(many):
        print(f"\n{title}: {overview.BREAKDOWN_NOTE}")
        print(*(f"  {part:>9.0%}  {short(name)}" for name, part in shares), sep="\n")
    print("\nPicks: the rows that together cover the most importance")
    print(f"A weight above 0: {overview.directions(many)[0]}.")
    lines = Lines(picks)
    for place, item in enumerate(picks):
        leading = (f"{short(name, 40)} ({weight:+.3g})" for name, weight in item.as_list()[:3])
        print(f"  {lines.id_at(place):>9}  {outcome(item)}: {', '.join(leading)}")
