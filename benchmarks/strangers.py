"""Search's settings against a stranger, by scores that have far less noise than a match.

Our agent has one seat, and the stranger all the others. Each deal gives one of our decisions, at
which the defaults and every change are scored. Part `calls` takes all our bids instead.
"""

import argparse
import math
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
DEALS_AT_ONCE = 256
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


@dataclass
class Table:
    agent: agents.NetworkAgent
    stranger: agents.Player

    def choose(self, seats: Int64Array, asked: envs.Decisions) -> Int64Array:
        """Our agent has `seats[deal]`."""
        moves, own = np.empty(len(asked), np.int64), asked.seats == seats[asked.deals]
        for player, rows in ((self.agent, own), (self.stranger, ~own)):
            if rows.any():
                moves[rows] = player.choose(asked[rows])
        return moves


def gains_from_calls(table: Table, seed: int) -> Float64Array:
    """By deal: the points that search's bids gain over the policy's, each played out alone."""
    search = SearchAgent(table.agent, SearchParameters(calls=True))
    batch = envs.make_batch("doudizhu", DEALS_AT_ONCE, seed, redeal=False)
    seats = np.random.default_rng(seed).integers(batch.game.seats, size=DEALS_AT_ONCE)
    gains, bid = np.zeros(DEALS_AT_ONCE), batch.game.phases.index("bid")
    while asked := (pending := batch.pending())[pending.phases == bid]:
        if own := asked[asked.seats == seats[asked.deals]]:
            rows = np.arange(len(own))
            for sign, bidder in ((1, search), (-1, table.agent)):
                branch = envs.Batch.from_states(batch.states_of(own.deals))
                branch.step_unchecked(bidder.choose(own), rows)
                branch.play_out(partial(table.choose, own.seats))
                gains[own.deals] += sign * branch.scores[rows, own.seats]
        batch.step(table.choose(seats, asked), asked.deals)
    return gains


def cases_of(game: str, table: Table, deals: int) -> list[Case]:
    rules: dict[str, Any] = KITTY_SHOWN if game == "doudizhu" else {}
    batch = envs.make_batch(game, deals, TEST_SEED, redeal=False, **rules)
    random = np.random.default_rng(0)
    seats, met, cases = random.integers(batch.game.seats, size=deals), np.zeros(deals), {}
    while asked := batch.pending():
        own = asked.deals[asked.seats == seats[asked.deals]]
        met[own] += 1
        for deal in own[random.random(len(own)) < 1 / met[own]]:  # reservoir sampling
            choose = partial(table.choose, np.full(PLAYOUTS, seats[deal]))
            cases[deal] = Case(table.agent, choose, batch.states_of([deal]))
        batch.step(table.choose(seats, asked), asked.deals)
    return list(cases.values())


def report(name: object, values: Float64Array, typical: float) -> None:
    tally = Tally()
    tally.add(values)
    found = tally.interval(typical=typical)
    print(f"{name}: {found.mean:+.4f} ± {found.margin:.4f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=[*CHANGES, "calls"])
    parser.add_argument("game", choices=envs.GAMES)
    parser.add_argument("--agent", default="pretrained")
    parser.add_argument("--stranger", default="pretrained-1")
    parser.add_argument("--deals", type=int, default=1000)
    options = parser.parse_args()
    agent, stranger = (
        agents.load(name, options.game) for name in (options.agent, options.stranger)
    )
    assert isinstance(agent, agents.NetworkAgent) and isinstance(stranger, agents.Player)
    table = Table(agent, stranger)
    if options.part == "calls":
        if options.game != "doudizhu":
            parser.error("only doudizhu has bids")
        seeds = range(TEST_SEED, TEST_SEED + math.ceil(options.deals / DEALS_AT_ONCE))
        gains = np.concatenate([gains_from_calls(table, seed) for seed in seeds])
        return report("calls=true", gains[: options.deals], typical=1)
    cases = cases_of(options.game, table, options.deals)

    def scores(**change: Any) -> Float64Array:
        return np.array([getattr(case, options.part)(SearchParameters(**change)) for case in cases])

    typical = abs((usual := scores()).mean())
    report("the defaults", usual, typical)
    for change in CHANGES[options.part]:
        report(change, scores(**change) - usual, typical)


if __name__ == "__main__":
    with cores.one_torch_thread():
        main()
