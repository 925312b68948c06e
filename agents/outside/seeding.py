"""The global generators, which other people's code draws from."""

import pickle
import random
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import numpy as np

from agents.outside.adapter import OutsideAgent
from agents.player import Player


def global_states() -> tuple[Any, ...]:
    """Equal until something draws."""
    torch = sys.modules.get("torch")
    numpys = pickle.dumps(np.random.get_state())
    return random.getstate(), numpys, torch and torch.get_rng_state().numpy().tobytes()


@contextmanager
def seeded_globals(seed: np.random.SeedSequence) -> Iterator[None]:
    """Seed the global generators that outside agents draw from, and put them back after."""
    torch = sys.modules.get("torch")
    saved = random.getstate(), np.random.get_state(), torch and torch.get_rng_state()
    number = int(seed.generate_state(1)[0])
    random.seed(number)
    np.random.seed(number)
    if torch:
        torch.default_generator.manual_seed(number)
    try:
        yield
    finally:
        random.setstate(saved[0])
        np.random.set_state(saved[1])
        if torch:
            torch.set_rng_state(saved[2])


def seeded_for(player: Player, seeds: np.random.SeedSequence) -> AbstractContextManager[None]:
    """For one move of `player`. Ours have their own generators, and are spared the cost."""
    ours = player.portable and not isinstance(player, OutsideAgent)
    return nullcontext() if ours else seeded_globals(seeds.spawn(1)[0])
