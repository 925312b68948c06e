"""`rule`: the serious hand-written players. Each reads only a seat's own copy."""

from collections.abc import Callable

import numpy as np

from agents.player import Moves, Player, best_of_each
from agents.rule import doudizhu, sasaki
from envs import Decisions

_JUDGES: dict[str, Callable[..., None]] = {
    "doudizhu": doudizhu.judge_moves,
    "sasaki": sasaki.judge_moves,
}


class RuleAgent(Player):
    def choose(self, decisions: Decisions) -> Moves:
        game, moves, starts = decisions.game, decisions.moves, decisions.starts
        merits = np.empty(len(moves))
        _JUDGES[game.name](game.tables, decisions.own_copies, moves, starts, merits)
        return moves[best_of_each(merits, starts)]
