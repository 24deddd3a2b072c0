"""The MODEL argument."""

import importlib
import operator
import os
import sys
from dataclasses import asdict
from pathlib import Path
from types import ModuleType
from typing import Any

from limette import Chat, LimetteError, Remote, from_pretrained
from limette.cli.extras import require
from limette.cli.flags import Flags, ModelFlags, RemoteFlags
from limette.cli.messages import first_line, listed, quoted
from limette.errors import did_you_mean

CHAT = "chat:"
_TRUST = "If you trust where it came from, pass --trust."


def load_model(name: str, flags: ModelFlags) -> Any:
    """The model that a name stands for."""
    if name.startswith("hf:"):
        device = {"device": flags.device} if flags.device else {}
        return from_pretrained(name.removeprefix("hf:"), **device)
    if flags.device:
        raise LimetteError("--device applies only to a model given as hf:NAME.")
    path = Path(name)
    if path.suffix.lower() in (".skops", ".onnx", ".joblib", ".pkl", ".pickle") and (
        ".py:" not in name
    ):
        return _from_file(path, flags.trust)
    place, _, attribute = name.rpartition(":")
    if not place or not all(part.isidentifier() for part in attribute.split(".")):
        raise LimetteError(
            f"Cannot tell what kind of model {quoted(name)} is. Give module:attribute, "
            "file.py:attribute, hf:NAME, chat:NAME, or a .skops, .onnx, .joblib, .pkl or .pickle "
            "file."
        )
    module = _import_file(Path(place)) if place.endswith(".py") else _import(place, Path.cwd())
    try:
        return operator.attrgetter(attribute)(module)
    except AttributeError as error:
        raise LimetteError(
            f"{quoted(place)} has no {quoted(attribute)}. Name the model after the colon."
            + did_you_mean(attribute, vars(module))
        ) from error


def chat_model(name: str, flags: Flags) -> Chat:
    """That of `chat:NAME`."""
    options = asdict(flags.calling)
    del options["remote"], options["cache_name"]
    asking = flags.for_prompts
    parameters = {"max_tokens": asking.max_new_tokens}
    return Chat(name.removeprefix(CHAT), base_url=asking.base_url, parameters=parameters, **options)


def as_remote(function: Any, flags: RemoteFlags) -> Remote:
    """The model under `--remote`."""
    if isinstance(function, Remote):
        raise LimetteError(
            "The model is a Remote already. Leave out --remote and its flags, or name the function "
            "that it wraps."
        )
    options = asdict(flags)
    del options["remote"]
    return Remote(function, name=options.pop("cache_name"), **options)


def _existing(path: Path) -> Path:
    if not path.is_file():
        raise LimetteError(f"There is no model file {str(path)!r}. Check the path.")
    return path


def _from_file(path: Path, trust: bool) -> Any:
    _existing(path)
    # A saved model may refer to classes in the user's own modules.
    sys.path.append(str(Path.cwd()))
    suffix = path.suffix.lower()
    try:
        if suffix == ".onnx":
            return _from_onnx(path)
        return _from_skops(path, trust) if suffix == ".skops" else _from_pickle(path, trust)
    except LimetteError:
        raise
    except Exception as error:  # A damaged or foreign file can raise anything.
        raise LimetteError(
            f"Cannot load {str(path)!r}: {type(error).__name__}: {first_line(error)}. Check that "
            "it is a whole model file, and that the packages that made it are installed."
        ) from error


def _from_onnx(path: Path) -> Any:
    require("An .onnx model", "onnx", "onnxruntime")
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    return onnxruntime.InferenceSession(path)


def _from_skops(path: Path, trust: bool) -> Any:
    require("A .skops model", "files", "skops")
    import skops.io

    untrusted = skops.io.get_untrusted_types(file=path)
    if untrusted and not trust:
        raise LimetteError(
            f"{str(path)!r} holds types that skops does not trust: {listed(untrusted)}. {_TRUST}"
        )
    return skops.io.load(path, trusted=untrusted)


def _from_pickle(path: Path, trust: bool) -> Any:
    if not trust:
        raise LimetteError(f"{str(path)!r} is a pickle, which can run any code. {_TRUST}")
    import joblib

    return joblib.load(path)


def _import_file(path: Path) -> ModuleType:
    path = _existing(path).resolve()
    module = None if "." in path.stem else _import(path.stem, path.parent)
    if module is None or Path(getattr(module, "__file__", None) or "").resolve() != path:
        raise LimetteError(
            f"Python cannot import {quoted(path.name)} under that name, which has a dot or is "
            "another module's. Rename the file."
        )
    return module


def _import(name: str, folder: Path) -> ModuleType:
    sys.path.insert(0, str(folder))
    cure = "Check the name, or give the file as file.py:attribute."
    if name.startswith("."):
        raise LimetteError(f"{quoted(name)} is not a module's full name. {cure}")
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise  # The module is there, and one of its own imports failed.
        raise LimetteError(f"There is no module {quoted(name)}. {cure}") from error
