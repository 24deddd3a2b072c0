"""`Remote`: its options and their checks."""

import os
from collections.abc import Callable
from functools import partial
from typing import Any, final

from limette.errors import LimetteError, check_count, check_positive
from limette.models.predictor import Predictor
from limette.models.remote.inputs import one_by_one


@final
class Remote:
    """A model made of a slow or paid function of one input, such as a request to a server.

    Pass it to any explainer. Called with a batch, it returns the list of its answers.

    Args:
        function: Plain or `async`. It gets a text, an image or a row, and returns a number, or a
            list or dict of numbers. A frame's row comes as a dict. It must raise when it fails.
        concurrency: The most calls at once, in each process. A plain function runs in threads.
        retries: How often to repeat a call whose error may heal, with growing waits that honour
            Retry-After. An error that cannot, such as a 401 or a `TypeError`, is raised at once.
        per_minute: The most calls to start in a minute. They are spaced evenly.
        cache: A SQLite file that keeps each answer as it comes, so that none is paid for twice.
        max_calls: A cap on all the calls that this object ever makes, retries included. With
            `per_minute`, it also holds across threads and worker processes.
        timeout: The seconds after which a call counts as failed. None waits for ever.
        name: What the cache knows the model by. By default, the function's code and the values
            that it uses. Change it when the model behind the same address changes.

    Raises:
        LimetteError: From `explain`, once `max_calls` is reached. Its `explanation` attribute
            holds the explanation so far.

    Examples:
        >>> import limette
        >>> def praise(text):
        ...     return 0.5 + 0.25 * ("good" in text)
        >>> model = limette.Remote(praise, concurrency=16, cache="answers.db", max_calls=500)
        >>> explainer = limette.TextExplainer(model)
        >>> explainer.explain("good chips").attributions[0].name
        'good'
        >>> paid = model.calls
        >>> _ = explainer.explain("good chips")
        >>> model.calls - paid
        0
    """

    def __init__(
        self,
        function: Callable[[Any], Any],
        *,
        concurrency: int = 8,
        retries: int = 6,
        per_minute: float | None = None,
        cache: str | os.PathLike[str] | None = None,
        max_calls: int | None = None,
        timeout: float | None = 120.0,
        name: str | None = None,
    ) -> None:
        # Only now, as they bring in asyncio, SQLite and TLS.
        from limette.models.remote.allowance import Allowance
        from limette.models.remote.cache import Cache
        from limette.models.remote.calls import Terms
        from limette.models.remote.identity import Identity
        from limette.models.remote.service import Service

        if not callable(function) or isinstance(function, Remote | type):
            raise LimetteError(
                "Remote takes a function of one input, such as one that posts a text to a server, "
                f"and this is a {type(function).__name__}."
            )
        if name is not None and not (isinstance(name, str) and name.strip() and name.isprintable()):
            raise LimetteError(f"name must be a line of text, such as 'spam-v2', not {name!r}.")
        terms = Terms(
            function=function,
            concurrency=check_count("concurrency", concurrency),
            retries=check_count("retries", retries, 0),
            timeout=None if timeout is None else check_positive("timeout", timeout),
            allowance=Allowance(
                None if max_calls is None else check_count("max_calls", max_calls, 0),
                None if per_minute is None else check_positive("per_minute", per_minute),
            ),
            cache=None if cache is None else Cache(cache),
        )
        self._service = Service(terms, Identity(function, name))

    def __call__(self, inputs: Any) -> list[Any]:
        """The answers for a batch, in its order. Here they may be any JSON values."""
        return self._service.answers(one_by_one(inputs))

    @property
    def calls(self) -> int:
        """How often the function has been called, with retries and in workers, so far."""
        return self._service.terms.allowance.calls


def remote_predictor(remote: Remote) -> Predictor:
    """For a `Remote` that is the whole model."""
    return Predictor(partial(_outputs, remote))


def _outputs(remote: Remote, inputs: Any) -> list[Any]:
    return remote._service.answers(one_by_one(inputs), as_outputs=True)
