"""Decisions of every phase, under all the rules, with and without their history."""

from functools import cache

import numpy as np

import agents
import envs

RULES = {
    "doudizhu": [{}, {"bidding": False}, {"preset": "app"}, {"preset": "contest"}],
    "sasaki": [{}, {"double_sequences": True, "own_jata": False}, {"open_teams": True}],
}


@cache
def varied_decisions(game, deals):
    played, random = envs.get_game(game).versions()[-1], np.random.default_rng(0)
    batch, players = envs.Batch(played, deals, 0, False, RULES[game]), ("rule", "rule", "random")
    players, infos = list(map(agents.load, players)), []
    while decisions := batch.pending():
        infos.append(decisions.information_states)
        batch.step(players[len(infos) % 3].choose(decisions))
        batch.drop_history(np.flatnonzero(random.random(deals) < 0.03), len(infos) % 2 == 0)
    infos = np.concatenate(infos)
    return envs.Decisions(played, random.permutation(infos), np.arange(len(infos)))
