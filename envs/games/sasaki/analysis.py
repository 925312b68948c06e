"""What a Sasaki player reads off a hand, for the moves' features."""

from envs.games.sasaki.moves import (
    BLACK_TENS,
    DOUBLE_SEQUENCE,
    LETTERS,
    PIG,
    QUAD,
    RED_TENS,
    SASAKI,
    SEQUENCE,
    TRIPLE,
    SasakiTables,
    by_rank,
)
from envs.games.sasaki.rules import JATA, kind_when_played
from envs.kernels import hooks
from envs.kernels.arrays import State
from envs.kernels.cards import at_least, below_highest, exactly, holds, pack, total
from envs.kernels.intrinsics import scratch
from envs.kernels.jit import implements
from envs.kernels.splits import MOST_SPLITS, higher_runs, split_off_chains
from envs.kernels.state import PHASE, PLAY

SASAKI_CARDS = pack("44A", LETTERS)


@implements(hooks.outlook, SasakiTables)
def outlook(tables: SasakiTables, hand: int, rivals: int) -> tuple[int, int]:
    """The pig stays whole, and from the triple up no play counts as weak."""
    pigs = int(holds(hand, RED_TENS) and hand != RED_TENS)
    ranks, rival_ranks = by_rank(hand - pigs * RED_TENS), by_rank(rivals)
    rests, taken = scratch(MOST_SPLITS), scratch(MOST_SPLITS)
    weak_singles = below_highest(rival_ranks)
    weak_pairs = below_highest(at_least(rival_ranks, 2))
    fewest = fewest_weak = total(hand)
    for split in range(split_off_chains(tables, ranks, rests, taken)):
        rest, chains = rests[split], taken[split]
        plays = pigs + total(at_least(rest, 1))
        weak = total(exactly(rest, 1) & weak_singles | exactly(rest, 2) & weak_pairs)
        while chains:
            chain = tables.chains[(chains & 255) - 1]
            plays += 1
            if chain.kind == SEQUENCE:
                weak += higher_runs(rival_ranks, 1, chain.length, chain.rank) > 0
            chains >>= 8
        fewest, fewest_weak = min(fewest, plays), min(fewest_weak, weak)
    return fewest, fewest_weak


@implements(hooks.threats, SasakiTables)
def threats(tables: SasakiTables, state: State, move: int, rivals: int) -> tuple[int, int]:
    play, ranks = tables.moves[move], by_rank(rivals)
    kind = kind_when_played(state, play)
    if state[PHASE] != PLAY:  # only a kkota answers a claim
        return int(state[PHASE] == JATA and ranks >> 4 * play.rank & 15 > 0), 0
    if kind == PIG:
        return 0, int(holds(rivals, BLACK_TENS))
    stronger = int(holds(rivals, RED_TENS))
    if kind < QUAD:
        stronger += total(at_least(ranks, 3 if kind < DOUBLE_SEQUENCE else 4))
    if kind < DOUBLE_SEQUENCE or kind == TRIPLE:
        stronger += holds(rivals, SASAKI_CARDS)
    in_kind = 0 if kind == SASAKI else higher_runs(ranks, play.copies, play.length, play.rank)
    return in_kind, stronger
