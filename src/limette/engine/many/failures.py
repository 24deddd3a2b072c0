"""What an error in `explain_many` says, and what it carries."""

from limette.errors import LimetteError, add_note
from limette.explanation.many import Explanations

_MAX_REASON = 500


def named(error: Exception, position: int) -> Exception:
    """Say which instance an error is about. The model's own keeps its type and its message."""
    if type(error) is LimetteError:
        error.args = (f"Instance {position}: {error}",)
    else:
        add_note(error, f"This arose while Limette explained instance {position}.")
    return error


def reason(error: Exception) -> str:
    """Why an instance was skipped, as short text that any file can hold."""
    text = str(error).strip()
    if type(error) is not LimetteError:
        text = f"{type(error).__name__}: {text}".removesuffix(": ")
    text = text.encode(errors="backslashreplace").decode()
    return text if len(text) <= _MAX_REASON else f"{text[: _MAX_REASON - 1]}…"


def finished_note(finished: Explanations) -> str:
    """The note that leads from a traceback to the results."""
    return f"The explanations finished so far ({len(finished):,}) are in this error's `finished`."


def attach(error: BaseException, finished: Explanations) -> None:
    """Leave the results on the error that ends the call."""
    vars(error)["finished"] = finished
    if finished:
        add_note(error, finished_note(finished))
