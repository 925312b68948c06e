"""A game's house rules: checked, and packed into the bits that the kernels read."""

from collections.abc import Mapping
from typing import Any, NamedTuple, NoReturn

import numpy as np

from envs.checks.errors import BadInput, brief, unknown


class UnknownOption(BadInput, TypeError):
    """No option of this game."""


class Option(NamedTuple):
    name: str
    bit: int
    default: bool | str
    otherwise: bool | str
    meaning: str  # of `otherwise`


class Rules(dict[str, Any]):
    """Every option of a game, read-only."""

    def _refuse(self, *arguments: Any, **keywords: Any) -> NoReturn:
        raise TypeError("the rules of a deal cannot be changed")

    __setitem__ = __delitem__ = __ior__ = _refuse
    clear = pop = popitem = setdefault = update = _refuse

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))

    def __reduce__(self) -> tuple[type, tuple[dict[str, Any]]]:
        return Rules, (dict(self),)


def pack_options(options: tuple[Option, ...], given: Mapping[str, object]) -> int:
    by_name = {option.name: option for option in options}
    bits = 0
    for name, value in given.items():
        if name not in by_name:
            # Python's own words too, since TorchRL tries keywords and reads the error for them.
            python = f"(unexpected keyword argument {brief(name)})"
            raise UnknownOption(f"{unknown('option', name, by_name)} {python}")
        option = by_name[name]
        if isinstance(value, str):
            value = value.strip().lower()
        elif isinstance(value, np.bool_):
            value = bool(value)
        choices = (option.default, option.otherwise)
        if type(value) is not type(option.default) or value not in choices:
            raise BadInput(f"{name} must be {choices[0]!r} or {choices[1]!r}, not {brief(value)}")
        bits |= option.bit if value == option.otherwise else 0
    return bits


def unpack_options(options: tuple[Option, ...], bits: int) -> Rules:
    return Rules({o.name: o.otherwise if bits & o.bit else o.default for o in options})
