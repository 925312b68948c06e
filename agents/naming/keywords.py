"""The `KEY=VALUE` settings that follow a name."""

from collections.abc import Sequence
from typing import Any

from envs import BadInput
from envs.checks.errors import brief


def read_value(text: str) -> bool | int | float | str:
    """A setting's value: a truth value or a number if it reads as one, or else text."""
    if text.strip().lower() in ("true", "false"):
        return text.strip().lower() == "true"
    for number in (int, float):
        try:
            return number(text)
        except ValueError:
            continue
    return text


def read_keywords(text: str, pairs: Sequence[str]) -> dict[str, Any]:
    """`text` is the whole name, for a message."""
    settings = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not equals or not key.strip().isidentifier() or key.strip() in settings:
            raise BadInput(f"in {brief(text)}, {brief(pair)} is not a new setting, KEY=VALUE")
        settings[key.strip()] = read_value(value)
    return settings
