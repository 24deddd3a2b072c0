"""Which answer to an input comes next. Giving an instance one twice would hide a model's noise."""

from collections import ChainMap, defaultdict
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, final
from weakref import WeakKeyDictionary

from limette.models.remote.cache import Key

# By an input's digest, the occurrence after the last that was given.
_Counts: TypeAlias = dict[bytes, int]


@final
class Account:
    """What one `Caller` has had of one model.

    Each instance counts for itself, so its keys are the same whichever worker gets it.

    Attributes:
        in_hand: The answers of the batch under way, and of those that failed.
        errors: What those failed of. Each is raised once more, as the batch is sent again in parts.
    """

    def __init__(self, model: str) -> None:
        self._model = model
        self._to_any: _Counts = {}
        self._to_all: _Counts = {}
        self._to_each = WeakKeyDictionary[Any, _Counts]()
        self.in_hand: dict[Key, str] = {}
        self.errors: dict[Key, Exception] = {}
        self._by_form: defaultdict[object, list[Key]] = defaultdict(list)

    def note_form(self, key: Key, answer: Any) -> None:
        """For `odd_ones`."""
        form = len(answer) if isinstance(answer, list) else None
        self._by_form[frozenset(answer) if isinstance(answer, dict) else form].append(key)

    def odd_ones(self) -> list[Key]:
        """The answers with other labels than most have, or with another number of outputs."""
        return [key for keys in sorted(self._by_form.values(), key=len)[:-1] for key in keys]

    def next_keys(
        self, digests: Sequence[bytes], owners: Sequence[object]
    ) -> tuple[list[Key], Callable[[], Callable[[], None]]]:
        """With a function that counts them as given, and returns one that takes them back.

        An owner is the instance that an input is for, or None if it may be for any.
        """
        own = {owner: self._to_each.setdefault(owner, {}) for owner in set(owners) - {None}}
        drafts = {owner: ChainMap({}, counts) for owner, counts in own.items()}
        to_any, to_all, keys = ChainMap({}, self._to_any), ChainMap({}, self._to_all), []
        for digest, owner in zip(digests, owners, strict=True):
            counts = to_all if owner is None else drafts[owner]
            had = to_any if owner is None else counts
            occurrence = max(had.get(digest, 0), to_all.get(digest, 0))
            counts[digest] = occurrence + 1
            to_any[digest] = max(to_any.get(digest, 0), occurrence + 1)
            keys.append(Key(self._model, digest, occurrence))
        return keys, lambda: self._give(keys, [to_any, to_all, *drafts.values()])

    def _give(self, keys: list[Key], drafts: list[ChainMap[bytes, int]]) -> Callable[[], None]:
        answers = {key: self.in_hand.pop(key) for key in set(keys)}
        earlier = []
        for changes, counts in (draft.maps for draft in drafts):
            earlier.append((counts, {digest: counts.get(digest, 0) for digest in changes}))
            counts.update(changes)

        def take_back() -> None:
            self.in_hand |= answers
            for counts, before in earlier:
                counts.update(before)

        return take_back
