"""Measures of cooperation, from an agent's games alone. docs/partnership.md defines each."""

from typing import NamedTuple

import numpy as np

from agents.outside.checking import Misplay, checked_choice
from agents.player import Player
from envs import Batch, Decisions, Game
from envs.core.decisions import Supposed
from envs.engine.state import NONE, PASS, PLAY, InformationState, State
from envs.native.arrays import BoolArray, Int64Array
from kkota.lab.exits import mark_exits
from kkota.lab.habits import either_way

MEASURES = ("beats", "feeds", "claims")
HELPS = (-1, 1, -1)  # by measure: whether doing it helps that seat
STAGES = ("before the teams show", "after the teams show")
PARTNER, OPPONENT = 0, 1
SHAPE = (len(MEASURES), len(STAGES), 2)
MOST_ASKED_AGAIN = 400  # of one measure and stage, in one seating of a chunk


class Opportunity(NamedTuple):
    """A choice about one other seat."""

    deal: int
    info: InformationState
    seat: int
    is_partner: bool
    swaps: list[int]  # the seats of the other side from it, but for the chooser
    doing: Int64Array  # the moves that count
    did: bool


class Counts:
    """One agent's, by deal, measure, stage, and then partner or opponent."""

    def __init__(self, game: Game, deals: int) -> None:
        self.game = game
        self.done, self.chances = np.zeros((2, deals, *SHAPE), np.int16)
        # The last axis here is: how often it helped a partner more, and how often it was asked.
        self.preferences = np.zeros((deals, *SHAPE), np.int16)
        self.unanswered = False
        self._kept: dict[tuple[int, int], list[Opportunity]] = {}

    def add(self, batch: Batch, decisions: Decisions, moves: Int64Array) -> None:
        game, deals, seats = self.game, decisions.deals, decisions.seats
        states, rows, of_move = batch.states_of(deals), np.arange(len(deals)), decisions.rows
        sides, stages = states.sides, game.sides_shown(states.rows).astype(int)
        opposes = sides != sides[rows, seats, None]
        chosen, starts = decisions.moves == moves[of_move], decisions.starts
        infos = decisions.information_states
        counted = game.count_sides(infos)
        knows = ((counted == 0) | (counted == 1)).all(1)

        def count(measure: str, at: BoolArray, whom: Int64Array | int, did: BoolArray) -> None:
            cell = deals[at], MEASURES.index(measure), stages[at], whom
            self.chances[cell] += 1
            self.done[cell] += did[at]

        def keep(measure: str, at: BoolArray, targets: Int64Array, doing: BoolArray) -> None:
            for row in np.flatnonzero(at & knows).tolist():
                seat, own = targets[row], slice(starts[row], starts[row + 1])
                swaps = set(np.flatnonzero(sides[row] != sides[row, seat]).tolist()) - {seats[row]}
                chance = Opportunity(
                    deal=deals[row],
                    info=game.state_class(infos[row].copy()),
                    seat=seat,
                    is_partner=not opposes[row, seat],
                    swaps=sorted(swaps),
                    doing=decisions.moves[own][doing[own]],
                    did=bool(doing[own][chosen[own]][0]),
                )
                self._kept.setdefault((MEASURES.index(measure), stages[row]), []).append(chance)

        owners, in_play = states.to_beat_seats, decisions.phases == PLAY
        over_another = (states.to_beat != NONE) & (owners != seats)
        for name, at in (("beats", over_another & in_play), ("claims", over_another & ~in_play)):
            count(name, at, opposes[rows, owners][at].astype(int), moves != PASS)
            keep(name, at, owners, decisions.moves != PASS)

        exits = _exits(game, states.rows, decisions, in_play & (states.to_beat == NONE))
        for whom, those in ((PARTNER, ~opposes), (OPPONENT, opposes)):
            feeds = (exits & those[of_move]).any(1)
            count("feeds", either_way(decisions, feeds), whom, feeds[chosen])
        for seat, feeds in enumerate(exits.T):
            keep("feeds", either_way(decisions, feeds), np.full(len(deals), seat), feeds)

    def ask_again(self, player: Player) -> None:
        """With that seat's side changed, and nothing else. A blind agent then does the same."""
        for (measure, stage), chances in self._kept.items():
            sample = chances[:: 1 + len(chances) // MOST_ASKED_AGAIN]
            cases = [
                (chance, info.row)
                for chance in sample
                if (info := self._swapped(chance)) is not None
            ]
            if not cases or self.unanswered:
                continue
            infos, deals = np.array([row for _, row in cases]), np.array([c.deal for c, _ in cases])
            try:
                moves = checked_choice(player, Supposed(self.game, infos, deals))
            except Misplay:  # its own referee may refuse an edited position
                self.unanswered = True
                continue
            for (chance, _), move in zip(cases, moves.tolist(), strict=True):
                more = (chance.did - (move in chance.doing)) * (1 if chance.is_partner else -1)
                self.preferences[chance.deal, measure, stage] += HELPS[measure] * more, 1
        self._kept = {}

    def _swapped(self, chance: Opportunity) -> State | None:
        turn = chance.deal % max(1, len(chance.swaps))  # so that neither seat is favoured
        others = chance.swaps[turn:] + chance.swaps[:turn]
        swapped = (self.game.with_sides_swapped(chance.info, chance.seat, seat) for seat in others)
        return next((info for info in swapped if info is not None), None)


def _exits(game: Game, states: Int64Array, decisions: Decisions, leads: BoolArray) -> BoolArray:
    """By legal move and seat: whether it is a lead on which that seat could go out."""
    listed = leads[decisions.rows]
    marked = np.zeros((listed.sum(), game.seats), bool)
    mark_exits(game.tables, states, decisions.rows[listed], decisions.moves[listed], marked)
    exits = np.zeros((len(listed), game.seats), bool)
    exits[listed] = marked
    return exits
