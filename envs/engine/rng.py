"""Random numbers for kernels: SplitMix64, with one word of state for each deal's own stream."""

import numpy as np

from envs.checks import limits
from envs.checks.errors import whole_number
from envs.native.arrays import Generators, Int64Array
from envs.native.compiler import inner

STEP = np.uint64(0x9E3779B97F4A7C15)
FIRST_MIXER = np.uint64(0xBF58476D1CE4E5B9)
SECOND_MIXER = np.uint64(0x94D049BB133111EB)


def checked_seed(seed: object) -> int:
    return whole_number("seed", seed, 0, limits.SEED)


def streams(seed: int | np.random.SeedSequence | None, count: int) -> Generators:
    """`count` independent streams. The first few are the same whatever the count."""
    if not isinstance(seed, np.random.SeedSequence):
        seed = np.random.SeedSequence(None if seed is None else checked_seed(seed))
    return seed.generate_state(count, np.uint64).astype(np.uint64)


@inner
def uniform(generators: Generators, stream: int) -> float:
    generators[stream] += STEP
    bits = generators[stream]
    bits = (bits ^ (bits >> np.uint64(30))) * FIRST_MIXER
    bits = (bits ^ (bits >> np.uint64(27))) * SECOND_MIXER
    return float((bits ^ (bits >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53


@inner
def below(generators: Generators, stream: int, bound: int) -> int:
    return int(uniform(generators, stream) * bound)


@inner
def permute(order: Int64Array, generators: Generators, stream: int) -> None:
    """Fill `order` with a uniformly random permutation of its indices."""
    for index in range(len(order)):
        other = below(generators, stream, index + 1)
        order[index] = order[other]
        order[other] = index
