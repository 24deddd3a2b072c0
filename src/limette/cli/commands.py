"""`explain` and `report`, which run a model. Their docstrings are their help."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import Literal

from limette import Explanation, LimetteError
from limette.cli.flags import AnyText, Flags, Paths, QuestionFlags
from limette.cli.messages import note, tell_notes
from limette.cli.questions import Questions
from limette.cli.request import Request
from limette.cli.results import DATA_FORMATS, check_destinations, present, present_many
from limette.cli.subjects import prepare
from limette.cli.workers import check_workers, executor
from limette.errors import OutOfCallsError, add_note, check_count
from limette.render.saving import SUFFIXES as ONE_FORMATS
from limette.render.saving_many import SUFFIXES as MANY_FORMATS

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
    id: str | None = None,
    out: Paths = (),
    json: bool = False,
    no_instance: bool = False,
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
        id: The column that says whose row, text or prompt it is, for the result to name.
        out: Files to write as well: .html, .png, .svg, .pdf or .json.
        json: Print the JSON form alone.
        no_instance: Leave the row, text or picture out of all that is printed and written, but for
            the features shown.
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
        ids=id,
    )
    check_destinations(out, ONE_FORMATS, request.inputs())
    questions = Questions(asking, request)
    # What a model prints is no part of the result.
    with _presenting_what_there_is(out, json, no_instance), redirect_stdout(sys.stderr):
        subject = prepare(
            request, "--table, --text, --text-file, --prompt-file, --series or --image"
        )
        instance = subject.instance(position := _position(row, len(subject.instances)))
        explanation = subject.explainer.explain(instance, **subject.options)
    if id is not None and subject.ids is not None:
        explanation = replace(explanation, id=subject.ids[position])
    tell_notes()
    try:
        with redirect_stdout(sys.stderr):
            for answer in questions.answers(subject, instance, explanation):
                explanation = explanation.including(answer)
    finally:  # What has been paid for is kept.
        present(explanation, out, json, no_instance)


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
    id: str | None = None,
    pick: int = 5,
    limit: int | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
    checkpoint: Path | None = None,
    on_error: Literal["raise", "skip"] = "raise",
    no_instance: bool = False,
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
        id: The column that says whose row, text or prompt each is. By default they are numbered.
        pick: How many representative explanations to pick.
        limit: Explain only this many, from the start.
        jobs: How many processes share the work.
        scheduler: In place of `--jobs`, the address of a Dask scheduler.
        checkpoint: A file that keeps finished work. The same command resumes from it.
        on_error: `skip` leaves out a row, text or image that keeps failing, and says why.
        no_instance: Leave the rows, texts or pictures out of the results, but for the features
            shown. A checkpoint still holds them.
    """
    request = Request(
        model=model,
        table=table,
        text_file=text_file,
        prompt_file=prompt_file,
        series=series,
        images=image,
        flags=flags,
        ids=id,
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
                ids=None if subject.ids is None else subject.ids[:limit],
                **subject.options,
            )
    present_many(many._shared(not no_instance), pick, out)


def _position(row: int | None, count: int) -> int:
    if row is None and count > 1:
        note(f"Explaining row 0 of {count:,}. Choose another with --row.")
    if row is not None and not 0 <= row < count:
        raise LimetteError(f"There is no --row {row}: rows count from 0 to {count - 1}.")
    return row or 0


@contextmanager
def _presenting_what_there_is(
    paths: tuple[Path, ...], as_json: bool, no_instance: bool
) -> Iterator[None]:
    """The explanation so far would end with this process. Its own warning says that it is cut."""
    try:
        yield
    except (Exception, KeyboardInterrupt) as error:
        if isinstance(so_far := getattr(error, "explanation", None), Explanation):
            notes = getattr(error, "__notes__", [])
            notes[:] = [own for own in notes if "this error's `explanation`" not in own]
            if isinstance(error, KeyboardInterrupt | OutOfCallsError):
                tell_notes()
                present(so_far, paths, as_json, no_instance)
                add_note(
                    error, f"This is the explanation so far, from {so_far.model_calls:,} calls."
                )
        raise
