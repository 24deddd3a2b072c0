"""The one exception that Limette raises, and the checks that every layer shares."""

import difflib
import numbers
from collections.abc import Collection, Iterable
from typing import TypeVar

MAX_FEATURES = 20_000

_Error = TypeVar("_Error", bound=BaseException)
_GIVEN_UP = "_limette_gave_up_on_everything"


class LimetteError(ValueError):
    """Bad input. The message names the cause and the cure.

    Examples:
        >>> import limette
        >>> try:
        ...     limette.TextExplainer(len, unit="words")
        ... except limette.LimetteError as error:
        ...     print("'word'" in str(error))
        True
    """


class OutOfCallsError(LimetteError):
    """A model has had all the calls that it is allowed."""


def give_up(error: _Error, *, on_everything: bool = False) -> _Error:
    """Mark a model's error as one that would come again: for the same inputs, or for any."""
    vars(error)[_GIVEN_UP] = on_everything or ends_everything(error)
    return error


def is_given_up(error: BaseException) -> bool:
    """Whether it has that mark, or was raised in place of one that has."""
    return any(_GIVEN_UP in vars(own) for own in (error, error.__context__) if own is not None)


def ends_everything(error: BaseException) -> bool:
    """Likewise, of the mark for all inputs."""
    return any(vars(own).get(_GIVEN_UP) for own in (error, error.__context__) if own is not None)


def add_note(error: BaseException, note: str) -> None:
    """As `error.add_note`, which an exception that is a frozen dataclass would refuse."""
    vars(error).setdefault("__notes__", []).append(note)


def did_you_mean(given: object, known: Iterable[object]) -> str:
    """A hint to append to a message, or nothing where no name is close."""
    by_spelling = {str(name).casefold(): name for name in known}
    close = difflib.get_close_matches(str(given).casefold(), by_spelling, n=1)
    return f" Did you mean {by_spelling[close[0]]!r}?" if close else ""


def check_choice(option: str, given: object, choices: Collection[str | None]) -> None:
    """Refuse a value that is not one of an option's names."""
    if not (given is None or isinstance(given, str)) or given not in choices:
        listed = ", ".join(map(repr, choices))
        hint = did_you_mean(given, choices)
        raise LimetteError(f"{option} must be one of {listed}, not {given!r}.{hint}")


def check_count(option: str, given: object, minimum: int = 1) -> int:
    """The value as an int, if it is a whole number of at least `minimum`."""
    if isinstance(given, bool) or not isinstance(given, numbers.Integral) or int(given) < minimum:
        raise LimetteError(f"{option} must be a whole number of {minimum} or more, not {given!r}.")
    return int(given)


def check_positive(option: str, given: object) -> float:
    """The value as a float, if it is a finite number above zero."""
    if isinstance(given, numbers.Real) and not isinstance(given, bool):
        number = float(given)
        if 0 < number < float("inf"):
            return number
    raise LimetteError(f"{option} must be a number above 0, not {given!r}.")


def check_feature_count(count: int, cure: str) -> None:
    """Refuse an instance with more features than an explanation may have."""
    if count > MAX_FEATURES:
        raise LimetteError(
            f"This instance has {count:,} features, and the limit is {MAX_FEATURES:,}. {cure}"
        )
