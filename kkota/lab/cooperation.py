"""Measures of cooperation, from an agent's games alone. docs/partnership.md defines each."""

import numpy as np

from envs import Batch, Decisions
from envs.kernels.arrays import BoolArray, Int16Array, Int64Array
from envs.kernels.state import NONE, PASS, PLAY
from kkota.lab.exits import mark_exits

MEASURES = ("beats", "feeds", "claims")
STAGES = ("before the teams show", "after the teams show")
PARTNER, OPPONENT = 0, 1
SHAPE = (len(MEASURES), len(STAGES), 2)


def count(
    batch: Batch, decisions: Decisions, moves: Int64Array, done: Int16Array, chances: Int16Array
) -> None:
    """Add these decisions to arrays by deal, measure, stage, and partner or opponent."""
    game, deals, seats = batch.game, decisions.deals, decisions.seats
    states, rows = batch.states_of(deals), np.arange(len(deals))
    sides, stages = states.sides, game.sides_shown(states.rows).astype(int)
    opposes = sides != sides[rows, seats, None]

    def add(measure: str, at: BoolArray, whom: Int64Array | int, did: BoolArray) -> None:
        cell = deals[at], MEASURES.index(measure), stages[at], whom
        chances[cell] += 1
        done[cell] += did[at]

    owners, in_play = states.to_beat_seats, decisions.phases == PLAY
    over_another = (states.to_beat != NONE) & (owners != seats)
    for measure, at in (("beats", over_another & in_play), ("claims", over_another & ~in_play)):
        add(measure, at, opposes[rows, owners][at].astype(int), moves != PASS)

    leads, owner_rows = in_play & (states.to_beat == NONE), decisions.rows
    listed = leads[owner_rows]
    marked = np.zeros((listed.sum(), game.seats), bool)
    trial = np.zeros(game.state_size, np.int64)
    mark_exits(game.tables, states.rows, owner_rows[listed], decisions.moves[listed], trial, marked)
    exits = np.zeros((len(listed), game.seats), bool)
    exits[listed] = marked
    chosen = decisions.moves == moves[owner_rows]
    for whom, those in ((PARTNER, ~opposes), (OPPONENT, opposes)):
        feeds = (exits & those[owner_rows]).any(1)
        feeding = np.bincount(owner_rows, feeds, len(deals))
        has_choice = (feeding > 0) & (feeding < np.diff(decisions.starts))
        add("feeds", has_choice, whom, feeds[chosen])
