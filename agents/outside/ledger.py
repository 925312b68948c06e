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
from typing import IO, Any

from envs import BadInput
from envs.checks.errors import brief

NO_MOVE = ""  # of an answer that named none
IN_VAIN, FORGOTTEN = 1, 2  # marks that stand in place of a move
_WRITING = threading.Lock()


@dataclass
class Answers:
    asked: int = 0  # prompts, those that ask again too
    illegal: int = 0
    fallbacks: int = 0

    def add(self, other: "Answers") -> None:
        vars(self).update({key: count + getattr(other, key) for key, count in vars(self).items()})

    @property
    def legal(self) -> int:
        return self.asked - self.illegal


class Ledger:
    """Its file has a line for each answer: a hash of the prompt, and the move that was named.

    `model_file` has the name of the model that gave all of the agent's answers.
    """

    def __init__(self, file: Path | None = None, model_file: Path | None = None) -> None:
        self.file, self.model_file, self.answers = file, model_file, Answers()
        self._earlier: dict[str, deque[str]] | None = None
        self._taken = Answers()

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return Ledger, (self.file, self.model_file)

    def take_answers(self) -> Answers:
        """The counts since the last call."""
        before, self._taken = vars(self._taken), Answers(**vars(self.answers))
        return Answers(*(count - before[key] for key, count in vars(self.answers).items()))

    def recalled(self, prompt: str, ask: Callable[[str], str]) -> str:
        """The move that an earlier run was given for this prompt, or else the one from `ask`."""
        key = _key_of(prompt)
        with _WRITING:
            if self._earlier is None:
                self._earlier = self._read()
            if self._earlier.get(key):
                return self._earlier[key].popleft()
        move = ask(prompt)
        self._write(key, move)
        return move

    def note_fallback(self, prompts: Sequence[str]) -> None:
        """The answers to these prompts led to no move."""
        for prompt in prompts:
            self._write(_key_of(prompt), IN_VAIN)

    def forget_fallbacks(self) -> None:
        """So that an agent that failed is asked again, once it has been mended."""
        for key, _ in [line for line in self._lines() if line[1] == IN_VAIN]:
            self._write(key, FORGOTTEN)

    def require_model(self, model: str) -> None:
        if self.model_file and self.model_file.parent.parent.is_dir():
            with _WRITING, _to_append(self.model_file) as file:
                file.seek(0)
                if not (first := file.readline().strip()):
                    print(model, file=file)
            if first not in ("", model):
                raise BadInput(
                    f"the model {brief(model)} answers now, and {brief(first)} gave the earlier"
                    " answers. To measure the new model, choose another --out"
                )

    def _lines(self) -> Iterator[tuple[str, Any]]:
        for line in (
            self.file.read_bytes().splitlines() if self.file and self.file.is_file() else ()
        ):
            with suppress(ValueError, TypeError):  # a kill may have cut it
                key, move = json.loads(line)
                yield str(key), move

    def _read(self) -> dict[str, deque[str]]:
        earlier = defaultdict[str, deque[str]](deque)
        for key, move in self._lines():
            if isinstance(move, str):
                earlier[key].append(move)
            elif move == FORGOTTEN:
                earlier[key].clear()
        return earlier

    def _write(self, key: str, move: str | int) -> None:
        if self.file:
            # A Ray node may not have the folder.
            with _WRITING, suppress(FileNotFoundError), _to_append(self.file) as lines:
                lines.write("\n" + json.dumps([key, move]))


def _to_append(file: Path) -> IO[str]:
    file.parent.mkdir(exist_ok=True)
    return file.open("a+", encoding="utf-8", errors="backslashreplace")


def _key_of(prompt: str) -> str:
    return hashlib.sha256(prompt.encode()).hexdigest()[:32]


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


def use(ledger: Ledger | None) -> None:
    """From now on, in a process that has one agent."""
    _BY_CONTROLLER.set([ledger] if ledger else ())


def current() -> Ledger | None:
    ledgers = _BY_CONTROLLER.get()
    return ledgers[_CONTROLLER.get()] if ledgers else None
