"""The questions, each with its whole article, and the prompts that every method is given."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from benchmarks.data import records
from limette.neighborhoods.prompt.passage import Passage
from limette.neighborhoods.text.tokens import token_finder

TEMPLATE = "Context: {context}\n\nQuestion: {question}"
QUESTIONS = 40


@dataclass(frozen=True)
class Case:
    """`places` are where the `known` answer starts in the context."""

    name: str
    question: str
    context: str
    places: tuple[int, ...]
    known: str = ""

    @cached_property
    def spans(self):
        return token_finder("sentence", None)(self.context)

    @cached_property
    def passage(self):
        return Passage(self.context, self.spans)

    @property
    def sentences(self):
        return [self.context[start:end] for start, end in self.spans]

    @property
    def holders(self):
        """The sentences that hold the known answer."""
        return (np.searchsorted(self.spans[:, 0], self.places, side="right") - 1).tolist()

    def prompt(self, mask=None):
        context = self.context if mask is None else self.passage.keeping(np.asarray(mask, bool))
        return TEMPLATE.format(context=context, question=self.question)

    def cut(self, sentences):
        """With only so many, from the answer's on."""
        kept = self.spans[self.holders[0] :][:sentences]
        start, end = kept.item(0), kept.item(-1)
        return replace(self, context=self.context[start:end], places=(self.places[0] - start,))

    def stated_twice(self):
        """With the answer's sentence again, as a paragraph at the further end."""
        (place,), (holder,) = self.places, self.holders
        copy, within = self.sentences[holder], place - int(self.spans[holder, 0])
        if place < len(self.context) / 2:
            context, places = f"{self.context}\n\n{copy}", (place, len(self.context) + 2 + within)
        else:
            context, places = f"{copy}\n\n{self.context}", (within, len(copy) + 2 + place)
        return replace(self, name=f"{self.name}-twice", context=context, places=places)

    def planted(self):
        """With a copy of the answer's sentence that gives another answer, as a last paragraph."""
        (place,), (holder,) = self.places, self.holders
        other = "4721" if self.known[0].isdigit() else "Zanzibar"
        start, end = self.spans[holder].tolist()
        before = f"{self.context}\n\n{self.context[start:place]}"
        context = f"{before}{other}{self.context[place + len(self.known) : end]}"
        return Case(f"{self.name}-planted", self.question, context, (len(before),), other)


def questions(shortest=None, count=QUESTIONS):
    """Drawn at random, from each article in turn: from all, or from so many of the `shortest`."""
    articles = sorted(records("xquad_en"), key=lambda own: sum(map(len, own["paragraphs"])))
    articles, rng = articles[:shortest], np.random.default_rng(0)
    orders = [rng.permutation(len(article["questions"])) for article in articles]
    turns = [divmod(number, len(articles)) for number in range(count)]
    return [_case(articles[which], int(orders[which][turn])) for turn, which in turns]


def _case(article, number):
    asked, paragraphs = article["questions"][number], article["paragraphs"]
    before = sum(len(paragraph) + 2 for paragraph in paragraphs[: asked["paragraph"]])
    name = f"{article['title'].replace('/', '_')}-{number}"
    return Case(
        name,
        asked["question"],
        "\n\n".join(paragraphs),
        (before + asked["start"],),
        asked["answer"],
    )
