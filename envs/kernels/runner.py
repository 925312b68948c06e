"""The kernels that run deals of any game. They check nothing: their callers do."""

from envs.kernels import hooks
from envs.kernels.arrays import BoolArray, Generators, Int8Array, Int64Array, State
from envs.kernels.hooks import Tables
from envs.kernels.intrinsics import scratch
from envs.kernels.jit import inner, kernel
from envs.kernels.rng import below
from envs.kernels.state import (
    DEALT,
    HAND,
    LOG,
    LONGEST_LOG,
    MOST_LEGAL_MOVES,
    NONE,
    OPTIONS,
    OVER,
    PHASE,
    STEPS,
    TURN,
    VIEWER,
    clear_play,
    logged_move,
)


@inner
def deal_anew(tables: Tables, state: State, generators: Generators, stream: int) -> None:
    clear_play(state)
    hooks.shuffle(tables, state, generators, stream)
    hooks.begin(tables, state)


@inner
def conceal(tables: Tables, state: State, viewer: int, own: State) -> None:
    """Write `viewer`'s own copy of `state`: the one door between the deal and a player."""
    for field in range(LOG + state[STEPS]):
        own[field] = state[field]
    own[VIEWER] = viewer
    for seat in range(tables.seats):
        if seat != viewer:
            own[HAND + seat] = own[DEALT + seat] = 0
    hooks.blank_secrets(tables, own)


@inner
def is_legal(tables: Tables, state: State, move: int) -> bool:
    if state[PHASE] == OVER:
        return False
    legal = scratch(MOST_LEGAL_MOVES)
    for index in range(hooks.legal_moves(tables, state, legal)):
        if legal[index] == move:
            return True
    return False


@inner
def play_forced_moves(tables: Tables, state: State) -> None:
    legal = scratch(MOST_LEGAL_MOVES)
    while state[PHASE] != OVER and hooks.legal_moves(tables, state, legal) == 1:
        hooks.apply_move(tables, state, legal[0])


@kernel
def deal(tables: Tables, states: Int64Array, rows: Int64Array, generators: Generators) -> None:
    """Deal each of `rows` anew from its own stream, under the options that it holds."""
    for row in rows:
        deal_anew(tables, states[row], generators, row)


@kernel
def replay(tables: Tables, state: State, moves: Int64Array) -> int:
    """Play `moves` from the set-up. Stop at an illegal one, and return how many were played."""
    clear_play(state)
    hooks.begin(tables, state)
    for index in range(len(moves)):
        if not is_legal(tables, state, moves[index]):
            return index
        hooks.apply_move(tables, state, moves[index])
    return len(moves)


@kernel
def replay_choices(
    tables: Tables, states: Int64Array, seats: BoolArray, before: Int64Array, chosen: Int64Array
) -> int:
    """Play each deal's log again, and return how many real choices its marked `seats` had.

    For each, `before` gets the state, and `chosen` the deal and the move.
    """
    legal, log, count = scratch(MOST_LEGAL_MOVES), scratch(LONGEST_LOG), 0
    for row in range(len(states)):
        state, steps = states[row], states[row, STEPS]
        for step in range(steps):
            log[step] = logged_move(state[LOG + step])
        clear_play(state)
        hooks.begin(tables, state)
        for move in log[:steps]:
            if seats[row, state[TURN]] and hooks.legal_moves(tables, state, legal) > 1:
                for field in range(LOG + state[STEPS]):
                    before[count, field] = state[field]
                chosen[count, 0], chosen[count, 1] = row, move
                count += 1
            hooks.apply_move(tables, state, move)
    return count


@kernel
def play(tables: Tables, state: State, move: int) -> bool:
    """Play `move` if it is legal, and say whether it was."""
    legal = is_legal(tables, state, move)
    if legal:
        hooks.apply_move(tables, state, move)
    return legal


@kernel
def first_illegal(tables: Tables, states: Int64Array, rows: Int64Array, moves: Int64Array) -> int:
    for index in range(len(rows)):
        if not is_legal(tables, states[rows[index]], moves[index]):
            return index
    return NONE


@kernel
def advance(tables: Tables, states: Int64Array, rows: Int64Array, moves: Int64Array) -> int:
    """Play each row's move, if it has one, then its forced moves. Return how many in all."""
    played = 0
    for index in range(len(rows)):
        state = states[rows[index]]
        played -= state[STEPS]
        if moves[index] != NONE:
            hooks.apply_move(tables, state, moves[index])
        play_forced_moves(tables, state)
        played += state[STEPS]
    return played


@kernel
def copy_own(
    tables: Tables, states: Int64Array, rows: Int64Array, viewers: Int64Array, owns: Int64Array
) -> None:
    for index in range(len(rows)):
        conceal(tables, states[rows[index]], viewers[index], owns[index])


@kernel
def look(
    tables: Tables, state: State, viewer: int, own: State, seen: Int8Array, mask: Int8Array
) -> None:
    """Write one seat's own copy, and its observation and action mask into zeros."""
    conceal(tables, state, viewer, own)
    hooks.observe(tables, own, seen)
    if own[TURN] == viewer:
        legal = scratch(MOST_LEGAL_MOVES)
        for index in range(hooks.legal_moves(tables, own, legal)):
            mask[legal[index]] = 1


@kernel
def observe(tables: Tables, owns: Int64Array, observations: Int8Array) -> None:
    for row in range(len(owns)):
        hooks.observe(tables, owns[row], observations[row])


@kernel
def list_moves(tables: Tables, owns: Int64Array, moves: Int64Array, starts: Int64Array) -> bool:
    """Write all rows' legal moves end to end. False if `moves` may be too short."""
    starts[0] = 0
    for row in range(len(owns)):
        start = starts[row]
        if start + MOST_LEGAL_MOVES > len(moves):
            return False
        on_turn = owns[row, TURN] == owns[row, VIEWER]
        count = hooks.legal_moves(tables, owns[row], moves[start:]) if on_turn else 0
        starts[row + 1] = start + count
    return True


@kernel
def play_random(
    tables: Tables,
    states: Int64Array,
    options: Int64Array,
    generators: Generators,
    rounds: int,
    own: State,
    seen: Int8Array,
) -> None:
    """Play `rounds` random moves in each deal, writing all that an agent would be given."""
    legal = scratch(MOST_LEGAL_MOVES)
    for row in range(len(states)):
        state, observation = states[row], seen[row]
        for _ in range(rounds):
            if state[PHASE] == OVER:
                state[OPTIONS] = options[row]
                deal_anew(tables, state, generators, row)
            conceal(tables, state, state[TURN], own)
            observation[:] = 0
            hooks.observe(tables, own, observation)
            count = hooks.legal_moves(tables, own, legal)
            hooks.apply_move(tables, state, legal[below(generators, row, count)])
