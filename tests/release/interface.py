"""The public interface of the importable Limette, as plain data.

To record a release, check it out into OLD, and from this project's root run

    PYTHONPATH=OLD/src python -m tests.release.interface > tests/fixtures/release-N-interface.json
"""

import dataclasses
import importlib
import inspect
import json
import pkgutil
import typing
from contextlib import suppress
from pathlib import Path
from unittest import mock

import cyclopts
import numpy as np

import limette
import limette.cli

# What docs/reference.md lists beyond `limette.__all__`.
DOCUMENTED = (
    "limette.explainers.base.Explainer",
    "limette.explanation.result.Samples",
    "limette.explanation.instances.TableInstance",
    "limette.explanation.instances.TextInstance",
    "limette.explanation.instances.ImageInstance",
)
SPECIAL_METHODS = {"__call__", "__getitem__", "__iter__", "__len__", "_repr_html_"}


def arguments(function):
    """`name: kind` or `name: kind = default` for each, in order."""
    return [
        f"{p.name}: {p.kind.name.lower()}" + ("" if p.default is p.empty else f" = {p.default!r}")
        for p in inspect.signature(function).parameters.values()
        if not p.name.startswith("_") and p.name != "self"
    ]


def describe(value):
    if not inspect.isclass(value):
        return {"arguments": arguments(value)} if callable(value) else {}
    bases = value.__mro__[1:-1]
    found = {"bases": [base.__name__ for base in bases if "._" not in base.__module__]}
    if inspect.isfunction(value.__init__):
        found["arguments"] = arguments(value.__init__)
    if dataclasses.is_dataclass(value):
        found["fields"] = [f.name for f in dataclasses.fields(value) if is_public(f.name)]
    found["members"] = [
        name
        for name in dir(value)
        if (is_public(name) or name in SPECIAL_METHODS) and not hasattr(Exception, name)
    ]
    return found


def is_public(name):
    return not name.startswith("_")


def public_paths():
    paths = [f"limette.{name}" for name in limette.__all__]
    paths += [*DOCUMENTED, "limette.compat.install"]
    for found in pkgutil.walk_packages(limette.compat.__path__, "limette.compat."):
        if all(map(is_public, found.name.split("."))):
            names = vars(importlib.import_module(found.name))
            paths.append(found.name)
            paths += [
                f"{found.name}.{name}"
                for name, value in names.items()
                if is_public(name) and getattr(value, "__module__", None) == found.name
            ]
    return paths


def names():
    found = {}
    for path in public_paths():
        value = pkgutil.resolve_name(path)
        found[path] = describe(value)
        for name in found[path].get("members", ()):
            member = getattr(value, name)
            if inspect.isroutine(member) and member.__module__.startswith("limette"):
                found[f"{path}.{name}"] = describe(member)
    return found


def attributes():
    """Those that `limette.compat`'s objects get when they are made, which no class lists."""
    from limette.compat import lime_image, lime_tabular, lime_text, submodular_pick

    rows = np.arange(24.0).reshape(8, 3) % 7
    table = lime_tabular.LimeTabularExplainer(rows, mode="regression", random_state=0)
    text = lime_text.LimeTextExplainer(random_state=0)
    image = lime_image.LimeImageExplainer(random_state=0)

    def total(batch):
        return batch.sum(axis=1)

    def even(batch):
        return np.full((len(batch), 2), 0.5)

    of_row = table.explain_instance(rows[0], total, num_samples=20)
    of_text = text.explain_instance("good chips", even, num_samples=20)
    made = {
        "table explainer": table,
        "discretizer": table.discretizer,
        "base": table.base,
        "regression": of_row,
        "table mapper": of_row.domain_mapper,
        "pick": submodular_pick.SubmodularPick(table, rows, total, sample_size=5, num_samples=20),
        "text explainer": text,
        "classification": of_text,
        "text mapper": of_text.domain_mapper,
        "indexed string": of_text.domain_mapper.indexed_string,
        "image explainer": image,
        "image explanation": image.explain_instance(
            np.arange(48.0).reshape(4, 4, 3),
            even,
            num_samples=20,
            segmentation_fn=lambda _: np.eye(4, dtype=int),
        ),
    }
    return {
        name: [found for found in dir(value) if is_public(found)] for name, value in made.items()
    }


def commands():
    """Each command's arguments, as the parser that `main` builds has them."""
    with (
        mock.patch.object(
            cyclopts.App, "parse_args", autospec=True, side_effect=SystemExit
        ) as parse,
        suppress(SystemExit),
    ):
        limette.cli.main([])
    app = parse.call_args.args[0]
    return {
        name: _flags(app[name], app.default_parameter) for name in app if not name.startswith("-")
    }


def _flags(command, settings):
    found = {}
    for argument in command.assemble_argument_collection(default_parameter=settings):
        if argument.children:
            continue
        default = argument.field_info.default
        default = str(default) if isinstance(default, Path) else default
        about = {"default": "required" if argument.required else repr(default)}
        if argument.field_info.is_positional:
            about["position"] = argument.index
        count, many = (0, False) if bool in _types(argument.hint) else argument.token_count()
        about["values"] = "many" if many and argument.parameter.consume_multiple else count
        if choices := _choices(argument.hint):
            about["choices"] = choices
        found |= dict.fromkeys(argument.names, about)
    return found


def _types(hint):
    return [hint, *(found for part in typing.get_args(hint) for found in _types(part))]


def _choices(hint):
    literals = [part for part in _types(hint) if typing.get_origin(part) is typing.Literal]
    return [choice for part in literals for choice in typing.get_args(part)]


if __name__ == "__main__":
    flags = {
        f"{command} {flag}".strip(): about
        for command, found in commands().items()
        for flag, about in ({"": {}} | found).items()
    }
    parts = {"names": names(), "attributes": attributes(), "commands": flags}
    # A line for each name.
    lines = {
        title: ",\n".join(f"  {json.dumps(key)}: {json.dumps(part[key])}" for key in part)
        for title, part in parts.items()
    }
    print("{\n" + ",\n".join(f' "{title}": {{\n{lines[title]}\n }}' for title in lines) + "\n}")
