"""`rule`: the serious hand-written players. Each reads only a seat's information state."""

import numpy as np

from agents.player import Player
from agents.scripted.rule import choosing, doudizhu, sasaki
from envs import Decisions, Game
from envs.engine.state import MOST_LEGAL_MOVES, State
from envs.native.arrays import Int64Array

__all__ = ["RuleAgent", "doudizhu", "sasaki"]  # importing the games registers their kernels


class RuleAgent(Player):
    def choose(self, decisions: Decisions) -> Int64Array:
        moves, merits = np.empty(len(decisions), np.int64), np.empty(MOST_LEGAL_MOVES)
        choosing.choose_moves(decisions.game.tables, decisions.information_states, merits, moves)
        return moves

    @staticmethod
    def play_until_choice(game: Game, state: State, seat: int) -> None:
        """Play all other seats of one deal, with no Python between their moves."""
        choosing.play_until_choice(game.tables, state.row, seat, np.empty(MOST_LEGAL_MOVES))
