"""The encoder `history-1`: `analysis-1`, and then every step of the history, by seat and rank.

A seat plays each card once, so a plane of ranks loses little of a sequence, and costs far less.
"""

from functools import cache

import numpy as np

from agents.encoders import analysis_1
from envs import Game
from envs.encoding.hooks import by_rank
from envs.encoding.layout import Layout
from envs.engine.cards import count_of
from envs.engine.hooks import Tables
from envs.engine.state import (
    PASS,
    PLAY,
    logged_lead,
    logged_move,
    logged_phase,
    logged_seat,
    relative,
)
from envs.native.arrays import Int8Array, Int64Array, Record
from envs.native.compiler import inner, kernel
from envs.native.records import named

RECENT = 4
PLANES = {
    "first_play": (1, "the rank of its first play in turn"),
    "led_alone": (4, "the cards that it led, in plays of one rank"),
    "answered_alone": (4, "the cards with which it answered or claimed, in plays of one rank"),
    "in_chains": (4, "the cards that it played in chains"),
    "attached": (4, "the cards that it added to another play"),
    "recency": (RECENT, "4 for the ranks of its latest play, and 1 less for each play since"),
    "skipped": (2, "1 if it answered a lower single with a higher one, and 2 for pairs"),
    "singles_passed": (2, "how often it passed on that single"),
    "pairs_passed": (2, "how often it passed on that pair"),
}
FIRST, LED, ANSWERED, CHAINED, ATTACHED, RECENCY, SKIPPED, PASSED, _ = range(len(PLANES))


@inner
def write_play(tables: Tables, play: Record, leads: int, out: Int8Array) -> None:
    """`out` is one seat's, by plane and rank."""
    cards = by_rank(tables, play.cards)
    for rank in range(tables.letters):
        count = count_of(cards, rank)
        out[RECENCY, rank] = RECENT if count else max(0, out[RECENCY, rank] - 1)
        if not play.rank <= rank < play.rank + play.length:
            out[ATTACHED, rank] += count
        else:
            out[CHAINED if play.length > 1 else LED if leads else ANSWERED, rank] += count


@kernel
def describe_pasts(tables: Tables, infos: Int64Array, planes: Int8Array) -> None:
    """Write into zeros, by decision, seat, plane and rank."""
    for row in range(len(infos)):
        info = named(tables, infos[row])
        top, opened = tables.moves[max(info.start_top, PASS)], -info.from_position  # a bit a seat
        for entry in info.log[: info.steps]:
            if logged_move(entry) >= len(tables.moves):  # a later version's call
                continue
            play = tables.moves[logged_move(entry)]
            out = planes[row, relative(logged_seat(entry), info.viewer, tables.seats)]
            answers = logged_phase(entry) == PLAY and not logged_lead(entry)
            if answers and top.length == 1 and 1 <= top.count == top.copies <= 2:
                if not play.cards:
                    plane = PASSED + top.count - 1
                    out[plane, top.rank] = min(2, out[plane, top.rank] + 1)
                elif play.kind == top.kind:
                    for rank in range(top.rank + 1, play.rank):
                        out[SKIPPED, rank] = max(out[SKIPPED, rank], top.count)
            if play.cards:
                if logged_phase(entry) == PLAY and not opened >> logged_seat(entry) & 1:
                    out[FIRST, play.rank], opened = 1, opened | 1 << logged_seat(entry)
                write_play(tables, play, logged_lead(entry), out)
                top = play


@cache
def _history_layout(game: Game) -> Layout:
    layout = Layout()
    for place in range(game.seats):
        for name, (high, meaning) in PLANES.items():
            layout.add(f"{name}_{place}", len(game.letters), meaning, high)
    return layout


class Encoder(analysis_1.Encoder):
    @staticmethod
    def decision_layout(game: Game) -> Layout:
        return analysis_1.Encoder.decision_layout(game) + _history_layout(game)

    def decision_features(self) -> Int8Array:
        game, infos = self.source.game, self.source.information_states
        planes = np.zeros((len(infos), game.seats, len(PLANES), len(game.letters)), np.int8)
        describe_pasts(game.tables, infos, planes)
        flat = planes.reshape(len(infos), _history_layout(game).size)
        return np.concatenate([super().decision_features(), flat], 1)
