"""`explain`, `report` and `show`. Their docstrings are their help."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from json import dumps
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from limette import Explanation, Explanations, LimetteError, load
from limette.cli.advice import advised_flags
from limette.cli.flags import AnyText, Flags, QuestionFlags
from limette.cli.messages import note, tell, tell_notes
from limette.cli.questions import Questions
from limette.cli.request import Request
from limette.cli.results import DATA_FORMATS, check_destinations, present_many, save
from limette.cli.subjects import prepare
from limette.cli.workers import check_workers, executor
from limette.errors import OutOfCallsError, add_note, check_count
from limette.explanation.finding import Finding
from limette.render.findings import SUFFIXES as FINDING_FORMATS
from limette.render.saving import SUFFIXES as ONE_FORMATS
from limette.render.saving_many import SUFFIXES as MANY_FORMATS

Paths = Annotated[tuple[Path, ...], Parameter(consume_multiple=True, show_default=False)]

_DEFAULTS, _NO_QUESTIONS = Flags(), QuestionFlags()


def explain(
    model: str,
    /,
    *,
    table: Path | None = None,
    text: AnyText = None,
    text_file: Path | None = None,
    prompt_file: Path | None = None,
    series: Path | None = None,
    image: Path | None = None,
    row: int | None = None,
    out: Paths = (),
    json: bool = False,
    flags: Flags = _DEFAULTS,
    asking: QuestionFlags = _NO_QUESTIONS,
) -> None:
    """Explain one prediction: of a row, a text, a series or an image; or an answer to a prompt.

    For example: `limette explain model.skops --table rows.csv --row 10 --out why.html`

    Args:
        model: `module:attribute`, `file.py:attribute`, `hf:NAME`, `chat:NAME`, or a .skops, .onnx,
            .joblib or .pkl file.
        table: A .csv, .tsv, .parquet, .jsonl or .xlsx file that holds the row. It may be gzipped.
        text: The text itself.
        text_file: A table with a column of texts, or a plain text file.
        prompt_file: A .jsonl file with a `question` and a `context`, `messages` or a `prompt` on
            each line, and optionally the `answer`; a table of those; or one plain text.
        series: A table with a row for each step of a time series, and a column for each channel.
        image: A picture file.
        row: Which row, text, prompt or series of the file, counted from 0. By default the first.
        out: Files to write as well: .html, .png, .svg, .pdf or .json.
        json: Print the JSON form alone.
    """
    request = Request(
        model=model,
        table=table,
        text=text,
        text_file=text_file,
        prompt_file=prompt_file,
        series=series,
        images=[] if image is None else [image],
        flags=flags,
    )
    check_destinations(out, ONE_FORMATS, request.inputs())
    questions = Questions(asking, request)
    # What a model prints is no part of the result.
    with _presenting_what_there_is(out, json), redirect_stdout(sys.stderr):
        subject = prepare(
            request, "--table, --text, --text-file, --prompt-file, --series or --image"
        )
        instance = subject.instance(_position(row, len(subject.instances)))
        explanation = subject.explainer.explain(instance, **subject.options)
    tell_notes()
    try:
        with redirect_stdout(sys.stderr):
            for answer in questions.answers(subject, instance, explanation):
                explanation = explanation.including(answer)
    finally:  # What has been paid for is kept.
        _present(explanation, out, json)


def report(
    model: str,
    /,
    *,
    out: Paths,
    table: Path | None = None,
    text_file: Path | None = None,
    prompt_file: Path | None = None,
    series: Path | None = None,
    image: Paths = (),
    pick: int = 5,
    limit: int | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
    checkpoint: Path | None = None,
    on_error: Literal["raise", "skip"] = "raise",
    flags: Flags = _DEFAULTS,
) -> None:
    """Explain every row, text, prompt or series of a file, and report on the model as a whole.

    For example: `limette report model.skops --table rows.csv --out model.html`

    Args:
        model: As for `explain`: a model file, `module:attribute`, `file.py:attribute`, `hf:NAME`
            or `chat:NAME`.
        out: Files to write: the report (.html), a plot (.png, .svg, .pdf), or every explanation
            (.jsonl, .csv, .parquet).
        table: The rows, as .csv, .tsv, .parquet, .jsonl or .xlsx.
        text_file: A table with a column of texts, or a plain text file with `--lines`.
        prompt_file: The prompts, as for `explain`.
        series: The time series, told apart by `--series-id`, or one a row with `--wide`.
        image: Picture files.
        pick: How many representative explanations to pick.
        limit: Explain only this many, from the start.
        jobs: How many processes share the work.
        scheduler: In place of `--jobs`, the address of a Dask scheduler.
        checkpoint: A file that keeps finished work. The same command resumes from it.
        on_error: `skip` leaves out a row, text or image that keeps failing, and says why.
    """
    request = Request(
        model=model,
        table=table,
        text_file=text_file,
        prompt_file=prompt_file,
        series=series,
        images=image,
        flags=flags,
    )
    check_count("--pick", pick)
    check_count("--limit", 1 if limit is None else limit)
    check_workers(jobs, scheduler, model)
    formats = (".html", *DATA_FORMATS) if image else MANY_FORMATS
    check_destinations(out, formats, request.inputs() + ([checkpoint] if checkpoint else []))
    with redirect_stdout(sys.stderr):
        subject = prepare(request, "--table, --text-file, --prompt-file, --series or --image")
        if text_file is not None and len(subject.instances) == 1:
            note("The file holds one text. If each line is a text of its own, pass --lines.")
        if series is not None and len(subject.instances) == 1:
            note("The file is read as one series. For several, pass --series-id or --wide.")
        tell_notes()
        with executor(jobs, scheduler, model) as workers:
            many = subject.explainer.explain_many(
                subject.instances[:limit],
                executor=workers,
                checkpoint=checkpoint,
                on_error=on_error,
                **subject.options,
            )
    present_many(many, pick, out)


def show(
    file: Path, /, *, out: Paths = (), row: int | None = None, pick: int = 5, json: bool = False
) -> None:
    """Print saved explanations, or write them in another format. It needs no model.

    Args:
        file: A .json file from `explain`, a .jsonl file from `report`, or saved what-ifs, a rule or
            groups.
        out: Files to write, in the formats of `explain` or of `report`.
        row: Of a .jsonl file, show this row's explanation alone.
        pick: Of a .jsonl file, how many representative explanations to pick.
        json: Print one explanation's JSON form alone.
    """
    saved: Any = load(file)
    if row is not None:
        indices = saved.indices if isinstance(saved, Explanations) else ()
        if isinstance(saved, Explanations) and row in saved.skipped:
            raise LimetteError(f"Row {row} of {str(file)!r} was skipped: {saved.skipped[row]}")
        if row not in indices:
            held = f"rows {min(indices)} to {max(indices)}" if indices else "no numbered rows"
            raise LimetteError(f"{str(file)!r} has no row {row}: it has {held}. Check --row.")
        saved = saved[indices.index(row)]
    if isinstance(saved, Explanation | Finding):
        formats = FINDING_FORMATS if isinstance(saved, Finding) else ONE_FORMATS
        check_destinations(out, formats, [file])
        _present(saved, out, json)
    elif json:
        raise LimetteError("--json prints one explanation. Choose it with --row.")
    else:
        check_destinations(out, MANY_FORMATS, [file])
        present_many(saved, check_count("--pick", pick), out)


def _position(row: int | None, count: int) -> int:
    if row is None and count > 1:
        note(f"Explaining row 0 of {count:,}. Choose another with --row.")
    if row is not None and not 0 <= row < count:
        raise LimetteError(f"There is no --row {row}: rows count from 0 to {count - 1}.")
    return row or 0


@contextmanager
def _presenting_what_there_is(paths: tuple[Path, ...], as_json: bool) -> Iterator[None]:
    """The explanation so far would end with this process. Its own warning says that it is cut."""
    try:
        yield
    except (Exception, KeyboardInterrupt) as error:
        if isinstance(so_far := getattr(error, "explanation", None), Explanation):
            notes = getattr(error, "__notes__", [])
            notes[:] = [own for own in notes if "this error's `explanation`" not in own]
            if isinstance(error, KeyboardInterrupt | OutOfCallsError):
                tell_notes()
                _present(so_far, paths, as_json)
                add_note(
                    error, f"This is the explanation so far, from {so_far.model_calls:,} calls."
                )
        raise


def _present(result: Explanation | Finding, paths: tuple[Path, ...], as_json: bool) -> None:
    for path in paths:
        save(result, path)
    print(dumps(result.to_dict(), allow_nan=False) if as_json else result)
    if not as_json and (advised := advised_flags(getattr(result, "warnings", ()))):
        sys.stdout.flush()
        tell(f"Note: As flags, what the warnings suggest is {', '.join(advised)}.")
