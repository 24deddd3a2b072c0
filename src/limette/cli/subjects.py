"""From the flags to an explainer, the instances to explain and the options of the call."""

import inspect
from collections.abc import Hashable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, cast

from limette import ImageExplainer, LimetteError, PromptExplainer, TabularExplainer, TextExplainer
from limette.cli.extras import require
from limette.cli.flags import (
    count_or_name,
    stated,
)
from limette.cli.messages import listed, note, quoted
from limette.cli.models import CHAT, as_remote, chat_model, load_model
from limette.cli.reading.names import Names, named
from limette.cli.reading.prompts import read_prompts
from limette.cli.reading.schema import schema_of
from limette.cli.reading.source import Source
from limette.cli.reading.texts import read_texts
from limette.cli.request import Request, check_request
from limette.cli.time_series import series_subject
from limette.engine.targets import Spelling
from limette.explainers.base import Explainer
from limette.explanation.groups import SuggestedGroups


@dataclass(frozen=True, slots=True)
class Subject:
    """An explainer, all the instances that were given with any ids, and the options of its call."""

    explainer: Explainer
    instances: Any
    ids: Sequence[Hashable] | None
    options: dict[str, Any]

    def instance(self, position: int) -> Any:
        """One of the instances. A row stays a table, and so keeps its columns' types."""
        one = self.instances[position : position + 1]
        return one if isinstance(self.explainer, TabularExplainer) else one[0]


def prepare(request: Request, input_flags: str) -> Subject:
    """Load the model and read the data. `input_flags` lists the command's ways to give data."""
    check_request(request, input_flags)
    loading, options = request.flags.loading, asdict(request.flags.method)
    count = options["num_features"]
    options["num_features"] = None if count == "all" else count_or_name(count)
    shared = {name: options.pop(name) for name in ("kernel", "kernel_width")}
    shared["batch_size"] = loading.batch_size
    if request.prompt_file is not None:
        # First, as a fault in the file should not wait for a large model to load.
        prompts = read_prompts(Source(request.prompt_file, request.flags.main_file), request.ids)
        return Subject(_prompt_explainer(request, shared), *prompts, stated(**options))
    options["link"] = str(options["link"])
    model = _model(request)
    shared |= {
        "class_names": loading.class_names or None,
        "task": loading.task,
        "activation": loading.activation,
        "threshold": loading.threshold,
    }
    if options["target"] is not None:
        options["target"] = Spelling(options["target"])
    if request.table is not None:
        return Subject(*_rows(model, request.table, request, shared), options)
    if request.series is not None:
        return Subject(*series_subject(model, request.series, request, shared), options)
    if (columns := getattr(model, "feature_names_in_", None)) is not None:
        raise LimetteError(
            f"The model takes a table with the columns {listed(columns)}, not "
            f"{'images' if request.images else 'texts'}. Use --table."
        )
    if request.images:
        given = {
            name: count_or_name(value and str(value))
            for name, value in asdict(request.flags.for_images).items()
        }
        names = list(map(str, request.images))
        return Subject(ImageExplainer(model, **given, **shared), request.images, names, options)
    return Subject(*_texts(model, request, shared), options)


def _model(request: Request) -> Any:
    if request.model.startswith(CHAT):
        return chat_model(request.model, request.flags)
    model = load_model(request.model, request.flags.loading)
    if request.flags.calling.remote:
        model = as_remote(model, request.flags.calling)
    elif inspect.iscoroutinefunction(model):
        raise LimetteError("The model is an async function. If it takes one input, pass --remote.")
    return model


def _prompt_explainer(request: Request, shared: dict[str, Any]) -> PromptExplainer:
    flags, is_chat = request.flags.for_prompts, request.model.startswith(CHAT)
    return PromptExplainer(
        _model(request),
        template=flags.template,
        max_new_tokens=None if is_chat else flags.max_new_tokens,
        **stated(unit=request.flags.for_texts.unit),
        **shared,
    )


def _rows(
    model: Any, path: Path, request: Request, shared: dict[str, Any]
) -> tuple[TabularExplainer, Any, list[Hashable] | None]:
    require("Reading a table", "files", "pandas")
    from limette.cli.reading.tables import read_tables

    flags, schema = request.flags.for_tables, schema_of(model)
    frames = read_tables(request.tables(path), schema, flags, request.ids)
    ids = None if request.ids is None else list(frames[-1].index)
    frames[-1] = frames[-1].reset_index(drop=True)
    names = list(frames[0].columns)
    if flags.as_array or schema.takes_arrays:
        frames = [frame.to_numpy() for frame in frames]
    groups = _groups(flags.group, names)
    if groups and flags.groups:
        raise LimetteError(
            f"--group does not go with --groups {flags.groups}. Name each group with --group, or "
            "leave that out."
        )
    is_auto = flags.groups == "auto"
    # The groups that are yet to be found have names too, and the explainer checks those.
    index = Names(names)
    later = [name for name in flags.fixed if is_auto and not index.candidates(name)]
    fixed = named("--fixed", [name for name in flags.fixed if name not in later], [*names, *groups])
    explainer = TabularExplainer(
        model,
        frames[0],
        neighborhood=flags.neighborhood,
        bins=count_or_name(flags.bins),
        exact=flags.exact,
        categorical=named("--categorical", flags.categorical, names),
        feature_names=names,
        groups="auto" if is_auto else groups if groups or flags.groups else None,
        text=named("--text-columns", flags.text_columns, names),
        fixed=[*fixed, *later],
        **shared,
    )
    if is_auto:
        _note_groups(explainer.suggest_groups())
    return explainer, frames[-1], ids


def _note_groups(found: SuggestedGroups) -> None:
    if not found:
        note("--groups auto found no columns that must move together.")
    for group in found.groups:
        kinds = ", ".join(dict.fromkeys(own.kind for own in group.evidence))
        note(f"The group {quoted(group.name)} joins {listed(group.columns, 12)} ({kinds}).")
    for own in found.left_out:
        note(f"A pattern of {listed(own.columns)} is left out: {own.left_out}.")


def _groups(spellings: Sequence[str], names: list[str]) -> dict[str, list[str]]:
    groups = {}
    for spelling in spellings:
        name, _, members = spelling.partition("=")
        if not (name and members):
            raise LimetteError(f"--group takes NAME=COLUMN,COLUMN, not {quoted(spelling)}.")
        if name in groups:
            raise LimetteError(f"--group names {quoted(name)} twice. List its columns once.")
        groups[name] = named("--group", members.split(","), names)
    return groups


def _texts(
    model: Any, request: Request, shared: dict[str, Any]
) -> tuple[TextExplainer, Any, list[Hashable] | None]:
    flags = request.flags.for_texts
    explainer = TextExplainer(
        model,
        unit=cast(Any, str(flags.unit)),
        tokenizer=flags.tokenizer,
        positional=flags.positional,
        mask=flags.mask or "",
        **shared,
    )
    if request.text_file is None:
        return explainer, [request.text], None
    source = Source(request.text_file, request.flags.main_file)
    return explainer, *read_texts(source, flags, request.ids)
