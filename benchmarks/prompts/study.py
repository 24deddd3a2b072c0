"""Run each method on each question, and score what it found."""

from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr

from benchmarks.prompts import peers
from benchmarks.prompts.cases import Case, questions
from benchmarks.prompts.judge import load
from benchmarks.prompts.store import FOLDER, measured

UNSEEN = 12


def limette(judge, case):
    """With its defaults."""
    asked = {"question": case.question, "context": case.context}
    result = judge.explainer().explain(asked, num_features=None)
    weights = {item.features[0]: item.weight for item in result.attributions}
    return {
        "weights": [weights[position] for position in range(len(case.spans))],
        "calls": result.model_calls,
        "settled": result.converged,
    }


METHODS = {
    "limette": limette,
    "context_cite": peers.context_cite,
    "leave_one_out": peers.leave_one_out,
    "captum": peers.captum,
}


@dataclass(frozen=True)
class Subject:
    """A model, and how much it is asked.

    Attributes:
        shortest: Its questions are on so many of the shortest articles, or on all.
        with_captum: So many of them go to Captum too, which takes only causal models.
        hard: How many cases of each hard kind.
        sentences: For a trial of the study: each article is cut to so many, from the answer's on.
        folder: Where measurements are kept.
    """

    name: str
    shortest: int | None
    with_captum: int
    hard: int
    questions: int = 40
    sentences: int | None = None
    folder: Path = FOLDER

    @property
    def label(self):
        return self.name.split("/")[-1]

    def ordinary(self):
        cases = questions(self.shortest, self.questions)
        return [case.cut(self.sentences) for case in cases] if self.sentences else cases

    def answered(self, change):
        """The first changed cases, on short articles, in which the model gives the known answer."""
        cases = map(change, questions(8, 120))
        right = (case for case in cases if case.known in self._answer(case)["text"])
        return list(islice(right, self.hard))

    def hard_cases(self):
        return {"twice": self.answered(Case.stated_twice), "planted": self.answered(Case.planted)}

    def found(self, case, method):
        """A method's weights, calls and seconds."""
        return self._measured(case, method, partial(METHODS[method], load(self.name), case))

    def scores(self, case, method, *, on_unseen=True):
        """With how good those weights are."""
        found = self.found(case, method)
        weights = np.array(found["weights"])
        order = np.argsort(-weights, kind="stable").tolist()
        whole = self._without(case, [])
        scores = found | {
            "top 1": whole - self._without(case, order[:1]),
            "top 3": whole - self._without(case, order[:3]),
            "known": set(order[: len(case.holders)]) == set(case.holders),
        }
        if on_unseen:
            masks, logs = self._unseen(case)
            scores["unseen"] = spearmanr(masks @ weights, logs).statistic if weights.any() else 0.0
        return scores

    def _measured(self, case, name, measure):
        return measured(self.folder / self.label / case.name, name, measure)

    def _answer(self, case):
        def answer():
            ids = load(self.name).answer(case.prompt())
            return {"ids": ids, "text": load(self.name).tokenizer.decode(ids)}

        return self._measured(case, "answer", answer)

    def _logs(self, case, name, masks):
        judge, answer = load(self.name), self._answer(case)["ids"]

        def logs():
            return {"logs": [judge.log_probability(case.prompt(mask), answer) for mask in masks]}

        return self._measured(case, name, logs)["logs"]

    def _without(self, case, removed):
        mask = ~np.isin(np.arange(len(case.spans)), removed)
        return self._logs(case, "-".join(["without", *map(str, sorted(removed))]), [mask])[0]

    def _unseen(self, case):
        masks = np.random.default_rng(1_000_000).random((UNSEEN, len(case.spans))) < 0.5
        return masks, self._logs(case, "unseen", masks)


T5 = Subject("google/flan-t5-small", None, with_captum=0, hard=8)
SMOL = Subject("HuggingFaceTB/SmolLM2-135M-Instruct", 8, with_captum=5, hard=0)
