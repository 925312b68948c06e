"""A deal of Sasaki: its options, and its own fields."""

from envs.engine.fields import by_seat, number
from envs.engine.options import option
from envs.engine.state import State
from envs.games.sasaki.moves import DECK_SIZE, TABLES
from envs.native.arrays import Int64Array

# Declarations; three passes for each card; four askings for each of two singles a rank.
LONGEST_DEAL = 7 + 4 * DECK_SIZE + 2 * DECK_SIZE + DECK_SIZE
EVENING = 1  # its index among the times of day


class SasakiState(State, tables=TABLES, longest_deal=LONGEST_DEAL):
    time_of_day: int = option("day", "evening")
    bar_opening_threes: bool = option(True, False)
    double_sequences: bool = option(False, True)
    own_jata: bool = option(True, False)
    open_teams: bool = option(False, True)

    opener: int = number(setup=True)  # a position has one only while the first play is barred
    opening_threes: int = number(setup=True)  # how many of the 3♥ and the 3♠ the opener was dealt

    multiplier: int = number(kept=True)
    top_kind: int = number(kept=True)  # as it was played: the red tens are not always the pig
    players_out: int = number(kept=True)
    place: Int64Array = by_seat(kept=True)  # 1 for the first out, and 0 while the seat has cards
