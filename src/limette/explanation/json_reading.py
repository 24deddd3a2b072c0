"""The JSON form back to an explanation. Every field is checked, and nothing is run."""

import json
import reprlib
from collections.abc import Callable
from typing import Any, NoReturn, TypeVar, get_args

from limette.errors import LimetteError
from limette.explanation.instances import ImageInstance, Instance, TableInstance, TextInstance
from limette.explanation.json_arrays import unpack_preview, unpack_segments
from limette.explanation.json_writing import FORMAT_VERSION
from limette.explanation.result import Attribution, Explanation, Span, Unit

_T = TypeVar("_T")
_NULL = type(None)
_LABEL = (str, int, float, bool)
_CELL = (*_LABEL, _NULL)
_NOT_FINITE = ("Infinity", "-Infinity", "NaN")


def parse_line(line: bytes | str, source: str) -> Any:
    """Strict JSON as plain data. `source` names the file, or its line, in an error."""
    try:
        return json.loads(line, parse_constant=_refuse_constant)
    except (ValueError, RecursionError) as error:
        raise _damaged(source, f"it is not valid JSON ({error})") from error


def from_dict(form: object, source: str) -> Explanation:
    """The explanation that `to_dict` described. `source` names the file in an error."""
    version = form.get("format_version") if isinstance(form, dict) else None
    if type(version) is not int or version < 1:
        raise _damaged(source, "it has no valid 'format_version'")
    if version > FORMAT_VERSION:
        raise LimetteError(
            f"{source} has format_version {version}, from a newer Limette; this one reads up to "
            f"version {FORMAT_VERSION}. Upgrade Limette to read it."
        )
    try:
        return _explanation(_Fields(form, "explanation"))
    except KeyError as error:
        raise _damaged(source, f"{error} is missing") from error
    except (ValueError, OverflowError) as error:
        raise _damaged(source, str(error)) from error


def _damaged(source: str, fault: str) -> LimetteError:
    return LimetteError(
        f"{source} is damaged, or is not a Limette explanation: {fault}. "
        "Use a file written by save() with a name ending in .json or .jsonl."
    )


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON number")


def _refuse(name: str, value: object) -> NoReturn:
    raise ValueError(f"{name!r} cannot hold {reprlib.repr(value)}")


def _typed(value: object, name: str, types: tuple[type, ...]) -> Any:
    # By exact type, since True would pass for an int.
    return value if type(value) in types else _refuse(name, value)


def _number(value: Any, name: str) -> float:
    if type(value) is float:
        return value
    return float(value if value in _NOT_FINITE else _typed(value, name, (int,)))


def _number_or_null(value: object, name: str) -> float | None:
    return None if value is None else _number(value, name)


def _count(value: object, name: str) -> int:
    return value if type(value) is int and value >= 0 else _refuse(name, value)


class _Fields:
    """A JSON object whose fields are checked as they are taken."""

    def __init__(self, form: object, name: str) -> None:
        self._form: dict[str, Any] = _typed(form, name, (dict,))

    def __contains__(self, name: str) -> bool:
        return self._form.get(name) is not None

    def read(self, name: str, convert: Callable[[Any, str], _T]) -> _T:
        return convert(self._form[name], name)

    def read_each(self, name: str, convert: Callable[[Any, str], _T]) -> tuple[_T, ...]:
        return tuple([convert(item, name) for item in self.take(name, list)])

    def take(self, name: str, *types: type) -> Any:
        return _typed(self._form[name], name, types)

    def take_each(self, name: str, *types: type) -> tuple[Any, ...]:
        return self.read_each(name, lambda value, _: _typed(value, name, types))


def _explanation(fields: _Fields) -> Explanation:
    labels = fields.take_each("labels", *_LABEL)
    outputs = fields.read_each("outputs", _number)
    if not len(labels) == len(set(labels)) == len(outputs):
        raise ValueError("'labels' and 'outputs' do not pair up")
    target = fields.take("target", *_LABEL)
    if target not in labels:
        raise ValueError("'target' is not among 'labels'")
    predicted = None
    if "predicted_labels" in fields:
        predicted = fields.take_each("predicted_labels", *_LABEL)
        if not set(predicted) <= set(labels):
            raise ValueError("'predicted_labels' are not among 'labels'")
    unit = fields.take("unit", str)
    if unit not in get_args(Unit):
        _refuse("unit", unit)
    options = fields.take("options", dict)
    for name, value in options.items():
        _typed(value, name, _CELL)
    instance = _instance(fields.read("instance", _Fields))
    feature_count = fields.read("feature_count", _count)
    readers: dict[str, Any] = {"fidelity_stderr": _number, "effective_samples": _count}
    optional = {name: fields.read(name, read) for name, read in readers.items() if name in fields}
    return Explanation(
        target=target,
        prediction=fields.read("prediction", _number),
        outputs=dict(zip(labels, outputs, strict=True)),
        attributions=tuple(
            _attribution(item, instance, feature_count)
            for item in fields.read_each("attributions", _Fields)
        ),
        unit=unit,
        intercept=fields.read("intercept", _number),
        rest=fields.read("rest", _number),
        local_prediction=fields.read("local_prediction", _number),
        fidelity=fields.read("fidelity", _number_or_null),
        model_calls=fields.read("model_calls", _count),
        converged=fields.take("converged", bool),
        warnings=fields.take_each("warnings", str),
        instance=instance,
        feature_count=feature_count,
        options=dict(options),
        predicted_labels=predicted,
        **optional,
    )


def _attribution(fields: _Fields, instance: Instance, feature_count: int) -> Attribution:
    features = fields.read_each("features", _count)
    if len(features) not in (1, 2) or max(features) >= feature_count:
        _refuse("features", list(features))
    spans = fields.read_each("spans", _span) if "spans" in fields else ()
    length = len(instance.text) if isinstance(instance, TextInstance) else 0
    if any(end > length for _, end in spans):
        raise ValueError("'spans' reach past the end of the text")
    return Attribution(
        features=features,
        name=fields.take("name", str, int),
        description=fields.take("description", str),
        concept=fields.take("concept", str, _NULL),
        weight=fields.read("weight", _number),
        stderr=fields.read("stderr", _number),
        low=fields.read("low", _number),
        high=fields.read("high", _number),
        value=fields.take("value", *_CELL) if "value" in fields else None,
        spans=spans,
    )


def _span(value: object, name: str) -> Span:
    edges = [_count(edge, name) for edge in _typed(value, name, (list,))]
    if len(edges) != 2 or edges[0] > edges[1]:
        _refuse(name, value)
    return edges[0], edges[1]


def _instance(fields: _Fields) -> Instance:
    kind = fields.take("kind", str)
    if kind == TextInstance.kind:
        return TextInstance(fields.take("text", str))
    if kind == TableInstance.kind:
        names, values = fields.take_each("names", str), fields.take_each("values", *_CELL)
        if len(names) != len(values):
            raise ValueError("'names' and 'values' do not pair up")
        return TableInstance(names, values)
    if kind == ImageInstance.kind:
        return _image(fields)
    _refuse("kind", kind)


def _image(fields: _Fields) -> ImageInstance:
    packed = fields.read("segments", _Fields)
    height, width = packed.read("height", _count), packed.read("width", _count)
    segments = unpack_segments(packed.take("runs", str), height, width, packed.take("dtype", str))
    preview = unpack_preview(fields.take("preview", str))
    if "crop" not in fields:
        return ImageInstance(preview, segments)
    match fields.read_each("crop", _count):
        case (top, left, bottom, right) if top < bottom <= height and left < right <= width:
            return ImageInstance(preview, segments, (top, left, bottom, right))
        case crop:
            _refuse("crop", list(crop))
