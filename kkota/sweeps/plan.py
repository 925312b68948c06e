"""What a sweep's folder remembers of its command, so that it can go on."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from envs import BadInput
from envs.checks.textfiles import check_format, parse_json, read_text
from kkota import files
from kkota.reports.pages import command_line
from kkota.sweeps.grid import Setting
from kkota.training import start
from kkota.training.config import BUDGET, FREE_ON_RESUME
from kkota.training.folder import CONFIG_FILE, RunFolder
from kkota.training.objects import Objects

FORMAT = 2
PLAN = "sweep.json"
FREE = tuple(key for key in FREE_ON_RESUME if key not in BUDGET)


def _dotted(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        yield from _dotted(value, f"{key}.") if isinstance(value, dict) else [(prefix + key, value)]


def _typed(value: Any) -> str:
    """As TOML on one line."""
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}={_typed(inner)}" for key, inner in value.items()) + "}"
    return f"[{','.join(map(_typed, value))}]" if isinstance(value, list) else json.dumps(value)


@dataclass(frozen=True)
class Plan:
    shared: dict[str, Any]  # the config, with the flags' changes
    vary: dict[str, list[Any]]
    seeds: int
    deals: int

    def command(self) -> str:
        """The one that makes this sweep anew."""
        plain = Objects().as_text(vars(self))
        words = [f"--set={key}={_typed(value)}" for key, value in _dotted(plain["shared"])]
        for key, values in plain["vary"].items():
            words.append(f"--vary={key}={','.join(map(_typed, values))}")
        return command_line("sweep", *words, "--seeds", self.seeds, "--deals", self.deals)

    def write(self, folder: Path) -> None:
        content = {"format": FORMAT, **Objects().as_text(vars(self))}
        files.write_atomically(folder / PLAN, json.dumps(content, indent=1) + "\n")


def read_plan(folder: Path) -> Plan:
    path = folder / PLAN
    if not path.is_file():
        raise BadInput(f"{folder} is not a sweep: it holds no {PLAN}")
    try:
        content = parse_json(read_text(path))
        found = isinstance(content, dict) and content.pop("format", None)
        check_format("it", found, FORMAT)
        if found != FORMAT:
            raise BadInput(f"no release of Kkota wrote its format, {found}")
        return TypeAdapter(Plan).validate_python(content)
    except (BadInput, ValidationError) as error:
        raise BadInput(f"cannot read {path}: {str(error).splitlines()[0]}") from None


def check_folder(folder: Path, settings: Sequence[Setting]) -> None:
    """A sweep may gain values and seeds, but each run that it has must be as asked."""
    if not (folder / PLAN).is_file() and not files.is_unused(folder):
        raise BadInput(f"{folder} already exists, and is not a sweep: choose another --out")
    for run in (run for setting in settings for run in setting.runs):
        if (folder / run.folder / CONFIG_FILE).is_file():
            saved = RunFolder(folder / run.folder).read_config()
            # Imitation fills in the rules of its deals.
            free = (*FREE, "rules") if run.config.imitate and not run.config.rules else FREE
            for key in start.differences(saved, run.config, free):
                raise BadInput(f"{folder} holds a sweep with other {key}: choose another --out")
