"""`llm:`, a model behind an OpenAI-compatible chat endpoint."""

import os
from functools import cache
from typing import Any
from urllib.parse import urlsplit

from agents.outside.extras import need
from agents.outside.text import TextAgent
from envs import BadInput
from envs.checks.errors import brief, whole_number

KEY_VARIABLE = "OPENAI_API_KEY"
MOVE_SECONDS = 300.0
HTTP_RETRIES = 6  # of a rate limit, a timeout or a server's error; the client backs off


@cache
def _client(url: str, key: str) -> Any:
    return need("openai", "llm", "llm:").OpenAI(base_url=url, api_key=key, max_retries=HTTP_RETRIES)


def _checked_url(url: object) -> str:
    """A message never repeats it, since it may hold a key."""
    try:
        parts = urlsplit(url if isinstance(url, str) else "")
        fits = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        fits = False
    if not fits:
        raise BadInput("llm: needs its endpoint, as in llm:MODEL,url=http://127.0.0.1:8080/v1")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise BadInput(f"url takes no password or query, since it is saved: use {KEY_VARIABLE}")
    return parts.geturl().rstrip("/").removesuffix("/chat/completions")


class ChatAgent(TextAgent):
    """It holds the name of the key's variable, and never the key."""

    def __init__(
        self,
        model: str,
        url: object = None,
        key_env: object = None,
        temperature: float | None = None,
        max_tokens: int | None = None,
        **settings: int,
    ) -> None:
        super().__init__(self._complete, **settings)
        if not model:
            raise BadInput("llm: needs a model's name, as in llm:MODEL,url=URL")
        if key_env is not None and not os.environ.get(str(key_env)):
            raise BadInput("key_env must be the name of an environment variable that is set")
        self.url, self.key_env = _checked_url(url), str(key_env or KEY_VARIABLE)
        self.move_seconds, self.request = MOVE_SECONDS, dict[str, Any](model=model)
        if temperature is not None:
            self.request["temperature"] = temperature
        if max_tokens is not None:
            self.request["max_tokens"] = whole_number("max_tokens", max_tokens, 1, 10**7)
        need("openai", "llm", "llm:")

    def _complete(self, prompt: str) -> str:
        key = os.environ.get(self.key_env, "").strip()
        if not (key.isascii() and key.isprintable()):
            raise BadInput(f"{self.key_env} holds characters that no key has")
        try:
            reply = _client(self.url, key or "none").chat.completions.create(
                messages=[{"role": "user", "content": prompt}],
                timeout=self.move_seconds,
                **self.request,
            )
            if getattr(reply, "choices", None):
                return str(reply.choices[0].message.content or "")
            cause = f"it sent no chat completion, but {reply}"
        except Exception as error:
            refused = getattr(error, "status_code", None) in (401, 403)
            cause = f"check the key in {self.key_env}. " * refused + str(error)
        # Outside the handler, since an endpoint's error may repeat the key.
        cause = cause.replace(key, "[the key]") if key else cause
        raise BadInput(f"{self.url} failed: {brief(cause, 400)}")
