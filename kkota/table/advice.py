"""`kkota advise` and `kkota replay`."""

import sys
from collections.abc import Mapping
from itertools import islice
from typing import Any

import agents
import envs
from envs import BadInput, View, get_game
from envs.adapters.render import describe
from envs.checks.errors import whole_number
from envs.records.deal_files import read_deals
from envs.records.deals import view_at_choice
from kkota.reports.tables import Column, Table
from kkota.table.opinions import in_words, ranked_moves
from kkota.terminal import say

MOST_RANKED = 10


def _load(file: str, index: int, rules: Mapping[str, Any]) -> dict[str, Any]:
    index = whole_number("index", index, 0, sys.maxsize - 1)
    deal = next(islice(read_deals(file), index, None), None)
    if deal is None:
        raise BadInput(f"{file} has no deal number {index}; they count from 0")
    deal["rules"] |= rules
    return deal


def _show(view: View) -> None:
    for line in describe(get_game(view.game), view).splitlines():
        say(line)


def _rank(adviser: Any, view: View) -> None:
    ranked = ranked_moves(adviser, view)[:MOST_RANKED]
    columns = [Column("move"), Column("probability", "rate")]
    Table("advice", f"Seat {view.seat}'s moves, best first", "", columns, ranked).print()
    if callable(getattr(adviser, "belief", None)) and not getattr(view, "teams_known", True):
        probs = enumerate(adviser.belief(view))
        say(
            "Chance of a red ten: "
            + ", ".join(f"seat {s} {p:.0%}" for s, p in probs if s != view.seat)
        )


def advise(file: str, agent: str, rules: Mapping[str, Any]) -> None:
    view = view_at_choice(_load(file, 0, rules))
    adviser = agents.load(agent, view.game)
    if view.phase == "over":
        raise BadInput("the deal is over, so there is no move to advise on: try kkota replay")
    if not view.legal_moves:
        raise BadInput(
            f"seat {view.turn} leads before seat {view.seat} has a choice: add that move"
        )
    _show(view)
    _rank(adviser, view)


def replay(file: str, agent: str, index: int, pause: bool, rules: Mapping[str, Any]) -> None:
    deal = _load(file, index, rules)
    steps, last = list(envs.replay(deal)), envs.view_from(deal)
    adviser = agents.load(agent, last.game)
    pause = pause and sys.stdin.isatty() and sys.stdout.isatty()
    for key in ("players", "note"):
        if key in deal:
            say(f"{key}: {deal[key]}")
    for seat, hand in enumerate(deal["hands"]):
        say(f"seat {seat} was dealt {hand or '(not known)'}")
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
        ranked = ranked_moves(adviser, view)
        shown = [entry for place, entry in enumerate(ranked) if place < 3 or entry[0] == move]
        say(f"{line:<58} {'agrees' if ranked[0][0] == move else 'DIFFERS'}: {in_words(shown)}")
        answer = sys.stdin.readline().strip().lower() if pause else ""
        if answer == "q":
            return
        pause = pause and answer != "a"
    say("")
    _show(last)
    if last.legal_moves:
        _rank(adviser, last)
