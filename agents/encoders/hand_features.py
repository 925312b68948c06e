"""A hand's best split as features.

Its plays are counted by how many rival cards beat them, which means the same in any deal. A rank
does not.
"""

from agents.encoders.beat_probabilities import LEVELS, best_stands, level_of, stands
from envs.encoding.decomposition import Decomposition
from envs.encoding.layout import Layout
from envs.engine.cards import (
    MOST_LETTERS,
    ONES,
    at_least,
    count_of,
    exactly,
    one,
    total,
    write_counts,
)
from envs.native.arrays import Float32Array, Int8Array, Int64Array
from envs.native.compiler import inner
from envs.native.intrinsics import count_bits, leading_zeros, lowest_bit

# A mask has one card in each rank that so many of the rivals' singles, pairs or trios beat. The
# last two have the ranks of which the rivals hold one, and two.
SINGLE_STEPS, PAIR_STEPS, TRIO_STEPS = (0, 1, 2, 3, 5, 8, 12), (0, 1, 2, 3, 5), (0, 1, 2)
PAIR_MASKS, TRIO_MASKS, HELD_MASKS, MASKS = 7, 12, 15, 17
WEAK_CHAIN_STANDS = 0.75

HAND_FEATURES = Layout()
_add = HAND_FEATURES.add
AT_SINGLES = _add("singles", MOST_LETTERS, "by rank: whether the split leaves it a single")
AT_PAIRS = _add("pairs", MOST_LETTERS, "the same for pairs")
AT_BEATEN = _add("beaten", HELD_MASKS, "by mask: its singles, pairs or trios that lie there", 4)
AT_CHAINS = _add("chains", 2, "its chains, and those that can be beaten", 2)
AT_STRONG = _add("strong", 1, "its fours and top pairs", 2)
AT_SPARE = _add("spare_carriers", 1, "its trios with nothing to carry", 2)
AT_CONTROLS = _add("controls", 7, "its cards, then pairs, in any play, that few cards beat", 4)
AT_CLAIMS = _add("claims", 2, "its pairs with a rival single, and singles with a rival pair", 4)

OWN_HAND_FEATURES = HAND_FEATURES + Layout()
_add = OWN_HAND_FEATURES.add
AT_LOSSES = _add("losses", 1, "how many of its plays the opponents will beat, in quarters", LEVELS)
AT_RUNS_OUT = _add("runs_out", 1, "the chance that they beat none but the last", LEVELS)
AT_ENDS = _add("ends", 6, "singles, then pairs: the odds of the two lowest, and the best", LEVELS)


@inner
def write_masks(rivals: int, masks: Int64Array) -> None:
    write_beaten_by(rivals, SINGLE_STEPS, masks)
    write_beaten_by(at_least(rivals, 2), PAIR_STEPS, masks[PAIR_MASKS:])
    write_beaten_by(at_least(rivals, 3), TRIO_STEPS, masks[TRIO_MASKS:])
    masks[HELD_MASKS], masks[HELD_MASKS + 1] = at_least(rivals, 1), at_least(rivals, 2)


@inner
def write_beaten_by(cards: int, steps: tuple[int, ...], masks: Int64Array) -> None:
    below, counted = ONES, 0
    for step, least in enumerate(steps):
        for _ in range(counted, least):
            highest = one((63 - leading_zeros(cards | 1)) >> 2)
            below, cards = highest - 1 & ONES, max(0, cards - highest)
        masks[step], counted = below, least


@inner
def uncarried(split: Decomposition) -> int:
    """One card for each single and pair that is left when the trios carry the lowest."""
    loose = exactly(split.rest, 1) | exactly(split.rest, 2)
    for _ in range(split.carriers):
        loose &= loose - 1
    return loose


@inner
def write_hand_features(
    split: Decomposition, ranks: int, masks: Int64Array, out: Int8Array
) -> None:
    """`ranks` is the whole hand."""
    singles, pairs, loose = exactly(split.rest, 1), exactly(split.rest, 2), uncarried(split)
    write_counts(out, AT_SINGLES, singles, MOST_LETTERS)
    write_counts(out, AT_PAIRS, pairs, MOST_LETTERS)
    for mask in range(HELD_MASKS):
        plays = singles if mask < PAIR_MASKS else pairs
        plays = plays & loose if mask < TRIO_MASKS else exactly(split.rest, 3)
        out[AT_BEATEN + mask] = count_bits(plays & masks[mask])
    for step in range(4):
        out[AT_CONTROLS + step] = total(ranks & ~(15 * masks[1 + step]))
    for step in range(3):
        out[AT_CONTROLS + 4 + step] = count_bits(at_least(ranks, 2) & ~masks[PAIR_MASKS + 1 + step])
    out[AT_CHAINS], out[AT_CHAINS + 1] = split.chains, split.weak_chains
    out[AT_STRONG] = split.top_pairs + count_bits(at_least(split.rest, 4))
    out[AT_SPARE] = max(0, split.carriers - count_bits(singles | pairs))
    out[AT_CLAIMS] = count_bits(pairs & masks[HELD_MASKS])
    out[AT_CLAIMS + 1] = count_bits(singles & masks[HELD_MASKS + 1])


@inner
def write_own_hand_features(
    split: Decomposition, ranks: int, masks: Int64Array, odds: Float32Array, out: Int8Array
) -> float:
    """Return the chance that it runs out."""
    write_hand_features(split, ranks, masks, out)
    for copies in (1, 2):
        loose, at = uncarried(split) & exactly(split.rest, copies), AT_ENDS + 3 * (copies - 1)
        for place in range(2):
            beaten = 1 - stands(odds, copies, lowest_bit(loose) >> 2 & 15)
            out[at + place], loose = level_of(beaten) if loose else 0, loose & loose - 1
        out[at + 2] = level_of(best_stands(odds, copies, ranks))
    losses = split.weak_chains * (1 - WEAK_CHAIN_STANDS)
    weakest = WEAK_CHAIN_STANDS if split.weak_chains else 1.0
    runs_out = WEAK_CHAIN_STANDS if split.weak_chains > 1 else 1.0
    plays = uncarried(split) | exactly(split.rest, 3)
    while plays:
        rank = lowest_bit(plays) // 4
        chance = stands(odds, count_of(split.rest, rank), rank)
        losses += 1 - chance
        runs_out, weakest = runs_out * max(chance, weakest), min(chance, weakest)
        plays &= plays - 1
    out[AT_LOSSES], out[AT_RUNS_OUT] = int(4 * losses + 0.5), level_of(runs_out)
    return runs_out
