"""Which of many explanations a mask, a list of places or some ids mean."""

import operator
import reprlib
from collections.abc import Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from limette.errors import LimetteError, did_you_mean
from limette.explanation.ids import PlainId, as_list, id_text, is_in_order, plain_id
from limette.optional import is_instance

if TYPE_CHECKING:
    from limette.explanation.many import Explanations

# Among more ids than this, one that is spelled alike is chance.
_MOST_SUGGESTED = 1000


def places_of(key: Iterable[Any], many: "Explanations") -> list[int]:
    """From a mask, from places, or from ids that are texts or a pandas Index."""
    if getattr(key, "ndim", 1) != 1:
        raise LimetteError("Select with one column of booleans, places or ids, not with a table.")
    values = as_list(key)
    if any(isinstance(value, bool | np.bool_) for value in values):
        return _masked(key, values, many)
    if is_instance(key, "pandas", "Index") or all(isinstance(value, str) for value in values):
        return places_by_id(values, many) if values else []
    try:
        places = list(map(operator.index, values))
    except TypeError:
        raise LimetteError(
            f"Select with booleans, whole numbers or texts, not {reprlib.repr(values)}. For other "
            "ids, call by_id."
        ) from None
    return [checked_place(place, len(many)) for place in places]


def checked_place(place: int, count: int) -> int:
    """Counted from the start, if it is among so many."""
    if not -count <= place < count:
        raise IndexError(
            f"There is no place {place} among {count:,} explanations. Numbers in brackets "
            "count from 0: to select by id, call by_id."
        )
    return place % count


def are_several(wanted: object, many: "Explanations") -> bool:
    """Whether it is a collection of ids. A tuple may be one id, where ids are tuples."""
    if isinstance(wanted, tuple):
        are_tuples = any(isinstance(own, tuple) for own in many.ids)
        return not are_tuples or all(isinstance(own, tuple) for own in wanted)
    return isinstance(wanted, Iterable) and not isinstance(wanted, str | bytes)


def index_by_id(ids: Iterable[Hashable]) -> dict[PlainId, list[int]]:
    """The places that have each id."""
    known: dict[PlainId, list[int]] = {}
    for place, own in enumerate(ids):
        known.setdefault(plain_id(own), []).append(place)
    return known


def places_by_id(wanted: Sequence[Hashable], many: "Explanations") -> list[int]:
    """In the order asked for. An id that several instances share gives them all."""
    known = many._places
    places = []
    for own in wanted:
        if (found := known.get(plain_id(own))) is None:
            raise _unknown(own, known, many)
        places += found
    return places


def _masked(key: Any, mask: list[Any], many: "Explanations") -> list[int]:
    if not all(isinstance(value, bool | np.bool_) for value in mask):
        raise LimetteError(
            "A mask must be all True or False. Fill its gaps, as with fillna(False)."
        )
    index = key.index.tolist() if is_instance(key, "pandas", "Series") else None
    positions = {*many.indices, *many.skipped} if many.skipped and len(mask) > len(many) else ()
    # One that was made from the input also has entries for what was skipped.
    if len(positions) == len(mask) == max(positions, default=-2) + 1:
        is_numbered = index == list(range(len(mask)))
        mask = [mask[position] for position in many.indices]
        index = index and [index[position] for position in many.indices]
        if is_numbered and many._labels is None and not set(many.ids) <= set(positions):
            index = None
    if len(mask) != len(many):
        raise LimetteError(
            f"The mask has {len(mask):,} entries for {len(many):,} explanations. Make it from the "
            "rows that were explained."
        )
    if index is not None and not _is_of_these(index, many):
        raise LimetteError(
            "The mask's index is not that of the rows that were explained, in their order. Make it "
            "from those rows, or pass mask.to_numpy() if you know that it is in their order."
        )
    return [place for place, is_chosen in enumerate(mask) if is_chosen]


def _is_of_these(index: list[Hashable], many: "Explanations") -> bool:
    """It may be the input's, or that of `weights()`. A file does not keep the input's."""
    if list(map(plain_id, index)) == list(map(plain_id, many.ids)):
        return True
    if many._labels is not None:
        return is_in_order(index, many._labels)
    return many._ids is None or is_in_order(index, many.ids)


def _unknown(wanted: Hashable, known: Iterable[PlainId], many: "Explanations") -> LimetteError:
    for position, own in many._skipped_ids.items():
        if plain_id(own) == plain_id(wanted):
            return LimetteError(f"The id {wanted!r} was skipped: {many.skipped[position]}")
    ids = list(known)
    alike = [own for own in ids if id_text(own).casefold() == id_text(wanted).strip().casefold()]
    hint = f" Did you mean {alike[0]!r}?" if alike else ""
    if not alike and isinstance(wanted, str) and len(ids) <= _MOST_SUGGESTED:
        hint = did_you_mean(wanted, ids)
    held = "These have only their positions" if many._ids is None else "The ids are"
    cure = " Give explain_many ids=." * (many._ids is None)
    return LimetteError(
        f"No explanation has the id {wanted!r}.{hint} {held} {reprlib.repr(ids)}.{cure}"
    )
