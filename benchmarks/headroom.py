"""What a policy has yet to learn: its gain from the best of its likeliest moves, by lookahead.

Depth 0 is the critic's word alone. A move is picked on half of the drawn deals, and judged by
playing the other half to the end, so that luck in the picking earns nothing.
"""

import argparse

import numpy as np
from common import NO_BIDDING, TEST_SEED

import agents
import envs
from agents.model import search
from agents.model.lookahead import played_on
from agents.model.neural import NetworkAgent
from envs import Decisions
from envs.kernels.arrays import Float64Array
from kkota import cores

DEPTHS = 0, 3, 6, 12
SHARE = 0.1  # of the decisions are tried: those of one deal are much alike


def points_by_depth(agent: NetworkAgent, decisions: Decisions, race: search.Race) -> Float64Array:
    """By depth and then at the end, by candidate, by half, and by drawn deal."""
    states = np.tile(race.sampler.draw(2 * search.SAMPLES), (len(race.indices), 1))
    moves = decisions.moves[race.indices].repeat(2 * search.SAMPLES)
    batch, points = played_on(decisions.game, states, moves, agent.choose, 0), []
    while (waiting := batch.pending()) or len(points) <= DEPTHS[-1]:
        points.append(agent._expected_rewards(batch) if len(points) in DEPTHS else batch.scores)
        if waiting:
            batch.step(agent.choose(waiting), waiting.deals)
    own = np.array([*(points[depth] for depth in DEPTHS), batch.scores])[
        ..., decisions.seats[race.row]
    ]
    return own.reshape(len(own), len(race.indices), 2, -1)


def gains_of(agent: NetworkAgent, decisions: Decisions, race: search.Race) -> Float64Array:
    """By depth: the points that the pick gains over the policy's own move."""
    means = points_by_depth(agent, decisions, race).mean(3)
    trust = search.trust_in(search.SAMPLES) / decisions.game.stakes(decisions._heads)[race.row]
    picks = (race.logits[:, None] + trust * means[:-1]).argmax(1)
    return np.asarray((means[-1] - means[-1, 0])[picks, [1, 0]].mean(1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--agent", default="pretrained")
    parser.add_argument("--deals", type=int, default=800)
    options = parser.parse_args()
    searcher, random = agents.load(f"search:{options.agent}", "doudizhu"), np.random.default_rng(0)
    agent, gains = searcher.base, np.zeros((options.deals, len(DEPTHS)))
    batch = envs.make_batch("doudizhu", options.deals, TEST_SEED, redeal=False, **NO_BIDDING)
    while decisions := batch.pending():
        for race in searcher._races(decisions, agent.scores(decisions)):
            if random.random() < SHARE:
                # A match would give the gains of one side of the two.
                gains[decisions.deals[race.row]] += gains_of(agent, decisions, race) / SHARE / 2
        batch.step(agent.choose(decisions), decisions.deals)
    for depth, column in zip(DEPTHS, gains.T, strict=True):
        margin = 1.96 * column.std(ddof=1) / len(column) ** 0.5
        print(f"depth {depth}: {column.mean():+.3f} ± {margin:.3f} points a deal")


if __name__ == "__main__":
    with cores.one_torch_thread():
        main()
