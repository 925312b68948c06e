"""A user's trunk, model, algorithm or reward: from `FILE.py:Name[,KEY=VALUE...]`, or itself."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from agents.naming.keywords import read_keywords
from agents.outside.importing import find_code
from envs import BadInput
from envs.checks.errors import brief

if TYPE_CHECKING:  # these load torch
    from agents.network.network import Network
    from agents.network.part import Part
    from agents.network.weights import Saved

NETWORK_ROLES = ("trunk", "model")
_NAME = re.compile(r"(.+?:[^\W\d][\w.]*)\s*(,.*)?", re.DOTALL)

NameOrCode = str | Callable[..., Any]


def split(role: str, text: str) -> tuple[str, dict[str, Any]]:
    """The name, and its keywords."""
    if not (found := _NAME.fullmatch(text.strip())):
        raise BadInput(f"the {role} {brief(text)} is not a name like FILE.py:Name or MODULE:Name")
    return found[1], read_keywords(text, (found[2] or "").split(",")[1:])


def joined(name: str, keywords: Mapping[str, Any]) -> str:
    return name + "".join(f",{key}={value}" for key, value in keywords.items())


def bare(role: str, text: str) -> str:
    """Without its file or module."""
    name, keywords = split(role, text)
    return joined(name.rpartition(":")[2], keywords)


def _unwrapped(code: Callable[..., Any]) -> tuple[Callable[..., Any], dict[str, Any]]:
    """A `partial`'s keywords are recorded as a name's are, if text can hold them."""
    if isinstance(code, partial) and not code.args:
        values = code.keywords.values()
        if all(isinstance(v, str | int | float) and "," not in str(v) for v in values):
            return code.func, code.keywords
    return code, {}


def name_of(code: Callable[..., Any]) -> str:
    """What a config records for a class or a function that was given itself."""
    inner, keywords = _unwrapped(code)
    inner = getattr(inner, "func", inner)
    named: Any = inner if hasattr(inner, "__name__") else type(inner)
    return joined(f"{named.__module__}:{named.__name__.strip('<>')}", keywords)


def find(role: str, source: NameOrCode, saved: str | None = None) -> "Part":
    """Run the code that `source` names. The keywords of a `saved` name stay, unless it has them."""
    from agents.network.part import Part

    if not isinstance(source, str) and not callable(source):
        raise BadInput(f"the {role} must be a name, a class or a function, not {brief(source)}")
    if role != "reward" and hasattr(source, "state_dict") and not isinstance(source, type):
        raise BadInput(f"give the {role}'s class, {type(source).__name__}, and not an instance")
    name, keywords = split(role, source if isinstance(source, str) else name_of(source))
    if isinstance(source, str):
        found = find_code(name, role)
        code, origin = found.code(), found.scope
    else:
        (code, keywords), origin = _unwrapped(source), None
    keywords = (split(role, saved)[1] if saved else {}) | keywords
    return Part(origin, role, joined(name, keywords), code, keywords)


def grouped(
    settings: Mapping[str, Any], roles: Sequence[str], own: Sequence[str]
) -> dict[str, Any]:
    """In `runs/a,trunk=mine.py:Mine,depth=2`, what follows a part is its own, unless in `own`."""
    result, role = dict[str, Any](), None
    for key, value in settings.items():
        role = key if key in roles else role
        if role is None or key == role or key in own:
            result[key] = value
        elif callable(result[role]):
            result[role] = partial(result[role], **{key: value})
        else:
            result[role] = joined(str(result[role]), {key: value})
    return result


def unnamed(what: object, role: str, saved: str) -> BadInput:
    name = split(role, saved)[0].replace("__main__:", "FILE.py:")
    return BadInput(
        f"{what} needs the {role} {name}, and opening a file runs no code."
        f" If you trust it, add ,{role}={name} after the name"
    )


def network_of(saved: "Saved", given: Mapping[str, Any]) -> "Network":
    """`given` must name the user's class again, under its role."""
    role, name = saved.settings.users_part or (None, "")
    for extra in (given.keys() & NETWORK_ROLES) - {role}:
        raise BadInput(f"{saved.path} has no {extra} of a user's: drop {extra}=")
    if role is not None and role not in given:
        raise unnamed(saved.path, role, name)
    return saved.network(None if role is None else find(role, given[role], name))
