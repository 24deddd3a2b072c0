"""What explaining a prompt needs from a language model."""

from typing import Protocol

from limette.models.protocol import Model
from limette.neighborhoods.prompt.prompt import Answer, Input


class Respondent(Protocol):
    """A language model of either kind: with probabilities, or with text alone."""

    @property
    def link(self) -> str:
        """What `link="auto"` stands for."""

    def accept(self, prompt: Input, answer: str | None) -> Answer:
        """A user's answer as the model would have written it. Without one, its text is empty.

        It makes no call, and refuses a prompt that the model cannot read.
        """

    def answer(self, prompt: Input) -> Answer:
        """The model's own."""

    def scorer(self, prompt: Input, answer: Answer) -> Model:
        """How well the model gives this answer after other prompts."""
