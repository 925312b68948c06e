"""Many deals under random options, steered to the rare rules, with the invariants checked."""

import argparse
from itertools import product

import numba
import numpy as np

import envs
from envs.engine import hooks
from envs.engine.cards import count_of, holds, one, total, without
from envs.engine.hooks import Tables
from envs.engine.rng import below, streams
from envs.engine.runner import deal_anew, make_move
from envs.engine.state import MOST_LEGAL_MOVES, OVER, State, clear_play
from envs.native.arrays import Generators, Int64Array
from envs.native.compiler import inner
from envs.native.records import named, scratch_state

FAULTS = ("cards not conserved", "no legal move", "no end", "scores do not sum to zero")


@inner
def clump(tables: Tables, state: State, generator: Generators) -> None:
    """Trade cards so that hands gather sets. Threes and shown cards stay: the set-up names them."""
    for _ in range(below(generator, 0, 3) * 40):
        a, b = below(generator, 0, tables.seats), below(generator, 0, tables.seats)
        given, taken = (
            1 + below(generator, 0, tables.letters - 1),
            1 + below(generator, 0, tables.letters - 1),
        )
        first, second = (
            without(state.dealt[a], state.shown[a]),
            without(state.dealt[b], state.shown[b]),
        )
        if (
            a != b
            and count_of(second, taken)
            and 0 < count_of(first, given) <= count_of(first, taken)
        ):
            state.dealt[a] += one(taken) - one(given)
            state.dealt[b] += one(given) - one(taken)
    clear_play(state)
    hooks.begin(tables, state)


@inner
def conserved(tables: Tables, state: State) -> bool:
    present = dealt = 0
    for seat in range(tables.seats):
        hand = state.hand[seat]
        if total(hand) != state.cards_left[seat] or not holds(hand, state.shown[seat]):
            return False
        if not holds(tables.deck, hand) or not holds(hand + state.played[seat], state.dealt[seat]):
            return False
        present += hand + state.played[seat]
        dealt += state.dealt[seat]
    return present in (tables.deck, dealt)


@numba.njit(_nrt=False)
def check(
    tables: Tables,
    blanks: Int64Array,
    deals: int,
    legal: Int64Array,
    generator: Generators,
    seen: Int64Array,
    faults: Int64Array,
) -> None:
    state = scratch_state(tables)
    for _ in range(deals):
        blank = named(tables, blanks[below(generator, 0, len(blanks))])
        deal_anew(tables, state, blank, generator, 0)
        clump(tables, state, generator)
        style = below(generator, 0, 4)  # random; strongest; weakest; or mostly passing
        while state.phase != OVER:
            count = hooks.legal_moves(tables, state, legal, len(legal))
            stuck = count == 0 or state.cards_left[state.turn] == 0
            if stuck or state.steps == len(state.log):
                faults[1 if stuck else 2] += 1
                break
            pick = below(generator, 0, count)
            if style and below(generator, 0, 3):
                pick = (count - 1, min(1, count - 1), 0)[style - 1]
            seen[state.phase, tables.moves[legal[pick]].kind] += 1
            make_move(tables, state, legal[pick])
            faults[0] += not conserved(tables, state)
        faults[3] += state.score.sum() != 0


def run(name: str, deals: int) -> tuple[dict[str, int], dict[str, int]]:
    """The count of each fault, and of each kind of move in each phase."""
    game = envs.get_game(name).versions()[-1]
    seen, faults = np.zeros((len(game.phases), len(game.kinds)), np.int64), np.zeros(4, np.int64)
    legal = np.zeros(MOST_LEGAL_MOVES, np.int64)
    names = [option.name for option in game.options]
    rule_sets = product(*(option.values for option in game.options))
    blanks = np.array(
        [game.blank_state(dict(zip(names, one, strict=True))).row for one in rule_sets]
    )
    check(game.tables, blanks, deals, legal, streams(0, 1), seen, faults)
    moves = {f"{game.phases[p]}: {game.kinds[k]}": int(seen[p, k]) for p, k in np.argwhere(seen)}
    return dict(zip(FAULTS, faults.tolist(), strict=True)), moves


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--deals", type=int, default=10_000_000)
    count = parser.parse_args().deals
    for game_name in envs.GAMES:
        print(f"{game_name}, {count:,} deals:", *run(game_name, count), sep="\n  ", flush=True)
