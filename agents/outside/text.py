"""An agent that is told the position in words, and answers in words."""

import re
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

import numpy as np

from agents.outside import ledger
from agents.outside.checking import Misplay
from agents.outside.ledger import Answers, Ledger
from agents.player import Player
from envs import BadInput, Decisions, Game, View
from envs.checks.errors import brief, whole_number
from envs.checks.tracebacks import cause_of
from envs.native.arrays import Int64Array

INSTRUCTION = 'Play to get the most points. End with a line "Move: X", where X is one legal move.'
READ_OF_AN_ANSWER = 2000  # its last characters
_LEAD_IN = re.compile(
    r"\b(?:move|answer)\b\W*?(?::|\bis\b:?)|^\W*(?:I(?:'ll| will)? )?(?:play|choose)\b:?",
    re.I | re.M,
)
_WRAPPING = " \t\r*_`\"'.!<>{}[]$“”。"


def prompt_for(game: Game, view: View) -> str:
    """The rules come first, since an endpoint may cache a prompt's start."""
    return f"{game.rules_text(view.rules)}\n\n{view.describe()}\n\n{INSTRUCTION}"


def move_named(game: Game, answer: str) -> str | None:
    """What follows the last "Move:", or else the last line. Prose is never searched for cards."""
    answer = answer.rpartition("</think>")[2][-READ_OF_AN_ANSWER:]
    *marked, rest = _LEAD_IN.split(answer)
    lines = [bare for line in rest.splitlines() if (bare := line.strip(_WRAPPING))] or [""]
    with suppress(BadInput):
        return game.action_name(game.action_id(lines[0 if marked else -1]))
    return None


class TextAgent(Player):
    """`ask(prompt)` gives a text. It is called from up to `concurrency` threads at once.

    An answer that names no legal move is asked for again, `retries` times. Then the agent makes its
    first legal move, which is a pass where it may pass. `answers` counts all three.
    """

    def __init__(self, ask: Callable[[str], str], retries: int = 2, concurrency: int = 8) -> None:
        super().__init__()
        if not callable(ask):
            raise BadInput(f"ask must be a function from a prompt to a text, not {brief(ask)}")
        self.ask, self.answers = ask, Answers()
        self.retries = whole_number("retries", retries, 0, 100)
        self.concurrency = whole_number("concurrency", concurrency, 1, 1024)

    def choose(self, decisions: Decisions) -> Int64Array:
        game, kept, stopped = decisions.game, ledger.current(), threading.Event()

        def decide(view: View, deal: int) -> tuple[str | None, int]:
            try:
                return self._decide(game, view, kept, stopped)
            except (Exception, SystemExit) as error:
                stopped.set()
                raise Misplay(f"got no answer: {cause_of(error)}", deal) from error

        views = decisions.views()
        with ThreadPoolExecutor(self.concurrency) as pool:
            try:
                outcomes = list(pool.map(decide, views, decisions.deals.tolist()))
            finally:
                stopped.set()  # the calls in flight still end, and are kept
        for answers in (self.answers, kept.answers):
            for view, (move, illegal) in zip(views, outcomes, strict=True):
                answers.asked += illegal + (move is not None and len(view.legal_moves) > 1)
                answers.illegal += illegal
                answers.fallbacks += move is None
        made = (move or v.legal_moves[0] for (move, _), v in zip(outcomes, views, strict=True))
        return np.array(list(map(game.action_id, made)), np.int64)

    def _decide(
        self, game: Game, view: View, kept: Ledger, stopped: threading.Event
    ) -> tuple[str | None, int]:
        """The legal move, if it names one, and how many answers did not."""
        if len(view.legal_moves) == 1:
            return view.legal_moves[0], 0
        prompt = prompt_for(game, view)
        for illegal in range(self.retries + 1):
            move = None if stopped.is_set() else kept.recalled(prompt, partial(self._move, game))
            if move in view.legal_moves:
                return move, illegal
            fault = f"was {move}, which is not legal now" if move else "named no move"
            prompt += f"\n\nYour answer {fault}. Answer with one of: {', '.join(view.legal_moves)}"
        return None, self.retries + 1

    def _move(self, game: Game, prompt: str) -> str | None:
        answer = self.ask(prompt)
        return move_named(game, answer) if isinstance(answer, str) else None
