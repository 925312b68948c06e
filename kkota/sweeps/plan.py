"""What a sweep's folder remembers of its command, so that it can go on."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from envs import BadInput
from envs.checks.textfiles import check_format, parse_json, read_text
from kkota import files
from kkota.sweeps.grid import Setting
from kkota.training import start
from kkota.training.config import BUDGET, FREE_ON_RESUME
from kkota.training.folder import CONFIG_FILE, RunFolder
from kkota.training.objects import Objects

FORMAT = 1
PLAN = "sweep.json"
FREE = tuple(key for key in FREE_ON_RESUME if key not in BUDGET)


@dataclass(frozen=True)
class Plan:
    shared: dict[str, Any]  # the config, with the flags' changes
    vary: dict[str, list[Any]]
    seeds: int
    deals: int

    def write(self, folder: Path) -> None:
        content = {"format": FORMAT, **Objects().as_text(vars(self))}
        files.write_atomically(folder / PLAN, json.dumps(content, indent=1) + "\n")


def read_plan(folder: Path) -> Plan:
    path = folder / PLAN
    if not path.is_file():
        raise BadInput(f"{folder} is not a sweep: it holds no {PLAN}")
    try:
        content = parse_json(read_text(path))
        check_format("it", isinstance(content, dict) and content.pop("format", None), FORMAT)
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
