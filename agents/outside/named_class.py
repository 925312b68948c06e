"""A user's class that was named: the same code and files for each instance, in any process."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from agents.outside.hashing import Stamp, digest_of, stamp_of
from agents.outside.time_limit import made_in_time
from agents.outside.user_classes import UserCode, files_read, find_code, instantiate
from envs import BadInput
from envs.checks.errors import brief


@dataclass(frozen=True)
class NamedClass:
    found: UserCode
    settings: Mapping[str, Any]
    data: dict[Path, tuple[Stamp, str | None]]  # the files that it reads, with their hashes

    @classmethod
    def first(cls, name: str, settings: Mapping[str, Any]) -> tuple["NamedClass", Any]:
        """With its first instance, the making of which shows what files it reads."""
        found = find_code(name)
        with files_read() as files:
            agent = instantiate(found, settings)
        # It may keep what it read, and so not read it again for a second tournament.
        found.scope.note_data(files)
        named = (
            Path(v).resolve() for v in settings.values() if isinstance(v, str) and os.path.isfile(v)
        )
        data = {
            file: (stamp_of(file), digest_of([file]))
            for file in (*found.scope.data, *named)
            if file.is_file()
        }
        return cls(found, settings, data), agent

    def digest(self) -> str | None:
        return digest_of([*self.found.texts(), *self.data])

    def make(self, move_seconds: float | None) -> Any:
        for file, (stamp, digest) in self.data.items():
            if stamp_of(file) != stamp and not (file.is_file() and digest_of([file]) == digest):
                raise BadInput(f"{file} has changed since {brief(self.found.name)} was entered")
        make = partial(instantiate, self.found, self.settings)
        return made_in_time(self.found.name, move_seconds, make)
