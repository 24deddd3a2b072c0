"""The other methods. Each generates the answer itself, and returns a weight for each sentence."""

import numpy as np
import torch
from sklearn.linear_model import Lasso

from benchmarks.prompts.cases import TEMPLATE
from limette.models.language.causal import CausalScorer

ABLATIONS = 64


def context_cite(judge, case):
    """The package, on our sentences. It takes only causal models, so others get its method."""
    if not judge.is_causal:
        return _context_cite_method(judge, case)
    from context_cite import ContextCiter
    from context_cite.context_partitioner import BaseContextPartitioner

    class Sentences(BaseContextPartitioner):
        num_sources = len(case.spans)

        def split_context(self):
            pass

        def get_source(self, index):
            return case.sentences[index]

        def get_context(self, mask=None):
            return case.context if mask is None else case.passage.keeping(mask)

    citer = ContextCiter(
        judge.model,
        judge.tokenizer,
        case.context,
        case.question,
        generate_kwargs={"max_new_tokens": judge.answer_tokens, "do_sample": False},
        prompt_template=TEMPLATE.replace("{question}", "{query}"),
        partitioner=Sentences(case.context),
    )
    end = len(citer.response.removesuffix(judge.tokenizer.eos_token))
    return {"weights": citer.get_attributions(0, end, verbose=False).tolist(), "calls": ABLATIONS}


def _context_cite_method(judge, case):
    """A lasso of the log-odds a token on standardised fair coins, with the package's penalty."""
    answer = judge.answer(case.prompt())
    masks = np.random.default_rng(0).random((ABLATIONS, len(case.spans))) < 0.5
    logs = np.array([judge.log_probability(case.prompt(mask), answer) for mask in masks])
    odds, scales = logs - np.log(-np.expm1(logs)), masks.std(axis=0)
    lasso = Lasso(alpha=0.01).fit(masks / scales, odds / len(answer))
    return {"weights": (lasso.coef_ / scales * len(answer)).tolist(), "calls": ABLATIONS}


def leave_one_out(judge, case):
    """A causal model has Limette's scorer, whose reuse of prefixes about halves the time."""
    answer = judge.answer(case.prompt())
    prompts = [case.prompt(), *map(case.prompt, ~np.eye(len(case.spans), dtype=bool))]
    if judge.is_causal:
        log_odds = CausalScorer(judge.model)(list(map(judge.ids, prompts)), answer)
        logs = -np.logaddexp(0, -log_odds).sum(axis=1)
    else:
        logs = np.array([judge.log_probability(prompt, answer) for prompt in prompts])
    return {"weights": (logs[0] - logs[1:]).tolist(), "calls": len(prompts)}


def captum(judge, case):
    """`LLMAttribution` with `FeatureAblation`, in its faster mode of one pass a sample."""
    from captum.attr import FeatureAblation, LLMAttribution, TextTemplateInput

    def template(*sentences):
        return judge.chat(case.prompt([sentence != "" for sentence in sentences]))

    answer = torch.tensor(judge.answer(case.prompt()))
    method = LLMAttribution(FeatureAblation(judge.model), judge.tokenizer)
    sources = TextTemplateInput(template, case.sentences)
    found = method.attribute(sources, target=answer, forward_in_tokens=False)
    return {"weights": found.seq_attr.tolist(), "calls": len(case.spans) + 1}
