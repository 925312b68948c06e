"""Proofs that a move wins in every deal that fits a seat's knowledge.

No deal is listed. Each other seat is given all the cards that it might hold, and may play any of
them that its number of cards allows. A pass tells nothing for sure, so this game has the same lines
as all the deals together, and the seat's answer to each depends only on what it has seen.
"""

from typing import NamedTuple

import numpy as np

from envs import Decisions
from envs.engine import hooks
from envs.engine.cards import total, without
from envs.engine.hooks import Tables
from envs.engine.sampling import loose_cards
from envs.engine.state import NONE, OVER, PASS, PLAY, State
from envs.native.arrays import BoolArray, Int64Array, Record
from envs.native.compiler import inner, kernel
from envs.native.records import copy_without_log, named

# Short proofs are looked for first: these are the plays that the others get, and the work allowed.
ROUNDS = ((0, 200_000), (2, 20_000), (1000, 100_000))
LATE = 30  # cards in all hands; with more, the last round would only run out of work
MEMORY = 1 << 15
MIXER = -0x61C8864680B583EB
WON, LOST, OPEN = 1, 0, NONE

NODE = np.dtype([(name, np.int64) for name in ("first", "next", "end", "plays_left", "key")])
WORK, LEAST_SCORE = 0, 1


class Space(NamedTuple):
    states: Int64Array  # the line that is being looked at; their logs are not kept
    nodes: Record  # for each: its span of `moves`, and the plays that the others still get
    moves: Int64Array  # end to end
    memory: Int64Array  # keys, with the result in the lowest bit
    counters: Int64Array


@inner
def share_cards(tables: Tables, state: State) -> None:
    loose = loose_cards(tables, state)
    for seat in range(tables.seats):
        if seat != state.viewer:
            state.hand[seat] = state.shown[seat] + loose if state.cards_left[seat] else 0


@inner
def play(tables: Tables, space: Space, depth: int, move: int) -> None:
    """From the node at `depth` to the next."""
    parent, child = named(tables, space.states[depth]), named(tables, space.states[depth + 1])
    mover, cards = parent.turn, tables.moves[move].cards
    copy_without_log(parent, child)
    by_another = move != PASS and mover != parent.viewer
    space.nodes[depth + 1].plays_left = space.nodes[depth].plays_left - by_another
    # Right if this move ends the deal, which is when the sides are read.
    taken = 0 if mover == child.viewer else without(cards, child.shown[mover])
    for seat in range(tables.seats):
        if seat != child.viewer:
            held = cards if seat == mover else without(child.hand[seat], taken)
            child.dealt[seat] = child.played[seat] + held
    hooks.apply_move(tables, child, move)
    share_cards(tables, child)


@inner
def key_of(tables: Tables, state: State, plays_left: int, salt: int) -> int:
    key = (salt * MIXER + hooks.score_key(tables, state)) * MIXER
    for value in (state.phase, state.turn, state.top, state.top_seat, state.passes):
        key = (key ^ key >> 29) * MIXER + value
    for seat in range(tables.seats):
        for value in (state.hand[seat], state.shown[seat], state.cards_left[seat]):
            key = (key ^ key >> 29) * MIXER + value
    key = ((key ^ key >> 29) * MIXER + min(plays_left, 64)) * MIXER
    return int(key ^ key >> 29 | 2) & ~1


@inner
def list_moves(tables: Tables, state: State, node: Record, moves: Int64Array, partners: int) -> int:
    """In the order to try them, from the last. Return how many were looked at."""
    seat, first = state.turn, node.first
    count, end = hooks.legal_moves(tables, state, moves[first:], len(moves)), first
    if partners >> seat & 1 and moves[first] == PASS:
        count = 1
    for move in moves[first : first + count]:
        laid = tables.moves[move]
        if laid.count + total(without(state.shown[seat], laid.cards)) <= state.cards_left[seat]:
            moves[end], end = move, end + 1
    for index in range(first, end - 1):
        if tables.moves[moves[index]].count > tables.moves[moves[end - 1]].count:
            moves[index], moves[end - 1] = moves[end - 1], moves[index]
    node.next = node.end = end
    return count


@kernel
def prove(tables: Tables, space: Space, move: int, goal: int, partners: int, salt: int) -> int:
    """Whether the viewer surely scores `goal` or more after `move`. `partners` pass."""
    states, nodes, moves, memory, counters = space
    play(tables, space, 0, move)
    depth, me, result = 1, named(tables, states[0]).viewer, OPEN
    nodes[1].first, nodes[1].end = 0, NONE
    while depth:
        state, node = named(tables, states[depth]), nodes[depth]
        if node.end == NONE:  # just reached
            if state.phase == OVER or node.plays_left < 0:
                result = WON if state.phase == OVER and state.score[me] >= goal else LOST
                if result == WON:
                    counters[LEAST_SCORE] = min(counters[LEAST_SCORE], state.score[me])
                depth -= 1
                continue
            node.key = key_of(tables, state, node.plays_left, salt)
            if memory[node.key >> 8 & MEMORY - 1] & ~1 == node.key:
                result, depth = memory[node.key >> 8 & MEMORY - 1] & 1, depth - 1
                continue
            if counters[WORK] <= 0 or node.first + len(tables.moves) >= len(moves):
                return OPEN
            counters[WORK] -= 1 + list_moves(tables, state, node, moves, partners) // 16
            result = LOST if state.turn == me else WON
        if result == (WON if state.turn == me else LOST) or node.next == node.first:
            memory[node.key >> 8 & MEMORY - 1], depth = node.key | result, depth - 1
        else:
            node.next -= 1
            play(tables, space, depth, moves[node.next])
            depth += 1
            nodes[depth].first, nodes[depth].end = node.end, NONE
    return result


@kernel
def mark_proved_moves(
    tables: Tables, space: Space, moves: Int64Array, partners: int, proved: BoolArray
) -> None:
    """Mark moves that ensure the highest score that can be proved, if that is above zero."""
    root, counters, cards = named(tables, space.states[0]), space.counters, 0
    for seat in range(tables.seats):
        cards += root.cards_left[seat]
    share_cards(tables, root)
    space.memory[:] = 0
    goal, tried = 1, 0
    while tried < len(ROUNDS) - (cards > LATE):
        space.nodes[0].plays_left, counters[WORK] = ROUNDS[tried]
        counters[LEAST_SCORE], found = 1 << 62, False
        for index in range(len(moves) - 1, -1, -1):
            salt = goal * len(ROUNDS) + tried
            if prove(tables, space, moves[index], goal, partners, salt) == WON:
                if not found:
                    proved[:] = False
                proved[index] = found = True
        goal, tried = (counters[LEAST_SCORE] + 1, 0) if found else (goal, tried + 1)


@kernel
def known_partners(tables: Tables, row: Int64Array) -> int:
    """A bit a seat."""
    info, partners = named(tables, row), 0
    for seat in range(tables.seats):
        partners |= (seat != info.viewer and hooks.is_known_partner(tables, info, seat)) << seat
    return partners


def proved_moves(decisions: Decisions) -> BoolArray:
    """For each entry of `decisions.moves`: whether it keeps the best win that can be proved.

    A proof holds whatever a partner does. Where there is none, one that needs its passes will do.
    """
    game, (moves, starts) = decisions.game, decisions.legal_moves()
    infos, longest = decisions.information_states, game.longest_deal + 2
    line = np.empty((longest, game.state_size), np.int64), np.empty(longest, NODE)
    space = Space(*line, *(np.empty(n, np.int64) for n in (8 * game.num_actions + 8192, MEMORY, 2)))
    proved = np.zeros(len(moves), bool)
    in_play = (decisions.phases == PLAY) | (game.state_class(infos).top != NONE)
    for row in np.flatnonzero(in_play):
        space.states[0], part = infos[row], slice(starts[row], starts[row + 1])
        for partners in dict.fromkeys((0, known_partners(game.tables, infos[row]))):
            if not proved[part].any():
                mark_proved_moves(game.tables, space, moves[part], partners, proved[part])
    return proved
