"""The kernels that give a seat its observation, from its information state alone."""

from envs.encoding import hooks
from envs.engine.hooks import Tables
from envs.engine.rng import below
from envs.engine.runner import all_moves, conceal, deal_anew, is_legal, make_move
from envs.engine.state import MOST_LEGAL_MOVES, OVER, InformationState
from envs.native.arrays import Generators, Int8Array, Int64Array
from envs.native.compiler import inner, kernel
from envs.native.intrinsics import scratch
from envs.native.records import named, scratch_state

ILLEGAL = -2  # no seat's turn, nor the end's


@inner
def observe_and_mask(
    tables: Tables, info: InformationState, observation: Int8Array, mask: Int8Array
) -> None:
    observation[:] = 0
    mask[:] = 0
    hooks.observe(tables, info, observation)
    if info.turn == info.viewer:
        legal = scratch(MOST_LEGAL_MOVES)
        for index in range(all_moves(tables, info, legal)):
            mask[legal[index]] = 1


@kernel
def look(
    tables: Tables,
    row: Int64Array,
    viewer: int,
    info: Int64Array,
    observation: Int8Array,
    mask: Int8Array,
) -> None:
    """Write one seat's information state, and its observation and action mask."""
    conceal(tables, named(tables, row), viewer, named(tables, info))
    observe_and_mask(tables, named(tables, info), observation, mask)


@kernel
def play_and_look(
    tables: Tables, row: Int64Array, move: int, observation: Int8Array, mask: Int8Array
) -> int:
    """Play `move`, look for the seat that is then on turn, and return that seat or `ILLEGAL`."""
    state, info = named(tables, row), scratch_state(tables)
    if not is_legal(tables, state, move):
        return ILLEGAL
    make_move(tables, state, move)
    if state.phase != OVER:
        conceal(tables, state, state.turn, info)
        observe_and_mask(tables, info, observation, mask)
    return int(state.turn)


@kernel
def observe(tables: Tables, infos: Int64Array, observations: Int8Array) -> None:
    for row in range(len(infos)):
        hooks.observe(tables, named(tables, infos[row]), observations[row])


@kernel
def play_random(
    tables: Tables,
    states: Int64Array,
    blanks: Int64Array,
    generators: Generators,
    rounds: int,
    redeal: bool,
    observations: Int8Array,
) -> int:
    """Play `rounds` random moves in each deal, writing all that an agent would be given."""
    legal, info, played = scratch(MOST_LEGAL_MOVES), scratch_state(tables), 0
    for row in range(len(states)):
        state, observation = named(tables, states[row]), observations[row]
        for _ in range(rounds):
            if state.phase == OVER:
                if not redeal:
                    break
                deal_anew(tables, state, named(tables, blanks[row % len(blanks)]), generators, row)
            conceal(tables, state, state.turn, info)
            observation[:] = 0
            hooks.observe(tables, info, observation)
            count = all_moves(tables, info, legal)
            make_move(tables, state, legal[below(generators, row, count)])
            played += 1
    return played
