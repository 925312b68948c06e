"""`kkota solve`."""

import json as json_text
import sys
from collections.abc import Mapping
from itertools import chain, islice
from typing import Any

from agents.solver.solving import LIMIT, TooHard, solve_state
from envs import BadInput, Game
from envs.adapters.render import describe, spectators_view
from envs.checks.errors import whole_number
from envs.core.text import signed
from envs.engine.state import State
from envs.records.deal_files import Deal, checked, placed
from envs.records.deals import state_of
from kkota import terminal
from kkota.coach.sources import deals_in
from kkota.terminal import say

LARGEST_LIMIT = 10**15


def _solved(
    deal: Deal, limit: int, flag: str, shows_progress: bool = False
) -> tuple[Game, State, dict[str, Any]]:
    limit, record = whole_number(flag, limit, 1, LARGEST_LIMIT), checked(deal)
    with placed(record):
        if isinstance(record["hands"], list | tuple) and None in record["hands"]:
            raise BadInput("every hand must be given to solve a deal: with hidden ones, use advise")
        game, state = state_of(record)
        with terminal.progress(shows_progress) as show:
            try:
                solution = solve_state(game, state, limit, lambda used: show(used, "of the limit"))
            except TooHard as error:
                raise TooHard(f"{error}: give a larger {flag}, or fewer cards") from None
    return game, state, solution


def solve(deal: Deal, limit: int = LIMIT) -> dict[str, Any]:
    """Play a deal or a position to its end, with every hand open and both sides at their best.

    Args:
        deal: A deal or a position in which every hand is given, or its file.
        limit: The most positions to look at. Past it, the solver raises ``envs.BadInput``.

    Returns:
        A dict. ``"winning"`` has every move after which the seat on turn scores above zero,
        ``"move"`` is its best move, ``"points"`` is its score, and ``"line"`` has every step to the
        end, from that move on.
    """
    return _solved(deal, limit, "limit")[2]


def _print(game: Game, state: State, solution: Mapping[str, Any]) -> None:
    view, hands = spectators_view(game, state)
    table = 1 + game.seats + (view.to_beat is not None)  # the lines before those on the past
    for line in describe(game, view, hands).splitlines()[:table]:
        say(line)
    end, seat = state.copy(), state.turn
    for move in solution["line"]:
        game.play(end, game.action_id(move))
    steps = game.history(end)[state.steps :]
    told = (f"{s}:{m}" for s, phase, m in steps if m != "pass" or phase in game.spoken_phases)
    say(f"With best play, seat {seat} scores {signed(solution['points'])}.")
    say(f"Best move: {solution['move']}")
    say(f"Winning moves: {', '.join(solution['winning']) or 'none'}")
    say(f"Play to the end: {', '.join(told)}")


def solve_file(
    file: str, index: int | None, json: bool, rules: Mapping[str, Any], limit: int = LIMIT
) -> None:
    first, *second = islice(deals := deals_in(file, index, rules), 2)
    for deal in chain([first], second, deals):
        game, state, solution = _solved(deal, limit, "--limit", sys.stderr.isatty())
        for line in game.positions.assumptions(deal, state) if state.from_position else ():
            terminal.warn(line)
        if json:
            say(json_text.dumps(solution))
            continue
        for line in [""] * (deal is not first) + [f"{deal.place}:"] * len(second):
            say(line)
        _print(game, state, solution)
