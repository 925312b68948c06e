"""The kernels that run deals of any game. They check nothing: their callers do."""

from envs.engine import hooks
from envs.engine.cards import without
from envs.engine.hooks import Tables
from envs.engine.state import (
    MOST_LEGAL_MOVES,
    NONE,
    OVER,
    InformationState,
    State,
    clear_play,
    log_move,
    logged_move,
)
from envs.native.arrays import BoolArray, Generators, Int64Array
from envs.native.compiler import inner, kernel
from envs.native.intrinsics import scratch
from envs.native.records import copy_state, named, restore_kept, scratch_state


@inner
def restart(tables: Tables, state: State) -> None:
    clear_play(state)
    if not state.from_position:
        hooks.begin(tables, state)
        return
    restore_kept(state)
    for seat in range(tables.seats):
        state.hand[seat] = without(state.dealt[seat], state.played[seat])
    hooks.resume(tables, state)


@inner
def deal_anew(
    tables: Tables, state: State, blank: State, generators: Generators, stream: int
) -> None:
    """`blank` holds the options."""
    copy_state(blank, state)
    hooks.shuffle(tables, state, generators, stream)
    clear_play(state)
    hooks.begin(tables, state)


@inner
def conceal(tables: Tables, state: State, viewer: int, info: InformationState) -> None:
    """Write `viewer`'s information state: the one door between a deal and a player."""
    copy_state(state, info)
    info.viewer = viewer
    for seat in range(tables.seats):
        if seat != viewer:
            info.hand[seat] = info.dealt[seat] = 0
    hooks.blank_secrets(tables, info)


@inner
def make_move(tables: Tables, state: State, move: int) -> None:
    log_move(state, move)
    hooks.apply_move(tables, state, move)


@inner
def is_legal(tables: Tables, state: State, move: int) -> bool:
    known = 0 <= move < len(tables.moves)
    return known and state.phase != OVER and hooks.allows(tables, state, move)


@inner
def all_moves(tables: Tables, state: State, out: Int64Array) -> int:
    return hooks.legal_moves(tables, state, out, MOST_LEGAL_MOVES)


@inner
def only_move(tables: Tables, state: State) -> int:
    """The move that is forced, or else `NONE`."""
    legal = scratch(MOST_LEGAL_MOVES)
    forced = state.phase != OVER and hooks.legal_moves(tables, state, legal, 2) == 1
    return legal[0] if forced else NONE


@inner
def play_on(tables: Tables, state: State, move: int) -> None:
    """Play `move`, unless it is `NONE`, and then the forced moves."""
    move = only_move(tables, state) if move == NONE else move
    while move != NONE:
        make_move(tables, state, move)
        move = only_move(tables, state)


@kernel
def deal(
    tables: Tables, states: Int64Array, rows: Int64Array, blanks: Int64Array, generators: Generators
) -> None:
    """Deal each of `rows` anew from its own stream. The rows take the `blanks` in turn."""
    for row in rows:
        blank = named(tables, blanks[row % len(blanks)])
        deal_anew(tables, named(tables, states[row]), blank, generators, row)


@kernel
def restart_each(tables: Tables, states: Int64Array) -> None:
    for row in range(len(states)):
        restart(tables, named(tables, states[row]))


@kernel
def replay(tables: Tables, row: Int64Array, moves: Int64Array) -> int:
    """Play `moves` from the set-up. Stop at an illegal one, and return how many were played."""
    state = named(tables, row)
    restart(tables, state)
    for index in range(len(moves)):
        if not is_legal(tables, state, moves[index]):
            return index
        make_move(tables, state, moves[index])
    return len(moves)


@kernel
def replay_choices(
    tables: Tables, states: Int64Array, seats: BoolArray, before: Int64Array, chosen: Int64Array
) -> int:
    """Play each deal's log again, and return how many real choices its marked `seats` had.

    For each, `before` gets the state, and `chosen` the deal and the move.
    """
    state, count = scratch_state(tables), 0
    for row in range(len(states)):
        end = named(tables, states[row])
        copy_state(end, state)
        restart(tables, state)
        for step in range(end.steps):
            move = logged_move(end.log[step])
            if seats[row, state.turn] and only_move(tables, state) == NONE:
                copy_state(state, named(tables, before[count]))
                chosen[count, 0], chosen[count, 1] = row, move
                count += 1
            make_move(tables, state, move)
    return count


@kernel
def play(tables: Tables, row: Int64Array, move: int) -> bool:
    """Play `move` if it is legal, and say whether it was."""
    legal = is_legal(tables, named(tables, row), move)
    if legal:
        make_move(tables, named(tables, row), move)
    return legal


@kernel
def first_illegal(tables: Tables, states: Int64Array, rows: Int64Array, moves: Int64Array) -> int:
    for index in range(len(rows)):
        if not is_legal(tables, named(tables, states[rows[index]]), moves[index]):
            return index
    return NONE


@kernel
def advance(tables: Tables, states: Int64Array, rows: Int64Array, moves: Int64Array) -> int:
    """Play each row's move, if it has one, then its forced moves. Return how many in all."""
    played = 0
    for index in range(len(rows)):
        state = named(tables, states[rows[index]])
        played -= state.steps
        play_on(tables, state, moves[index])
        played += state.steps
    return played


@kernel
def find_waiting(
    tables: Tables,
    states: Int64Array,
    controllers: Int64Array,
    controller: int,
    others: bool,
    deals: Int64Array,
) -> int:
    """Write the deals that wait for `controller`, or for any of the `others`; return how many."""
    count = 0
    for deal in range(len(states)):
        state = named(tables, states[deal])
        if state.phase != OVER:
            deals[count] = deal
            count += (controllers[deal, state.turn] == controller) != others
    return count


@kernel
def conceal_each(
    tables: Tables, states: Int64Array, rows: Int64Array, viewers: Int64Array, infos: Int64Array
) -> None:
    for index in range(len(rows)):
        state, info = named(tables, states[rows[index]]), named(tables, infos[index])
        conceal(tables, state, viewers[index], info)


@kernel
def list_moves(tables: Tables, infos: Int64Array, moves: Int64Array, starts: Int64Array) -> bool:
    """Write all rows' legal moves end to end. False if `moves` may be too short."""
    starts[0] = 0
    for row in range(len(infos)):
        info, start = named(tables, infos[row]), starts[row]
        if start + MOST_LEGAL_MOVES > len(moves):
            return False
        count = all_moves(tables, info, moves[start:]) if info.turn == info.viewer else 0
        starts[row + 1] = start + count
    return True
