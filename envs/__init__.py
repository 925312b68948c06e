"""Sasaki and Dou Dizhu: PettingZoo environments and a batch engine on the same compiled rules."""

from typing import Any

import pettingzoo

from envs.aec import CardEnv
from envs.batch import Batch, Finished
from envs.compact import CompactEnv, compact_actions
from envs.deal_files import read_deals
from envs.deals import replay, view_from
from envs.decisions import Decisions
from envs.errors import BadInput, IllegalMove
from envs.game import Game
from envs.registry import GAMES, get_game
from envs.view import View

__all__ = [
    "GAMES",
    "BadInput",
    "Batch",
    "CardEnv",
    "Decisions",
    "Finished",
    "Game",
    "IllegalMove",
    "View",
    "get_game",
    "make",
    "make_batch",
    "read_deals",
    "replay",
    "view_from",
]


def make(
    game: str, render_mode: str | None = None, *, actions: str = "full", **options: Any
) -> Any:
    """A PettingZoo AEC environment. Other keywords are the game's options."""
    env = CardEnv(game, render_mode, **options)
    compact = compact_actions(env.game, actions)
    return env if compact is None else CompactEnv(env, compact)


def make_batch(
    game: str, size: int, seed: int | None = None, *, redeal: bool = True, **options: Any
) -> Batch:
    """`size` deals played at once. Other keywords are the game's options."""
    return Batch(get_game(game), size, seed, redeal, [options])


for _name in GAMES:
    pettingzoo.register("aec", f"kkota/{_name}-v0", make, kwargs={"game": _name})
