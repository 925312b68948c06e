"""Search's settings against a stranger, by scores that have far less noise than a match.

Our agent has one seat, and the stranger all the others. Each deal gives one of our decisions, at
which the defaults and every change are scored.
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np
from common import KITTY_SHOWN, TEST_SEED

import agents
import envs
from agents import SearchParameters
from agents.search.agent import SearchAgent
from agents.search.likelihood import independent_deals, log_weights
from envs.core.sampler import Sampler
from envs.native.arrays import Float32Array, Float64Array, Int64Array
from kkota import cores
from kkota.reports.statistics import Tally

PLAYOUTS = 24
CHANGES: dict[str, list[dict[str, Any]]] = {
    "hands": [
        {"likelihood_temperature": 1, "likelihood_weight": 0.5, "belief_overlap": 0.3},
        {"likelihood_temperature": 1, "likelihood_weight": 1.5},
    ],
    "moves": [{"q_weight": 256, "depth": 4, "logit_gap": 32, "z_cutoff": 1.2}],
}


@dataclass
class Case:
    agent: agents.NetworkAgent
    choose: Callable[[envs.Decisions], Int64Array]  # for whichever seat is on turn
    truth: envs.States
    results: dict[int, float] = field(default_factory=dict)  # by move

    @cached_property
    def decision(self) -> envs.Decisions:
        return envs.Decisions.of_states(self.truth)

    @cached_property
    def logits(self) -> Float32Array:
        return self.agent.logits(self.decision)

    @cached_property
    def belief(self) -> Float32Array:
        return self.agent.belief_logits(self.decision)[0]

    def sampler(self, seed: int) -> Sampler:
        return Sampler(self.decision.game, self.decision.information_states[0], self.belief, seed)

    def hands(self, settings: SearchParameters) -> float:
        """The log of the true deal's weight over the mean, when it is put among the draws."""
        sampler = self.sampler(0)
        drawn = sampler.draw(settings.draws * settings.samples - 1)
        states = envs.States(drawn.game, np.r_[self.truth.rows, drawn.rows])
        logs = log_weights(sampler, self.agent.logits, states, settings)
        return float(logs[0] - np.logaddexp.reduce(logs) + np.log(len(logs)))

    @cached_property
    def fresh_deals(self) -> envs.States:
        return independent_deals(self.sampler(1), self.agent.logits, SearchParameters(), PLAYOUTS)

    def result(self, move: int) -> float:
        """In stakes, when the real players finish deals that search did not draw."""
        if move not in self.results:
            batch = envs.Batch.from_states(self.fresh_deals)
            batch.step_unchecked(np.full(PLAYOUTS, move), np.arange(PLAYOUTS))
            batch.play_out(self.choose)
            points = batch.scores[:, self.decision.seats[0]].mean()
            self.results[move] = points / self.decision.stakes[0]
        return self.results[move]

    def moves(self, settings: SearchParameters) -> float:
        """What search's move gains over the policy's, cut off at one stake either way."""
        move = SearchAgent(self.agent, settings).choose(self.decision)[0]
        own = self.decision.moves[self.logits.argmax()]
        return 0 if move == own else float(np.clip(self.result(move) - self.result(own), -1, 1))


def cases_of(game: str, ours: str, stranger: str, deals: int) -> list[Case]:
    agent, other = agents.load(ours, game), agents.load(stranger, game)
    assert isinstance(agent, agents.NetworkAgent) and isinstance(other, agents.Player)

    def choose(seats: Any, asked: envs.Decisions) -> Int64Array:
        moves, own = np.empty(len(asked), np.int64), asked.seats == seats
        for player, rows in ((agent, own), (other, ~own)):
            if rows.any():
                moves[rows] = player.choose(asked[rows])
        return moves

    rules: dict[str, Any] = KITTY_SHOWN if game == "doudizhu" else {}
    batch = envs.make_batch(game, deals, TEST_SEED, redeal=False, **rules)
    random = np.random.default_rng(0)
    seats, met, cases = random.integers(batch.game.seats, size=deals), np.zeros(deals), {}
    while asked := batch.pending():
        own = asked.deals[asked.seats == seats[asked.deals]]
        met[own] += 1
        for deal in own[random.random(len(own)) < 1 / met[own]]:  # reservoir sampling
            cases[deal] = Case(agent, partial(choose, seats[deal]), batch.states_of([deal]))
        batch.step(choose(seats[asked.deals], asked), asked.deals)
    return list(cases.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=CHANGES)
    parser.add_argument("game", choices=envs.GAMES)
    parser.add_argument("--agent", default="pretrained")
    parser.add_argument("--stranger", default="pretrained-1")
    parser.add_argument("--deals", type=int, default=1000)
    options = parser.parse_args()
    cases = cases_of(options.game, options.agent, options.stranger, options.deals)

    def scores(**change: Any) -> Float64Array:
        return np.array([getattr(case, options.part)(SearchParameters(**change)) for case in cases])

    def report(name: object, values: Float64Array) -> None:
        tally = Tally()
        tally.add(values)
        found = tally.interval(typical=abs(usual.mean()))
        print(f"{name}: {found.mean:+.4f} ± {found.margin:.4f}", flush=True)

    report("the defaults", usual := scores())
    for change in CHANGES[options.part]:
        report(change, scores(**change) - usual)


if __name__ == "__main__":
    with cores.one_torch_thread():
        main()
