"""The JSON form of each kind of instance, which docs/file-format.md specifies."""

from typing import Annotated, Any, TypeAlias, get_args

import msgspec
import numpy as np

from limette.explanation.instances import (
    Cell,
    CompositeInstance,
    Document,
    ImageInstance,
    Instance,
    Naming,
    Part,
    PromptInstance,
    TableInstance,
    TextInstance,
    WithheldInstance,
    by_kind,
)
from limette.explanation.json_arrays import (
    pack_bytes,
    pack_preview,
    pack_segments,
    unpack_preview,
    unpack_previews,
    unpack_segments,
)
from limette.explanation.series import SeriesInstance
from limette.explanation.volume import VolumeInstance

Count: TypeAlias = Annotated[int, msgspec.Meta(ge=0)]


class _Form(msgspec.Struct, tag_field="kind"):
    """The fields of a kind, checked. Each has `write`, from an instance, and `read`, back to it."""

    @property
    def length(self) -> int:
        """How far an attribution's `spans` may reach into it."""
        return 0


class _Text(_Form, tag=TextInstance.kind):
    text: str

    @staticmethod
    def write(instance: TextInstance) -> dict[str, Any]:
        return {"text": instance.text}

    def read(self) -> TextInstance:
        return TextInstance(self.text)

    @property
    def length(self) -> int:
        return len(self.text)


class _Table(_Form, tag=TableInstance.kind):
    names: tuple[str, ...]
    values: tuple[Cell, ...]

    @staticmethod
    def write(instance: TableInstance) -> dict[str, Any]:
        return {"names": list(instance.names), "values": list(map(plain, instance.values))}

    def read(self) -> TableInstance:
        if len(self.names) != len(self.values):
            raise ValueError("'names' and 'values' do not pair up")
        return TableInstance(self.names, self.values)


class _Segments(msgspec.Struct):
    height: Count
    width: Count
    dtype: str
    runs: str


class _Image(_Form, tag=ImageInstance.kind):
    segments: _Segments
    preview: str
    crop: tuple[Count, Count, Count, Count] | None = None

    @staticmethod
    def write(instance: ImageInstance) -> dict[str, Any]:
        labels, (height, width) = instance.segments, instance.segments.shape
        packed = _Segments(height, width, labels.dtype.name, pack_segments(labels))
        return {
            "crop": None if instance.crop is None else [int(edge) for edge in instance.crop],
            "segments": msgspec.structs.asdict(packed),
            "preview": pack_preview(instance.preview),
        }

    def read(self) -> ImageInstance:
        packed = self.segments
        segments = unpack_segments(packed.runs, packed.height, packed.width, packed.dtype)
        if self.crop is not None:
            top, left, bottom, right = self.crop
            if not (top < bottom <= packed.height and left < right <= packed.width):
                raise ValueError(f"'crop' cannot hold {list(self.crop)}")
        return ImageInstance(unpack_preview(self.preview), segments, self.crop)


class _Volume(_Form, tag=VolumeInstance.kind):
    depth: Annotated[int, msgspec.Meta(ge=1)]
    segments: _Segments
    slices: tuple[Count, ...]
    telling: tuple[Count, ...]
    preview_size: tuple[Count, Count]
    previews: str
    checksum: str

    @staticmethod
    def write(instance: VolumeInstance) -> dict[str, Any]:
        labels, (depth, height, width) = instance.segments, instance.segments.shape
        packed = _Segments(height, width, labels.dtype.name, pack_segments(labels))
        return {
            "depth": depth,
            "segments": msgspec.structs.asdict(packed),
            "slices": list(instance.slices),
            "telling": list(instance.telling),
            "preview_size": list(instance.previews.shape[1:]),
            "previews": pack_bytes(instance.previews),
            "checksum": instance.checksum,
        }

    def read(self) -> VolumeInstance:
        packed, depth = self.segments, self.depth
        previews = unpack_previews(self.previews, (len(self.slices), *self.preview_size))
        if max(self.slices) >= depth or not set(self.telling) <= set(self.slices):
            raise ValueError("'slices' and 'telling' do not fit the scan")
        labels = unpack_segments(packed.runs, depth * packed.height, packed.width, packed.dtype)
        segments = labels.reshape(depth, packed.height, packed.width)
        return VolumeInstance(self.slices, previews, segments, self.telling, self.checksum)


class _Document(msgspec.Struct):
    title: str
    start: Count
    end: Count


class _Prompt(_Form, tag=PromptInstance.kind):
    question: str
    text: str
    documents: list[_Document]
    answer: str
    is_given: bool
    focus: tuple[tuple[Count, Count], ...] | None
    is_question_apart: bool
    tokens: tuple[Count, ...] | None

    @staticmethod
    def write(instance: PromptInstance) -> dict[str, Any]:
        return {
            "question": instance.question,
            "text": instance.text,
            "documents": [document._asdict() for document in instance.documents],
            "answer": instance.answer,
            "is_given": instance.is_given,
            "focus": None if instance.focus is None else list(map(list, instance.focus)),
            "is_question_apart": instance.is_question_apart,
            "tokens": None if instance.tokens is None else list(instance.tokens),
        }

    def read(self) -> PromptInstance:
        documents = tuple(Document(own.title, own.start, own.end) for own in self.documents)
        edges = [edge for own in documents for edge in (own.start, own.end)] + [self.length]
        if edges != sorted(edges):
            raise ValueError("'documents' do not follow each other within the text")
        fields: dict[str, Any] = msgspec.structs.asdict(self) | {"documents": documents}
        return PromptInstance(**fields)

    @property
    def length(self) -> int:
        return len(self.text)


class _Series(_Form, tag=SeriesInstance.kind):
    channels: tuple[str, ...]
    lines: list[list[float | None]]
    levels: tuple[tuple[str, ...], ...]
    edges: tuple[Count, ...]
    ticks: tuple[tuple[Count, str], ...]
    fixed: tuple[Count, ...]
    checksum: str

    @staticmethod
    def write(instance: SeriesInstance) -> dict[str, Any]:
        return {
            "channels": list(instance.channels),
            "lines": [[v if v == v else None for v in line] for line in instance.lines.tolist()],
            "levels": list(map(list, instance.levels)),
            "edges": list(instance.edges),
            "ticks": list(map(list, instance.ticks)),
            "fixed": list(instance.fixed),
            "checksum": instance.checksum,
        }

    def read(self) -> SeriesInstance:
        lengths = set(map(len, self.lines))
        if len({len(self.channels), len(self.lines), len(self.levels)}) > 1 or len(lengths) != 1:
            raise ValueError("'channels', 'lines' and 'levels' do not pair up")
        if self.edges[:1] != (0,) or self.edges != tuple(sorted(set(self.edges))):
            raise ValueError("'edges' do not rise from 0")
        if not (self.ticks and 0 < min(lengths) <= self.length):
            raise ValueError("'lines' or 'ticks' do not fit the steps")
        fields: dict[str, Any] = msgspec.structs.asdict(self)
        fields["lines"] = np.array(self.lines, float)
        return SeriesInstance(**fields)

    @property
    def length(self) -> int:
        return max(self.edges, default=0)


class _Withheld(_Form, tag=WithheldInstance.kind):
    naming: Naming

    @staticmethod
    def write(instance: WithheldInstance) -> dict[str, Any]:
        return {"naming": instance.naming}

    def read(self) -> WithheldInstance:
        return WithheldInstance(self.naming)


class _Part(msgspec.Struct):
    name: str
    start: Count
    content: "InstanceForm"


class _Composite(_Form, tag=CompositeInstance.kind):
    parts: list[_Part]

    @staticmethod
    def write(instance: CompositeInstance) -> dict[str, Any]:
        parts = [
            {"name": name, "start": int(start), "content": write_instance(content)}
            for name, content, start in instance.parts
        ]
        return {"parts": parts}

    def read(self) -> CompositeInstance:
        return CompositeInstance(tuple(Part(p.name, p.content.read(), p.start) for p in self.parts))

    @property
    def length(self) -> int:
        return max((part.content.length for part in self.parts), default=0)


# The table of kinds. Each form is tagged with its own.
InstanceForm: TypeAlias = (
    _Text | _Table | _Image | _Volume | _Prompt | _Series | _Composite | _Withheld
)
_FORMS = {form.__struct_config__.tag: form for form in get_args(InstanceForm)}


def write_instance(instance: Instance) -> dict[str, Any]:
    """Its JSON form, as plain data."""
    fields = by_kind(_FORMS, instance, "JSON form").write(instance)
    return {"kind": instance.kind, **fields}


def plain(value: object) -> object:
    """Python's own number for one of NumPy's."""
    return value.item() if isinstance(value, np.generic) else value
