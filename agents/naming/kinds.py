"""The kinds of agent that a name can stand for: one table, with each kind's loader."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from agents.naming import parts
from agents.outside.user_classes import find_code, instantiate
from agents.player import Player
from envs import BadInput, Game
from envs.checks.errors import brief, unknown, whole_number

PRETRAINED = Path(__file__).parent.parent / "pretrained"
SHIPPED = {"pretrained": PRETRAINED, "pretrained-1": PRETRAINED / "release-1"}
AGENT_FILE = "agent.safetensors"
MOST_SAMPLES = 100_000

Settings = Mapping[str, Any]


@dataclass(frozen=True)
class Kind:
    """`load` and `files` get the name without its prefix."""

    forms: tuple[str, ...]  # as a message lists them
    load: Callable[[str, Game | None, Settings], Any]
    settings: tuple[str, ...] = ()
    files: Callable[[str, Game | None], list[Path]] = lambda name, game: []  # its hash covers them
    prefix: str = ""
    runs_code: bool = False  # then all settings are its own, and it may be any object with `act`


def weights_file(name: str, game: Game | None) -> Path | None:
    """The saved agent that `name` stands for, if it stands for one."""
    if os.path.isfile(name):
        return Path(name)
    if os.path.isfile(os.path.join(name, AGENT_FILE)):
        return Path(name, AGENT_FILE)
    if name.lower() in SHIPPED:
        if game is None:
            raise BadInput('there is a pretrained agent for each game: say which, as game="sasaki"')
        return SHIPPED[name.lower()] / f"{game.name}.safetensors"
    if os.path.isdir(name) and name.lower() not in SCRIPTED:
        raise BadInput(f"the folder {brief(name)} holds no {AGENT_FILE}")
    return None


def _weights_files(name: str, game: Game | None) -> list[Path]:
    if path := weights_file(name, game):
        return [path]
    raise BadInput(f"search needs a network agent, and {brief(name)} is none")


def _temperature(value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= 1e6:
        raise BadInput(f"temperature must be a number from 0 to 1,000,000, not {brief(value)}")
    return float(value)


# The loaders import what they need, since torch and the kernels are slow to load.


def _load_network(name: str, game: Game | None, settings: Settings) -> Any:
    from agents.model import neural, weights

    temperature = _temperature(settings.get("temperature", 0))
    saved = weights.read(*_weights_files(name, game))
    agent = neural.agent_of(parts.network_of(saved, settings), temperature)
    agent.objective = str(saved.facts.get("objective"))
    return agent


def _load_search(name: str, game: Game | None, settings: Settings) -> Player:
    from agents.model import search

    samples = whole_number("samples", settings.get("samples", search.SAMPLES), 1, MOST_SAMPLES)
    return search.agent_of(_load_network(name, game, settings), samples)


def _load_scripted(name: str, game: Game | None, settings: Settings) -> Player:
    player: Player = resolve_name(SCRIPTED[name.lower()])()
    return player


def _load_douzero(name: str, game: Game | None, settings: Settings) -> Player:
    from agents.outside.douzero_peers import DouZeroAgent

    return DouZeroAgent(Path(name))


def _douzero_files(name: str, game: Game | None) -> list[Path]:
    from agents.outside.douzero_peers import checkpoint_files

    return checkpoint_files(Path(name))


def _load_class(name: str, game: Game | None, settings: Settings) -> Any:
    return instantiate(find_code(name), settings)


SCRIPTED = {
    "random": "agents.scripted.baselines:RandomAgent",
    "greedy": "agents.scripted.baselines:GreedyAgent",
    "rule": "agents.scripted.rule:RuleAgent",
    "rlcard": "agents.outside.douzero_peers:RLCardAgent",
}
KINDS = {
    "scripted": Kind(tuple(SCRIPTED), _load_scripted),
    "network": Kind(
        (*SHIPPED, "a run's folder", "FILE.safetensors"),
        _load_network,
        ("temperature", *parts.NETWORK_ROLES),
        _weights_files,
    ),
    "search": Kind(
        ("search:AGENT",),
        _load_search,
        ("samples", "temperature", *parts.NETWORK_ROLES),
        _weights_files,
        "search:",
    ),
    "douzero": Kind(("douzero:FOLDER",), _load_douzero, (), _douzero_files, "douzero:"),
    "class": Kind(("FILE.py:Class", "MODULE:Class"), _load_class, runs_code=True),
}
PREFIXES = tuple(kind.prefix for kind in KINDS.values() if kind.prefix)


def kind_of(name: str, game: Game | None) -> tuple[Kind, str]:
    """The kind, and the name without its prefix. Text that names an existing path is that path."""
    if weights_file(name, game):
        return KINDS["network"], name
    for kind in KINDS.values():
        if kind.prefix and name.startswith(kind.prefix):
            return kind, name.removeprefix(kind.prefix)
    if name.lower() in SCRIPTED or ":" in name:
        return KINDS["class" if ":" in name else "scripted"], name
    raise unknown("agent", name, (form for kind in KINDS.values() for form in kind.forms))
