"""A View from its plain data, which anyone may have written."""

from collections.abc import Mapping
from dataclasses import MISSING, fields
from typing import Any

from envs.checks import limits
from envs.checks.errors import BadInput, brief, unknown
from envs.checks.textfiles import check_format, fold_keys
from envs.core.view import ARRAYS, FORMAT, View
from envs.games.registry import get_game


def is_view(data: object) -> bool:
    keys = fold_keys(data.items()) if isinstance(data, Mapping) else {}
    return "hand" in keys and "hands" not in keys and not {"phase", "history"}.isdisjoint(keys)


def read_view(data: Mapping[str, Any]) -> View:
    """The View is made again from its hand and history, and every other field must agree."""
    given = fold_keys(data.items())
    check_format("the view", given.pop("format", FORMAT), FORMAT)
    game = get_game(given.get("game", ""))
    names = [field.name for field in fields(game.view_class) if field.name not in ARRAYS]
    for key in given:
        if key not in names:
            raise unknown("key in a view", key, names)
    for key in names:
        if key not in given and getattr(game.view_class, key, MISSING) is MISSING:  # no default
            raise BadInput(f'a view needs the key "{key}"')
    if not isinstance(given["rules"], Mapping):
        raise BadInput(f"rules must be an object of options, not {brief(given['rules'])}")
    game = game.with_options(game.spelled_out(given["rules"]))
    history = given["history"]
    if not isinstance(history, list | tuple) or len(history) > limits.MOVES_IN_A_DEAL:
        raise BadInput(f"history must be a list of at most {limits.MOVES_IN_A_DEAL:,} steps")
    for step in history:
        if not isinstance(step, list | tuple) or len(step) != 3 or not isinstance(step[2], str):
            raise BadInput(f"a step of the history is [seat, phase, move], not {brief(step)}")
    claimed = game.view_class(**given, **dict.fromkeys(ARRAYS))  # type: ignore[arg-type]
    view = game.view(game.information_state(claimed), claimed.seat)
    for key, value in view.to_dict().items():
        if key in given and key not in ("game", "rules") and _listed(given[key]) != value:
            raise BadInput(
                f'the view\'s "{key}" does not fit its history, which gives {brief(value)}'
            )
    return view


def _listed(value: Any, depth: int = 2) -> Any:
    if depth and isinstance(value, Mapping):
        return {key: _listed(item, depth - 1) for key, item in value.items()}
    is_list = depth and isinstance(value, list | tuple)
    return [_listed(item, depth - 1) for item in value] if is_list else value
