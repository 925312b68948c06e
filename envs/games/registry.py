"""The games by name."""

import re
from importlib import import_module

from envs.checks.errors import unknown
from envs.core.game import Game, instance_of

_CLASSES = {"sasaki": "Sasaki", "doudizhu": "Doudizhu"}
GAMES = tuple(_CLASSES)
_OTHER_NAMES = {"斗地主": "doudizhu", "鬥地主": "doudizhu", "사사끼": "sasaki"}


def get_game(name: str) -> Game:
    key = re.sub(r"[\s_-]", "", name.lower()) if isinstance(name, str) else ""
    key = _OTHER_NAMES.get(key, key)
    if key not in GAMES:
        raise unknown("game", name, GAMES)
    game: type[Game] = getattr(import_module(f"{__package__}.{key}.game"), _CLASSES[key])
    return instance_of(game)
