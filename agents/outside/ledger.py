"""What a text agent was asked in one chunk of deals, so that no answer is paid for twice."""

import hashlib
import json
import threading
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass
class Answers:
    asked: int = 0  # prompts, those that ask again too
    illegal: int = 0
    fallbacks: int = 0


class Ledger:
    """Its file has a line for each answer: a hash of the prompt, and the move that was named."""

    def __init__(self, file: Path | None = None) -> None:
        self.file, self.answers, self._lock = file, Answers(), threading.Lock()
        self._earlier: dict[str, deque[str | None]] = defaultdict(deque)
        for line in file.read_bytes().splitlines() if file and file.is_file() else ():
            with suppress(ValueError, TypeError):  # a kill may have cut it
                key, move = json.loads(line)
                self._earlier[key].append(move)

    def recalled(self, prompt: str, ask: Callable[[str], str | None]) -> str | None:
        """The move that an earlier run was given for this prompt, or else the one from `ask`."""
        key = hashlib.sha256(prompt.encode()).hexdigest()[:32]
        with self._lock:
            if self._earlier.get(key):
                return self._earlier[key].popleft()
        move = ask(prompt)
        if self.file:
            # A Ray node may not have the folder.
            with self._lock, suppress(FileNotFoundError), self.file.open("a") as lines:
                lines.write("\n" + json.dumps([key, move]))
        return move


_BY_CONTROLLER: ContextVar[Sequence[Ledger]] = ContextVar("ledgers", default=())
_CONTROLLER: ContextVar[int] = ContextVar("controller", default=0)


@contextmanager
def _holding(variable: ContextVar[Any], value: object) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def keeping(ledgers: Sequence[Ledger]) -> Any:
    """They go by the context, so they reach a text agent inside anyone's class."""
    return _holding(_BY_CONTROLLER, ledgers)


def answering_for(controller: int) -> Any:
    return _holding(_CONTROLLER, controller)


def current() -> Ledger:
    ledgers = _BY_CONTROLLER.get()
    return ledgers[_CONTROLLER.get()] if ledgers else Ledger()
