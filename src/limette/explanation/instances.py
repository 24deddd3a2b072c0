"""What an explanation keeps of its instance: all that the views need, and no more."""

from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Literal, NamedTuple, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from limette.errors import LimetteError
from limette.explanation import vocabulary
from limette.explanation.vocabulary import Vocabulary

# A table cell as plain data. Missing is None; dates, infinities and groups are text.
Cell: TypeAlias = str | int | float | bool | None
Naming: TypeAlias = Literal["plain", "quoted", "numbered"]
_T = TypeVar("_T")


class Instance:
    """A tuple of named parts. All kinds but `CompositeInstance` are their own only part.

    Attributes:
        kind: Its name in JSON, and in each layer's table of kinds.
        naming: How a sentence mentions one of its features.
    """

    __slots__ = ()
    kind: ClassVar[str]
    naming: ClassVar[Naming] = "plain"

    @property
    def parts(self) -> tuple["Part", ...]:
        """In the order of their features."""
        return (Part("", self, 0),)

    def part_of(self, feature: int) -> "Part":
        """The part that has the feature at this position."""
        return self.parts[bisect_right(self.parts, feature, key=lambda part: part.start) - 1]

    @property
    def is_withheld(self) -> bool:
        """Whether it only stands in for one that was left out."""
        return False

    def withheld(self, target: Cell) -> "Instance":
        """What stands in for it in an explanation of `target` that leaves it out."""
        return WithheldInstance(self.naming)

    def name_of(self, target: Cell) -> str | None:
        """What a legend calls the target, where that is not its label."""
        return None

    def default_vocabulary(self, options: Mapping[str, Cell]) -> Vocabulary:
        """The words that go without saying, for an explanation with these options."""
        return Vocabulary(instance="input", feature="feature", off="changed")

    def fingerprint(self) -> bytes:
        """Bytes that tell it from other instances, the same in every process."""
        return ascii([getattr(self, field.name) for field in fields(self)]).encode()  # type: ignore[arg-type]


class Part(NamedTuple):
    """A named part of an instance. Its features run from `start` up to the next part's."""

    name: str
    content: Instance
    start: int


@dataclass(frozen=True, slots=True)
class WithheldInstance(Instance):
    """Stands in for one that `include_instance=False` left out, and keeps only its `naming`."""

    kind: ClassVar[str] = "withheld"
    naming: Naming = "plain"  # type: ignore[misc]

    @property
    def is_withheld(self) -> bool:
        return True


@dataclass(frozen=True, slots=True)
class TextInstance(Instance):
    """The whole text. Attributions point into it with their `spans`.

    Examples:
        >>> import limette
        >>> exp = limette.TextExplainer(lambda texts: [t.count("!") for t in texts]).explain("Oh!")
        >>> exp.instance.text
        'Oh!'
    """

    kind: ClassVar[str] = "text"
    naming: ClassVar = "quoted"
    text: str

    def default_vocabulary(self, options: Mapping[str, Cell]) -> Vocabulary:
        unit = options.get("unit", "word")
        is_known = unit in ("word", "sentence", "character") and not options.get("tokenizer")
        return vocabulary.of_text(unit if is_known else "token", bool(options.get("mask")))


@dataclass(frozen=True, slots=True)
class TableInstance(Instance):
    """One row: a name and a value for each feature, in the features' order.

    Examples:
        >>> import limette
        >>> explainer = limette.TabularExplainer(lambda rows: rows[:, 0], [[1, 5], [2, 6]])
        >>> explainer.explain([2, 5]).instance
        TableInstance(names=('x0', 'x1'), values=(2, 5))
    """

    kind: ClassVar[str] = "table"
    names: tuple[str, ...]
    values: tuple[Cell, ...]

    def default_vocabulary(self, options: Mapping[str, Cell]) -> Vocabulary:
        others: dict[Cell, Vocabulary] = {
            "bins": vocabulary.OF_BINS,
            "slopes": vocabulary.OF_SLOPES,
        }
        return others.get(options.get("neighborhood"), vocabulary.OF_VALUES)


@dataclass(frozen=True, slots=True, eq=False)
class ImageInstance(Instance):
    """A picture to draw on, and its segments.

    Attributes:
        preview: (h, w, 3) RGB bytes, the whole image with a longest side of at most 640.
        segments: (H, W) labels at the image's own size. An attribution's `name` is its label.
        crop: The part that the model saw, as (top, left, bottom, right) in the pixels of
            `segments`, ends excluded. None where it saw everything.

    Examples:
        >>> import limette
        >>> import numpy as np
        >>> explainer = limette.ImageExplainer(lambda batch: batch[:, 0, 0], segments="grid")
        >>> explainer.explain(np.eye(20)).instance.preview.shape
        (20, 20, 3)
    """

    kind: ClassVar[str] = "image"
    naming: ClassVar = "numbered"
    preview: NDArray[np.uint8]
    segments: NDArray[np.integer[Any]]
    crop: tuple[int, int, int, int] | None = None

    def default_vocabulary(self, options: Mapping[str, Cell]) -> Vocabulary:
        return vocabulary.OF_IMAGE

    def fingerprint(self) -> bytes:
        return self.preview.tobytes() + self.segments.tobytes()

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, ImageInstance)
            and self.crop == other.crop
            and np.array_equal(self.preview, other.preview)
            and np.array_equal(self.segments, other.segments)
        )


class Document(NamedTuple):
    """A document or a message: its title or role, and where it lies in the sources' text."""

    title: str
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class PromptInstance(Instance):
    """A question, its sources and the answer.

    Attributes:
        question: Empty where none stands apart from the sources.
        text: All the documents, with a blank line between two. Attributions point into it with
            their `spans`.
        documents: In their order. An attribution's `value` is a position among these.
        answer: The whole answer, with any space that the model began it with.
        is_given: Whether the user gave the answer.
        focus: The stretches of `text` whose sources have weights of their own, if not all have.
        is_question_apart: Whether the user said which part is the question.
        tokens: The ids that a network generated, where the answer's text would be read as others.

    Examples:
        >>> import limette
        >>> explainer = limette.PromptExplainer(lambda prompts: ["Lyon"] * len(prompts))
        >>> instance = explainer.explain({"question": "Where?", "context": "In Lyon."}).instance
        >>> instance.text, instance.answer
        ('In Lyon.', 'Lyon')
    """

    kind: ClassVar[str] = "prompt"
    naming: ClassVar = "quoted"
    question: str
    text: str
    documents: tuple[Document, ...]
    answer: str
    is_given: bool
    focus: tuple[tuple[int, int], ...] | None = None
    is_question_apart: bool = True
    tokens: tuple[int, ...] | None = None

    @property
    def is_withheld(self) -> bool:
        return not self.documents

    def withheld(self, target: Cell) -> "PromptInstance":
        """One with no question and no sources. Of the answer it has only what is explained."""
        phrase, answer = str(target), self.answer.strip()
        before, _, after = answer.partition(phrase)
        return PromptInstance(
            question="",
            text="",
            documents=(),
            answer="… " * bool(before) + phrase + " …" * bool(after),
            is_given=self.is_given,
            focus=None if self.focus is None else (),
            is_question_apart=self.is_question_apart,
        )

    def name_of(self, target: Cell) -> str:
        return "the answer" if target == self.answer.strip() else "the phrase"

    def default_vocabulary(self, options: Mapping[str, Cell]) -> Vocabulary:
        return vocabulary.of_prompt(str(options.get("unit", "sentence")))

    def fingerprint(self) -> bytes:
        """Of what the user gave, as a random model would not give its answer again."""
        given = self.answer.strip() if self.is_given else None
        return ascii([self.question, self.text, self.documents, given]).encode()


@dataclass(frozen=True, slots=True)
class CompositeInstance(Instance):
    """Several parts that the model reads together, such as a row and a review."""

    kind: ClassVar[str] = "composite"
    members: tuple[Part, ...]

    def __post_init__(self) -> None:
        starts = [part.start for part in self.members]
        if starts[:1] != [0] or starts != sorted(starts):
            raise LimetteError(f"Parts must start at 0 and follow in order, not at {starts}.")
        if any(isinstance(part.content, CompositeInstance) for part in self.members):
            raise LimetteError("A part cannot have parts of its own. List them all side by side.")

    @property
    def parts(self) -> tuple[Part, ...]:
        return self.members

    def default_vocabulary(self, options: Mapping[str, Cell]) -> Vocabulary:
        own = [part.content.default_vocabulary(options) for part in self.members]
        off = ", or ".join(dict.fromkeys(words.off for words in own))
        slopes = any(words.slopes for words in own)
        weight = vocabulary.OF_SLOPES.weight if slopes else ""
        return Vocabulary(
            instance="input", feature="feature", off=off, weight=weight, slopes=slopes
        )

    def fingerprint(self) -> bytes:
        return b"".join(
            ascii((name, start)).encode() + content.fingerprint()
            for name, content, start in self.members
        )


def by_kind(table: Mapping[str, _T], instance: Instance, what: str) -> _T:
    """An instance's entry in a layer's table of kinds. `what` names the entry in an error."""
    kind = getattr(instance, "kind", type(instance).__name__)
    if kind not in table:
        raise LimetteError(
            f"There is no {what} for an instance of the kind {kind!r}. Keep the instance as one of "
            f"{', '.join(map(repr, table))}, or add the kind as docs/code.md describes."
        )
    return table[kind]
