"""The JSON form back to an explanation. Every field is checked, and nothing is run."""

import json
import re
import reprlib
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Literal, NoReturn, TypeAlias, TypeVar

import msgspec

from limette.errors import LimetteError
from limette.explanation import json_findings
from limette.explanation.finding import Finding
from limette.explanation.ids import read_id
from limette.explanation.instances import Cell
from limette.explanation.json_parts import Count, InstanceForm
from limette.explanation.json_writing import FORMAT_VERSION
from limette.explanation.result import AnswerSentence, Attribution, Explanation, Label, Unit
from limette.explanation.rule import Rule
from limette.explanation.vocabulary import Vocabulary
from limette.explanation.what_ifs import WhatIfs

_T = TypeVar("_T")
_Number: TypeAlias = float | Literal["Infinity", "-Infinity", "NaN"]


def parse_line(line: bytes | str, source: str) -> Any:
    """Strict JSON as plain data. `source` names the file, or its line, in an error."""
    try:
        return json.loads(line, parse_constant=_refuse_constant)
    except (ValueError, RecursionError) as error:
        raise _damaged(source, f"it is not valid JSON ({error})") from error


def from_dict(form: object, source: str) -> Explanation:
    """The explanation that `to_dict` described. `source` names the file in an error."""
    return _read(form, source, _explanation)


def any_from_dict(form: object, source: str) -> Explanation | Finding:
    """Likewise an explanation, or a finding, which says its kind."""
    if isinstance(form, dict) and "kind" in form:
        return _read(form, source, json_findings.from_dict)
    return from_dict(form, source)


def _explanation(form: dict[str, Any]) -> Explanation:
    explanation = msgspec.convert(form, _Explanation).read()
    for name, own in (("what_ifs", WhatIfs), ("rule", Rule)):
        if own.kind not in form:
            continue
        try:
            fields = msgspec.convert(form[own.kind], dict) | {"instance": form["instance"]}
            added: dict[str, Any] = {name: own._from_fields(fields)}
        except msgspec.ValidationError as error:
            raise ValueError(f"{own.kind!r} is not as it was written ({error})") from error
        explanation = replace(explanation, **added)
    return explanation


def _read(form: object, source: str, read: Callable[[Any], _T]) -> _T:
    version = form.get("format_version") if isinstance(form, dict) else None
    if type(version) is not int or version < 1:
        raise _damaged(source, "it has no valid 'format_version'")
    if version > FORMAT_VERSION:
        raise LimetteError(
            f"{source} has format_version {version}, from a newer Limette; this one reads up to "
            f"version {FORMAT_VERSION}. Upgrade Limette to read it."
        )
    try:
        return read(form)
    except msgspec.ValidationError as error:
        raise _damaged(source, _fault(form, str(error))) from error
    except (ValueError, OverflowError, RecursionError) as error:
        raise _damaged(source, str(error)) from error


def _fault(form: Any, message: str) -> str:
    """One of msgspec's messages, in terms of the file: the field, its value and where it is."""
    fault, _, path = message.replace("`", "'").partition(" - at ")
    place = f" (at {path[3:-1]})" if path else ""
    if fault.startswith("Object missing"):
        return f"{fault.split()[-1]} is missing{place}"
    field = "explanation"
    for name, index in re.findall(r"\.(\w+)|\[(\d+)\]", path):
        form, field = form[name or int(index)], name or field
    return f"{field!r} cannot hold {reprlib.repr(form)}{place}"


def _damaged(source: str, fault: str) -> LimetteError:
    return LimetteError(
        f"{source} is damaged, or is not a Limette explanation: {fault}. "
        "Use a file written by save() with a name ending in .json or .jsonl."
    )


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON number")


class _Attribution(msgspec.Struct):
    features: tuple[Count, ...]
    name: str | int
    description: str
    concept: str | None
    weight: _Number
    stderr: _Number
    low: _Number
    high: _Number
    value: Cell = None
    spans: tuple[tuple[Count, Count], ...] | None = None

    def read(self, length: int, feature_count: int) -> Attribution:
        if len(self.features) not in (1, 2) or max(self.features) >= feature_count:
            raise ValueError(f"'features' cannot hold {list(self.features)}")
        spans = self.spans or ()
        if any(start > end for start, end in spans):
            raise ValueError("'spans' cannot hold one that ends before it starts")
        if any(end > length for _, end in spans):
            raise ValueError("'spans' reach past the end of the text")
        return Attribution(
            features=self.features,
            name=self.name,
            description=self.description,
            concept=self.concept,
            weight=float(self.weight),
            stderr=float(self.stderr),
            low=float(self.low),
            high=float(self.high),
            value=self.value,
            spans=spans,
        )


class _Sentence(msgspec.Struct):
    span: tuple[Count, Count]
    attributions: list[_Attribution]
    from_memory: bool

    def read(self, length: int, feature_count: int) -> AnswerSentence:
        attributions = tuple(item.read(length, feature_count) for item in self.attributions)
        return AnswerSentence(self.span, attributions, self.from_memory)


class _Explanation(msgspec.Struct):
    target: Label
    prediction: _Number
    labels: tuple[Label, ...]
    outputs: tuple[_Number, ...]
    unit: Unit
    intercept: _Number
    rest: _Number
    local_prediction: _Number
    fidelity: _Number | None
    model_calls: Count
    converged: bool
    warnings: tuple[str, ...]
    feature_count: Count
    options: dict[str, Any]  # msgspec would not name a key whose value is wrong.
    attributions: list[_Attribution]
    instance: InstanceForm
    predicted_labels: tuple[Label, ...] | None = None
    fidelity_stderr: _Number | None = None
    effective_samples: Count | None = None
    vocabulary: Vocabulary | None = None
    exact: bool = False
    sentences: tuple[_Sentence, ...] = ()
    from_memory: bool = False
    feature_names: tuple[str, ...] = ()
    feature_weights: tuple[_Number, ...] = ()
    coded: tuple[str, ...] = ()
    id: Cell | list[Any] = None

    def read(self) -> Explanation:
        labels, length = self.labels, self.instance.length
        if not len(labels) == len(set(labels)) == len(self.outputs):
            raise ValueError("'labels' and 'outputs' do not pair up")
        if self.target not in labels:
            raise ValueError("'target' is not among 'labels'")
        if not set(self.predicted_labels or ()) <= set(labels):
            raise ValueError("'predicted_labels' are not among 'labels'")
        for name, value in self.options.items():
            if not isinstance(value, Cell):
                raise ValueError(f"{name!r} cannot hold {reprlib.repr(value)} (at options)")
        instance, names = self.instance.read(), self.feature_names
        if self.feature_weights:
            names = names or getattr(instance, "names", ())
        if len(names) != len(self.feature_weights) or len(names) not in (0, self.feature_count):
            raise ValueError("'feature_weights' needs a weight and a name for each feature")
        return Explanation(
            target=self.target,
            prediction=float(self.prediction),
            outputs=dict(zip(labels, map(float, self.outputs), strict=True)),
            attributions=tuple(item.read(length, self.feature_count) for item in self.attributions),
            unit=self.unit,
            intercept=float(self.intercept),
            rest=float(self.rest),
            local_prediction=float(self.local_prediction),
            fidelity=None if self.fidelity is None else float(self.fidelity),
            model_calls=self.model_calls,
            converged=self.converged,
            warnings=self.warnings,
            instance=instance,
            feature_count=self.feature_count,
            options=self.options,
            predicted_labels=self.predicted_labels,
            fidelity_stderr=None if self.fidelity_stderr is None else float(self.fidelity_stderr),
            effective_samples=self.effective_samples,
            _vocabulary=self.vocabulary,
            exact=self.exact,
            sentences=tuple(own.read(length, self.feature_count) for own in self.sentences),
            from_memory=self.from_memory,
            _coded=self.coded,
            id=read_id(self.id),
            _feature_names=names,
            _feature_weights=tuple(map(float, self.feature_weights)),
        )
