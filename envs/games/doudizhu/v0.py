"""Dou Dizhu's part of the public arrays, version 0. It is frozen."""

from envs.encoding import hooks
from envs.encoding.layout import Layout
from envs.engine.cards import (
    BYTE_ONES,
    at_least,
    count_of,
    higher_runs,
    holds,
    spread,
    total,
    write_counts,
    write_level,
)
from envs.engine.state import NONE, OVER, unseen_by
from envs.games.doudizhu.calls import BIDDING, HIGHEST_BID, next_seat
from envs.games.doudizhu.history_summary import FAMILIES
from envs.games.doudizhu.moves import (
    BOMB,
    DECK,
    DECK_SIZE,
    JOKERS,
    KINDS,
    RANKS,
    RED_JOKER,
    ROCKET,
    SEATS,
    SINGLE,
    DoudizhuTables,
)
from envs.games.doudizhu.state import DoudizhuState
from envs.native.arrays import Int8Array, Int64Array
from envs.native.compiler import implements, inner
from envs.native.intrinsics import store_word

LARGEST_HAND = 20

OBSERVATION = Layout()
_add = OBSERVATION.add
AT_RULES = _add("rules", 4, "no bidding, `show_kitty`, `distinct_attachments`, `spring`")
AT_PHASE = _add("phase", 2, "`play`, `bid`")
AT_TURN = _add("turn", SEATS, "the seat on turn")
AT_HAND = _add("hand", DECK_SIZE, "own cards, as flags")
AT_UNSEEN = _add("unseen", DECK_SIZE, "cards neither played nor in the hand, as flags")
AT_PLAYED = _add("played", SEATS * RANKS, "by seat: the cards that it played, as counts", 4)
AT_SHOWN = _add(
    "shown", SEATS * RANKS, "by seat: face-up and kitty cards that it must still hold", 4
)
AT_LEFT = _add("cards_left", SEATS * LARGEST_HAND, "by seat: a thermometer")
AT_LANDLORD = _add("landlord", SEATS, "the landlord")
AT_FIRST_BIDDER = _add("first_bidder", SEATS, "who spoke first")
AT_BIDS = _add("bids", SEATS * 4, "by seat: whether it said `pass`, `bid1`, `bid2`, `bid3`")
AT_BID = _add("bid", HIGHEST_BID, "the highest bid, a thermometer")
AT_BOMBS = _add("bombs", 1, "bombs and rockets played", 14)
AT_TOP = _add("to_beat", RANKS, "the top play, as counts", 4)
AT_TOP_KIND = _add("to_beat_kind", len(KINDS) - SINGLE, "its kind")
AT_TOP_RANK = _add("to_beat_rank", RANKS, "its main part's lowest rank, a thermometer")
AT_TOP_SEAT = _add("to_beat_seat", SEATS, "its owner")
AT_LAST_PLAY = _add("last_play", SEATS * RANKS, "by seat: its latest play, as counts", 4)
AT_JUST_PASSED = _add("just_passed", SEATS, "by seat: whether its latest move in play was a pass")
AT_LED = _add("led", SEATS * FAMILIES, "by seat and family: how often it led one, up to 4", 4)
AT_PASSED_ON = _add(
    "passed_on",
    SEATS * FAMILIES,
    "by seat and family: 15 less the lowest rank of an opponent's that it passed on, or 0",
    RANKS,
)
AT_LET_PASS = _add("passed_on_partner", SEATS * FAMILIES, "the same for its partner's plays", RANKS)


@inner
def observe(tables: DoudizhuTables, info: DoudizhuState, out: Int8Array) -> None:
    me = info.viewer
    out[AT_RULES], out[AT_RULES + 1] = not info.bidding, info.show_kitty
    out[AT_RULES + 2], out[AT_RULES + 3] = info.distinct_attachments, info.spring
    if OVER < info.phase <= BIDDING:
        out[AT_PHASE + info.phase - 1] = 1
    write_hand(out, AT_HAND, info.hand[me])
    write_hand(out, AT_UNSEEN, unseen_by(info, me, DECK))
    seats = me, next_seat(me), next_seat(next_seat(me))
    for place, seat in enumerate(seats):
        out[AT_TURN + place] = seat == info.turn
        out[AT_LANDLORD + place] = seat == info.landlord
        out[AT_FIRST_BIDDER + place] = seat == info.first_bidder
        out[AT_TOP_SEAT + place] = seat == info.top_seat
        write_counts(out, AT_PLAYED + place * RANKS, info.played[seat], RANKS)
        write_counts(out, AT_SHOWN + place * RANKS, info.shown[seat], RANKS)
        write_level(out, AT_LEFT + place * LARGEST_HAND, info.cards_left[seat], LARGEST_HAND)
        write_counts(out, AT_LAST_PLAY + place * RANKS, info.last_play[seat], RANKS)
        out[AT_JUST_PASSED + place] = info.just_passed >> seat & 1
        for call in range(4):
            out[AT_BIDS + place * 4 + call] = info.said >> 4 * seat + call & 1
    write_families(out, AT_LED, info.led, seats)
    write_families(out, AT_PASSED_ON, info.passed_on, seats)
    write_families(out, AT_LET_PASS, info.passed_on_partner, seats)
    write_level(out, AT_BID, info.bid, HIGHEST_BID)
    out[AT_BOMBS] = info.bombs
    if info.top != NONE:
        top = tables.moves[info.top]
        write_counts(out, AT_TOP, top.cards, RANKS)
        out[AT_TOP_KIND + top.kind - SINGLE] = 1
        write_level(out, AT_TOP_RANK, top.rank + 1, RANKS)


@inner
def write_hand(out: Int8Array, at: int, cards: int) -> None:
    """As `write_cards`, but unrolled, which is a sixth of an observation's time.

    It also writes two zeros past its field.
    """
    for pair in range(RANKS // 2):
        # A byte for each card, which carries into its fourth bit if the rank has that many.
        both = (count_of(cards, 2 * pair) | count_of(cards, 2 * pair + 1) << 32) * 0x01010101
        store_word(out, at + 8 * pair, both + 0x0405060704050607 >> 3 & BYTE_ONES)
    out[at + DECK_SIZE - 1] = count_of(cards, RED_JOKER)


@inner
def write_families(
    out: Int8Array, at: int, by_seat: Int64Array, seats: tuple[int, int, int]
) -> None:
    """One seat's counts do not fill a word, so the last word begins with some that come before."""
    first, second, third = by_seat[seats[0]], by_seat[seats[1]], by_seat[seats[2]]
    store_word(out, at, spread(first))
    store_word(out, at + FAMILIES, spread(second))
    last = (second | third << 4 * FAMILIES) >> 4 * (2 * FAMILIES - 8)
    store_word(out, at + SEATS * FAMILIES - 8, spread(last))


@implements(hooks.top_pair, DoudizhuTables)
def top_pair(tables: DoudizhuTables, hand: int) -> int:
    return JOKERS if holds(hand, JOKERS) else 0


@implements(hooks.trios_carry, DoudizhuTables)
def trios_carry(tables: DoudizhuTables) -> bool:
    return True


@implements(hooks.threats, DoudizhuTables)
def threats(
    tables: DoudizhuTables, state: DoudizhuState, move: int, rivals: int
) -> tuple[int, int]:
    play = tables.moves[move]
    if play.kind == ROCKET:
        return 0, 0
    bombs = 0 if play.kind == BOMB else total(at_least(rivals, 4))
    return higher_runs(rivals, play.copies, play.length, play.rank), bombs + holds(rivals, JOKERS)
