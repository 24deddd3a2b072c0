"""Rows of a sample that are the same input, and so need a steady model's answer only once."""

from typing import final

import numpy as np

from limette.arrays import Floats, Ints
from limette.neighborhoods.base import Neighborhood

# With at most this many possible inputs for each draw, a fifth or more of the draws are copies.
_INPUTS_PER_DRAW = 2
_WITNESSES = 8
# So many answers all but rule out a coin that lands the same way 19 times in 20.
_ENOUGH_ANSWERS = 96
_FEW_KINDS = 3
# Answers agree if they are within these shares of the outputs' range and of their own size.
_OF_RANGE, _OF_SIZE = 1e-5, 1e-12


def pay(neighborhood: Neighborhood, draws: int) -> bool:
    """Whether enough of so many draws will be copies to be worth finding."""
    return neighborhood.has_inputs_up_to(_INPUTS_PER_DRAW * draws)


def first_occurrences(numbers: Ints) -> Ints:
    """For each number, the first place that has it."""
    _, firsts, which = np.unique(numbers, return_index=True, return_inverse=True)
    return firsts[which]


@final
class Copies:
    """Which of the model's answers each row of one block has. Its length is the number of rows.

    Copying one answer of a random model would pass its noise off as certain. So a few copies are
    sent all the same, as witnesses. They are rows of the sample, and so are never wasted: if they
    disagree, the other copies follow, and the block has cost what it would have without copying.

    Attributes:
        places: Each row's place among the block's answers, which are in the order of asking.
        distinct: How many different inputs were found.
    """

    def __init__(self) -> None:
        self.places: Ints = np.zeros(0, np.intp)
        self.distinct = 0
        self._firsts: Ints = np.zeros(0, np.intp)
        self._answers = 0

    def __len__(self) -> int:
        return len(self.places)

    def extend(self, firsts: Ints) -> Ints:
        """Grow to a block with these `first_occurrences`. Returns the new rows to be sent."""
        new = np.arange(len(self), len(firsts))
        distinct: Ints = new[firsts[new] == new]
        self._firsts, self.places = firsts, np.concatenate([self.places, new])
        self.send(distinct)
        self.places[new] = self.places[firsts[new]]
        self.distinct += len(distinct)
        return distinct

    def extend_plainly(self, length: int) -> int:
        """Grow by rows that are all sent. Returns the row from which that has been so."""
        new = np.arange(len(self), length)
        self.places = np.concatenate([self.places, new])
        self.send(new)
        return len(self._firsts)

    def send(self, rows: Ints) -> None:
        """Give these rows the next answers."""
        self.places[rows] = self._answers + np.arange(len(rows))
        self._answers += len(rows)

    def unsent(self) -> Ints:
        """The rows that have another's answer."""
        rows = np.arange(len(self._firsts))
        is_copy = self._firsts != rows
        return np.flatnonzero(is_copy & (self.places[rows] == self.places[self._firsts]))

    def witnesses(self) -> Ints:
        """A copy each of the commonest inputs, whose noise would do the most harm."""
        rows = self._one_of_each(self.unsent())
        copies = np.bincount(self._firsts)[self._firsts[rows]]
        return np.sort(rows[np.argsort(-copies, kind="stable")[:_WITNESSES]])

    def more_witnesses(self, answers: Floats) -> Ints:
        """Answers of few kinds may be a coin's, and agree by chance. Then try each input again."""
        kinds = len(np.unique(answers, axis=0))
        are_labels = (answers % 1 == 0).all() and 2 * kinds <= self.distinct
        if kinds > _FEW_KINDS and not are_labels:
            return np.zeros(0, np.intp)
        unsent = self.unsent()
        rows = self._one_of_each(unsent)
        lacking = max(_ENOUGH_ANSWERS - len(answers) - len(rows), 0)
        return np.union1d(rows, np.setdiff1d(unsent, rows)[:lacking])

    def agree(self, answers: Floats) -> bool:
        """Whether equal inputs got equal answers, but for rounding."""
        firsts = self.places[self._firsts]
        sent = self.places != firsts
        own, again = answers[firsts[sent]], answers[self.places[sent]]
        rounding = _OF_RANGE * np.ptp(answers, axis=0) + _OF_SIZE * np.abs(own)
        return bool((np.abs(again - own) <= rounding).all())

    def _one_of_each(self, rows: Ints) -> Ints:
        return rows[np.unique(self._firsts[rows], return_index=True)[1]]
