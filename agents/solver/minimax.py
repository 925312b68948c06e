"""Minimax over the play of the cards, as tests of whether a seat's score reaches a goal.

Each test returns a bound on the score, and a table keeps the bounds of the positions on the way,
as in MTD(f) (Plaat and others, 1996).

In a full state, each side plays for its own score. In an information state, no deal is listed. Each
other seat plays against the viewer, is given all the cards that it might hold, and may play any of
them that its number of cards allows. A pass tells nothing for sure, so this game has the same lines
as all the deals together, and the viewer's answer to each depends only on what it has seen.
"""

from typing import Any, NamedTuple

import numpy as np

from agents.solver.bounds import end_at_best
from envs import Game
from envs.encoding.decomposition import SPLITS_ROOM, decompose_part, splits_of
from envs.encoding.hooks import by_rank
from envs.engine import hooks
from envs.engine.cards import higher_runs, total, without
from envs.engine.hooks import Tables
from envs.engine.rng import FIRST_MIXER, SECOND_MIXER
from envs.engine.sampling import loose_cards
from envs.engine.state import NONE, OVER, PASS, PLAY, State
from envs.native.arrays import Int64Array, Record
from envs.native.compiler import bound, inner, kernel
from envs.native.intrinsics import leading_zeros, scratch
from envs.native.records import copy_without_log, named, scratch_state

ENDLESS = 1 << 30  # beyond any score
UNDECIDED = 2 * ENDLESS
ANY_PLAYS = 255
EFFORT = 63  # a key's lowest bits hold the logarithm of the work behind its entry
MOVE_BITS = 16  # a listed move has its priority above these

ENTRY = np.dtype([("key", np.int64), ("low", np.int32), ("high", np.int32)], align=True)
NODE_FIELDS = "first next end plays_left key slot work best low high"
NODE = np.dtype([(name, np.int64) for name in NODE_FIELDS.split()])
TASK = np.dtype([(name, np.int64) for name in ("seat", "side", "passers", "plays", "work")])


class Space(NamedTuple):
    states: Int64Array  # the line that is being looked at; their logs are not kept
    nodes: Record  # for each: its span of `moves`, its place in `table` and its bounds
    moves: Int64Array  # end to end
    table: Record  # in pairs: the entry that cost more work, and the latest
    task: Record  # whose score it is, the seats that play for it or only pass, and the limits


@inner
def mixed(word: int) -> int:
    bits = np.uint64(word)
    bits = (bits ^ bits >> np.uint64(30)) * FIRST_MIXER
    bits = (bits ^ bits >> np.uint64(27)) * SECOND_MIXER
    return np.int64(bits ^ bits >> np.uint64(31))  # type: ignore[return-value]


@inner
def hashes_of(tables: Tables, state: State, rest: int) -> tuple[int, int]:
    """Two independent ones: the first is kept as the key, and the second picks the entry."""
    for value in (state.phase, state.turn, state.top_seat + 1, state.passes):
        rest = rest << 4 | value
    key = slot = mixed(rest << MOVE_BITS | state.top + 1)
    key = mixed(key + hooks.score_key(tables, state))
    for seat in range(tables.seats):
        slot, key = mixed(slot + key), mixed(key + state.hand[seat])
        if state.viewer != NONE:
            key = mixed(mixed(key + state.shown[seat]) + state.cards_left[seat])
    return key & ~EFFORT, slot + key


@inner
def share_cards(tables: Tables, state: State) -> None:
    loose = loose_cards(tables, state)
    for seat in range(tables.seats):
        if seat != state.viewer:
            state.hand[seat] = state.shown[seat] + loose if state.cards_left[seat] else 0


@inner
def play(tables: Tables, state: State, node: Record, move: int) -> None:
    mover, hidden = state.turn, state.viewer != NONE
    if hidden and move != NONE:
        node.plays_left -= move != PASS and mover != state.viewer and node.plays_left != ANY_PLAYS
        # Right if this move ends the deal, which is when the sides are read.
        cards = tables.moves[move].cards
        taken = 0 if mover == state.viewer else without(cards, state.shown[mover])
        for seat in range(tables.seats):
            if seat != state.viewer:
                held = cards if seat == mover else without(state.hand[seat], taken)
                state.dealt[seat] = state.played[seat] + held
    if move != NONE:
        hooks.apply_move(tables, state, move)
    if hidden:
        share_cards(tables, state)


@inner
def list_moves(tables: Tables, state: State, node: Record, moves: Int64Array, task: Record) -> None:
    seat, first = state.turn, node.first
    count, end = hooks.legal_moves(tables, state, moves[first:], len(moves)), first
    if task.passers >> seat & 1 and moves[first] == PASS:
        count = 1
    for move in moves[first : first + count]:
        laid = tables.moves[move]
        if laid.count + total(without(state.shown[seat], laid.cards)) <= state.cards_left[seat]:
            moves[end], end = move, end + 1
    node.next = node.end = end
    task.work -= count // 16


@inner
def rank_moves(tables: Tables, state: State, moves: Int64Array, side: int) -> None:
    """Give each its priority: few plays left, and few that a rival can beat. It only saves work.

    The weights are those with which late positions of both games took the least.
    """
    seat, rivals = state.turn, 0
    own = side if side >> seat & 1 else ~side
    for other in range(tables.seats):
        rivals += 0 if own >> other & 1 else without(state.hand[other], rivals)
    splits = splits_of(tables, state.hand[seat], rivals, scratch(SPLITS_ROOM))
    for index in range(len(moves)):
        laid = tables.moves[moves[index]]
        left, beaten = decompose_part(tables, splits, state.hand[seat] - laid.cards), False
        cost = 16 * left.plays + (40 if state.top == NONE else 16) * left.weak + laid.rank
        if moves[index] == PASS:
            cost += -16 if own >> state.top_seat & 1 else 48
        else:
            for other in range(tables.seats):
                hand = 0 if own >> other & 1 else by_rank(tables, state.hand[other])
                if higher_runs(hand, laid.copies, laid.length, laid.rank):
                    beaten, cost = True, cost + 200 * (state.cards_left[other] == laid.count)
            cost -= 100 * (not beaten and left.weak <= 1)
        moves[index] += (4096 - cost if left.plays else 8192) << MOVE_BITS


@inner
def next_move(tables: Tables, state: State, node: Record, moves: Int64Array, side: int) -> int:
    """Take the most promising of those that are left."""
    left, is_first = moves[node.first : node.next], node.next == node.end
    if is_first and state.viewer == NONE:
        rank_moves(tables, state, left, side)
    elif is_first:  # another seat may have thousands of leads, so only the longest is picked out
        for index in range(len(left)):
            left[index] += np.int64(tables.moves[left[index]].count) << MOVE_BITS
    for index in range(len(left) - 1 if is_first or state.viewer == NONE else 0):
        if left[index] >> MOVE_BITS > left[-1] >> MOVE_BITS:
            left[index], left[-1] = left[-1], left[index]
    node.next -= 1
    return int(left[-1] & (1 << MOVE_BITS) - 1)


@inner
def look_up(tables: Tables, state: State, node: Record, space: Space) -> None:
    """Find what is known of a position's score."""
    task, table = space.task[0], space.table
    node.key, slot = hashes_of(tables, state, node.plays_left << 4 | task.passers)
    node.slot, node.low, node.high = slot & len(table) - 2, -ENDLESS, ENDLESS
    for entry in table[node.slot : node.slot + 2]:
        if entry.key & ~EFFORT == node.key:
            node.low, node.high = entry.low, entry.high
            return
    end = scratch_state(tables)
    for side in (task.side, ~task.side):
        copy_without_log(state, end)
        end_at_best(tables, end, side)
        if end.phase == OVER and side == task.side:
            node.high = end.score[task.seat]
        elif end.phase == OVER and state.viewer == NONE:
            node.low = end.score[task.seat]


@inner
def remember(node: Record, table: Record, goal: int, work: int) -> None:
    effort, kept = 64 - leading_zeros(work), table[node.slot]
    if kept.key & ~EFFORT == node.key:
        effort = max(effort, kept.key & EFFORT)
    entry = kept if effort >= kept.key & EFFORT else table[node.slot + 1]
    entry.key = node.key | effort
    entry.low, entry.high = (node.best, node.high) if node.best >= goal else (node.low, node.best)


@inner
def arrive(tables: Tables, space: Space, depth: int, move: int, goal: int) -> int:
    """Play `move` and then the forced moves. Return the bound, if it is known without a search."""
    state, node, task = named(tables, space.states[depth]), space.nodes[depth], space.task[0]
    copy_without_log(named(tables, space.states[depth - 1]), state)
    node.first, node.plays_left = space.nodes[depth - 1].end, space.nodes[depth - 1].plays_left
    while True:
        play(tables, state, node, move)
        if state.phase == OVER or node.plays_left < 0:
            return int(state.score[task.seat]) if state.phase == OVER else -ENDLESS
        list_moves(tables, state, node, space.moves, task)
        if node.end != node.first + 1:
            break
        move = space.moves[node.first]
    look_up(tables, state, node, space)
    node.work, node.best = task.work, -ENDLESS if task.side >> state.turn & 1 else ENDLESS
    return int(node.low if node.low >= goal else node.high if node.high < goal else UNDECIDED)


@kernel
def reach(tables: Tables, space: Space, move: int, goal: int) -> int:
    """After `move`, if it is one: a lower bound of `goal` or more, or else an upper bound."""
    states, nodes, moves, task, depth = space.states, space.nodes, space.moves, space.task[0], 0
    nodes[0].end, nodes[0].plays_left = 0, task.plays
    while task.work > 0 and nodes[depth].end + len(tables.moves) < len(moves):
        task.work -= 1
        result = arrive(tables, space, depth + 1, move, goal)
        depth += result == UNDECIDED
        while result != UNDECIDED:
            if not depth:
                return result
            node, is_ours = nodes[depth], task.side >> named(tables, states[depth]).turn & 1 == 1
            node.best = max(node.best, result) if is_ours else min(node.best, result)
            result = UNDECIDED
            if (node.best >= goal) == is_ours or node.next == node.first:
                remember(node, space.table, goal, node.work - task.work)
                result, depth = node.best, depth - 1
        move = next_move(tables, named(tables, states[depth]), nodes[depth], moves, task.side)
    return UNDECIDED


@kernel
def partners_of(tables: Tables, row: Int64Array, seat: int) -> int:
    """A bit for each other seat on its side. In an information state, only the known ones."""
    state, partners = named(tables, row), 0
    for other in range(tables.seats):
        if state.viewer == NONE:
            same = hooks.side_of(tables, state, other) == hooks.side_of(tables, state, seat)
        else:
            same = hooks.is_known_partner(tables, state, other)
        partners |= (same and other != seat) << other
    return partners


def is_in_play(state: State) -> Any:
    """Whether the cards are being played, claims included. It takes many states too."""
    return (state.phase == PLAY) | (state.top != NONE)


class Minimax:
    """The memory for the tests of one play of the cards, for one seat's score."""

    def __init__(self, game: Game, row: Int64Array, seat: int, entries: int) -> None:
        longest, self.tables = game.longest_deal + 2, game.tables
        self.space = Space(
            np.empty((longest, game.state_size), np.int64),
            np.empty(longest, NODE),
            np.empty(8 * game.num_actions + 8192, np.int64),
            np.zeros(entries, ENTRY),
            np.zeros(1, TASK),
        )
        self.root, self.task = self.space.states[0], self.space.task[0]
        self.root[:], self.partners = row, partners_of(game.tables, row, seat)
        is_open = (root := game.state_class(self.root)).viewer == NONE
        if not is_open:
            share_cards(game.tables, root)
        self.task["seat"], self.task["side"] = seat, 1 << seat | self.partners * is_open
        self.task["plays"] = ANY_PLAYS
        self._reach = bound(reach, self.tables, self.space, 0, 0)

    def reach(self, move: int, goal: int) -> int:
        return int(self._reach(self.tables, self.space, move, goal))
