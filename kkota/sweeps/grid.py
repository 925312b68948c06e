"""A sweep's runs: every combination of the varied values, with each seed."""

import json
import math
import re
import zlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from agents.naming import parts
from agents.naming.keywords import read_value
from envs import BadInput
from envs.checks.errors import brief
from kkota.training import start
from kkota.training.config import Config, read_setting, resolve
from kkota.training.objects import Objects

MOST_SETTINGS = 64
MOST_SEEDS = 100
CURVE_POINTS = 10
STEPS_A_MINUTE = 3_000_000  # roughly, to space the points of a run whose budget is time
FIXED = ("game", "seed", "format")


def read_values(text: str) -> list[Any]:
    """The values of a `--vary`. A piece like `depth=2` belongs to the name before it."""
    if text.lstrip().startswith(("[", "{", '"', "'")):
        values: list[Any] = read_setting(f"[{text}]")
        return values[0] if len(values) == 1 and isinstance(values[0], list) else values
    pieces = re.split(r",(?!\s*\w+\s*=)", text)
    if not all(map(str.strip, pieces)):
        raise BadInput(f"--vary takes values between commas, and one of {brief(text)} is empty")
    return [read_value(piece.strip()) for piece in pieces]


@dataclass(frozen=True)
class Run:
    folder: Path
    config: Config
    objects: Objects

    @property
    def parts(self) -> dict[str, parts.Source]:
        named = self.config.users_parts().items()
        return {role: self.objects.code_of(role, name) for role, name in named}


@dataclass(frozen=True)
class Setting:
    label: str
    changes: dict[str, Any]  # the varied keys
    runs: list[Run]  # by seed


def checked_vary(vary: Mapping[str, Any]) -> dict[str, list[Any]]:
    if not isinstance(vary, Mapping):
        raise BadInput(f"vary must be a dict of lists, by config key, not {brief(vary)}")
    checked = {}
    for key, values in vary.items():
        key = start.dotted_key(str(key).strip().lower())
        if key in FIXED:
            raise BadInput(f"a sweep cannot vary {key}" + ": use --seeds" * (key == "seed"))
        values = values.tolist() if isinstance(values, np.ndarray) else values
        if isinstance(values, str) or not isinstance(values, Sequence) or not values:
            raise BadInput(f"the values of {key} must be a list, not {brief(values)}")
        checked[key] = list(values)
    if math.prod(map(len, checked.values())) > MOST_SETTINGS:
        raise BadInput(f"a sweep has at most {MOST_SETTINGS} combinations of settings")
    return checked


def settings_of(
    shared: Mapping[str, Any],
    vary: Mapping[str, Sequence[Any]],
    seeds: int,
) -> list[Setting]:
    """Each run's folder is relative to the sweep's, and does not depend on the other settings."""
    settings, uses = [], Counter[str]()
    for values in product(*vary.values()):
        objects = Objects()
        given = objects.as_text(shared)
        changes = objects.as_text(dict(zip(vary, values, strict=True)))
        config = _with_sweep_defaults(start.new_config(given, changes, objects))
        label = ", ".join(f"{key}={_shown(value)}" for key, value in changes.items()) or "as given"
        uses[label] += 1
        label += f" #{uses[label]}" if uses[label] > 1 else ""
        runs = []
        for seed in range(config.seed, config.seed + seeds):
            seeded = resolve(config.model_dump(exclude_none=True) | {"seed": seed})
            runs.append(Run(Path("runs", _folder_name(label), f"seed-{seed}"), seeded, objects))
        settings.append(Setting(label, changes, runs))
    return settings


def _with_sweep_defaults(config: Config) -> Config:
    """One core a run, and enough points for a curve, unless told otherwise."""
    steps = config.steps or int((config.minutes or 0) * STEPS_A_MINUTE)
    gap = max(1, steps // CURVE_POINTS)
    spacing = {} if "curve_steps" in config.model_fields_set else {"curve_steps": gap}
    return config.model_copy(update={"threads": config.threads or 1, **spacing})


def _shown(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _folder_name(label: str) -> str:
    """Safe on any file system. A hash keeps apart the labels that lose something."""
    plain = re.sub(r"[^a-z0-9=._+-]+", "_", label.lower())[:80]
    return plain if plain == label else f"{plain}-{zlib.crc32(ascii(label).encode()):08x}"
