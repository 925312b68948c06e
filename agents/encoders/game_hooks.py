"""What the encoders read of each game's own fields. Another game does without."""

from envs.engine.cards import MOST_LETTERS
from envs.engine.hooks import Tables
from envs.engine.state import NONE, State
from envs.games.doudizhu import v0 as doudizhu
from envs.games.doudizhu.history_summary import FAMILIES, family_of
from envs.games.doudizhu.moves import DoudizhuTables
from envs.games.doudizhu.state import DoudizhuState
from envs.games.sasaki import v0 as sasaki
from envs.games.sasaki.moves import PIG, SasakiTables, red_tens_in
from envs.games.sasaki.state import SasakiState
from envs.native.arrays import Int8Array
from envs.native.compiler import hook, implements

SEAT_FLAGS, RULE_FLAGS = 8, 5
Flags = tuple[bool, ...]


@hook
def seat_flags(tables: Tables, state: State, seat: int) -> Flags:
    """Up to `SEAT_FLAGS`. The first: whether the seat is on the side that is singled out."""
    return (False,)


@hook
def rule_flags(tables: Tables, state: State) -> Flags:
    """Up to `RULE_FLAGS`, all off under the default rules."""
    return (False,)


@hook
def lowest_passed_on(tables: Tables, observation: Int8Array, place: int, kind: int) -> int:
    """The lowest rank of that kind's family that a seat passed on, or one above all ranks."""
    return MOST_LETTERS


@implements(seat_flags, DoudizhuTables)
def doudizhu_seat(tables: Tables, state: DoudizhuState, seat: int) -> Flags:
    is_landlord = seat == state.landlord
    bid = state.bid if state.landlord == NONE and seat == state.bidder else 0
    spring_is_open = state.landlord_plays <= 1 if is_landlord else state.peasant_plays == 0
    return is_landlord, bid >= 1, bid >= 2, bid >= 3, spring_is_open


@implements(rule_flags, DoudizhuTables)
def doudizhu_rules(tables: Tables, state: DoudizhuState) -> Flags:
    distinct = bool(state.distinct_attachments)
    return not state.bidding, bool(state.show_kitty), distinct, bool(state.spring)


@implements(lowest_passed_on, DoudizhuTables)
def doudizhu_passed_on(tables: Tables, observation: Int8Array, place: int, kind: int) -> int:
    at = doudizhu.AT_PASSED_ON + place * FAMILIES + family_of(kind)
    return int(doudizhu.RANKS - observation[at])


@implements(seat_flags, SasakiTables)
def sasaki_seat(tables: Tables, state: SasakiState, seat: int) -> Flags:
    tens, place = red_tens_in(state.dealt[seat]), state.place[seat]
    seen = red_tens_in(state.shown[seat] + state.played[seat]) > 0
    pig = seat == state.top_seat and state.top_kind == PIG
    return tens > 0, tens > 1, seen, place == 1, place == 2, place == 3, pig, state.multiplier > 1


@implements(rule_flags, SasakiTables)
def sasaki_rules(tables: Tables, state: SasakiState) -> Flags:
    return (
        bool(state.time_of_day),
        not state.bar_opening_threes,
        bool(state.double_sequences),
        not state.own_jata,
        bool(state.open_teams),
    )


@implements(lowest_passed_on, SasakiTables)
def sasaki_passed_on(tables: Tables, observation: Int8Array, place: int, kind: int) -> int:
    return int(sasaki.RANKS - observation[sasaki.at_passed_on(place, kind)])
