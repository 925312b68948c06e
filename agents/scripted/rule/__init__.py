"""`rule`: the serious hand-written players. Each reads only a seat's own copy."""

import numpy as np

from agents.player import Player
from agents.scripted.rule import choosing, doudizhu, sasaki
from envs import Decisions, Game
from envs.kernels.arrays import Int64Array, State
from envs.kernels.state import MOST_LEGAL_MOVES

__all__ = ["RuleAgent", "doudizhu", "sasaki"]  # importing the games registers their kernels


class RuleAgent(Player):
    def choose(self, decisions: Decisions) -> Int64Array:
        moves, merits = np.empty(len(decisions), np.int64), np.empty(MOST_LEGAL_MOVES)
        choosing.choose_moves(decisions.game.tables, decisions._owns, merits, moves)
        return moves

    @staticmethod
    def play_until_choice(game: Game, state: State, seat: int) -> None:
        """Play all other seats of one deal, with no Python between their moves."""
        own, merits = np.empty_like(state), np.empty(MOST_LEGAL_MOVES)
        choosing.play_until_choice(game.tables, state, seat, own, merits)
