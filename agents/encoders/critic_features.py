"""What our critic reads: the whole deal, from one seat that stays the same as the turn goes round.

Its errors at one decision and the next are then much alike, and cancel in an advantage.
"""

from agents.encoders.game_hooks import RULE_FLAGS, SEAT_FLAGS, rule_flags, seat_flags
from agents.encoders.hand_features import HAND_FEATURES, MASKS, write_hand_features, write_masks
from envs.encoding.decomposition import SPLITS_ROOM, decompose_part, splits_of
from envs.encoding.hooks import by_rank
from envs.encoding.layout import Layout
from envs.encoding.v0 import PLAY_LEVELS, WEAK_LEVELS, rivals_of
from envs.engine.cards import LARGEST_DECK, exactly, higher_runs, write_cards, write_level
from envs.engine.hooks import Tables
from envs.engine.state import NONE, OVER, State
from envs.native.arrays import Int8Array, Int64Array
from envs.native.compiler import inner, kernel
from envs.native.intrinsics import scratch
from envs.native.records import named

LEFT_LEVELS, RANK_LEVELS = 12, 15

SEAT = HAND_FEATURES + Layout()
_add = SEAT.add
AT_HAND = _add("hand", LARGEST_DECK, "its cards, as flags")
AT_PLAYS = _add("plays_left", PLAY_LEVELS, "as a move's")
AT_WEAK = _add("weak_left", WEAK_LEVELS, "against its opponents' true hands")
AT_LEFT = _add("cards_left", LEFT_LEVELS, "a thermometer")
AT_BEATS_TOP = _add(
    "beats_top", 2, "whether it beats the top in kind, and with a play of its split"
)
AT_TURN = _add("turn", 2, "whether it is on turn, and owns the top")
AT_FLAGS = _add("flags", SEAT_FLAGS, "the game's own")
SEAT_SIZE = SEAT.size

TABLE = Layout()
_add = TABLE.add
AT_RULES = _add("rules", RULE_FLAGS, "the options")
AT_PHASE = _add("phase", 6, "its phase")
AT_PASSES = _add("passes", 2, "since the top play")
AT_TOP_KIND = _add("top_kind", 18, "its kind")
AT_TOP_RANK = _add("top_rank", RANK_LEVELS, "a thermometer")
AT_TOP_LENGTH = _add("top_length", 1, "its ranks", 12)
TABLE_SIZE = TABLE.size


def critic_layout(seats: int) -> Layout:
    layout = TABLE + Layout()
    for place in range(seats):
        for name, span, high, meaning in SEAT.fields.values():
            layout.add(f"{name}_{place}", span.stop - span.start, meaning, high)
    return layout


@inner
def first_seat(tables: Tables, state: State) -> int:
    """The first of the side that the deal singles out. Until there is one, the seat on turn."""
    for seat in range(tables.seats):
        before = (seat + tables.seats - 1) % tables.seats
        if seat_flags(tables, state, seat)[0] and not seat_flags(tables, state, before)[0]:
            return seat
    return int(state.turn)


@inner
def write_seat(tables: Tables, state: State, seat: int, out: Int8Array) -> None:
    hand, rivals, masks = state.hand[seat], rivals_of(tables, state, seat), scratch(MASKS)
    splits = splits_of(tables, hand, rivals, scratch(SPLITS_ROOM))
    split = decompose_part(tables, splits, hand)
    write_masks(by_rank(tables, rivals), masks)
    write_hand_features(split, splits.ranks, masks, out)
    write_cards(out, AT_HAND, hand, tables.deck)
    write_level(out, AT_PLAYS, split.plays, PLAY_LEVELS)
    write_level(out, AT_WEAK, split.weak, WEAK_LEVELS)
    write_level(out, AT_LEFT, state.cards_left[seat], LEFT_LEVELS)
    out[AT_TURN], out[AT_TURN + 1] = seat == state.turn, seat == state.top_seat
    for index, flag in enumerate(seat_flags(tables, state, seat)):
        out[AT_FLAGS + index] = flag
    if state.top != NONE and tables.moves[state.top].copies:
        top = tables.moves[state.top]
        whole = exactly(split.rest, top.copies)
        out[AT_BEATS_TOP] = higher_runs(splits.ranks, top.copies, top.length, top.rank) > 0
        out[AT_BEATS_TOP + 1] = higher_runs(whole, 1, top.length, top.rank) > 0


@inner
def write_deal(tables: Tables, state: State, out: Int8Array) -> int:
    """Return the seat that comes first."""
    for index, flag in enumerate(rule_flags(tables, state)):
        out[AT_RULES + index] = flag
    out[AT_PHASE + state.phase] = 1
    write_level(out, AT_PASSES, state.passes, 2)
    if state.top != NONE:
        top = tables.moves[state.top]
        out[AT_TOP_KIND + top.kind], out[AT_TOP_LENGTH] = 1, top.length
        write_level(out, AT_TOP_RANK, top.rank + 1, RANK_LEVELS)
    first = first_seat(tables, state)
    for place in range(tables.seats):
        seat = (first + place) % tables.seats
        write_seat(tables, state, seat, out[TABLE_SIZE + place * SEAT_SIZE :])
    return first


@kernel
def describe_deals(tables: Tables, states: Int64Array, out: Int8Array, firsts: Int64Array) -> None:
    """Write into zeros, for the deals that are not over."""
    for row in range(len(states)):
        if named(tables, states[row]).phase != OVER:
            firsts[row] = write_deal(tables, named(tables, states[row]), out[row])
