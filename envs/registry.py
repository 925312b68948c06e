"""The games by name."""

from functools import cache
from importlib import import_module

from envs.errors import unknown
from envs.game import Game

_CLASSES = {"sasaki": "Sasaki", "doudizhu": "Doudizhu"}
GAMES = tuple(_CLASSES)


def get_game(name: str) -> Game:
    key = name.strip().lower() if isinstance(name, str) else None
    if key not in GAMES:
        raise unknown("game", name, GAMES)
    return _load(key)


@cache
def _load(name: str) -> Game:
    game: Game = getattr(import_module(f"envs.{name}.game"), _CLASSES[name])()
    return game
