"""`kkota advise` and `kkota replay`."""

import sys
from collections.abc import Mapping
from itertools import groupby, islice
from typing import Any

from agents.outside.adapter import agent_at
from envs import View, get_game
from envs.adapters.render import describe
from envs.core.positions import is_position
from envs.games.registry import game_of
from envs.records.deal_files import placed
from envs.records.deals import Position, position_in
from kkota.coach.adviser import Adviser, moves_in_words, require_move, value_in_words
from kkota.coach.judging import SAMPLES, judged
from kkota.coach.report import cost_in_words
from kkota.coach.sources import deals_in, known_steps
from kkota.reports.tables import Table, columns
from kkota.terminal import say

MOST_RANKED = 10


def _show(view: View) -> None:
    for line in describe(game_of(view), view).splitlines():
        say(line)


def _rank(adviser: Adviser, view: View) -> None:
    (opinion,), agent = adviser.advice([view]), agent_at(adviser.player, view.seat)
    headings, ranked = columns("move", probability="rate"), opinion.ranked[:MOST_RANKED]
    Table("advice", f"Seat {view.seat}'s moves, best first", "", headings, ranked).print()
    say(value_in_words(opinion.value))
    if callable(getattr(agent, "belief", None)) and not getattr(view, "teams_known", True):
        probs = (f"seat {s} {p:.0%}" for s, p in enumerate(agent.belief(view)) if s != view.seat)
        say(f"Chance of a red ten: {', '.join(probs)}")


def _explain(position: Position) -> None:
    """Say what was added to the deal, and what of it was not used."""
    for phase, steps in groupby(position.assumed_passes, key=lambda step: step[1]):
        say(f"Assumed to pass in phase {phase}: {', '.join(f'seat {s}' for s, *_ in steps)}.")
    for line in position.assumptions:
        say(line)
    for key in position.unused_keys:
        say(f'"{key}" is not used, since seat {position.view.seat} has not seen it by these rules.')


def advise(file: str, agent: str, rules: Mapping[str, Any]) -> None:
    positions, advisers = list[tuple[str, Position]](), dict[str, Adviser]()
    for deal in deals_in(file, None, rules, views=True):
        with placed(deal):
            positions.append((deal.place, position := position_in(deal)))
            require_move(position.view)
    for number, (place, position) in enumerate(positions):
        if (game := position.view.game) not in advisers:
            advisers[game] = Adviser(agent, get_game(game))
        if number:
            say("")
        if len(positions) > 1:
            say(f"{place}:")
        _show(position.view)
        _explain(position)
        _rank(advisers[game], position.view)


def _comment(adviser: Adviser, view: View, move: str) -> str:
    """Only a network is asked for the cost, since that takes thousands of moves."""
    (opinion,) = adviser.advice([view])
    ranked = [entry for place, entry in enumerate(opinion.ranked) if place < 3 or entry[0] == move]
    if ranked[0][0] == move:
        return f"agrees: {moves_in_words(ranked)}"
    costs = map(cost_in_words, judged(adviser, [(view, move)], SAMPLES) if adviser.network else ())
    return "; ".join([f"DIFFERS: {moves_in_words(ranked)}", *costs])


def replay(file: str, agent: str, index: int, all: bool, rules: Mapping[str, Any]) -> None:
    deal, *later = islice(deals_in(file, index or None, rules), 2)
    steps, end = known_steps(deal), position_in(deal, at_turn=False)
    last = end.view
    if later:
        say(f"This is the first deal of {file}. --index chooses another.")
    adviser = Adviser(agent, get_game(last.game))
    pause = not all and sys.stdin.isatty() and sys.stdout.isatty()
    for key in ("players", "note"):
        if key in deal:
            say(f"{key}: {deal[key]}")
    for seat, hand in enumerate(deal["hands"]):
        cards = "(not known)" if hand is None else hand or "nothing"
        say(f"seat {seat} {'holds' if is_position(deal) else 'was dealt'} {cards}")
    if pause:
        say("Enter goes on, a shows all the rest, and q stops.")
    for view, move in steps:
        if len(view.legal_moves) == 1 and move == "pass" and view.phase != "play":
            continue  # nobody at a table would have noticed
        on = f" on {view.to_beat}" if view.to_beat else ""
        line = (
            f"{len(view.history) + 1:3d}. seat {view.seat} [{view.hand}] {view.phase}{on}: {move}"
        )
        if len(view.legal_moves) == 1:
            say(f"{line:<58} (forced)")
            continue
        say(f"{line:<58} {_comment(adviser, view, move)}")
        answer = sys.stdin.readline().strip().lower() if pause else ""
        if answer == "q":
            return
        pause = pause and answer != "a"
    say("")
    _show(last)
    _explain(end)
    if last.legal_moves:
        _rank(adviser, last)
