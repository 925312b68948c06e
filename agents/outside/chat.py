"""`llm:`, a model behind an OpenAI-compatible chat endpoint."""

import os
import random
import time
from contextlib import suppress
from functools import cache
from typing import Any
from urllib.parse import urlsplit

from agents.outside import ledger
from agents.outside.extras import need
from agents.outside.surroundings import without
from agents.outside.text import DEADLINE, STOPPED, NoAnswer, TextAgent
from envs import BadInput
from envs.checks.errors import brief, whole_number

OPENAI = "https://api.openai.com/v1"
OPENAI_HEADERS = {"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"}
LENGTHS = ("max_tokens", "max_completion_tokens")
PASSED_ON = (
    *LENGTHS,
    *("temperature", "top_p", "top_k", "min_p", "reasoning_effort", "verbosity", "service_tier"),
    *("frequency_penalty", "presence_penalty", "repetition_penalty"),
)
HTTP_RETRIES = 6  # of a rate limit, a lost connection or a server's error
ENDINGS = {
    "length": "its reply was cut off: raise max_tokens or max_completion_tokens",
    "content_filter": "the endpoint's content filter withheld its reply",
}


@cache
def _client() -> Any:
    """It sends only the headers that it is given, and follows no redirect."""
    httpx = need("httpx", "llm", "llm:")
    return httpx.Client(limits=httpx.Limits(max_connections=None))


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
        raise BadInput("url takes no password or query, since it is saved: use key_env")
    return parts.geturl().rstrip("/").removesuffix("/chat/completions")


class ChatAgent(TextAgent):
    """It holds the name of the key's variable, and never the key."""

    def __init__(
        self, model: str, url: object = None, key_env: object = None, **settings: Any
    ) -> None:
        self.request = {"model": model} | {k: settings.pop(k) for k in PASSED_ON if k in settings}
        super().__init__(self._complete, **settings)
        if not model:
            raise BadInput("llm: needs a model's name, as in llm:MODEL,url=URL")
        if key_env is not None and not os.environ.get(str(key_env)):
            raise BadInput("key_env must be the name of an environment variable that is set")
        self.url = _checked_url(url)
        is_for_url = self.url == (os.environ.get("OPENAI_BASE_URL") or OPENAI).rstrip("/")
        self.key_env = str(key_env or "OPENAI_API_KEY" * is_for_url)
        for key in self.request.keys() & LENGTHS:
            whole_number(key, self.request[key], 1, 10**7)
        need("httpx", "llm", "llm:")

    def _complete(self, prompt: str) -> str:
        key = os.environ.get(self.key_env, "").strip()
        if not (key.isascii() and key.isprintable()):
            raise BadInput(f"{self.key_env} holds characters that no key has")
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        if (self.url, self.key_env) == (OPENAI, "OPENAI_API_KEY"):
            headers |= {
                name: os.environ[v] for name, v in OPENAI_HEADERS.items() if v in os.environ
            }
        body = {"messages": [{"role": "user", "content": prompt}], **self.request}
        try:
            return _text_of(self._post(body, headers))
        except (BadInput, NoAnswer) as error:
            kind, cause = type(error), str(error)
        # Outside the handler, since an endpoint's words may repeat the key.
        raise kind(without(cause, [key])[:400])

    def _post(self, body: dict[str, Any], headers: dict[str, str]) -> Any:
        """All its tries together keep to the time limit of the move."""
        httpx, url = need("httpx", "llm", "llm:"), f"{self.url}/chat/completions"
        for tries in range(HTTP_RETRIES + 1):
            pause = min(8, 0.5 * 2**tries) * _JITTER.uniform(0.75, 1)
            try:
                left = max(0.01, DEADLINE.get() - time.monotonic())
                reply = _client().post(url, json=body, headers=headers, timeout=left)
            except httpx.HTTPError as error:
                cause = f"{type(error).__name__}: {error}"
            else:
                if reply.is_success:
                    return reply
                cause, pause = self._refusal(reply), _pause_asked(reply.headers) or pause
                if reply.status_code not in (408, 409, 429) and reply.status_code < 500:
                    break
            is_last = tries == HTTP_RETRIES or time.monotonic() + pause > DEADLINE.get()
            if is_last or STOPPED.get().wait(pause):
                break
        raise BadInput(f"{self.url} failed: {cause}")

    def _refusal(self, reply: Any) -> str:
        advice = f"check the key in {self.key_env}. "
        if not self.key_env:
            advice = "it was sent no key, so name the variable that has one, as key_env=NAME. "
        status = reply.status_code
        return advice * (status in (401, 403)) + f"status {status}: {' '.join(reply.text.split())}"


_JITTER = random.Random()


def _pause_asked(headers: Any) -> float | None:
    for name, unit in (("retry-after-ms", 1e-3), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            return max(1e-3, float(headers[name]) * unit)
    return None


def _text_of(reply: Any) -> str:
    try:
        completion = reply.json()
        choice = completion["choices"][0]
        message, ending = choice["message"] or {}, choice.get("finish_reason")
        parts = message.get("content") or ""
        parts = [parts] if isinstance(parts, str) else parts
        parts = [{"text": part} if isinstance(part, str) else part for part in parts]
        text = "".join(p["text"] for p in parts if p.get("type", "text") in ("text", "output_text"))
        refusal = "".join(one.get("refusal") or "" for one in (message, *parts))
    except (ValueError, LookupError, TypeError, AttributeError):
        raise BadInput(f"it sent no chat completion, but {' '.join(reply.text.split())}") from None
    if refusal or ending in ENDINGS:
        raise NoAnswer(f"it refused: {brief(refusal, 10**6)}" if refusal else ENDINGS[ending])
    if text.strip() and (kept := ledger.current()) and (model := completion.get("model")):
        kept.require_model(" ".join(str(model).split()))
    return text
