"""The games by name."""

import re
from pkgutil import resolve_name

from envs.checks.errors import unknown
from envs.core.game import Game, instance_of

_CLASSES = {
    "sasaki": "envs.games.sasaki.game:Sasaki",
    "doudizhu": "envs.games.doudizhu.game:Doudizhu",
}
GAMES = tuple(_CLASSES)
_OTHER_NAMES = {"斗地主": "doudizhu", "鬥地主": "doudizhu", "사사끼": "sasaki"}


def register_game(name: str, where: str) -> None:
    """Add a game of your own under a lower-case name. `where` is its class, as `module:Class`."""
    _CLASSES[name] = where


def get_game(name: str) -> Game:
    """A game by its name, in any letter case."""
    key = re.sub(r"[\s_-]", "", name.lower()) if isinstance(name, str) else ""
    key = _OTHER_NAMES.get(key, key)
    if key not in _CLASSES:
        raise unknown("game", name, _CLASSES)
    return instance_of(resolve_name(_CLASSES[key]))
