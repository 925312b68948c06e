"""The names of files and code in a stored config, as a later command must read them.

A stored path belongs to the working folder of its day. Stored code must be named again to run.
"""

import hashlib
import json
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import chdir, suppress
from dataclasses import dataclass, field
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

from agents.naming import names, parts
from agents.naming.kinds import PREFIXES, is_inert, is_ours
from envs.checks.errors import brief, unknown
from kkota import terminal
from kkota.training.config import PART_KEYS, POOL_KEYS, Config
from kkota.training.dataset import source_of


def with_parts(name: str | Path) -> tuple[str, dict[str, Any]]:
    """From `runs/a,trunk=mine.py:Mine`: the path, and its parts by role."""
    if os.path.exists(name) or "," not in str(name):
        return str(name), {}
    spec = names.parse(str(name))
    named = parts.grouped(spec.settings, tuple(PART_KEYS), ())
    for key in named.keys() - PART_KEYS:
        raise unknown(f"setting after {brief(spec.name)}", key, PART_KEYS)
    return spec.name, named


def with_names(value: Any, change: Callable[[str, str], str], key: str = "") -> Any:
    """Config values, with `change(key, name)` for each name of an agent, of deals or of a part."""
    if isinstance(value, Mapping):
        last = {k: str(k).strip().lower().rpartition(".")[2] for k in value}
        return {k: with_names(item, change, last[k]) for k, item in value.items()}
    if isinstance(value, list | tuple):
        return [with_names(item, change, key) for item in value]
    value = os.fspath(value) if isinstance(value, os.PathLike) else value
    is_part = key in PART_KEYS and ":" in str(value)
    is_name = is_part or key in ("start_from", "imitate", "distil", *POOL_KEYS)
    return change(key, value) if is_name and isinstance(value, str) else value


def is_code(name: str) -> bool:
    """Whether loading this agent may run any."""
    return not is_inert(*names.parse(name)[1:])


def _absolute(name: str) -> str:
    prefix = next(filter(name.startswith, PREFIXES), "")
    rest = name.removeprefix(prefix)
    exists = os.path.exists(rest) or _is_file(rest) or (prefix and _is_file(f"{rest}.zip"))
    return prefix + os.path.abspath(rest) if exists and not is_ours(rest) else name


def _is_file(value: Any) -> bool:
    """Or a name within one, as `mine.py:Mine` is."""
    return isinstance(value, str) and any(map(os.path.isfile, (value, value.rpartition(":")[0])))


def located(key: str, name: str, folders: Sequence[Path] = (Path(),)) -> str:
    """With its paths made absolute, in the first of these working folders that has them."""
    for folder in folders:
        with suppress(ValueError, OSError), chdir(folder):
            if key == "imitate":
                path = source_of(name)[0]
                if os.path.exists(path):
                    return os.path.abspath(path) + name.removeprefix(path)
                continue
            _, first, settings = names.parse(name)
            files = {k: _absolute(value) for k, value in settings.items() if _is_file(value)}
            if files or _absolute(first) != first or os.path.isabs(first):
                return parts.joined(_absolute(first), settings | files)
    return name


def _parts_in(key: str, name: str) -> list[str]:
    """Without their keywords."""
    named = with_parts(name)[1] if key == "start_from" else {key: name} if key in PART_KEYS else {}
    return [parts.split(role, str(one))[0] for role, one in named.items()]


@dataclass
class Places:
    """By default, those of a config that this very command gave."""

    folders: Sequence[Path] = ()  # where a stored path is looked for, in turn
    copies: Path | None = None  # the folder with the copies of other runs' agents
    typed: dict[str, str] = field(default_factory=dict)  # from a stored name to this command's

    @property
    def home(self) -> Path:
        return self.folders[0] if self.folders else Path.cwd()

    def adopted(self, given: Mapping[str, Any], stored: Mapping[str, Any]) -> dict[str, Any]:
        """`given`, with its names as `stored` has them or must have them. They count as named."""
        known: dict[str, str] = {}
        with_names(stored, lambda key, one: known.setdefault(located(key, one, self.folders), one))

        def as_stored(key: str, name: str) -> str:
            here = located(key, name)
            new = name if self.home == Path.cwd() else here
            result = name if name in known.values() else known.get(here, new)
            self.typed[result] = name
            self.typed |= zip(_parts_in(key, result), _parts_in(key, name), strict=False)
            return result

        return dict(with_names(given, as_stored))

    def original(self, key: str, name: str) -> str:
        """The name by which this command reaches it."""
        if name in self.typed or not self.folders:
            return self.typed.get(name, name)
        found = located(key, name, self.folders)
        return name if found == located(key, name) else found

    def copy_of(self, name: str) -> Path | None:
        stem = hashlib.sha256(ascii(name).encode()).hexdigest()[:16]
        return self.copies and self.copies / f"{stem}.safetensors"

    def agent(self, name: str) -> str:
        """As `original`, but another run's agent is the copy, if there is one."""
        found, copy = self.original("opponents", name), self.copy_of(name)
        if copy is None or not copy.is_file():
            return found
        _, first, settings = names.parse(found)
        return parts.joined("search:" * first.startswith("search:") + str(copy), settings)

    def part(self, role: str, name: str) -> str:
        """Its code is where this command said, and the files in its keywords where they were."""
        code, keywords = parts.split(role, self.original(role, name))
        return parts.joined(self.typed.get(parts.split(role, name)[0], code), keywords)

    def is_unnamed(self, key: str, name: str) -> bool:
        """Whether it is code that only a stored file names."""
        if not self.folders or name in self.typed:
            return False
        if key in PART_KEYS:
            return parts.split(key, name)[0] not in self.typed
        return is_code(self.original(key, name))


def naming_flags(config: Config, places: Places) -> str:
    """Those that name the code in a pool, or of a teacher, again."""
    flags = []
    for key, group in groupby(config.agents, itemgetter(0)):
        named = [places.original(*one) for one in group]
        if any(is_code(name) and not name.startswith("<") for name in named):
            value = named[0] if len(named) == 1 else json.dumps(named, ensure_ascii=False)
            flags.append(f"--set {terminal.quoted(f'{key}={value}')}")
    return " ".join(flags)
