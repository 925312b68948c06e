"""Rough odds that unseen cards are where they hurt."""

from envs.engine.cards import count_of
from envs.native.compiler import inner


@inner
def chance_of_copies(unseen: int, copies: int, share: float) -> float:
    """That a hand with `share` of the unseen cards has `copies` of a rank with `unseen` left."""
    if unseen < copies:
        return 0.0
    if share >= 1:
        return 1.0
    term, fewer = (1 - share) ** unseen, 0.0
    for held in range(copies):
        fewer += term
        term *= (unseen - held) / (held + 1) * share / (1 - share)
    return 1 - fewer


@inner
def chance_unbeaten(
    unseen: int, copies: int, length: int, rank: int, end_rank: int, share: float
) -> float:
    """That such a hand has no run of this shape that starts above `rank`."""
    unbeaten = 1.0
    for start in range(rank + 1, end_rank - length + 1):
        held = 1.0
        for part in range(start, start + length):
            held *= chance_of_copies(count_of(unseen, part), copies, share)
        unbeaten *= 1 - held
    return unbeaten
