"""The ways to take chains out of a hand: the hard part of splitting it into plays."""

import numpy as np

from envs.kernels.arrays import Int64Array, Record
from envs.kernels.cards import ONES, holds, run_starts, total
from envs.kernels.hooks import Tables
from envs.kernels.intrinsics import scratch
from envs.kernels.jit import inner

MOST_SPLITS = 2048
CHAIN_RANKS = ONES & (1 << 4 * 12) - 1  # three to ace


def chain_table(chains: Record) -> Record:
    """Of moves sorted by kind, length and rank. Each one's `group` becomes the end of its kind."""
    table = chains.copy()
    table["group"] = np.searchsorted(table["kind"], table["kind"], "right")
    return table


@inner
def split_off_chains(tables: Tables, hand: int, rests: Int64Array, taken: Int64Array) -> int:
    """Write what each set of chains leaves of `hand`, and the set itself; return how many.

    A set is packed as one byte a chain: 1 + its index in `tables.chains`.
    """
    held = scratch(256)
    held_count = index = 0
    while index < len(tables.chains):
        chain = tables.chains[index]
        if chain.rank == 0 and not run_starts(hand, chain.copies, chain.length):
            index = chain.group  # no longer one of this kind is held either
        else:
            held[held_count] = index
            held_count += holds(hand, chain.cards)
            index += 1
    rests[0], taken[0] = hand, 0
    count, split = 1, 0
    while split < count:
        for index in held[:held_count]:
            cards = tables.chains[index].cards
            in_order = index + 1 >= taken[split] & 255
            if in_order and holds(rests[split], cards) and count < MOST_SPLITS:
                rests[count] = rests[split] - cards
                taken[count] = taken[split] << 8 | index + 1
                count += 1
        split += 1
    return count


@inner
def higher_runs(cards: int, copies: int, length: int, rank: int) -> int:
    """How many runs of `length` ranks, `copies` of each, `cards` has that start above `rank`."""
    starts = run_starts(cards & CHAIN_RANKS * 15 if length > 1 else cards, copies, length)
    return total(starts >> 4 * (rank + 1))
