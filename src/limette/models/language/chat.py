"""`Chat`: a language model behind an OpenAI-compatible endpoint."""

import importlib.util
import json
import os
import reprlib
from collections.abc import Mapping
from typing import Any, final
from urllib.parse import urlsplit

from limette.errors import LimetteError
from limette.models.language.endpoint import Endpoint
from limette.models.remote.model import Remote

_OPENAI = "https://api.openai.com/v1"


@final
class Chat:
    """A language model behind an OpenAI-compatible endpoint, for `PromptExplainer`.

    The key is read from the environment when a call is made, and reaches no result, cache or
    error. Called with a list of prompts, it returns the list of their answers.

    Args:
        name: The model's name at the endpoint.
        base_url: Such as `http://127.0.0.1:8000/v1`. By default `OPENAI_BASE_URL`, or OpenAI's.
        key_variable: The environment variable that holds the key. A server of your own may
            need none.
        parameters: More fields for each request, such as `{"max_tokens": 100}`. `temperature` is 0
            unless it is set here. A field set to None is left out.
        concurrency: As in `Remote`, like the rest.
        retries: How often to repeat a call whose error may heal.
        per_minute: The most calls to start in a minute.
        cache: A SQLite file that keeps each answer, by the name, address and parameters.
        max_calls: A cap on all the calls that this object ever makes.
        timeout: The seconds after which a call counts as failed.

    Examples:
        >>> import limette
        >>> model = limette.Chat("my-model", base_url="http://127.0.0.1:8000/v1", max_calls=300)
        >>> explainer = limette.PromptExplainer(model)
        >>> model.calls
        0
    """

    def __init__(
        self,
        name: str,
        *,
        base_url: str | None = None,
        key_variable: str = "OPENAI_API_KEY",
        parameters: Mapping[str, Any] | None = None,
        concurrency: int = 8,
        retries: int = 6,
        per_minute: float | None = None,
        cache: str | os.PathLike[str] | None = None,
        max_calls: int | None = None,
        timeout: float | None = 120.0,
    ) -> None:
        if importlib.util.find_spec("openai") is None:
            raise LimetteError("Chat needs the openai package: pip install 'limette[chat]'")
        if not (isinstance(name, str) and name.strip()):
            raise LimetteError(f"name must be the model's name at the endpoint, not {name!r}.")
        # Neither is quoted, as it may be the key itself.
        if not (isinstance(key_variable, str) and key_variable.isidentifier()):
            raise LimetteError("key_variable must name an environment variable that holds the key.")
        if base_url is None:
            base_url = os.environ.get("OPENAI_BASE_URL") or _OPENAI
        address, fields = _checked_address(base_url), _checked_fields(parameters)
        self._description = f"{name} {json.dumps(fields, sort_keys=True)}"
        self._remote = Remote(
            Endpoint(name, address, key_variable, fields, timeout).answer,
            concurrency=concurrency,
            retries=retries,
            per_minute=per_minute,
            cache=cache,
            max_calls=max_calls,
            timeout=timeout,
            name=json.dumps(["chat", name, address, fields], sort_keys=True),
        )

    def __call__(self, prompts: Any) -> list[str]:
        """Each prompt is a string, or a list of messages."""
        return self._remote(prompts)

    @property
    def description(self) -> str:
        """Its name and parameters, which results keep."""
        return self._description

    @property
    def calls(self) -> int:
        """How many requests have been made, with retries and in workers, so far."""
        return self._remote.calls


def _checked_address(given: object) -> str:
    parts = urlsplit(given if isinstance(given, str) else "")
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise LimetteError("base_url must be an address such as 'http://127.0.0.1:8000/v1'.")
    if "@" in parts.netloc + parts.path or parts.query:
        raise LimetteError(
            "base_url may hold no password and no query, as errors and the cache show it. Put the "
            "key in the environment variable that key_variable names."
        )
    return parts.geturl().rstrip("/")


def _checked_fields(given: Mapping[str, Any] | None) -> dict[str, Any]:
    try:
        fields = json.loads(json.dumps({"temperature": 0, **(given or {})}, allow_nan=False))
    except (TypeError, ValueError):
        raise LimetteError(
            f"parameters must be a dict of JSON values, not {reprlib.repr(given)}."
        ) from None
    if taken := sorted(fields.keys() & {"model", "messages", "stream", "n", "api_key"}):
        raise LimetteError(f"parameters may not hold {', '.join(taken)}. Leave that to Chat.")
    return {field: value for field, value in fields.items() if value is not None}
