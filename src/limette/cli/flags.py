"""The flags that commands share. Each class is one panel of the help, which its docstring fills."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Group, Parameter, Token

from limette import LimetteError

Several = Annotated[tuple[str, ...], Parameter(consume_multiple=True, show_default=False)]
Paths = Annotated[tuple[Path, ...], Parameter(consume_multiple=True, show_default=False)]
AnyText = Annotated[str | None, Parameter(allow_leading_hyphen=True)]


def _number_or_word(_: object, tokens: Sequence[Token]) -> float | str:
    """The library says which words it knows."""
    try:
        return float(tokens[0].value)
    except ValueError:
        return tokens[0].value


class _Unstated:
    """Marks a default that some kinds of data do not share, to tell it from a flag's value."""


class _UnstatedNumber(_Unstated, float):
    pass


class _UnstatedWord(_Unstated, str):
    pass


def stated(**values: Any) -> dict[str, Any]:
    """Those that are not such defaults."""
    return {name: value for name, value in values.items() if not isinstance(value, _Unstated)}


_TOLERANCE = _UnstatedNumber(0.05)
_LINK: Any = _UnstatedWord("identity")
_UNIT: Any = _UnstatedWord("word")
_FILL = _UnstatedWord("mean")


def _panel(title: str) -> Parameter:
    return Parameter(name="*", group=Group.create_ordered(title))


@_panel("The model")
@dataclass(frozen=True, kw_only=True)
class ModelFlags:
    """How to load and call the model.

    Args:
        trust: Load a pickle, or types that skops does not trust. Either can run any code.
        class_names: A name for each of the model's outputs, in order.
        task: Whether outputs are probabilities or plain numbers, where the model does not tell.
        activation: Turns raw scores into probabilities.
        threshold: The probability of the second of two classes from which it is predicted.
        batch_size: The most inputs in one call.
        device: Where an `hf:` model runs, such as `cuda`.
    """

    trust: bool = False
    class_names: Several = ()
    task: Literal["classification", "regression"] | None = None
    activation: Literal["softmax", "sigmoid"] | None = None
    threshold: float | None = None
    batch_size: int | None = None
    device: str | None = None


@_panel("A slow or paid model")
@dataclass(frozen=True, kw_only=True)
class RemoteFlags:
    """The options of `Remote`.

    Args:
        remote: MODEL is a function, plain or async, of one input. The other flags here need this,
            or a `chat:` model.
        concurrency: The most calls at once, in each process.
        retries: How often to repeat a call whose error may heal.
        per_minute: The most calls to start in a minute.
        cache: A SQLite file that keeps each answer, so that none is paid for twice.
        cache_name: What the cache knows the model by. By default, its code and settings.
        max_calls: A cap on all calls, retries included.
        timeout: The seconds after which a call counts as failed.
    """

    remote: bool = False
    concurrency: int = 8
    retries: int = 6
    per_minute: float | None = None
    cache: Path | None = None
    cache_name: str | None = None
    max_calls: int | None = None
    timeout: float = 120.0


@_panel("The explanation")
@dataclass(frozen=True, kw_only=True)
class MethodFlags:
    """The options of `explain`.

    Args:
        target: The label to explain. By default the predicted one; in a report on two classes,
            the second. For a prompt, a phrase of the answer.
        num_features: How many features to show, or `all`.
        selection: Choose that many features, and refit on them alone.
        num_samples: A fixed number of model calls. By default the budget adapts.
        tolerance: Stop when every interval is within this share of the largest weight. For a
            slow model, `ranking` stops once the three leading features are settled. That is the
            default for prompts.
        max_samples: Where an adapting budget stops regardless.
        max_seconds: Give the answer so far after this long. In a report, for each instance.
        link: `logit` explains log-odds, and `auto` does where they are exact or fit better. That is
            the default for prompts.
        interactions: Add up to this many pairs of features.
        kernel: `shapley` makes the weights Shapley values, which add up to the prediction.
        kernel_width: How far the neighborhood reaches.
        seed: The same seed gives the same answer.
        progress: Show a progress bar. By default, long work shows one on a terminal.
    """

    target: AnyText = None
    num_features: str = "10"
    selection: Literal["highest_weights", "forward", "lasso_path"] | None = None
    num_samples: int | None = None
    tolerance: Annotated[float | str, Parameter(converter=_number_or_word)] = _TOLERANCE
    max_samples: int | None = None
    max_seconds: float | None = None
    link: Literal["identity", "logit", "auto"] = _LINK
    interactions: int = 0
    kernel: Literal["shapley"] | None = None
    kernel_width: float | None = None
    seed: int = 0
    progress: Annotated[bool | None, Parameter(negative="--no-progress")] = None


@_panel("What would change it, and when it holds")
@dataclass(frozen=True, kw_only=True)
class QuestionFlags:
    """The options of `what_if` and `rule`.

    Args:
        what_if: Add the smallest changes that give another decision.
        to: The label to reach, or a range of the explained output, as `LOW..HIGH`. Either end may
            be left out.
        count: How many results to look for.
        change: The only columns, groups, words, segments or windows that may change.
        keep: Those that may not. Unlike those of `--fixed`, they still get weights.
        ranges: What a column may change to: `COLUMN=up`, `COLUMN=down`, `COLUMN=LOW..HIGH` or
            `COLUMN=VALUE,VALUE`.
        rule: Add a short rule under which the decision holds.
        within: In place of a decision, the range that the explained output must stay in.
        precision: The share of inputs that meet the rule in which it must hold.
        max_conditions: How many a short rule may have.
    """

    what_if: bool = False
    to: AnyText = None
    count: int = 3
    change: Several = ()
    keep: Several = ()
    ranges: Several = ()
    rule: bool = False
    within: AnyText = None
    precision: float = 0.95
    max_conditions: int = 5


@_panel("Tables")
@dataclass(frozen=True, kw_only=True)
class TableFlags:
    """Which columns the model gets, of which types, and how they are varied.

    Args:
        background: The rows to compare with, usually the training rows. By default, `--table`.
        neighborhood: What a weight means: the row's value, its bin, or a slope.
        bins: `quartile`, `decile` or a count.
        exact: Insist on exact weights, or always sample. By default, exact where possible.
        categorical: Columns whose numbers are codes.
        group: Columns that are one feature, as `NAME=COLUMN,COLUMN`.
        groups: `auto` makes one feature of columns that only occur in certain combinations, such as
            one-hot columns or a total and its parts. `none` omits the warning about them.
        text_columns: Columns whose words are features.
        fixed: Columns, groups or channels that are never changed.
        drop: Columns to leave out, for a model that does not name its own.
        as_array: Give a function a NumPy array, not a pandas frame.
        as_text: Columns to read as text, exactly as typed.
        as_number: Columns to read as numbers, leading zeros or not.
        missing: Every spelling of a missing value, such as `NA '?'`. An empty cell always is one.
        strip: Take the spaces off both ends of every cell.
    """

    background: Path | None = None
    neighborhood: Literal["values", "bins", "slopes"] = "values"
    bins: str = "quartile"
    exact: Annotated[bool | None, Parameter(negative="--no-exact")] = None
    categorical: Several = ()
    group: Several = ()
    groups: Literal["auto", "none"] | None = None
    text_columns: Several = ()
    fixed: Several = ()
    drop: Several = ()
    as_array: bool = False
    as_text: Several = ()
    as_number: Several = ()
    missing: Several = ()
    strip: bool = False


@_panel("Texts")
@dataclass(frozen=True, kw_only=True)
class TextFlags:
    """Where the texts are, and what a feature is.

    Args:
        column: The column of `--text-file`. By default its only one, or `text`.
        lines: Each line of a plain `--text-file` is a text of its own.
        unit: What a feature is. For prompts: `sentence` (their default), `word` or `document`.
        tokenizer: In place of `--unit`, a regular expression that matches tokens.
        positional: Make each occurrence of a token a feature of its own.
        mask: What takes a removed token's place. By default, nothing.
    """

    column: str | None = None
    lines: bool = False
    unit: Literal["word", "sentence", "character", "document"] = _UNIT
    tokenizer: AnyText = None
    positional: bool = False
    mask: AnyText = None


@_panel("Prompts")
@dataclass(frozen=True, kw_only=True)
class PromptFlags:
    """How a language model is asked.

    Args:
        template: A text with `{context}` and `{question}` in it, which joins the two.
        max_new_tokens: Where the model's answer is cut off. By default 128 for an `hf:` model.
        base_url: The address of a `chat:` model, such as `http://127.0.0.1:8000/v1`. Its key is
            read from `OPENAI_API_KEY`.
    """

    template: AnyText = None
    max_new_tokens: int | None = None
    base_url: str | None = None


@_panel("Images")
@dataclass(frozen=True, kw_only=True)
class ImageFlags:
    """What a feature is, and what hides it.

    Args:
        segments: About how many, or `slic`, `quickshift`, `felzenszwalb` or `grid`.
        fill: What hides a segment: `mean`, `blur`, a colour, or a grey from 0 to 255. Of a series
            it is `blend`, `data`, `average`, `interpolate`, `mean` or a number.
    """

    segments: str | None = None
    fill: str = _FILL


@_panel("Time series")
@dataclass(frozen=True, kw_only=True)
class SeriesFlags:
    """How `--series` is laid out, and what a feature is.

    Args:
        time: The column of times. By default, the first that holds dates.
        series_id: The column that tells several series apart.
        wide: Each row is a whole series, and each column a step.
        windows: How many; or `changes`; or the steps or times at which a new one begins.
        by: What a feature is.
        channels_first: The model takes arrays of (channels, steps), not of (steps, channels).
    """

    time: str | None = None
    series_id: str | None = None
    wide: bool = False
    windows: Several = ()
    by: Literal["window", "channel", "both"] = "window"
    channels_first: bool = False


@dataclass(frozen=True, kw_only=True)
class FileFlags:
    """How one file is written.

    Args:
        encoding: Such as `cp1252` or `cp932`. By default, Unicode.
        delimiter: The character between cells, or `tab`. By default it is detected.
        decimal: The decimal mark: a dot, or a comma. By default, the one that fits a column.
        thousands: The mark between thousands.
        date_format: The spelling of dates, such as `%d/%m/%Y`, where they have two readings.
        skip_rows: How many lines to skip before the header.
        skip_footer: How many rows to leave out at the end, such as totals. With 0, the last row is
            data whatever it looks like.
        no_header: There is no header, and the columns are the model's, in order.
        sheet: The sheet of an .xlsx file that has several.
    """

    encoding: str | None = None
    delimiter: str | None = None
    decimal: Annotated[Literal[".", ","] | None, Parameter(show_choices=False)] = None
    thousands: str | None = None
    date_format: str | None = None
    skip_rows: int = 0
    skip_footer: int | None = None
    no_header: bool = False
    sheet: str | None = None


MainFile = Annotated[
    FileFlags, _panel("The file's format (for the background: --background-encoding, and so on)")
]
BackgroundFile = Annotated[
    FileFlags,
    Parameter(name="*", show=False, name_transform=lambda name: flag(f"background_{name}")[2:]),
]


def flag(name: str) -> str:
    """A field's flag."""
    return f"--{name.replace('_', '-')}"


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Flags:
    """All that `explain` and `report` have in common."""

    loading: ModelFlags = field(default_factory=ModelFlags)
    calling: RemoteFlags = field(default_factory=RemoteFlags)
    method: MethodFlags = field(default_factory=MethodFlags)
    for_tables: TableFlags = field(default_factory=TableFlags)
    for_texts: TextFlags = field(default_factory=TextFlags)
    for_prompts: PromptFlags = field(default_factory=PromptFlags)
    for_images: ImageFlags = field(default_factory=ImageFlags)
    for_series: SeriesFlags = field(default_factory=SeriesFlags)
    main_file: MainFile = field(default_factory=FileFlags)
    background_file: BackgroundFile = field(default_factory=FileFlags)


def refuse_unused(flags: Any, needs: str, prefix: str = "") -> None:
    """Refuse any of these flags, which would otherwise be ignored."""
    for option in fields(flags):
        if getattr(flags, option.name) != option.default:
            raise LimetteError(f"{flag(prefix + option.name)} applies only with {needs}.")


def count_or_name(value: str | None) -> Any:
    """The value of a flag that takes a whole number or a word."""
    return int(value) if value and value.removeprefix("-").isdecimal() else value
