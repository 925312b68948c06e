from dataclasses import dataclass

import envs
from envs.core.text import position
from envs.encoding import hooks
from envs.encoding.layout import Layout
from envs.engine.cards import write_counts
from envs.engine.state import NONE, unseen_by
from envs.native.compiler import implements
from tests.race.rules import HAND_SIZE, KINDS, LETTERS, SEATS, TABLES, RaceState, RaceTables

OBSERVATION = Layout()
AT_HAND = OBSERVATION.add("hand", len(LETTERS), "own cards, as counts", 4)
AT_UNSEEN = OBSERVATION.add("unseen", len(LETTERS), "the cards not seen, as counts", 4)
AT_TOP = OBSERVATION.add("to_beat", len(LETTERS), "the top play, as counts", 2)
AT_LEFT = OBSERVATION.add("cards_left", SEATS, "by seat", HAND_SIZE)


@implements(hooks.observe, RaceTables)
def observe(tables, info, out):
    write_counts(out, AT_HAND, info.hand[info.viewer], tables.letters)
    write_counts(out, AT_UNSEEN, unseen_by(info, info.viewer, tables.deck), tables.letters)
    if info.top != NONE:
        write_counts(out, AT_TOP, tables.moves[info.top].cards, tables.letters)
    for place in range(SEATS):
        out[AT_LEFT + place] = info.cards_left[(info.viewer + place) % SEATS]


@dataclass(frozen=True)
class RaceView(envs.View):
    tricks: int

    def describe(self):
        return position(envs.get_game(self.game), self)


class Race(envs.Game):
    name, title = "race", "Race"
    tables, state_class, view_class = TABLES, RaceState, RaceView
    letters, calls, kinds, first_strong_kind = LETTERS, ("pass",), KINDS, len(KINDS)
    hand_size = HAND_SIZE
    observation_layout = OBSERVATION

    def view_fields(self, info):
        return {"tricks": info.tricks}
