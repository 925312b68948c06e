"""The rules of Dou Dizhu. Those of the calls are in `calls.py`."""

import numpy as np

from envs.engine import hooks
from envs.engine.cards import at_least, count_of, holds, one, run_starts, total, without
from envs.engine.rng import below, permute
from envs.engine.state import NONE, PASS, PLAY, end_deal, lay_down, sits_out, start_trick
from envs.games.doudizhu.calls import (
    BIDDING,
    HIGHEST_BID,
    KITTY_SIZE,
    end_auction,
    kitty_is_taken,
    make_call,
    next_seat,
    open_calls,
)
from envs.games.doudizhu.history_summary import note_move
from envs.games.doudizhu.moves import (
    BLACK_JOKER,
    BOMB,
    BOMB_GROUPS,
    CALL,
    DECK,
    DECK_SIZE,
    HAND_SIZE,
    JOKERS,
    ROCKET,
    SEATS,
    DoudizhuTables,
)
from envs.games.doudizhu.state import DoudizhuState
from envs.native.arrays import Generators, Int64Array, Record
from envs.native.compiler import implements, inner
from envs.native.intrinsics import lowest_bit, scratch


@inner
def rank_of_card(card: int) -> int:
    return card // 4 if card < 4 * BLACK_JOKER else card - 3 * BLACK_JOKER


@implements(hooks.shuffle, DoudizhuTables)
def shuffle(
    tables: DoudizhuTables, state: DoudizhuState, generators: Generators, stream: int
) -> None:
    order = scratch(DECK_SIZE)
    permute(order, generators, stream)
    state.kitty = DECK
    for seat in range(SEATS):
        for card in order[seat * HAND_SIZE : (seat + 1) * HAND_SIZE]:
            state.dealt[seat] += one(rank_of_card(card))
        state.kitty -= state.dealt[seat]
    face_up = below(generators, stream, SEATS * HAND_SIZE)
    if not state.bidding:
        state.first_bidder = state.face_up = NONE
    else:
        state.first_bidder, state.face_up = face_up // HAND_SIZE, rank_of_card(order[face_up])


@implements(hooks.begin, DoudizhuTables)
def begin(tables: DoudizhuTables, state: DoudizhuState) -> None:
    for seat in range(SEATS):
        state.hand[seat], state.cards_left[seat] = state.dealt[seat], HAND_SIZE
    state.landlord = state.bidder = NONE
    if not state.bidding:
        state.bid, state.bidder = 1, state.named_landlord
        end_auction(state)
    else:
        state.phase, state.turn = BIDDING, state.first_bidder
        if state.face_up != NONE:  # a person asking for advice may not have noted it
            state.shown[state.first_bidder] = one(state.face_up)


@inner
def can_lay(state: DoudizhuState, play: Record) -> bool:
    allowed = play.optional & state.distinct_attachments == 0
    return holds(state.hand[state.turn], play.cards) & allowed


@inner
def open_groups(tables: DoudizhuTables, state: DoudizhuState) -> tuple[int, int, int]:
    """The groups that may be played: from the first to the second, and from the third on."""
    bombs = len(tables.groups) - BOMB_GROUPS
    if state.top == NONE:
        return 0, bombs, bombs
    top = tables.moves[state.top]
    if top.kind >= BOMB:
        return 0, 0, top.group + 1
    return top.group + 1, tables.groups[top.group].shape_end, bombs


@inner
def add_held_plays(
    tables: DoudizhuTables,
    state: DoudizhuState,
    first: int,
    end: int,
    out: Int64Array,
    count: int,
    enough: int,
) -> int:
    """Add the plays of these groups that the seat on turn holds, a kind and length at a time."""
    while first < end and count < enough:
        lowest = tables.groups[first]
        mains = run_starts(state.hand[state.turn], lowest.copies, lowest.length) & lowest.ranks
        if lowest.count > state.cards_left[state.turn] or not mains:
            first = lowest.kind_end
            continue
        while mains and count < enough:
            group = tables.groups[first + lowest_bit(mains) // 4 - lowest.rank]
            for move in range(group.first, group.end):
                out[np.uint64(count)] = move
                count += can_lay(state, tables.moves[np.uint64(move)])
            mains &= mains - 1
        first = lowest.shape_end
    return count


@implements(hooks.legal_moves, DoudizhuTables)
def legal_moves(tables: DoudizhuTables, state: DoudizhuState, out: Int64Array, enough: int) -> int:
    out[0] = PASS
    if state.phase != PLAY:
        first, last = open_calls(state)
        for call in range(first, last + 1):
            out[1 + call - first] = call
        return 2 + last - first
    first, end, bombs = open_groups(tables, state)
    count = add_held_plays(tables, state, first, end, out, int(state.top != NONE), enough)
    hand = state.hand[state.turn]
    if not (at_least(hand, 4) or holds(hand, JOKERS)):
        return count
    return add_held_plays(tables, state, bombs, len(tables.groups), out, count, enough)


@implements(hooks.allows, DoudizhuTables)
def allows(tables: DoudizhuTables, state: DoudizhuState, move: int) -> bool:
    if state.phase != PLAY:
        first, last = open_calls(state)
        return move == PASS or first <= move <= last
    if not HIGHEST_BID < move < CALL:
        return move == PASS and state.top != NONE
    play, (first, end, bombs) = tables.moves[move], open_groups(tables, state)
    return can_lay(state, play) & ((first <= play.group < end) | (play.group >= bombs))


@inner
def next_player(state: DoudizhuState, seat: int) -> int:
    """In a puzzle for two, a seat has no cards."""
    seat = next_seat(seat)
    return seat if state.cards_left[seat] else next_seat(seat)


@implements(hooks.apply_move, DoudizhuTables)
def apply_move(tables: DoudizhuTables, state: DoudizhuState, move: int) -> None:
    if state.phase != PLAY:
        make_call(state, move)
        return
    note_move(tables, state, move)
    seat = state.turn
    if move == PASS:
        state.passes += 1
        state.turn = next_player(state, seat)
        if state.turn == state.top_seat:
            start_trick(state, state.top_seat)
    else:
        play = tables.moves[move]
        lay_down(state, move, play)
        state.bombs += play.kind in (BOMB, ROCKET)
        state.landlord_plays += seat == state.landlord
        state.peasant_plays += seat != state.landlord
        state.turn = next_player(state, seat)
        if state.cards_left[seat] == 0:
            settle(state, seat == state.landlord)


@inner
def settle(state: DoudizhuState, landlord_won: bool) -> None:
    stake = state.bid << state.bombs + state.hand_is_open
    spring = state.peasant_plays == 0 if landlord_won else state.landlord_plays == 1
    if spring and state.spring:
        stake *= 2
    state.score[state.landlord] = 0
    for seat in range(SEATS):
        if seat != state.landlord and not sits_out(state, seat):
            paid = (stake if landlord_won else -stake) * (1 << count_of(state.doublings, seat))
            state.score[seat] = -paid
            state.score[state.landlord] += paid
    end_deal(state)


@inner
def knows_kitty(state: DoudizhuState, seat: int) -> bool:
    return kitty_is_taken(state) and (state.show_kitty != 0 or seat == state.landlord)


@implements(hooks.blank_secrets, DoudizhuTables)
def blank_secrets(tables: DoudizhuTables, info: DoudizhuState) -> None:
    if not knows_kitty(info, info.viewer):
        info.kitty = 0


@implements(hooks.invent_secrets, DoudizhuTables)
def invent_secrets(
    tables: DoudizhuTables, state: DoudizhuState, generators: Generators, stream: int
) -> None:
    landlord = state.landlord
    if state.from_position:
        return
    if not kitty_is_taken(state):
        state.kitty = DECK - state.dealt[0] - state.dealt[1] - state.dealt[2]
        return
    if state.kitty == 0:  # three of the landlord's cards at random, but not the face-up one
        spare = state.dealt[landlord]
        if landlord == state.first_bidder and state.face_up != NONE:
            spare = without(spare, one(state.face_up))
        for _ in range(KITTY_SIZE):
            rank, card = 0, below(generators, stream, total(spare - state.kitty))
            while card >= count_of(spare - state.kitty, rank):
                card -= count_of(spare - state.kitty, rank)
                rank += 1
            state.kitty += one(rank)
    state.dealt[landlord] -= state.kitty


@implements(hooks.side_of, DoudizhuTables)
def side_of(tables: DoudizhuTables, state: DoudizhuState, seat: int) -> int:
    return seat if state.landlord == NONE else int(seat == state.landlord)


@implements(hooks.is_known_partner, DoudizhuTables)
def is_known_partner(tables: DoudizhuTables, info: DoudizhuState, seat: int) -> bool:
    return side_of(tables, info, seat) == side_of(tables, info, info.viewer)


@implements(hooks.score_key, DoudizhuTables)
def score_key(tables: DoudizhuTables, state: DoudizhuState) -> int:
    springs = min(state.landlord_plays, 2) << 1 | min(state.peasant_plays, 1)
    return int(state.bombs << 3 | (springs if state.spring else 0))
