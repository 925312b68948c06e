"""The games by name."""

from importlib import import_module

from envs.checks.errors import unknown
from envs.core.game import Game

_CLASSES = {"sasaki": "Sasaki", "doudizhu": "Doudizhu"}
GAMES = tuple(_CLASSES)


def get_game(name: str) -> Game:
    key = name.strip().lower() if isinstance(name, str) else None
    if key not in GAMES:
        raise unknown("game", name, GAMES)
    game: type[Game] = getattr(import_module(f"{__package__}.{key}.game"), _CLASSES[key])
    return game.instance()
