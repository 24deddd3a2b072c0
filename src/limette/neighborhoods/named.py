"""Inputs by name, such as a query and a passage, or an image and its caption."""

import itertools
import reprlib
from collections.abc import Mapping, Sequence
from typing import Any, final

from limette.errors import LimetteError, did_you_mean
from limette.explanation.instances import Cell, TableInstance, TextInstance
from limette.explanation.vocabulary import Vocabulary
from limette.neighborhoods.composite import CompositeNeighborhood, Member
from limette.neighborhoods.tabular.cells import is_missing, kind_of, plain, to_cell
from limette.neighborhoods.tabular.options import listed
from limette.sampling.kernels import Kernel
from limette.sampling.masks import text_design
from limette.sampling.perturbations import Perturbations


def fixed_names(fixed: Any) -> tuple[str, ...]:
    """The option, checked."""
    return () if fixed is None else tuple(listed("fixed", fixed))


def fixed_setting(fixed: Sequence[Any]) -> dict[str, Cell]:
    """For a result's `options`. Absent by default, so that older checkpoints still match."""
    return {"fixed": ", ".join(map(str, fixed))} if fixed else {}


def check_names(instance: Any, fixed: Sequence[str]) -> None:
    """Refuse an instance that lacks what is to be held still, or whose keys are no names."""
    if not isinstance(instance, Mapping):
        if fixed:
            raise LimetteError(
                f"fixed names {fixed[0]!r}, so the instance must be a dict with that key, not a "
                f"{type(instance).__name__}. Pass such a dict, or leave out fixed."
            )
        return
    for name in instance:
        if not (isinstance(name, str) and name):
            raise LimetteError(f"An input is called {name!r}. Give each a name, as a str.")
    for name in fixed:
        if name not in instance:
            raise LimetteError(
                f"fixed names {name!r}, but the inputs are {reprlib.repr(list(instance))}."
                + did_you_mean(name, instance)
            )


@final
class NamedInputs(CompositeNeighborhood):
    """The model gets a list of dicts. All the parts' features are removed as one text's would be.

    Args:
        inputs: The instance.
        members: Of those inputs that have a neighborhood. The others are passed on as they are.
        kernel: Weights the masks.
    """

    batch_key = "named"

    def __init__(
        self, inputs: Mapping[str, Any], members: Mapping[str, Member], kernel: Kernel
    ) -> None:
        texts = {
            name: Member(name, TextInstance(value))
            for name, value in inputs.items()
            if isinstance(value, str) and value.strip()
        }
        shown = {**texts, **members}
        parts = [shown[name] for name in inputs if name in shown]
        cells = {name: _cell(name, value) for name, value in inputs.items() if name not in shown}
        if cells:
            parts.append(Member("Other inputs", TableInstance(tuple(cells), tuple(cells.values()))))
        if not any(part.features for part in parts):
            raise LimetteError(
                f"There is nothing to explain: each of {reprlib.repr(list(inputs))} is fixed, or "
                "has no words."
            )
        super().__init__(parts)
        self._inputs, self._members = dict(inputs), members
        still = ((name, value) for name, value in inputs.items() if name not in self._varied)
        self.held = tuple((name, _cell(name, own) if is_cell(own) else None) for name, own in still)
        self.design = text_design(self._features, kernel)
        self.input_bytes += sum(len(value) for value in inputs.values() if isinstance(value, str))
        varied = [neighborhood for neighborhood, _ in self._varied.values()]
        self.constant_output_cure = varied[0].constant_output_cure
        words = [own.vocabulary for own in varied if own.vocabulary]
        nouns, off = (
            [*dict.fromkeys(getattr(w, name) for w in words)] for name in ("feature", "off")
        )
        feature = "feature" if nouns[1:] else nouns[0]
        self.vocabulary = Vocabulary(instance="input", feature=feature, off=" or ".join(off))

    def original(self) -> list[dict[str, Any]]:
        return self._joined(self._variants(None), 1)

    def perturb(self, perturbations: Perturbations) -> list[dict[str, Any]]:
        return self._joined(self._variants(perturbations), len(perturbations))

    def collate(self, inputs: Sequence[list[dict[str, Any]]]) -> list[dict[str, Any]]:
        return list(itertools.chain.from_iterable(inputs))

    def _joined(self, batches: dict[str, Any], count: int) -> list[dict[str, Any]]:
        for name, member in self._members.items():
            if name not in batches and (fixed := member.neighborhood) is not None:
                batches[name] = fixed.collate(
                    [fixed.original()] * count
                )  # Each may be overwritten.
        rows = zip(*batches.values(), strict=True)
        return [self._inputs | dict(zip(batches, row, strict=True)) for row in rows]


def is_cell(value: Any) -> bool:
    """Whether it is one plain value, such as a number or a date."""
    value = plain(value)
    return is_missing(value) or isinstance(value, str | bool) or kind_of(value) != "category"


def _cell(name: str, value: Any) -> Cell:
    if not is_cell(value):
        raise LimetteError(
            f"The input {name!r} is a {type(value).__name__}. For an image with texts, use "
            "ImageExplainer. Anything else can be bound inside the model's function."
        )
    return to_cell(plain(value))
