"""Have a prompt answered, and choose the sources that get weights of their own."""

from dataclasses import dataclass, replace
from functools import partial
from typing import final

import numpy as np

from limette.engine.options import Options
from limette.engine.preparation import Finish, Spend
from limette.engine.prompts.narrowing import narrowed
from limette.engine.prompts.respondent import Respondent
from limette.errors import LimetteError
from limette.explanation.instances import PromptInstance
from limette.explanation.result import Explanation
from limette.models.protocol import Model
from limette.neighborhoods.base import Neighborhood
from limette.neighborhoods.prompt.neighborhood import PromptNeighborhood, one_each
from limette.neighborhoods.prompt.prompt import Answer


@final
@dataclass(frozen=True, slots=True)
class PromptPreparation:
    """See `Preparation`."""

    respondent: Respondent

    def prepare(
        self, neighborhood: Neighborhood, options: Options, spend: Spend, finish: Finish
    ) -> PromptNeighborhood:
        assert isinstance(neighborhood, PromptNeighborhood)
        if not neighborhood.answer.text:
            neighborhood = self._answered(neighborhood, spend)
        return narrowed(neighborhood, self.model_for(neighborhood), options, finish)

    def restore(self, neighborhood: Neighborhood, saved: Explanation) -> PromptNeighborhood:
        assert isinstance(neighborhood, PromptNeighborhood)
        instance = saved.instance
        assert isinstance(instance, PromptInstance)
        edges = np.ravel(instance.focus or (0, len(instance.text)))
        is_within = edges.searchsorted(neighborhood.sources.spans[:, 0], side="right") % 2 == 1
        answer = Answer(instance.answer, tokens=instance.tokens)
        return replace(neighborhood, answer=answer, groups=one_each(is_within))

    def model_for(self, neighborhood: Neighborhood) -> Model:
        """That of an answered prompt."""
        assert isinstance(neighborhood, PromptNeighborhood)
        return self.respondent.scorer(neighborhood.sources.whole(), neighborhood.answer)

    def _answered(self, neighborhood: PromptNeighborhood, spend: Spend) -> PromptNeighborhood:
        try:
            answer = spend(partial(self.respondent.answer, neighborhood.sources.whole()))
        except BaseException as error:
            vars(error).setdefault("explanation", None)  # As `explain` promises.
            raise
        if not answer.text.strip():
            raise LimetteError(
                "The model's answer is empty, so there is nothing to explain. Try another "
                'template, allow it more tokens, or give the prompt an "answer".'
            )
        answer = answer._replace(warnings=neighborhood.warnings + answer.warnings)
        return replace(neighborhood, answer=answer, calls_spent=1)
