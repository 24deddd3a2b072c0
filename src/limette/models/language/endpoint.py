"""One request to a chat endpoint, whose errors are told without the key."""

import json
import os
import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from limette.errors import LimetteError, give_up
from limette.models.tokenizing import encodable

_CURES = {
    400: "Check the prompt's length, and parameters: some models need {'temperature': None}.",
    401: "Set the key in the environment variable {variable}.",
    403: "Check that the key in {variable} may use this model.",
    404: "Check the model's name, and base_url, which mostly ends in /v1.",
}
_WAIT_HEADERS = ("retry-after", "retry-after-ms", "date")
_NO_CREDIT = "insufficient_quota"
_LONGEST_QUOTE = 400
# Shorter ones are placeholders, which could be any word of an answer.
_SHORTEST_KEY = 8


class RefusedError(LimetteError):
    """With the attributes by which `Remote` tells whether to try again, and nothing else."""

    status_code: int | None = None
    headers: dict[str, str] | None = None
    code: str | None = None


@dataclass(frozen=True, slots=True)
class Endpoint:
    """Holds no key and no connection, so it can be pickled."""

    model: str
    address: str
    key_variable: str
    fields: dict[str, Any]
    timeout: float | None

    def answer(self, prompt: Any) -> str:
        """The text of the model's reply."""
        import openai

        given = [{"role": "user", "content": prompt}] if isinstance(prompt, str) else prompt
        messages = json.loads(encodable(json.dumps(given, ensure_ascii=False)))
        try:
            reply = self._client().chat.completions.create(
                model=self.model, messages=messages, extra_body=self.fields, timeout=self.timeout
            )
        except openai.APIError as error:
            failure = self._failure(error)
        except json.JSONDecodeError:
            failure = ConnectionError(f"{self.address} sent a reply that is not whole JSON.")
        else:
            return self._text(reply)
        # Outside the handler, as the client's own error holds the request with its headers.
        raise failure

    def _key(self) -> str:
        return os.environ.get(self.key_variable, "").strip()

    def _client(self) -> Any:
        if not (self._key().isascii() and self._key().isprintable()):
            cure = "Set it to the key alone."
            error = LimetteError(f"{self.key_variable} holds characters that no key has. {cure}")
            raise give_up(error, on_everything=True)
        return _client(self.address, self._key(), os.getpid())

    def _text(self, reply: Any) -> str:
        choices = getattr(reply, "choices", None)
        if (message := getattr(choices[0], "message", None) if choices else None) is None:
            said = self._hidden(str(reply))[:_LONGEST_QUOTE]
            raise LimetteError(
                f"{self.address} sent no chat completion, but {said!r}. Check base_url."
            )
        text = message.content or message.refusal or ""
        if isinstance(text, list):
            text = "".join(part.get("text", "") for part in text)
        if not text and choices and choices[0].finish_reason == "length":
            raise LimetteError(
                "The model used up its tokens before it began to answer. Allow it more in "
                "parameters."
            )
        return self._hidden(text) if len(self._key()) >= _SHORTEST_KEY else text

    def _failure(self, error: Any) -> Exception:
        if (status := getattr(error, "status_code", None)) is None:
            return ConnectionError(
                f"No answer from {self.address}: {self._hidden(str(error.__cause__ or error))}. "
                "Check base_url, and that the server is running."
            )
        said = self._hidden(error.response.text)[:_LONGEST_QUOTE]
        # A server may quote a wrong key in part, where it cannot be recognised.
        if status == 401:
            said = re.sub(r"\S*\*{3}\S*", "[key]", said)
        cure = _CURES.get(status, "").replace("{variable}", self.key_variable)
        failure = RefusedError(f"{self.address} answered {status}: {said!r}. {cure}".strip())
        headers = error.response.headers
        failure.status_code, failure.code = status, error.code if error.code == _NO_CREDIT else None
        failure.headers = {name: headers[name] for name in _WAIT_HEADERS if name in headers}
        return failure

    def _hidden(self, text: str) -> str:
        """JSON may have put a backslash before any of its characters."""
        pattern = r"\\*".join(map(re.escape, self._key()))
        return re.sub(pattern, "[key]", text) if pattern else text


@lru_cache(8)
def _client(address: str, key: str, process: int) -> Any:
    """For each process, as a fork must not use its parent's connections."""
    import openai

    # The client insists on a key, which a server of one's own ignores.
    return openai.OpenAI(base_url=address, api_key=key or "none", max_retries=0)
