"""Which of many explanations a mask, a list of places or some ids mean."""

import operator
import reprlib
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from limette.errors import LimetteError, did_you_mean
from limette.explanation.ids import PlainId, as_list, check_order, id_text, plain_id

if TYPE_CHECKING:
    from limette.explanation.many import Explanations

# Among more ids than this, one that is spelled alike is chance.
_MOST_SUGGESTED = 1000


def places_of(key: Iterable[Any], many: "Explanations") -> list[int]:
    """From a mask, from places, or from ids that are texts."""
    if getattr(key, "ndim", 1) != 1:
        raise LimetteError("Select with one column of booleans, places or ids, not with a table.")
    values = as_list(key)
    if any(isinstance(value, bool | np.bool_) for value in values):
        return _masked(key, values, many)
    if values and all(isinstance(value, str) for value in values):
        return places_by_id(values, many)
    try:
        places = list(map(operator.index, values))
    except TypeError:
        raise LimetteError(
            f"Select with booleans, whole numbers or texts, not {reprlib.repr(values)}. For other "
            "ids, call by_id."
        ) from None
    if outside := [place for place in places if not -len(many) <= place < len(many)]:
        raise IndexError(
            f"There is no place {outside[0]} among {len(many):,} explanations. Numbers in brackets "
            "count from 0: to select by id, call by_id."
        )
    return [place % len(many) for place in places]


def places_by_id(wanted: Sequence[Hashable], many: "Explanations") -> list[int]:
    """In the order asked for. An id that several instances share gives them all."""
    known: dict[PlainId, list[int]] = defaultdict(list)
    for place, own in enumerate(many.ids):
        known[plain_id(own)].append(place)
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
    inputs = many._ids_by_position() if many.skipped and len(mask) != len(many) else {}
    # One that was made from the input also has entries for what was skipped.
    is_of_input = bool(inputs) and len(inputs) == len(mask) == max(inputs) + 1
    if many._ids is not None:
        labels = [inputs[at] for at in sorted(inputs)] if is_of_input else many.ids
        check_order("mask", key, labels, "mask.loc[list(many.ids)]")
    if is_of_input:
        mask = [mask[position] for position in many.indices]
    if len(mask) != len(many):
        raise LimetteError(
            f"The mask has {len(mask):,} entries for {len(many):,} explanations. Make it from the "
            "rows that were explained, which `indices` has the positions of."
        )
    return [place for place, is_chosen in enumerate(mask) if is_chosen]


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
