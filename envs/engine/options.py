"""A game's house rules: checked, and kept in the state for the kernels to read."""

from collections.abc import Mapping, Sequence
from typing import Any, NoReturn

import numpy as np

from envs.checks.errors import BadInput, brief, unknown
from envs.engine.fields import SETUP, StateField


class UnknownOption(BadInput, TypeError):
    """No option of this game."""


class Option(StateField):
    """A field that holds a house rule: a number or a truth value as it is, and text by index."""

    def __init__(self, values: Sequence[bool | int | str], since: int = 0, name: str = "") -> None:
        super().__init__(SETUP)
        self.values, self.default, self.since, self.name = tuple(values), values[0], since, name
        self.codes = {v: i if isinstance(v, str) else int(v) for i, v in enumerate(values)}
        self.values_by_code = {code: value for value, code in self.codes.items()}

    def checked(self, value: object) -> Any:
        if isinstance(value, str):
            value = value.strip().lower()
        elif isinstance(value, np.bool_ | np.integer):
            value = value.item()
        if type(value) is not type(self.default) or value not in self.values:
            *others, last = map(repr, self.values)
            raise BadInput(f"{self.name} must be {', '.join(others)} or {last}, not {brief(value)}")
        return value


def option(*values: bool | int | str, since: int = 0) -> Any:
    """Declare a house rule, with any number of values of one type. The first is its default.

    The game's versions before `since` have only the default.
    """
    return Option(values, since)


class Rules(dict[str, Any]):
    """Every option of a game, read-only."""

    what = "the rules of a deal"

    def _refuse(self, *arguments: Any, **keywords: Any) -> NoReturn:
        raise TypeError(f"{self.what} cannot be changed")

    __setitem__ = __delitem__ = __ior__ = _refuse
    clear = pop = popitem = setdefault = update = _refuse

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))

    def __reduce__(self) -> tuple[type, tuple[dict[str, Any]]]:
        return type(self), (dict(self),)


def checked_rules(options: Sequence[Option], given: Mapping[str, object]) -> Rules:
    by_name = {option.name: option for option in options}
    for name in given:
        if name not in by_name:
            # Python's own words too, since TorchRL tries keywords and reads the error for them.
            python = f"(unexpected keyword argument {brief(name)})"
            raise UnknownOption(f"{unknown('option', name, by_name)} {python}")
    return Rules({o.name: o.checked(given.get(o.name, o.default)) for o in options})
