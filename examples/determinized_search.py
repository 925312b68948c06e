"""Determinized search: try each move in some deals that fit what the seat knows, and play them out.

kkota evaluate --game doudizhu --agents examples/determinized_search.py:Search greedy --deals 200
"""

import numpy as np

import agents
import envs


class Search(agents.Player):
    def __init__(self, samples: int = 16, rollouts: str = "greedy") -> None:
        super().__init__()
        self.samples, self.rollout_agent = samples, agents.load(rollouts)

    def choose(self, decisions: envs.Decisions) -> np.ndarray:
        return np.array([self.best_move(decisions[row]) for row in range(len(decisions))])

    def best_move(self, decision: envs.Decisions) -> int:
        moves, seat = decision.moves, decision.seats[0]
        # Every move meets the same deals, so the luck of the cards cancels between them.
        deals = decision.determinize(self.samples).repeat(len(moves))
        batch = envs.Batch.from_states(deals)
        batch.step_unchecked(np.tile(moves, self.samples), np.arange(len(deals)))
        batch.play_out(self.rollout_agent.choose)
        scores = batch.scores[:, seat].reshape(self.samples, len(moves))
        return moves[scores.mean(0).argmax()]
