"""Sasaki and Dou Dizhu: PettingZoo environments and a batch engine on the same compiled rules."""

from typing import Any

import pettingzoo

from envs.adapters.aec import CardEnv
from envs.adapters.compact import CompactEnv, compact_actions
from envs.batch import Batch, Finished
from envs.checks.errors import BadInput, IllegalMove
from envs.core.decisions import Decisions
from envs.core.game import Game
from envs.core.states import States
from envs.core.view import View
from envs.games.registry import ENVIRONMENTS, GAMES, get_game, register_game
from envs.records.deal_files import read_deals
from envs.records.deals import replay, view_from
from kkota import migrations

__all__ = [
    "GAMES",
    "BadInput",
    "Batch",
    "CardEnv",
    "Decisions",
    "Finished",
    "Game",
    "IllegalMove",
    "States",
    "View",
    "get_game",
    "make",
    "make_batch",
    "read_deals",
    "register_game",
    "replay",
    "view_from",
]


def make(
    game: str,
    render_mode: str | None = None,
    *,
    actions: str = "full",
    version: int | None = None,
    **options: Any,
) -> Any:
    """A PettingZoo AEC environment.

    Args:
        game: `"sasaki"` or `"doudizhu"`.
        render_mode: `"ansi"`, `"human"` or `"rgb_array"`. Each shows every hand.
        actions: `"full"`, or `"compact"` to build a Dou Dizhu play in a few small steps.
        version: Of the action ids and the observation. By default, the lowest that has the rules.
        **options: The game's house rules.
    """
    env = CardEnv(game, render_mode, version=version, **options)
    compact = compact_actions(env.game, actions)
    return env if compact is None else CompactEnv(env, compact)


def make_batch(
    game: str,
    size: int,
    seed: int | None = None,
    *,
    redeal: bool = True,
    version: int | None = None,
    **options: Any,
) -> Batch:
    """A batch of deals that are played at once.

    Args:
        game: `"sasaki"` or `"doudizhu"`.
        size: How many deals.
        seed: Of the deals. Without one, they differ each time.
        redeal: Whether a finished deal is dealt anew.
        version: Of the action ids and the observation. By default, the lowest that has the rules.
        **options: The game's house rules.
    """
    return Batch(get_game(game, options, version), size, seed, redeal, [options])


migrations.find_moved_classes()
for _name, _version in ENVIRONMENTS:
    _keywords = {"game": _name, "version": _version}
    pettingzoo.register("aec", f"kkota/{_name}-v{_version}", make, kwargs=_keywords)
