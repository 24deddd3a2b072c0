"""`show` and `compare`, which need no model. Their docstrings are their help."""

from pathlib import Path
from typing import Any

from limette import Explanation, Explanations, LimetteError, load
from limette.cli.flags import AnyText, Paths
from limette.cli.messages import tell
from limette.cli.results import check_destinations, present, present_many
from limette.errors import check_count
from limette.explanation.finding import Finding
from limette.explanation.ids import id_text
from limette.render.findings import SUFFIXES as FINDING_FORMATS
from limette.render.saving import SUFFIXES as ONE_FORMATS
from limette.render.saving_many import SUFFIXES as MANY_FORMATS


def show(
    file: Path,
    /,
    *,
    out: Paths = (),
    row: int | None = None,
    id: AnyText = None,
    pick: int = 5,
    json: bool = False,
    no_instance: bool = False,
) -> None:
    """Print saved explanations, or write them in another format. It needs no model.

    Args:
        file: A .json file from `explain`, a .jsonl file from `report`, or saved what-ifs, a rule or
            groups.
        out: Files to write, in the formats of `explain` or of `report`.
        row: Of a .jsonl file, show alone the explanation of this row, counted from 0.
        id: Likewise, the one that has this id.
        pick: Of a .jsonl file, how many representative explanations to pick.
        json: Print one explanation's JSON form alone.
        no_instance: Leave out the rows, texts or pictures, but for the features shown.
    """
    if row is not None and id is not None:
        raise LimetteError("Choose one explanation with --row or with --id, not with both.")
    saved: Any = load(file)
    if id is not None:
        row = _position_of(id, saved, file)
    if row is not None:
        saved = _at(row, saved, file)
    if no_instance and isinstance(saved, Finding):
        raise LimetteError("--no-instance is for explanations. Add this to one with `including`.")
    if isinstance(saved, Explanation | Finding):
        formats = FINDING_FORMATS if isinstance(saved, Finding) else ONE_FORMATS
        check_destinations(out, formats, [file])
        present(saved, out, json, no_instance)
    elif json:
        raise LimetteError("--json prints one explanation. Choose it with --row or --id.")
    else:
        check_destinations(out, MANY_FORMATS, [file])
        present_many(saved._shared(not no_instance), check_count("--pick", pick), out)


def compare(before: Path, after: Path, /, *, out: Paths = ()) -> None:
    """Compare two cohorts, or two versions of a model on the same rows. It needs no model.

    For example: `limette compare old.jsonl new.jsonl --out changes.html`

    Args:
        before: A .jsonl file from `report`.
        after: Another, explained with the same options.
        out: Files to write as well: the page (.html), or each column's change (.csv).
    """
    from limette.render.model import comparison

    check_destinations(out, comparison.SUFFIXES, [before, after])
    found = _many(before).compare(_many(after))
    for path in out:
        comparison.save(found, path, (str(before), str(after)))
        tell(f"Wrote {path}")
    print(found)


def _many(file: Path) -> Explanations:
    if file.suffix.lower() == ".jsonl" and isinstance(saved := load(file), Explanations):
        return saved
    raise LimetteError(f"{str(file)!r} is no .jsonl file. Write one with `limette report --out`.")


def _position_of(wanted: str, saved: object, file: Path) -> int:
    if not isinstance(saved, Explanations) or saved._ids is None:
        raise LimetteError(f"{str(file)!r} has no ids. Choose with --row, or give `report` --id.")
    ids = {position: id_text(own) for position, own in saved._ids_by_position().items()}
    positions = [position for position, own in ids.items() if own == wanted.strip()]
    if not positions:
        held = ", ".join(map(repr, list(ids.values())[:3]))
        raise LimetteError(f"{str(file)!r} has no id {wanted!r}. Its ids are such as {held}.")
    if positions[1:]:
        rows = ", ".join(map(str, positions[:5]))
        raise LimetteError(f"Several rows have the id {wanted!r}: {rows}. Choose one with --row.")
    return positions[0]


def _at(row: int, saved: Any, file: Path) -> Explanation:
    indices = saved.indices if isinstance(saved, Explanations) else ()
    if isinstance(saved, Explanations) and row in saved.skipped:
        raise LimetteError(f"Row {row} of {str(file)!r} was skipped: {saved.skipped[row]}")
    if row not in indices:
        held = f"rows {min(indices)} to {max(indices)}" if indices else "no numbered rows"
        raise LimetteError(f"{str(file)!r} has no row {row}: it has {held}. Check --row.")
    found: Explanation = saved[indices.index(row)]
    return found
