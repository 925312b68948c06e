"""The global generators, which other people's code draws from."""

import pickle
import random
import sys
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import numpy as np

from agents.outside.adapter import OutsideAgent
from agents.outside.child import ChildAgent
from agents.player import Player


def global_states() -> tuple[Any, ...]:
    """Equal until something draws."""
    torch = sys.modules.get("torch")
    numpys = pickle.dumps(np.random.get_state())
    return random.getstate(), numpys, torch and torch.get_rng_state().numpy().tobytes()


def seed_globals(seed: np.random.SeedSequence) -> None:
    number = int(seed.generate_state(1)[0])
    random.seed(number)
    np.random.seed(number)
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(number)


@contextmanager
def seeded_globals(seed: np.random.SeedSequence) -> Iterator[None]:
    """Seed the global generators that outside agents draw from, and put them back after."""
    torch = sys.modules.get("torch")
    saved = random.getstate(), np.random.get_state(), torch and torch.get_rng_state()
    seed_globals(seed)
    try:
        yield
    finally:
        random.setstate(saved[0])
        np.random.set_state(saved[1])
        if torch:
            torch.set_rng_state(saved[2])


def seeded_for(player: Player, seeds: np.random.SeedSequence) -> AbstractContextManager[None]:
    """For one move of `player`. Ours and child processes have their own generators."""
    spared = isinstance(player, ChildAgent) or (
        player.portable and not isinstance(player, OutsideAgent)
    )
    return nullcontext() if spared else seeded_globals(seeds.spawn(1)[0])


@contextmanager
def seeded(players: Sequence[Player], seeds: np.random.SeedSequence) -> Iterator[None]:
    """The players' own generators, and the global ones of each process that they play in."""
    shared, *own = seeds.spawn(1 + len(players))
    with seeded_globals(shared):
        for player, seed in zip(players, own, strict=True):
            player.reseed(seed, shared) if isinstance(player, ChildAgent) else player.reseed(seed)
        yield
