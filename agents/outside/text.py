"""An agent that is told the position in words, and answers in words."""

import threading
import time
from collections import deque
from collections.abc import Callable
from contextvars import ContextVar, copy_context

import numpy as np

from agents.outside import ledger
from agents.outside.adapter import too_slow
from agents.outside.answers import move_named, said
from agents.outside.checking import Misplay
from agents.outside.ledger import NO_MOVE, Answers, Ledger
from agents.player import Player
from envs import BadInput, Decisions, Game, View
from envs.checks.errors import brief, whole_number
from envs.checks.tracebacks import cause_of
from envs.native.arrays import Int64Array

INSTRUCTION = 'Play to get the most points. End with a line "Move: X", where X is one legal move.'
MOVE_SECONDS = 300.0
SECONDS_AFTER_AN_INTERRUPT = 2  # for the answers that are on their way
MOST_NON_ANSWERS = 3  # before its first answer
MOST_SURPLUS_FALLBACKS = 12  # over its own moves, in a chunk of deals

# Of the move that this thread is making.
DEADLINE: ContextVar[float] = ContextVar("deadline")
STOPPED: ContextVar[threading.Event] = ContextVar("stopped")


class NoAnswer(Exception):
    """A reply that was empty, refused, filtered or cut off."""


def prompt_for(game: Game, view: View) -> str:
    """The rules come first, since an endpoint may cache a prompt's start."""
    return f"{game.rules_text(view.rules)}\n\n{view.describe()}\n\n{INSTRUCTION}"


def too_many_fallbacks(answers: Answers) -> str:
    return (
        f"named no legal move in {answers.fallbacks:,} of {answers.fallbacks + answers.legal:,}"
        " choices, so a score would be mostly of moves that were made for it"
    )


class TextAgent(Player):
    """`ask(prompt)` gives a text. It is called from up to `concurrency` threads at once.

    An answer that names no legal move is asked for again, `retries` times. Then the agent makes its
    first legal move, which is a pass where it may pass. `answers` counts all three.
    """

    move_seconds: float | None = MOVE_SECONDS

    def __init__(self, ask: Callable[[str], str], retries: int = 2, concurrency: int = 8) -> None:
        super().__init__()
        if not callable(ask):
            raise BadInput(f"ask must be a function from a prompt to a text, not {brief(ask)}")
        self.ask, self.answers = ask, Answers()
        self.retries = whole_number("retries", retries, 0, 100)
        self.concurrency = whole_number("concurrency", concurrency, 1, 1024)

    def choose(self, decisions: Decisions) -> Int64Array:
        # The seatings of a series begin alike, and the ledger could not tell their answers apart.
        firsts, infos = dict[bytes, int](), decisions.information_states
        rows = [firsts.setdefault(info.tobytes(), row) for row, info in enumerate(infos)]
        asked, moves = list(firsts.values()), np.zeros(len(rows), np.int64)
        moves[asked] = list(map(decisions.game.action_id, _Round(self, decisions[asked]).run()))
        return moves[rows]


class _Round:
    """One batch of decisions, with a thread for each call in flight."""

    def __init__(self, agent: TextAgent, decisions: Decisions) -> None:
        self.agent, self.game, self.kept = agent, decisions.game, ledger.current()
        self.views, self.deals = decisions.views(), decisions.deals.tolist()
        self.moves = [view.legal_moves[0] for view in self.views]
        self.waiting = deque(
            row for row, view in enumerate(self.views) if len(view.legal_moves) > 1
        )
        self.started: dict[int, float] = {}
        self.failures: list[Misplay] = []
        self.non_answers, self.lock, self.stopped = 0, threading.Lock(), threading.Event()

    def run(self) -> list[str]:
        # As daemons, they hold up neither an interrupt nor the end of the process.
        threads = [
            threading.Thread(target=copy_context().run, args=(self._work,), daemon=True)
            for _ in range(min(self.agent.concurrency, len(self.waiting)))
        ]
        try:
            for thread in threads:
                thread.start()
            for thread in threads:  # after a failure too, since the calls in flight are paid for
                while thread.is_alive():
                    thread.join(0.05)
                    self._check_time()
        except KeyboardInterrupt:
            self.stopped.set()
            end = time.monotonic() + SECONDS_AFTER_AN_INTERRUPT
            while self.started and time.monotonic() < end:
                time.sleep(0.02)
            raise
        finally:
            self.stopped.set()
        if self.failures:
            raise self.failures[0]
        return self.moves

    def _check_time(self) -> None:
        seconds = self.agent.move_seconds or MOVE_SECONDS
        for row, started in list(self.started.items()):
            if time.monotonic() - started > seconds:
                raise (self.failures or [Misplay(too_slow(seconds), self.deals[row])])[0]

    def _work(self) -> None:
        STOPPED.set(self.stopped)
        while not self.stopped.is_set():
            with self.lock:
                if not self.waiting:
                    return
                row = self.waiting.popleft()
            self.started[row] = time.monotonic()
            DEADLINE.set(self.started[row] + (self.agent.move_seconds or MOVE_SECONDS))
            try:
                self._decide(row)
            except (Exception, SystemExit) as error:
                cause = str(error) if isinstance(error, NoAnswer) else cause_of(error)
                failure = Misplay(f"got no answer: {cause}", self.deals[row])
                failure.__cause__ = error
                self.failures.append(error if isinstance(error, Misplay) else failure)
                self.stopped.set()
            del self.started[row]

    def _decide(self, row: int) -> None:
        legal, prompts = self.views[row].legal_moves, [prompt_for(self.game, self.views[row])]
        kept, counts = self.kept or Ledger(), Answers()
        for tries_left in reversed(range(self.agent.retries + 1)):
            if self.stopped.is_set():
                return
            try:
                move = kept.recalled(prompts[-1], self._move)
            except NoAnswer:  # it is asked for again, but no move is made in its place
                self.non_answers += not self.agent.answers.asked
                if not tries_left or self.non_answers >= MOST_NON_ANSWERS:
                    raise
                continue
            counts.asked += 1
            if move in legal:
                self.moves[row] = move
                break
            counts.illegal += 1
            fault = f"was {move}, which is not legal now" if move else "named no move"
            again = f"Your answer {fault}. Answer with one of: {', '.join(legal)}"
            prompts.append(f"{prompts[-1]}\n\n{again}")
        else:
            counts.fallbacks = 1
        with self.lock:
            self.agent.answers.add(counts)
            kept.answers.add(counts)
            kept.note_fallback(prompts[:-1] * counts.fallbacks)
            if kept.answers.fallbacks - kept.answers.legal >= MOST_SURPLUS_FALLBACKS:
                raise Misplay(too_many_fallbacks(kept.answers), self.deals[row])

    def _move(self, prompt: str) -> str:
        reply = self.agent.ask(prompt)
        if not isinstance(reply, str) or not said(reply):
            raise NoAnswer("its reply was empty")
        if "<think>" in said(reply):
            raise NoAnswer("its reply was cut off while it thought")
        return move_named(self.game, reply) or NO_MOVE
