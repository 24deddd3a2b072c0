"""The explainer for a language model's answers."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any, Literal, NoReturn, final, get_args

import numpy as np

from limette.engine.options import Link, Options, Tolerance
from limette.engine.prompts.likelihood import ByLikelihood
from limette.engine.prompts.preparation import PromptPreparation
from limette.engine.prompts.respondent import Respondent
from limette.engine.prompts.similarity import BySimilarity
from limette.engine.prompts.stopping import source_ranking
from limette.engine.prompts.words import rouge_l
from limette.errors import LimetteError, check_choice, check_count
from limette.explainers.base import Explainer
from limette.explanation.instances import Cell
from limette.explanation.many import Explanations
from limette.explanation.result import Explanation
from limette.models.language.chat import Chat
from limette.models.language.network import network_of
from limette.models.protocol import Model
from limette.neighborhoods.base import Neighborhood
from limette.neighborhoods.prompt.neighborhood import PromptNeighborhood
from limette.neighborhoods.prompt.prompt import checked_template
from limette.neighborhoods.prompt.reading import read_prompt
from limette.neighborhoods.prompt.sources import Sources, SourceUnit

_MAX_FOR_RANKING = 256
_NEW_TOKENS = 128


@final
class PromptExplainer(Explainer):
    """Explains a language model's answer by the parts of the prompt that it came from.

    An instance is `{"question": ..., "context": ...}`, a list of chat messages, or one string. A
    context is a text, or a list of documents, each a text or `{"title": ..., "text": ...}`. The
    model answers once, unless the dict has an `"answer"` to explain.

    Args:
        model: A Transformers language model, whose probabilities are read: a text-generation
            pipeline, a (model, tokenizer) pair, or what `from_pretrained` returns. Or a model
            that gives only text: a `Chat`, a `Remote`, or a function from a list of prompts to
            their answers.
        unit: What a source is: a `"sentence"`, a `"word"`, or a whole `"document"` or message.
        template: How a question and its context make a prompt: a text with `{context}` and
            `{question}` in it. A chat template comes on top.
        similarity: For a model that gives only text: a function of the answer and a new one, which
            is near 1 where they say the same and near 0 where not. By default, ROUGE-L.
        max_new_tokens: For a Transformers model: where its answer is cut off. By default 128.
        kernel_width: Weights a sample by its cosine distance from the prompt. By default all
            samples count alike, and each keeps a source with probability one half.
        batch_size: The most prompts to send the model at once.
        kernel: `"shapley"` makes the weights Shapley values.

    Examples:
        >>> import limette
        >>> def model(prompts):
        ...     return ["Lyon" if "Lyon" in prompt else "I don't know" for prompt in prompts]
        >>> case = {"question": "Where is it?", "context": "We sell tea. The shop is in Lyon."}
        >>> exp = limette.PromptExplainer(model).explain(case)
        >>> exp.target, exp.attributions[0].name
        ('Lyon', 'The shop is in Lyon.')
    """

    _default_max_samples = 1024
    _preparation: PromptPreparation

    def __init__(
        self,
        model: Any,
        *,
        unit: SourceUnit = "sentence",
        template: str | None = None,
        similarity: Callable[[str, str], float] | None = None,
        max_new_tokens: int | None = None,
        kernel_width: float | None = None,
        batch_size: int | None = None,
        kernel: Literal["shapley"] | None = None,
    ) -> None:
        super().__init__(None, kernel_width, batch_size, kernel)
        check_choice("unit", unit, get_args(SourceUnit))
        self._unit = unit
        self._template = None if template is None else checked_template(template)
        respondent, self._scoring = _respondent(model, similarity, max_new_tokens)
        self._preparation = PromptPreparation(respondent)

    def explain(
        self,
        instance: Any,
        *,
        tolerance: Tolerance = "ranking",
        link: Link = "auto",
        **options: Any,
    ) -> Explanation:
        """Explain the answer to one prompt. The options are those of every explainer's `explain`.

        Args:
            instance: The prompt.
            tolerance: By default sampling stops once the leading sources are settled, or at 256
                calls. With a number, every source is weighed however many there are.
            link: By default, log-odds where the model has probabilities.
            **options: Among them, `target` is a phrase of the answer. By default it is all of it.
        """
        return super().explain(instance, tolerance=tolerance, link=link, **options)

    def rounds(self, instance: Any, **options: Any) -> Iterator[Explanation]:
        """Ever more precise explanations, of which the last is what `explain` gives."""
        return super().rounds(instance, **{"tolerance": "ranking", "link": "auto"} | options)

    def explain_many(
        self,
        instances: Any,
        *,
        tolerance: Tolerance = "ranking",
        link: Link = "auto",
        **options: Any,
    ) -> Explanations:
        """Explain a list of prompts, or a frame with their keys as columns, as `explain` does."""
        return super().explain_many(instances, tolerance=tolerance, link=link, **options)

    def _checked_options(self, **given: Any) -> Options:
        usual = self._preparation.respondent.link
        if given["link"] == "logit" != usual:
            raise LimetteError(
                'link="logit" needs probabilities, and this model gives only text. Leave it out.'
            )
        if given["link"] == "auto":
            given["link"] = usual
        if given["tolerance"] == "ranking" and given["max_samples"] is given["num_samples"] is None:
            given["max_samples"] = _MAX_FOR_RANKING
        return replace(super()._checked_options(**given), ranking_rule=source_ranking)

    def _settings(self) -> dict[str, Cell]:
        return {"unit": self._unit, "template": self._template, **self._scoring}

    def _neighborhood(self, instance: Any) -> PromptNeighborhood:
        sources = Sources(read_prompt(instance, self._template), self._unit)
        answer = self._preparation.respondent.accept(sources.whole(), sources.prompt.answer)
        return PromptNeighborhood(sources, self._kernel, answer, np.arange(len(sources)))

    def _space(self, instance: Any) -> NoReturn:
        raise LimetteError(
            "what_if and rule need a decision or a number, and an answer is neither. explain finds "
            "its sources. To ask about a decision, give TextExplainer a function that scores it."
        )

    def _model_for(self, neighborhood: Neighborhood) -> Model:
        return self._preparation.model_for(neighborhood)

    def _collect(self, instances: Any) -> list[Any]:
        import narwhals as nw

        frame = nw.from_native(instances, eager_only=True, pass_through=True)
        if isinstance(frame, nw.DataFrame):
            return frame.rows(named=True)
        if isinstance(instances, str | Mapping) or not isinstance(instances, Iterable):
            raise LimetteError("explain_many takes a list of prompts. For one, use explain.")
        return list(instances)

    def _check_all(self, instances: list[Any]) -> None:
        for position, instance in enumerate(instances):
            try:
                self._neighborhood(instance)
            except LimetteError as error:
                raise LimetteError(f"Prompt {position}: {error}") from None


def _respondent(
    model: Any, similarity: Callable[[str, str], float] | None, new_tokens: int | None
) -> tuple[Respondent, dict[str, Cell]]:
    """With the settings that say how it scores."""
    if (network := network_of(model)) is not None:
        if similarity is not None:
            raise LimetteError(
                "similarity is for models that give only text, and this one's probabilities are "
                "read. Leave it out, or pass a function that generates the answers."
            )
        most = _NEW_TOKENS if new_tokens is None else check_count("max_new_tokens", new_tokens)
        return ByLikelihood(network, most), {"max_new_tokens": most}
    if isinstance(model, type) or not callable(model) or inspect.iscoroutinefunction(model):
        raise LimetteError(
            f"The model is a {type(model).__name__}. Give limette.from_pretrained(name), "
            "limette.Chat(name), a plain function of a list of prompts, or "
            "limette.Remote(function) for a function, plain or async, of one."
        )
    if new_tokens is not None:
        raise LimetteError(
            "max_new_tokens is for Transformers models. Limit the answer in the model itself, as "
            'with Chat(name, parameters={"max_tokens": 100}).'
        )
    # A checkpoint cannot tell two models apart where both give the same answers.
    named = {"model": model.description} if isinstance(model, Chat) else {}
    if similarity is None:
        return BySimilarity(model, rouge_l), {"similarity": "ROUGE-L", **named}
    if not callable(similarity):
        raise LimetteError(f"similarity must be a function of two texts, not {similarity!r}.")
    # Its `repr` would differ between processes.
    name = getattr(similarity, "__qualname__", type(similarity).__qualname__)
    return BySimilarity(model, similarity), {"similarity": name, **named}
