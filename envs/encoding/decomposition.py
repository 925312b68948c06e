"""A hand split into plays: how few empty it, and how few of those its rivals can beat in kind.

Bombs and the top pair stay whole, and any trio is taken to carry any single or pair. The splits of
what a move leaves are among those of the whole hand, so one list serves all of a decision's moves.
"""

from typing import NamedTuple

import numpy as np

from envs.encoding import hooks
from envs.engine.cards import at_least, below_highest, exactly, higher_runs, holds, run_starts
from envs.engine.hooks import Tables
from envs.native.arrays import Int64Array, Record
from envs.native.compiler import inner
from envs.native.intrinsics import count_bits, scratch

MOST_SPLITS = 2048
SPLITS_ROOM = 2 * MOST_SPLITS
MANY = 64  # more plays than any hand needs


class Splits(NamedTuple):
    """A hand's, by rank. The masks have one card in each rank that the rivals beat."""

    ranks: int
    rests: Int64Array  # what each set of chains leaves
    tallies: Int64Array  # a byte each: its chains, its weak chains, and the trios in them
    weak_singles: int
    weak_pairs: int
    weak_trios: int


class Decomposition(NamedTuple):
    """The fewest plays and weak plays of any split, and then the split with the least sum."""

    plays: int
    weak: int
    rest: int
    chains: int
    weak_chains: int
    carriers: int
    top_pairs: int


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
def splits_of(tables: Tables, hand: int, rivals: int, room: Int64Array) -> Splits:
    """They live in `room`, a scratch array of `SPLITS_ROOM` words."""
    ranks, rivals = hooks.by_rank(tables, hand), hooks.by_rank(tables, rivals)
    rests, tallies = room[:MOST_SPLITS], room[MOST_SPLITS:]
    count = split_off_chains(tables, ranks, rests, tallies)
    for split in range(count):
        taken, tally = tallies[split], 0
        while taken:
            chain = tables.chains[(taken & 255) - 1]
            weak = chain.copies and higher_runs(rivals, chain.copies, chain.length, chain.rank)
            tally += 1 | (weak > 0) << 8 | (chain.length if chain.copies == 3 else 0) << 16
            taken >>= 8
        tallies[split] = tally
    trios = below_highest(at_least(rivals, 3)) if hooks.trios_carry(tables) else 0
    pairs = below_highest(at_least(rivals, 2))
    return Splits(ranks, rests[:count], tallies[:count], below_highest(rivals), pairs, trios)


@inner
def decompose_part(tables: Tables, splits: Splits, part: int) -> Decomposition:
    """Of some of the hand's cards."""
    top_pair = hooks.top_pair(tables, part)
    gone, top_pairs = splits.ranks - hooks.by_rank(tables, part - top_pair), int(top_pair > 0)
    fewest = fewest_weak = MANY
    best = MANY << 32
    for split in range(len(splits.rests)):
        rest, tally = splits.rests[split] - gone, splits.tallies[split]
        singles, pairs, trios = exactly(rest, 1), exactly(rest, 2), exactly(rest, 3)
        carriers = count_bits(trios) + (tally >> 16) if hooks.trios_carry(tables) else 0
        plays = top_pairs + (tally & 255) + count_bits(at_least(rest, 3))
        plays += max(0, count_bits(singles | pairs) - carriers)
        weak = count_bits(singles & splits.weak_singles | pairs & splits.weak_pairs)
        weak = max(0, weak - carriers) + (tally >> 8 & 255) + count_bits(trios & splits.weak_trios)
        if not holds(splits.rests[split], gone):
            plays = weak = MANY
        fewest, fewest_weak = min(fewest, plays), min(fewest_weak, weak)
        best = min(best, plays + weak << 32 | weak << 16 | split)
    rest, tally = splits.rests[best & 0xFFFF] - gone, splits.tallies[best & 0xFFFF]
    carriers = count_bits(exactly(rest, 3)) + (tally >> 16) if hooks.trios_carry(tables) else 0
    return Decomposition(
        fewest, fewest_weak, rest, tally & 255, tally >> 8 & 255, carriers, top_pairs
    )


@inner
def decompose(tables: Tables, hand: int, rivals: int) -> Decomposition:
    return decompose_part(tables, splits_of(tables, hand, rivals, scratch(SPLITS_ROOM)), hand)
