"""What explaining a prompt needs from a language model."""

from typing import Protocol

from limette.models.protocol import Model
from limette.neighborhoods.prompt.prompt import Input


class Respondent(Protocol):
    """A language model of either kind: with probabilities, or with text alone."""

    @property
    def link(self) -> str:
        """What `link="auto"` stands for."""

    def accept(self, prompt: Input, answer: str | None) -> tuple[str, tuple[str, ...]]:
        """A user's answer as the model would have written it, with any warnings.

        It makes no call, and refuses a prompt that the model cannot read.
        """

    def answer(self, prompt: Input) -> tuple[str, tuple[str, ...]]:
        """The model's own, with any warnings."""

    def scorer(self, prompt: Input, answer: str) -> Model:
        """How well the model gives this answer after other prompts."""
