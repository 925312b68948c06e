"""A sweep's plan: every combination of the varied values, with each seed.

Its folder keeps the plan, so that the sweep can go on.
"""

import json
import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter, ValidationError

from agents.naming import parts
from agents.naming.keywords import read_value
from envs import BadInput
from envs.checks.errors import brief
from envs.checks.textfiles import check_format, parse_json, read_text
from kkota import files, migrations
from kkota.reports.pages import command_line
from kkota.training import start
from kkota.training.config import (
    BETWEEN_NAMES,
    BUDGET,
    FREE_ON_RESUME,
    RELEASE,
    Config,
    changed,
    flattened,
    read_setting,
    resolve,
)
from kkota.training.folder import CONFIG_FILE, RunFolder
from kkota.training.objects import PLACEHOLDER, Objects
from kkota.training.places import Places

MOST_SETTINGS = 64
MOST_SEEDS = 100
CURVE_POINTS = 10
STEPS_A_MINUTE = 3_000_000  # roughly, to space the points of a run whose budget is time
FIXED = ("game", "seed", "format")
SHARED_DEFAULTS = ("update", "ppo")
FORMAT = 3
PLAN = "sweep.json"
FREE = tuple(key for key in FREE_ON_RESUME if key not in BUDGET)


def read_values(text: str) -> list[Any]:
    """The values of a `--vary`. A piece like `depth=2` belongs to the name before it."""
    if text.lstrip().startswith(("[", "{", '"', "'")):
        values: list[Any] = read_setting(f"[{text}]")
        return values[0] if len(values) == 1 and isinstance(values[0], list) else values
    pieces = BETWEEN_NAMES.split(text)
    if not all(map(str.strip, pieces)):
        raise BadInput(f"--vary takes values between commas, and one of {brief(text)} is empty")
    return [read_value(piece.strip()) for piece in pieces]


@dataclass(frozen=True)
class Run:
    folder: Path
    config: Config
    objects: Objects
    label: str  # its setting's

    @property
    def parts(self) -> dict[str, parts.NameOrCode]:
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


def _with_sweep_defaults(config: Config) -> Config:
    """One core a run, and enough points for a curve, unless told otherwise."""
    steps = config.steps or int((config.minutes or 0) * STEPS_A_MINUTE)
    gap = max(1, steps // CURVE_POINTS)
    spacing = {} if "curve_steps" in config.model_fields_set else {"curve_steps": gap}
    return config.model_copy(update={"threads": config.threads or 1, **spacing})


def _shown(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _typed(value: Any) -> str:
    """As TOML on one line."""
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}={_typed(inner)}" for key, inner in value.items()) + "}"
    return f"[{','.join(map(_typed, value))}]" if isinstance(value, list) else json.dumps(value)


def _comparable(value: Any) -> Any:
    """An object has the name that a plan stores, and a pool of one agent is that agent."""
    value = Objects().as_text(value)
    if isinstance(value, list):
        return _comparable(value[0]) if len(value) == 1 else list(map(_comparable, value))
    return re.sub(rf"^{PLACEHOLDER} \d+", PLACEHOLDER, value) if isinstance(value, str) else value


def joined_values(earlier: Sequence[Any], given: Sequence[Any], kept: Sequence[Any]) -> list[Any]:
    """Those of `earlier` that are given again or among `kept`, in their order, and then the new."""
    values, new = [], list(given)
    for value in earlier:
        if (same := _comparable(value)) in (others := list(map(_comparable, new))):
            again, objects = new.pop(others.index(same)), Objects()
            objects.as_text(again)
            values.append(again if objects else value)
        elif same in map(_comparable, kept):
            values.append(value)
    return values + new


@dataclass(frozen=True)
class Plan:
    shared: dict[str, Any]  # the config, with the flags' changes
    vary: dict[str, list[Any]]
    seeds: int
    deals: int
    release: int = RELEASE  # when it began, which tells what `pretrained` means
    defaults: dict[str, dict[str, Any]] | None = None  # by section, for every setting

    def _combinations(self, places: Places) -> Iterator[tuple[dict[str, Any], Any, Objects]]:
        """Each with its changes and all its values."""
        for combination in product(*self.vary.values()):
            objects = Objects(places)
            given = migrations.with_format_of(self.release, objects.as_text(self.shared))
            changes = objects.as_text(dict(zip(self.vary, combination, strict=True)))
            yield changes, changed(given, changes), objects

    def with_defaults(self, places: Places) -> "Plan":
        """Those of the first setting. Some depend on the budget or the start, which may vary."""
        if self.defaults is not None:
            return self
        _, values, objects = next(self._combinations(places))
        unset: dict[str, Any] = {section: {} for section in SHARED_DEFAULTS}
        config = start.new_config(values, unset, objects, self.release)
        defaults = config.model_dump(include=set(SHARED_DEFAULTS))
        if "start_from" not in self.vary:  # a start brings its own network
            defaults["network"] = {"gated": config.network.gated}
        return replace(self, defaults=defaults)

    def settings(self, places: Places) -> list[Setting]:
        """A run's folder is relative to the sweep's, and does not depend on the other settings."""
        settings, uses = [], Counter[str]()
        for changes, values, objects in self._combinations(places):
            for section, defaults in (self.defaults or {}).items():
                if isinstance(own := values.get(section, {}), dict):
                    values[section] = defaults | own
            config = _with_sweep_defaults(start.new_config(values, {}, objects, self.release))
            label = ", ".join(f"{key}={_shown(one)}" for key, one in changes.items()) or "as given"
            uses[label] += 1
            label += f" #{uses[label]}" if uses[label] > 1 else ""
            runs, folder = [], Path("runs", files.safe_name(label))
            for seed in range(config.seed, config.seed + self.seeds):
                seeded = resolve(config.model_dump(exclude_none=True) | {"seed": seed})
                runs.append(Run(folder / f"seed-{seed}", seeded, objects, label))
            settings.append(Setting(label, changes, runs))
        return settings

    def command(self) -> str:
        """The one that makes this sweep anew."""
        plain = Objects().as_text(vars(self))
        shared, vary = (
            migrations.with_agents_of(self.release, plain[k]) for k in ("shared", "vary")
        )
        shared = migrations.with_format_of(self.release, shared)
        words = [f"--set={key}={_typed(value)}" for key, value in flattened(shared)]
        for key, values in vary.items():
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
        if found == 1:
            raise BadInput("no release of Kkota wrote its format, 1")
        return TypeAdapter(Plan).validate_python(migrations.sweep_plan(content, found))
    except (BadInput, ValidationError) as error:
        raise BadInput(f"cannot read {path}: {str(error).splitlines()[0]}") from None


def has_trained(run: Path) -> bool:
    return (run / CONFIG_FILE).is_file() and not RunFolder(run).has_agent_of(0)


def check_folder(folder: Path, settings: Sequence[Setting]) -> None:
    """A sweep may gain values and seeds, but each run that it has must be as asked."""
    if not (folder / PLAN).is_file() and not files.is_unused(folder):
        raise BadInput(f"{folder} already exists, and is not a sweep: choose another --out")
    for run in (run for setting in settings for run in setting.runs):
        if has_trained(folder / run.folder):
            saved = RunFolder(folder / run.folder).read_config()
            # Imitation fills in the rules of its deals.
            free = (*FREE, "rules") if run.config.imitate and not run.config.rules else FREE
            for key in start.differences(saved, run.config, free):
                raise BadInput(f"{folder} holds a sweep with other {key}: choose another --out")
