"""The rules of Dou Dizhu."""

import numpy as np

from envs.games.doudizhu.moves import (
    BLACK_JOKER,
    BOMB,
    BOMB_GROUPS,
    DECK,
    DECK_SIZE,
    HAND_SIZE,
    JOKERS,
    NO_BIDDING,
    ROCKET,
    SEATS,
    SHOW_KITTY,
    SPRING,
    DoudizhuTables,
)
from envs.games.doudizhu.tells import note_move
from envs.kernels import hooks
from envs.kernels.arrays import Generators, Int64Array, Record, State
from envs.kernels.cards import at_least, count_of, holds, one, run_starts, total, without
from envs.kernels.intrinsics import lowest_bit, scratch
from envs.kernels.jit import implements, inner
from envs.kernels.rng import below, permute
from envs.kernels.state import (
    DEALT,
    GAME_FIELDS,
    GAME_SETUP,
    HAND,
    LEFT,
    NONE,
    OPTIONS,
    PASS,
    PASSES,
    PHASE,
    PLAYED,
    SCORE,
    SHOWN,
    TOP,
    TOP_SEAT,
    TURN,
    VIEWER,
    end_deal,
    lay_down,
    log_move,
    start_trick,
)

PHASES = ("over", "play", "bid")
BIDDING = 2

KITTY, FIRST_BIDDER, FACE_UP = range(GAME_SETUP, GAME_SETUP + 3)
LANDLORD, BID, BIDDER, BOMBS, LANDLORD_PLAYS, PEASANT_PLAYS = range(GAME_FIELDS, GAME_FIELDS + 6)

LANDLORD_SHIFT = 8  # without an auction, the options hold the landlord's seat from this bit on
HIGHEST_BID = 3
KITTY_SIZE = 3
LONGEST_DEAL = 9 + 3 * DECK_SIZE  # the auction, then two passes for each card


@inner
def rank_of_card(card: int) -> int:
    return card // 4 if card < 4 * BLACK_JOKER else card - 3 * BLACK_JOKER


@inner
def named_landlord(state: State) -> int:
    return state[OPTIONS] >> LANDLORD_SHIFT


@inner
def next_seat(seat: int) -> int:
    return seat + 1 if seat < SEATS - 1 else 0


@implements(hooks.shuffle, DoudizhuTables)
def shuffle(tables: DoudizhuTables, state: State, generators: Generators, stream: int) -> None:
    order = scratch(DECK_SIZE)
    permute(order, generators, stream)
    state[KITTY] = DECK
    for seat in range(SEATS):
        state[DEALT + seat] = 0
        for card in order[seat * HAND_SIZE : (seat + 1) * HAND_SIZE]:
            state[DEALT + seat] += one(rank_of_card(card))
        state[KITTY] -= state[DEALT + seat]
    face_up = below(generators, stream, SEATS * HAND_SIZE)
    if state[OPTIONS] & NO_BIDDING:
        state[FIRST_BIDDER] = state[FACE_UP] = NONE
    else:
        state[FIRST_BIDDER], state[FACE_UP] = face_up // HAND_SIZE, rank_of_card(order[face_up])


@implements(hooks.begin, DoudizhuTables)
def begin(tables: DoudizhuTables, state: State) -> None:
    for seat in range(SEATS):
        state[HAND + seat], state[LEFT + seat] = state[DEALT + seat], HAND_SIZE
    state[LANDLORD] = state[BIDDER] = NONE
    if state[OPTIONS] & NO_BIDDING:
        state[BID], state[BIDDER] = 1, named_landlord(state)
        take_kitty(state)
    else:
        state[PHASE], state[TURN] = BIDDING, state[FIRST_BIDDER]
        if state[FACE_UP] != NONE:  # a person asking for advice may not have noted it
            state[SHOWN + state[FIRST_BIDDER]] = one(state[FACE_UP])


@inner
def take_kitty(state: State) -> None:
    landlord = state[LANDLORD] = state[BIDDER]
    state[HAND + landlord] += state[KITTY]
    state[LEFT + landlord] += KITTY_SIZE
    if state[OPTIONS] & SHOW_KITTY:
        state[SHOWN + landlord] += state[KITTY]
    start_trick(state, landlord)


@inner
def can_lay(state: State, play: Record) -> bool:
    return holds(state[HAND + state[TURN]], play.cards) & (play.barred_by & state[OPTIONS] == 0)


@inner
def open_groups(tables: DoudizhuTables, state: State) -> tuple[int, int, int]:
    """The groups that may be played: from the first to the second, and from the third on."""
    bombs = len(tables.groups) - BOMB_GROUPS
    if state[TOP] == NONE:
        return 0, bombs, bombs
    top = tables.moves[state[TOP]]
    if top.kind >= BOMB:
        return 0, 0, top.group + 1
    return top.group + 1, tables.groups[top.group].shape_end, bombs


@inner
def add_held_plays(
    tables: DoudizhuTables,
    state: State,
    first: int,
    end: int,
    out: Int64Array,
    count: int,
    enough: int,
) -> int:
    """Add the plays of these groups that the seat on turn holds, a kind and length at a time."""
    while first < end and count < enough:
        lowest = tables.groups[first]
        mains = run_starts(state[HAND + state[TURN]], lowest.copies, lowest.length) & lowest.ranks
        if lowest.count > state[LEFT + state[TURN]] or not mains:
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
def legal_moves(tables: DoudizhuTables, state: State, out: Int64Array, enough: int) -> int:
    out[0] = PASS
    if state[PHASE] == BIDDING:
        for raised_by in range(1, HIGHEST_BID - state[BID] + 1):
            out[raised_by] = state[BID] + raised_by
        return 1 + HIGHEST_BID - state[BID]
    first, end, bombs = open_groups(tables, state)
    count = add_held_plays(tables, state, first, end, out, int(state[TOP] != NONE), enough)
    hand = state[HAND + state[TURN]]
    if not (at_least(hand, 4) or holds(hand, JOKERS)):
        return count
    return add_held_plays(tables, state, bombs, len(tables.groups), out, count, enough)


@implements(hooks.allows, DoudizhuTables)
def allows(tables: DoudizhuTables, state: State, move: int) -> bool:
    if state[PHASE] == BIDDING:
        return move == PASS or state[BID] < move <= HIGHEST_BID
    if move <= HIGHEST_BID:
        return move == PASS and state[TOP] != NONE
    play, (first, end, bombs) = tables.moves[move], open_groups(tables, state)
    return can_lay(state, play) & ((first <= play.group < end) | (play.group >= bombs))


@implements(hooks.apply_move, DoudizhuTables)
def apply_move(tables: DoudizhuTables, state: State, move: int) -> None:
    log_move(state, move)
    note_move(tables, state, move, state[LANDLORD])
    seat = state[TURN]
    if state[PHASE] == BIDDING:
        speak(state, move)
    elif move == PASS:
        state[PASSES] += 1
        state[TURN] = next_seat(seat)
        if state[PASSES] == SEATS - 1:
            start_trick(state, state[TOP_SEAT])
    else:
        play = tables.moves[move]
        lay_down(state, move, play)
        state[BOMBS] += play.kind in (BOMB, ROCKET)
        state[LANDLORD_PLAYS if seat == state[LANDLORD] else PEASANT_PLAYS] += 1
        state[TURN] = next_seat(seat)
        if state[LEFT + seat] == 0:
            settle(state, seat == state[LANDLORD])


@inner
def speak(state: State, bid: int) -> None:
    if bid == PASS:
        state[PASSES] += 1
    else:
        state[BID], state[BIDDER], state[PASSES] = bid, state[TURN], 0
    state[TURN] = next_seat(state[TURN])
    if bid == HIGHEST_BID or (state[BID] > 0 and state[PASSES] == SEATS - 1):
        take_kitty(state)
    elif state[PASSES] == SEATS:
        end_deal(state)


@inner
def settle(state: State, landlord_won: bool) -> None:
    stake = state[BID] << state[BOMBS]
    spring = state[PEASANT_PLAYS] == 0 if landlord_won else state[LANDLORD_PLAYS] == 1
    if spring and state[OPTIONS] & SPRING:
        stake *= 2
    from_each_peasant = stake if landlord_won else -stake
    for seat in range(SEATS):
        state[SCORE + seat] = from_each_peasant * (2 if seat == state[LANDLORD] else -1)
    end_deal(state)


@inner
def knows_kitty(state: State, seat: int) -> bool:
    shown = state[OPTIONS] & SHOW_KITTY != 0
    return state[LANDLORD] != NONE and (shown or seat == state[LANDLORD])


@implements(hooks.blank_secrets, DoudizhuTables)
def blank_secrets(tables: DoudizhuTables, own: State) -> None:
    if not knows_kitty(own, own[VIEWER]):
        own[KITTY] = 0


@implements(hooks.invent_secrets, DoudizhuTables)
def invent_secrets(
    tables: DoudizhuTables, state: State, generators: Generators, stream: int
) -> None:
    for seat in range(SEATS):
        state[DEALT + seat] = state[HAND + seat] + state[PLAYED + seat]
    landlord = state[LANDLORD]
    if landlord == NONE:
        state[KITTY] = DECK - state[DEALT] - state[DEALT + 1] - state[DEALT + 2]
        return
    if state[KITTY] == 0:  # three of the landlord's cards at random, but not the face-up one
        spare = state[DEALT + landlord]
        if landlord == state[FIRST_BIDDER] and state[FACE_UP] != NONE:
            spare = without(spare, one(state[FACE_UP]))
        for _ in range(KITTY_SIZE):
            rank, card = 0, below(generators, stream, total(spare - state[KITTY]))
            while card >= count_of(spare - state[KITTY], rank):
                card -= count_of(spare - state[KITTY], rank)
                rank += 1
            state[KITTY] += one(rank)
    state[DEALT + landlord] -= state[KITTY]


@implements(hooks.side_of, DoudizhuTables)
def side_of(tables: DoudizhuTables, state: State, seat: int) -> int:
    return seat if state[LANDLORD] == NONE else int(seat == state[LANDLORD])


@implements(hooks.score_key, DoudizhuTables)
def score_key(tables: DoudizhuTables, state: State) -> int:
    springs = min(state[LANDLORD_PLAYS], 2) << 1 | min(state[PEASANT_PLAYS], 1)
    return int(state[BOMBS] << 3 | (springs if state[OPTIONS] & SPRING else 0))
