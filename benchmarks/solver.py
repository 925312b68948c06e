"""The solver's speed on puzzles and whole deals, and search's points with many bombs."""

import argparse
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
from common import ROOT, TEST_SEED, cpu, interval

import agents
import envs
import kkota
from agents.solver.minimax import is_in_play
from agents.solver.solving import LIMIT, OpenPlay, Work, solve_state
from envs.engine.state import NONE, PASS
from kkota.reports.statistics import Tally

sys.path.insert(0, str(ROOT))

from tests.agents.solver.puzzles import puzzles as published

SECONDS = 10


def puzzles(deals: int) -> None:
    kkota.solve(next(published())[0])  # compiles
    right, seconds = [], []
    for position, winning in published():
        started = time.process_time()
        right.append(set(kkota.solve(position)["winning"]) == set(winning))
        seconds.append(time.process_time() - started)
    print(f"{sum(right)} of {len(right)} puzzles are right, in at most {max(seconds):.3f} s each")


def _first_leads(name: str, deals: int) -> Iterator[tuple[envs.Game, Any]]:
    batch = envs.make_batch(name, deals, TEST_SEED, **envs.get_game(name).fixed_sides)
    for state in map(batch.game.state_class, batch.states_of().rows):
        while not is_in_play(state):
            batch.game.play(state, PASS)
        yield batch.game, state


def _timer() -> Any:
    deadline = time.process_time() + SECONDS

    def check(share: float) -> None:
        if time.process_time() > deadline:
            raise TimeoutError

    return check


def whole(deals: int) -> None:
    """From the first lead, by CPU time: whether the leader wins, and all that `solve` gives."""
    for name in envs.GAMES:
        decided = solved = positions = seconds = 0
        for game, state in _first_leads(name, deals):
            play = OpenPlay(game, state, state.turn, work := Work(LIMIT, _timer()))
            started = time.process_time()
            with suppress(TimeoutError):
                try:
                    play.test(NONE, 1)
                finally:
                    positions += work.limit - work.left
                    seconds += time.process_time() - started
                decided += 1
                solve_state(game, state, LIMIT, _timer())
                solved += 1
        print(
            f"{name}: of {deals} deals, {decided} are decided in {SECONDS} s, and {solved} are"
            f" solved in full. {positions / seconds:,.0f} positions a second",
            flush=True,
        )


def bombs(deals: int) -> None:
    """The landlord has three or more, with the rocket as one. The network plays the peasants."""
    found = []
    for seed in range(TEST_SEED, sys.maxsize):
        states = envs.make_batch("doudizhu", 20_000, seed, bidding=False).states_of()
        hands = states.hands[:, 0]
        found += list(states.rows[(hands == 4).sum(1) + hands[:, -2:].all(1) >= 3])
        if len(found) >= deals:
            break
    network, scores = agents.load("pretrained", "doudizhu"), {}
    for name in ("pretrained", "search:pretrained"):
        batch = envs.Batch.from_states(envs.States(states.game, np.array(found[:deals])))
        batch.controllers[:, 1:], players = 1, (agents.load(name, "doudizhu"), network)
        while len(batch.waiting()):
            for number, player in enumerate(players):
                if decisions := batch.pending(number):
                    batch.step(player.choose(decisions), decisions.deals)
        scores[name] = batch.scores[:, 0]
        print(f"{name}: {scores[name].mean():+.2f} points a deal")
    gain = Tally()
    gain.add(scores["search:pretrained"] - scores["pretrained"])
    print(f"search gains {interval(vars(gain.interval()))} on {deals} deals")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (puzzles, whole, bombs)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--deals", type=int, help="by default 40 whole ones, or 500 with bombs")
    options = parser.parse_args()
    parts[options.part](options.deals or (500 if options.part == "bombs" else 40))
    print(cpu())
