"""The games by name."""

import re
from collections.abc import Mapping
from pkgutil import resolve_name

from envs.checks.errors import BadInput, brief, unknown, whole_number
from envs.core.game import Game, instance_of
from envs.core.view import View

_CLASSES = {
    "sasaki": "envs.games.sasaki.game:Sasaki",
    "doudizhu": "envs.games.doudizhu.game:Doudizhu",
}
GAMES = tuple(_CLASSES)
ENVIRONMENTS = (("sasaki", 0), ("doudizhu", 0), ("doudizhu", 1))  # each with its version
_OTHER_NAMES = {"斗地主": "doudizhu", "鬥地主": "doudizhu", "사사끼": "sasaki"}


def register_game(name: str, where: str) -> None:
    """Add a game of your own under a lower-case name. `where` is its class, as `module:Class`."""
    _CLASSES[name] = where


def get_game(
    name: str, rules: Mapping[str, object] | None = None, version: int | None = None
) -> Game:
    """A game by its name, in any letter case.

    Args:
        name: `"sasaki"` or `"doudizhu"`.
        rules: Some of its options.
        version: Of its action ids and observation. By default, the lowest that has the rules.
    """
    key = re.sub(r"[\s_-]", "", name.lower()) if isinstance(name, str) else ""
    key = _OTHER_NAMES.get(key, key)
    if key not in _CLASSES:
        raise unknown("game", name, _CLASSES)
    game = instance_of(resolve_name(_CLASSES[key]))
    if not isinstance(rules, Mapping | None):
        raise BadInput(f"rules must be a dict of options, not {brief(rules)}")
    if version is None:
        return game.for_rules(rules) if rules else game
    versions = game.versions()
    game = versions[whole_number(f"the version of {game.title}", version, 0, len(versions) - 1)]
    game.own_rules(rules or {})
    return game


def game_of(view: View) -> Game:
    """In the View's own version."""
    return get_game(view.game).with_options(view.rules)
