"""The chance of winning, its fit and its calibration; and a review's costs, time and mistakes."""

import argparse
import json
import time
from functools import partial
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from common import TEST_SEED, cpu, interval
from scipy.optimize import minimize
from scipy.special import expit

import agents
import envs
import kkota
from agents.network import winning
from agents.solver.proofs import proofs_of
from kkota.coach.adviser import Adviser
from kkota.coach.judging import SAMPLES, judged
from kkota.coach.sources import real_choices
from kkota.reports.statistics import Tally

POOL = 1000  # sets of hidden hands, whose mean is taken as a move's true cost
REVIEWS = 100  # of each move
COSTS = (-np.inf, -0.02, 0.02, 0.25, 0.5, 1, np.inf)


def self_play(game: str, deals: int, seed: int, name: str, **rules: bool) -> Any:
    """Yields the batch and its decisions before each step."""
    agent = agents.load(name, game)
    batch = envs.make_batch(game, deals, seed=seed, redeal=False, **rules)
    while decisions := batch.pending():
        yield agent, batch, decisions
        batch.step(agent.choose(decisions))


def rule_sets(game: str) -> list[dict[str, bool]]:
    return [{}, *filter(None, [envs.get_game(game).fixed_sides])]


def fit(game: str, deals: int) -> None:
    """For networks without a head for their own value."""
    terms, roles, wins = [], [], []
    for rules in rule_sets(game):
        played = []
        for agent, batch, decisions in self_play(game, 4 * deals, 0, "pretrained-1", **rules):
            states, points = (
                batch.states_of(decisions.deals),
                agent.critic_values(batch.states_of()),
            )
            terms.append(winning.terms(states, points[decisions.deals]))
            roles.append(batch.game.role_indices(states.rows))
            played.append(decisions.deals)
        wins.append(batch.scores[np.concatenate(played)] > 0)
    every, role_of, won = map(np.concatenate, (terms, roles, wins))
    rows = []
    for role in range(len(envs.get_game(game).roles)):
        x, y = every[role_of == role], won[role_of == role]

        def loss(weights: Any, x: Any = x, y: Any = y) -> tuple[float, Any]:
            logits = x @ weights
            total = (np.logaddexp(0, logits) - y * logits).sum() + weights @ weights / 2
            return total, x.T @ (expit(logits) - y) + weights

        rows.append(minimize(loss, np.zeros(x.shape[1]), jac=True).x.round(3).tolist())
    winning.FIT.write_text(json.dumps(json.loads(winning.FIT.read_bytes()) | {game: rows}) + "\n")


def calibration(game: str, deals: int) -> None:
    """The mean gap between what was said and what came true, in ten bins of equal width."""
    for rules in rule_sets(game):
        said, places = [], []
        for agent, batch, decisions in self_play(game, deals, TEST_SEED, "pretrained", **rules):  # noqa: B007
            said += [(value["points"], value["win"]) for value in agent.values(decisions)]
            places.append([decisions.deals, decisions.seats])
        (points, win), scores = np.transpose(said), batch.scores[*np.concatenate(places, 1)]
        error = np.abs(np.bincount((win * 9.999).astype(int), win - (scores > 0))).sum() / len(win)
        slope = np.polyfit(points, scores, 1)[0]
        print(f"{game} {rules}: error {error:.4f} at {len(win):,} choices; slope {slope:.2f}")


def costs(game: str, deals: int) -> None:
    """`rule` has one seat among the reviewer's copies, and then the reviewer has that seat too."""
    players, scores = [agents.load(name, game) for name in ("pretrained", "rule")], []
    for controller in (0, 1):
        batch = envs.make_batch(game, deals, seed=TEST_SEED, redeal=False)
        own = np.arange(deals), np.arange(deals) % batch.game.seats
        batch.controllers[own] = controller
        while len(batch.waiting()):
            for number, player in enumerate(players):
                if decisions := batch.pending(number):
                    batch.step(player.choose(decisions), decisions.deals)
        scores.append(batch.scores[own])
    records = [
        batch.record(deal) | {"players": [("pretrained", "rule")[c] for c in controllers]}
        for deal, controllers in enumerate(batch.controllers)
    ]
    lost = Tally()
    lost.add(scores[0] - scores[1])
    (row,) = kkota.review(records, player="rule")["games"][game]
    print(f"{game}: costs {interval(row['cost'])}, lost {interval(vars(lost.interval()))}")
    seconds = []
    with TemporaryDirectory() as folder:
        for record in records[:21]:
            started = time.monotonic()
            kkota.review(record, player="rule", out=Path(folder, "review.html"))
            seconds.append(time.monotonic() - started)
    print(f"  one deal's page: {np.mean(seconds[1:]):.2f} s, and at most {max(seconds[1:]):.2f}")


class Pooled(Adviser):
    """It draws each move's results from those that it has already played out."""

    def __init__(self, game: str, steps: list[Any]) -> None:
        super().__init__("pretrained", envs.get_game(game))
        views, self.random = [view for view, _ in steps], np.random.default_rng(TEST_SEED)
        self.said, self.rows = (
            super().opinions(views, True),
            {id(v): r for r, v in enumerate(views)},
        )
        pairs = [(said.move, move) for said, (_, move) in zip(self.said, steps, strict=True)]
        moves = np.vectorize(self.game.action_id)(pairs)
        self.pool = super().outcomes(views, moves, POOL).astype(float)

    def advice(self, views: Any) -> Any:
        return self.said

    def outcomes(self, views: Any, moves: Any, samples: int) -> Any:
        pools = (self.pool[self.rows[id(view)]] for view in views)
        return np.array([self.random.choice(pool, samples, axis=1) for pool in pools])


def is_exact(view: envs.View) -> bool:
    """A review draws no hands there, so it has no false alarms."""
    proof = proofs_of(envs.Decisions.from_views(envs.get_game(view.game), [view])).get(0)
    return proof is not None and proof.exact is not None


def mistakes(game: str, deals: int) -> None:
    """How often a move is called a mistake, by its true cost. Each deal gives one disputed move.

    No real move is known to be exactly level, so each is also made so, by adding its true cost to
    all its results. They keep their spread and their skew.
    """
    reviewer, steps = Adviser("pretrained", envs.get_game(game)), []
    random = np.random.default_rng(TEST_SEED)
    for seed, name in enumerate(("rule", "pretrained-1"), TEST_SEED + 2):  # unused in tuning
        *_, (_, batch, _) = self_play(game, deals // 2, seed, name)
        for deal in range(len(batch)):
            choices = real_choices(envs.replay(batch.record(deal)))
            said = reviewer.advice([view for view, _ in choices])
            disputed = [c for c, one in zip(choices, said, strict=True) if c[1] != one.move]
            disputed = [choice for choice in disputed if not is_exact(choice[0])]
            steps += [disputed[random.integers(len(disputed))]] if disputed else []
    pooled = Pooled(game, steps)
    true = (pooled.pool[:, 0] - pooled.pool[:, 1]).mean(1)

    def report(title: str, rows: Any) -> None:
        once, twice = (
            np.array([[c.mistake for c in review()] for _ in range(REVIEWS)])
            for review in (
                partial(judged, pooled, steps, SAMPLES, again) for again in (False, True)
            )
        )
        for name, of in rows.items():
            print(
                f"{game}, {title}{name}: {of.sum()} moves. Called a mistake in"
                f" {twice[:, of].sum():,} of {twice[:, of].size:,} reviews"
                f" ({twice[:, of].mean():.2%}), and unconfirmed in {once[:, of].mean():.2%}"
            )

    sizes = {f"{low} to {high}": (low <= true) & (true < high) for low, high in pairwise(COSTS)}
    report("true cost ", {name: of for name, of in sizes.items() if of.any()})
    pooled.pool[:, 1] += true[:, None]
    report("made level", {"": np.ones(len(steps), bool)})


if __name__ == "__main__":
    parts = {part.__name__: part for part in (fit, calibration, costs, mistakes)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--deals", type=int, default=1000)
    options = parser.parse_args()
    for name in envs.GAMES:
        parts[options.part](name, options.deals)
    print(cpu())
