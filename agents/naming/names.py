"""The text that names an agent: `[LABEL=]NAME[,KEY=VALUE...]`."""

import os
import re
from typing import Any, NamedTuple

from agents.naming.keywords import read_keywords
from agents.naming.kinds import KINDS, PREFIXES
from envs import BadInput
from envs.checks.errors import brief

LONGEST_NAME = 4096
# A command may hold commas and equals signs, so only its own settings are taken from its end.
_PROGRAM = re.compile(
    rf"(?:(?!exec:)([^=,]*)=)?(exec:.*?)((?:,(?:{'|'.join(KINDS['program'].settings)})=[^,\s]*)*)",
    re.DOTALL,
)


class Spec(NamedTuple):
    label: str
    name: str
    settings: dict[str, Any]


def _names_path(name: str) -> bool:
    for prefix in PREFIXES:
        name = name.removeprefix(prefix)
    return os.path.exists(name) or (":" in name and os.path.isfile(name.rpartition(":")[0]))


def _split_at_path(text: str) -> tuple[str, list[str]] | None:
    """A path may hold commas and equals signs, so the longest start that exists is the name."""
    parts = text.split(",")
    for end in range(len(parts), 0, -1):
        name = ",".join(parts[:end])
        is_class = not os.path.exists(name) and not name.startswith(PREFIXES)
        if _names_path(name) and not (is_class and "," in name.rpartition(":")[2]):
            return name, parts[end:]
    return None


def parse(text: str) -> Spec:
    if not text.strip() or len(text) > LONGEST_NAME or "\0" in text:
        raise BadInput(f"{brief(text)} is not the name of an agent")
    if found := _PROGRAM.fullmatch(text):
        settings = read_keywords(text, found[3].split(",")[1:])
        return Spec(found[1] or found[2] + found[3], found[2], settings)
    label, rest = text, text
    if _split_at_path(text) is None and "=" in text.partition(",")[0]:
        label, _, rest = text.partition("=")
    name, pairs = _split_at_path(rest) or (rest.split(",")[0].strip(), rest.split(",")[1:])
    return Spec(label or rest, name, read_keywords(text, pairs))
