"""Language models whose answers are known, and prompts for them."""

import numpy as np

QUESTION = "Where is the warehouse?"
SOURCE = "The warehouse is in Lyon."


def filler(count, start=0):
    return [f"Fact number {number} is dull." for number in range(start, start + count)]


def case(count=12, *places, **more):
    """So many sentences, with the source at these places."""
    sentences = filler(count)
    for place in places:
        sentences[place] = SOURCE
    return {"question": QUESTION, "context": " ".join(sentences), **more}


def library(documents, each, *places):
    """With the source at these (document, sentence) places."""
    texts = [filler(each, number * each) for number in range(documents)]
    for document, sentence in places:
        texts[document][sentence] = SOURCE
    context = [{"title": f"Page {n}", "text": " ".join(text)} for n, text in enumerate(texts)]
    return {"question": QUESTION, "context": context}


def answer(prompt):
    return "Lyon" if "Lyon" in str(prompt) else "No idea"


def reader(prompts):
    return [answer(prompt) for prompt in prompts]


def reciter(prompts):
    """A sentence for each of two facts that it is given, and one that it always says."""
    said = [("Lyon", "It stands in Lyon."), ("number 2 ", "Two bores me."), ("", "Good day!")]
    return [" ".join(words for cue, words in said if cue in prompt) for prompt in prompts]


class Recorder:
    def __init__(self, model=reader):
        self.model, self.prompts = model, []

    def __call__(self, prompts):
        self.prompts += prompts
        return self.model(prompts)


class Moody:
    """With the source it says Lyon eight times in ten, and without it once in ten."""

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)

    def __call__(self, prompts):
        chances = [0.8 if "Lyon" in prompt else 0.1 for prompt in prompts]
        return ["Lyon" if self.rng.random() < chance else "Paris" for chance in chances]
