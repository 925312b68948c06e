"""The text that names an agent: `[LABEL=]NAME[,KEY=VALUE...]`."""

import os
import re
from typing import Any, NamedTuple

from agents.naming.keywords import read_keywords
from agents.naming.kinds import KINDS, PREFIXES, is_class_name, is_ours
from envs import BadInput
from envs.checks.errors import brief

LONGEST_NAME = 4096
# A command may hold commas and equals signs, so only its own settings are taken from its end.
_PROGRAM = re.compile(
    rf"(exec:.*?)((?:,(?:{'|'.join(KINDS['program'].settings)})=[^,\s]*)*)", re.DOTALL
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


def _split(text: str) -> tuple[str, list[str]] | None:
    """The name and its settings, if `text` starts with something that can name an agent."""
    name, *pairs = text.split(",")
    if found := _PROGRAM.fullmatch(text):
        return found[1], found[2].split(",")[1:]
    is_plain = "=" not in name and (":" in name or name.lower().endswith(".py"))
    if is_ours(name.strip()) or not (at_path := _split_at_path(text)):
        return (name.strip(), pairs) if is_plain or is_ours(name.strip()) else None
    return at_path


def parse(text: str) -> Spec:
    """A label may hold equals signs too, so it ends at the first that a name follows."""
    if not text.strip() or len(text) > LONGEST_NAME or "\0" in text:
        raise BadInput(f"{brief(text)} is not the name of an agent")
    for start in [0, *(sign.end() for sign in re.finditer("=", text))]:
        if found := _split(text[start:]):
            label = text[: max(0, start - 1)] or text[start:]
            return Spec(label, found[0], read_keywords(text, found[1]))
    first, *pairs = text.split(",")
    label, _, name = first.rpartition("=")
    return Spec(label or text, name.strip(), read_keywords(text, pairs))


def text_of(source: str | os.PathLike[str]) -> str:
    """A `Path` is always a path, though it drops the `./` that would say so."""
    text = os.fspath(source)
    return os.path.join(".", text) if not isinstance(source, str) and is_ours(text) else text


def path_in(name: str) -> str | None:
    """Of saved weights, whether or not they are there."""
    path = name.removeprefix("search:").removeprefix("douzero:")
    return None if is_ours(name) or path.startswith(PREFIXES) or is_class_name(path) else path
