"""What one run has asked of the model, and what the model said."""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any, TypeAlias, final

import numpy as np

from limette.arrays import Floats, Ints
from limette.engine.copies import Copies, first_occurrences
from limette.engine.queries import Query
from limette.errors import LimetteError
from limette.models.protocol import Decision
from limette.neighborhoods.base import Neighborhood
from limette.sampling.cache import Cache
from limette.sampling.perturbations import Block, Perturbations

_INSTANCE, _AGAIN = "the instance", "the repeats"
_COMPARED_ROWS = 16

# For each block's key: some of its rows, and what they hold.
Ends: TypeAlias = dict[Hashable, tuple[Ints, Perturbations]]


@final
class Answers:
    """No input is asked about twice, but on purpose. The instance itself is asked about first.

    Attributes:
        copying: Whether a row that equals an earlier one of its block is given that one's answer.
        decision: The model's own on the instance, if it has one.
        columns: The outputs that are kept of the other inputs, if not all.
        repeated: The rows of the sample that were asked about again, in order.
        pauses: The places in that order where a new batch began, as far as a run can know.
        spent: How many inputs have been asked about.
    """

    def __init__(self, neighborhood: Neighborhood, cache: Cache) -> None:
        self._neighborhood, self._cache = neighborhood, cache
        # In the order of asking. That is the order of a block's rows, unless it has copies.
        self._outputs: dict[Hashable, Floats] = {}
        self._copies: dict[Hashable, Copies] = {}
        self.copying = False
        self._pending: list[tuple[Query, Hashable]] = [
            (Query(neighborhood, decides=True), _INSTANCE)
        ]
        self._deferred: list[tuple[Query, Hashable]] = []
        self.decision: Decision | None = None
        self.columns: Ints | None = None
        self.repeated: Ints = np.zeros(0, np.intp)
        self.pauses: list[int] = []
        self.spent = 1

    @property
    def pending(self) -> list[Query]:
        """The queries that have no outputs yet."""
        return [query for query, _ in self._pending]

    @property
    def answered(self) -> int:
        """How many of the inputs that were asked about have their outputs."""
        return sum(map(len, self._outputs.values()))

    @property
    def instance(self) -> Floats:
        """(1, k), every output of the first answer about the instance."""
        return self._outputs[_INSTANCE]

    def ask(self, blocks: Sequence[Block]) -> None:
        """Ask about the rows of these blocks that are new."""
        for block in blocks:
            start, end = self._rows_asked(block), len(block)
            if start >= end:
                continue
            if self.copying:
                self._ask_distinct(block)
                continue
            shared_as, origin = block.key, 0
            if (copies := self._copies.get(block.key)) is not None:
                origin = copies.extend_plainly(end)
                shared_as = block.key, "from", origin
            shared_as = shared_as if block.shared else None
            self._ask(block.key, block.perturbations[start:], shared_as, start=start - origin)

    def defer_all_but(self, count: int) -> None:
        """Leave about so many inputs pending, alike from each block. The others follow them."""
        queries, self._pending, self._deferred = [*self._pending, *self._deferred], [], []
        sizes = Counter[Hashable]()
        for query, key in queries:
            sizes[key] += len(query)
        room = {key: -(-size * count // sizes.total()) for key, size in sizes.items()}
        for query, key in queries:
            now, later = query.split(room[key])
            room[key] = max(room[key] - len(query), 0)
            self._pending += [(now, key)] if now else []
            self._deferred += [(later, key)] if later else []

    def rows_answered(self, block: Block | None = None) -> int:
        """How many rows have outputs, from the first on: of one block, or of all together."""
        keys = self._outputs.keys() - {_INSTANCE, _AGAIN} if block is None else [block.key]
        rows = 0
        for key in keys:
            known = len(self._outputs.get(key, ()))
            if (copies := self._copies.get(key)) is not None:
                known = int(np.append(copies.places >= known, True).argmax())
            rows += known
        return rows

    def ask_more_witnesses(self, block: Block) -> None:
        """Send more of a block's copies, if its answers could have agreed by chance."""
        self._ask_copies(block, self._copies[block.key].more_witnesses(self._outputs[block.key]))

    def witnesses_agree(self) -> bool:
        """Whether the copies that were sent got the same answers, as far as that still matters."""
        return not self.copying or all(
            copies.agree(self._outputs[key]) for key, copies in self._copies.items()
        )

    def stop_copying(self, blocks: Sequence[Block]) -> None:
        """Give every row an answer of its own, now and from here on."""
        if self.copying:
            self.copying = False
            for block in blocks:
                if block.key in self._copies:
                    rows = self._copies[block.key].unsent()
                    self._ask_copies(block, rows[rows < len(block)])

    def last_asked(self, blocks: Sequence[Block]) -> Ends:
        """Of each block, a copy of the last few rows that have outputs."""
        ends = {}
        for block in blocks:
            end = min(self._rows_asked(block), len(block))
            rows = np.arange(max(end - _COMPARED_ROWS, 0), end)
            ends[block.key] = rows, block.perturbations[rows]
        return ends

    def ask_again(self, first: Block, rows: Ints, batch: int = 0) -> None:
        """Repeat the instance, as row 0, or rows of the sample's first block. They ascend."""
        if not len(rows):
            return
        self.repeated, own = np.concatenate([self.repeated, rows]), rows.tolist().count(0)
        for _ in range(own):
            self._ask(_AGAIN, None, None, batch=batch)
        if own < len(rows):
            shared_as = (first.key, batch, rows.tobytes()) if first.shared and not own else None
            self._ask(_AGAIN, first.perturbations[rows[own:] - 1], shared_as, batch=batch)

    def record(self, outputs: Sequence[Floats], decision: Decision | None) -> None:
        """Keep the outputs of each pending query."""
        new: dict[Hashable, list[Floats]] = {}
        for (query, key), answer in zip(self._pending, outputs, strict=True):
            if len(answer) != len(query):
                raise ValueError(f"A query of {len(query)} inputs got {len(answer)} outputs.")
            new.setdefault(key, [self._outputs.get(key, answer[:0])]).append(answer)
        self._outputs |= {key: np.concatenate(arrays) for key, arrays in new.items()}
        if _AGAIN in new:
            self.pauses.append(len(self._outputs[_AGAIN]))
        self._pending, self._deferred = self._deferred, []
        self.decision = self.decision or decision

    def record_first(self, outputs: Sequence[Floats]) -> None:
        """Keep the outputs of the first pending inputs. The others stay pending."""
        queries, self._pending, later = self._pending, [], []
        for place, (query, key) in enumerate(queries):
            done, left = query.split(len(outputs[place]) if place < len(outputs) else 0)
            self._pending += [(done, key)] if done else []
            later += [(left, key)] if left else []
        self._deferred = [*later, *self._deferred]
        self.record(outputs, None)

    def outputs(self, blocks: Sequence[Block]) -> Floats:
        """At the instance, and then at these blocks."""
        own = self.instance if self.columns is None else self.instance[:, self.columns]
        return np.concatenate([own, *map(self._outputs_of, blocks)])

    def outputs_again(self) -> Floats:
        """At the rows that were repeated."""
        return self._outputs[_AGAIN] if _AGAIN in self._outputs else self.outputs(())[:0]

    def keep_only(self, columns: Ints) -> None:
        """Let go of the other outputs."""
        self.columns = columns
        for key in self._outputs.keys() - {_INSTANCE}:
            self._outputs[key] = self._outputs[key][:, columns]

    def _rows_asked(self, block: Block) -> int:
        return len(self._copies.get(block.key, self._outputs.get(block.key, ())))

    def _outputs_of(self, block: Block) -> Floats:
        outputs, rows = self._outputs[block.key], slice(len(block))
        copies = self._copies.get(block.key)
        return outputs[rows if copies is None else copies.places[rows]]

    def _ask_distinct(self, block: Block) -> None:
        def find() -> Ints:
            return first_occurrences(self._neighborhood.input_numbers(block.perturbations))

        name = "first occurrences", block.key, len(block)
        is_new = block.key not in self._copies
        copies = self._copies.setdefault(block.key, Copies())
        start = copies.distinct
        rows = copies.extend(self._cache.get(name, find) if block.shared else find())
        if len(rows):
            shared_as = (block.key, "distinct") if block.shared else None
            self._ask(block.key, block.perturbations[rows], shared_as, start=start)
        if is_new:
            self._ask_copies(block, copies.witnesses())

    def _ask_copies(self, block: Block, rows: Ints) -> None:
        if len(rows):
            self._copies[block.key].send(rows)
            shared_as = (block.key, "copies", rows.tobytes()) if block.shared else None
            self._ask(block.key, block.perturbations[rows], shared_as)

    def _ask(
        self, key: Any, perturbations: Perturbations | None, shared_as: Hashable, **place: Any
    ) -> None:
        if self.columns is not None:  # Other instances may need other columns.
            shared_as = None
        query = Query(
            self._neighborhood, perturbations, columns=self.columns, shared_as=shared_as, **place
        )
        self._pending.append((query, key))
        self.spent += len(query)


def is_extended(ends: Ends, blocks: Sequence[Block]) -> bool:
    """Whether these blocks have the same variants in those rows, as far as they have the rows."""
    for block in blocks:
        if block.key in ends:
            rows, asked = ends[block.key]
            left = rows < len(block)
            if not asked[left].equals(block.perturbations[rows[left]]):
                return False
    return True


def check_extended(ends: Ends, blocks: Sequence[Block]) -> None:
    """Refuse a new sample whose rows have moved, as the outputs so far would go to wrong rows."""
    if not is_extended(ends, blocks):
        raise LimetteError(
            "The design drew other first rows for another number of calls. Draw them row "
            "by row from the seed, so that a larger sample begins with the smaller one."
        )
