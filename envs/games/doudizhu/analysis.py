"""What a Dou Dizhu player reads off a hand, for the moves' features."""

from envs.games.doudizhu.moves import BOMB, JOKERS, ROCKET, TRIO_CHAIN, DoudizhuTables
from envs.kernels import hooks
from envs.kernels.arrays import State
from envs.kernels.cards import at_least, below_highest, exactly, holds, total
from envs.kernels.intrinsics import scratch
from envs.kernels.jit import implements
from envs.kernels.splits import MOST_SPLITS, higher_runs, split_off_chains


@implements(hooks.outlook, DoudizhuTables)
def outlook(tables: DoudizhuTables, hand: int, rivals: int) -> tuple[int, int]:
    """Bombs stay whole, and any trio is taken to carry any single or pair."""
    rockets = int(holds(hand, JOKERS))
    rests, taken = scratch(MOST_SPLITS), scratch(MOST_SPLITS)
    weak_singles = below_highest(rivals)
    weak_pairs = below_highest(at_least(rivals, 2))
    weak_trios = below_highest(at_least(rivals, 3))
    fewest = fewest_weak = total(hand)
    for split in range(split_off_chains(tables, hand - rockets * JOKERS, rests, taken)):
        rest, chains = rests[split], taken[split]
        singles, pairs, trios = exactly(rest, 1), exactly(rest, 2), exactly(rest, 3)
        carriers = total(trios)
        plays, weak = rockets + total(at_least(rest, 3)), total(trios & weak_trios)
        while chains:
            chain = tables.chains[(chains & 255) - 1]
            plays += 1
            weak += higher_runs(rivals, chain.copies, chain.length, chain.rank) > 0
            carriers += chain.length if chain.kind == TRIO_CHAIN else 0
            chains >>= 8
        plays += max(0, total(singles | pairs) - carriers)
        weak += max(0, total(singles & weak_singles | pairs & weak_pairs) - carriers)
        fewest, fewest_weak = min(fewest, plays), min(fewest_weak, weak)
    return fewest, fewest_weak


@implements(hooks.threats, DoudizhuTables)
def threats(tables: DoudizhuTables, state: State, move: int, rivals: int) -> tuple[int, int]:
    play = tables.moves[move]
    if play.kind == ROCKET:
        return 0, 0
    bombs = 0 if play.kind == BOMB else total(at_least(rivals, 4))
    return higher_runs(rivals, play.copies, play.length, play.rank), bombs + holds(rivals, JOKERS)
