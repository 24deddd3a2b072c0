"""What a command was told, and which flags go together."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from limette import LimetteError
from limette.cli.flags import (
    Flags,
    ImageFlags,
    PromptFlags,
    RemoteFlags,
    TableFlags,
    TextFlags,
    refuse_unused,
)
from limette.cli.models import CHAT
from limette.cli.reading.source import Source

_ALSO_FOR_SERIES = (
    *("background", "categorical", "fixed", "drop"),
    *("as_array", "as_text", "as_number", "missing", "strip"),
)


@dataclass(frozen=True, kw_only=True)
class Request:
    """What `explain` and `report` were both told."""

    model: str
    table: Path | None
    text: str | None = None
    text_file: Path | None
    prompt_file: Path | None
    series: Path | None
    images: Sequence[Path]
    flags: Flags
    ids: str | None = None

    def inputs(self) -> list[Path]:
        """The files that it reads."""
        paths = [self.table, self.text_file, self.flags.for_tables.background, *self.images]
        paths += self.prompt_file, self.series, self.flags.calling.cache
        return [path for path in paths if path is not None]

    def tables(self, path: Path) -> list[Source]:
        """The background, if there is one, and then the file to explain."""
        main, background = Source(path, self.flags.main_file), self.flags.for_tables.background
        if background is None:
            return [main]
        return [Source(background, self.flags.background_file, "background_"), main]


def check_request(request: Request, input_flags: str) -> None:
    """Refuse flags that would be ignored. `input_flags` lists the ways to give data."""
    given = [request.table, request.text, request.text_file, request.prompt_file, request.series]
    if sum(value is not None for value in given) + bool(request.images) != 1:
        raise LimetteError(f"Say what to explain, with exactly one of {input_flags}.")
    if request.images and request.ids is not None:
        raise LimetteError("Pictures are known by their files' names. Leave out --id.")
    calling = request.flags.calling
    if request.model.startswith(CHAT):
        if calling.remote or calling.cache_name or request.flags.loading.device:
            raise LimetteError("A chat: model takes no --remote, --cache-name or --device.")
    elif not calling.remote:
        refuse_unused(calling, "--remote, which says that MODEL is a function of one input")
    elif request.model.startswith("hf:"):
        raise LimetteError("An hf: model takes whole batches. Leave out --remote.")
    elif calling.cache is None:
        refuse_unused(RemoteFlags(cache_name=calling.cache_name), "--cache")
    if request.series is not None:
        shared = {name: getattr(TableFlags, name) for name in _ALSO_FOR_SERIES}
        refuse_unused(replace(request.flags.for_tables, **shared), "--table")
    else:
        refuse_unused(request.flags.for_series, "--series")
        if request.table is None:
            refuse_unused(request.flags.for_tables, "--table")
    if request.flags.for_tables.background is None:
        refuse_unused(request.flags.background_file, "--background", "background_")
    _check_prompt_flags(request)
    if request.text is None and request.text_file is None and request.prompt_file is None:
        refuse_unused(request.flags.for_texts, "texts")
    if request.text_file is None:
        where = TextFlags(
            column=request.flags.for_texts.column, lines=request.flags.for_texts.lines
        )
        refuse_unused(where, "--text-file")
    if not (request.table or request.text_file or request.prompt_file or request.series):
        refuse_unused(request.flags.main_file, "--table, --text-file, --prompt-file or --series")
    if request.series is not None:
        refuse_unused(ImageFlags(segments=request.flags.for_images.segments), "--image")
    elif not request.images:
        refuse_unused(request.flags.for_images, "--image")


def _check_prompt_flags(request: Request) -> None:
    flags = request.flags
    if request.prompt_file is None:
        refuse_unused(flags.for_prompts, "--prompt-file")
        if request.model.startswith(CHAT):
            raise LimetteError("A chat: model answers prompts. Give them with --prompt-file.")
        return
    refuse_unused(replace(flags.for_texts, unit=TextFlags.unit), "--text or --text-file")
    of_scores = replace(flags.loading, trust=False, batch_size=None, device=None)
    refuse_unused(of_scores, "a model that gives scores")
    if not request.model.startswith(CHAT):
        refuse_unused(PromptFlags(base_url=flags.for_prompts.base_url), "a chat:NAME model")
