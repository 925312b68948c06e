"""The kinds of agent that a name can stand for: one table, with each kind's loader."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from pydantic import ValidationError

from agents.naming import parts
from agents.naming.keywords import read_keywords
from agents.network.settings import explained
from agents.outside import chat, program
from agents.outside.hashing import digest_of
from agents.outside.importing import find_code, instantiate
from agents.outside.process import MOVE_SECONDS
from agents.player import Player
from agents.search.parameters import SearchParameters
from envs import BadInput, Game
from envs.checks.errors import brief, unknown
from kkota import migrations

PRETRAINED = Path(__file__).parent.parent / "pretrained"
SHIPPED = {
    "pretrained": PRETRAINED / "release-4",
    "pretrained-1": PRETRAINED / "release-1",
    "pretrained-2": PRETRAINED / "release-2",
    "pretrained-3": PRETRAINED / "release-3",
    "pretrained-4": PRETRAINED / "release-4",
    "portable": PRETRAINED / "portable",
    "adaptive": PRETRAINED / "adaptive",
}
ZOO = PRETRAINED / "zoo"
LEVELS = {"easy": "pretrained-1,temperature=8", "medium": "rule", "hard": "pretrained"}
AGENT_FILE = "agent.safetensors"

Settings = Mapping[str, Any]


@dataclass(frozen=True)
class Kind:
    """`load` and `files` get the name without its prefix."""

    forms: tuple[str, ...]  # as a message lists them
    load: Callable[[str, Game | None, Settings], Any]
    settings: tuple[str, ...] = ()
    files: Callable[[str, Game | None], list[Path]] = lambda name, game: []  # its hash covers them
    prefix: str = ""
    is_class: bool = False  # then all settings are its own, and it may be any object with `act`
    runs_code: bool = False  # or sends a key, so that a results file cannot name it
    in_configs: bool = True


def zoo_files(game: Game) -> dict[str, Path]:
    return {f"zoo:{file.stem}": file for file in sorted((ZOO / game.name).glob("*.safetensors"))}


def is_shipped(name: str) -> bool:
    return name.startswith("zoo:") or LEVELS.get(name.lower(), name.lower()) in SHIPPED


def is_ours(name: str) -> bool:
    """No file stands in for such a name: the folder `pretrained` is `./pretrained`."""
    name = name.removeprefix("search:")
    return is_shipped(name) or name.lower() in (*SCRIPTED, *LEVELS)


def shipped_file(name: str, game: Game | None) -> Path:
    if game is None:
        raise BadInput(f'there is a {brief(name)} for each game: say which, as game="sasaki"')
    name = LEVELS.get(name.lower(), name.lower())
    if name in SHIPPED:
        return SHIPPED[name] / f"{game.name}.safetensors"
    if name not in zoo_files(game):
        raise unknown(f"partner in {game.title}", name, zoo_files(game))
    return zoo_files(game)[name]


def weights_file(name: str, game: Game | None) -> Path | None:
    """The saved agent that `name` stands for, if it stands for one."""
    if is_shipped(name):
        return shipped_file(name, game)
    if is_ours(name):
        return None
    if os.path.isfile(name) and not name.lower().endswith((".py", ".onnx")):
        return Path(name)
    if os.path.isfile(os.path.join(name, AGENT_FILE)):
        return Path(name, AGENT_FILE)
    if os.path.isdir(name):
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


def checked_seconds(name: str, seconds: Any) -> float:
    if isinstance(seconds, bool) or not isinstance(seconds, int | float) or not 0 < seconds <= 1e6:
        raise BadInput(f"{name} must be above 0 and at most 1,000,000, not {brief(seconds)}")
    return seconds


# The loaders import what they need, since torch and the kernels are slow to load.


def _network_and_header(name: str, game: Game | None, settings: Settings) -> tuple[Any, Settings]:
    from agents.network import weights
    from agents.network.agent import agent_of

    temperature = _temperature(settings.get("temperature", 0))
    saved = weights.read(*_weights_files(name, game))
    agent = agent_of(parts.network_of(saved, settings), temperature)
    agent.objective, agent.shaped = str(saved.facts.get("objective")), "shaped" in saved.facts
    return agent, saved.facts


def _load_network(name: str, game: Game | None, settings: Settings) -> Any:
    return _network_and_header(name, game, settings)[0]


def _load_search(name: str, game: Game | None, settings: Settings) -> Player:
    from agents.search.agent import agent_of

    given = {key: settings[key] for key in settings.keys() & SearchParameters.model_fields}
    try:
        SearchParameters(**given)  # before the weights, which are slow to load
    except ValidationError as error:
        raise explained(error) from None
    base, header = _network_and_header(name, game, settings)
    return agent_of(base, SearchParameters(**migrations.search_defaults(header) | given))


def _load_onnx(name: str, game: Game | None, settings: Settings) -> Player:
    from agents.portable.agent import OnnxAgent

    return OnnxAgent(Path(name), _temperature(settings.get("temperature", 0)))


def _load_scripted(name: str, game: Game | None, settings: Settings) -> Player:
    player: Player = resolve_name(SCRIPTED[name.lower()])()
    return player


def _load_douzero(name: str, game: Game | None, settings: Settings) -> Player:
    from agents.outside.douzero_peers import DouZeroAgent

    return DouZeroAgent(Path(name))


def _douzero_files(name: str, game: Game | None) -> list[Path]:
    from agents.outside.douzero_peers import checkpoint_files

    return checkpoint_files(Path(name))


def _load_level(name: str, game: Game | None, settings: Settings) -> Any:
    level, *pairs = LEVELS[name.lower()].split(",")
    kind, settings = kind_of(level, game)[0], {**read_keywords(name, pairs), **settings}
    agent = kind.load(level, game, settings)
    agent.digest = digest_of(kind.files(level, game))
    return agent


def _load_program(name: str, game: Game | None, settings: Settings) -> Player:
    seconds = checked_seconds("seconds", settings.get("seconds", MOVE_SECONDS))
    return program.ProgramAgent(
        name, settings.get("copies", 1), seconds, settings.get("pass_env", "")
    )


def _load_chat(name: str, game: Game | None, settings: Settings) -> Player:
    _temperature(settings.get("temperature", 0))
    return chat.ChatAgent(name, **settings)


def _load_sb3(name: str, game: Game | None, settings: Settings) -> Player:
    from agents.outside.sb3 import MaskableAgent

    statistics = str(settings["normalize"]) if "normalize" in settings else None
    agent = MaskableAgent(name, _temperature(settings.get("temperature", 0)), statistics)
    agent.digest = statistics and digest_of([*_sb3_files(name, game), Path(statistics)])
    return agent


def _sb3_files(name: str, game: Game | None) -> list[Path]:
    from agents.outside.sb3 import model_file

    return [model_file(name)]


def _load_class(name: str, game: Game | None, settings: Settings) -> Any:
    return instantiate(find_code(name), settings)


SCRIPTED = {
    "random": "agents.scripted.baselines:RandomAgent",
    "greedy": "agents.scripted.baselines:GreedyAgent",
    "rule": "agents.scripted.rule:RuleAgent",
    # The suites' opponent. A test pins its moves: before `rule` changes them, this needs a copy.
    "rule-1": "agents.scripted.rule:RuleAgent",
    "rlcard": "agents.outside.douzero_peers:RLCardAgent",
}
KINDS = {
    "scripted": Kind(tuple(SCRIPTED), _load_scripted),
    "network": Kind(
        (*SHIPPED, "zoo:NAME", "a run's folder", "FILE.safetensors"),
        _load_network,
        ("temperature", *parts.NETWORK_ROLES),
        _weights_files,
    ),
    "onnx": Kind(("FILE.onnx",), _load_onnx, ("temperature",), lambda name, game: [Path(name)]),
    "search": Kind(
        ("search:AGENT",),
        _load_search,
        (*SearchParameters.model_fields, "temperature", *parts.NETWORK_ROLES),
        _weights_files,
        "search:",
    ),
    "douzero": Kind(("douzero:FOLDER",), _load_douzero, (), _douzero_files, "douzero:"),
    "level": Kind(tuple(LEVELS), _load_level, ("temperature",)),
    "program": Kind(
        ("exec:COMMAND",),
        _load_program,
        ("copies", "seconds", "pass_env"),
        lambda command, game: program.files_of(command),
        "exec:",
        runs_code=True,
        in_configs=False,
    ),
    "chat": Kind(
        ("llm:MODEL,url=URL",),
        _load_chat,
        ("url", "key_env", "retries", "concurrency", *chat.PASSED_ON),
        prefix="llm:",
        runs_code=True,
        in_configs=False,
    ),
    "sb3": Kind(
        ("sb3:FILE",),
        _load_sb3,
        ("temperature", "normalize"),
        _sb3_files,
        "sb3:",
        runs_code=True,
    ),
    "class": Kind(
        ("FILE.py", "FILE.py:Class", "MODULE:Class"), _load_class, is_class=True, runs_code=True
    ),
}
PREFIXES = tuple(kind.prefix for kind in KINDS.values() if kind.prefix)


def is_class_name(name: str) -> bool:
    is_code = name.lower().endswith(".py") or (":" in name and not os.path.exists(name))
    return is_code and not name.startswith(PREFIXES)


def kind_of(name: str, game: Game | None) -> tuple[Kind, str]:
    """The kind, and the name without its prefix. A path that exists is that path."""
    is_folder = os.path.isdir(name) and not is_ours(name)
    if is_folder or weights_file(name, game):
        return KINDS["network"], name
    for kind in KINDS.values():
        if kind.prefix and name.startswith(kind.prefix):
            return kind, name.removeprefix(kind.prefix)
        if name.lower() in kind.forms and ":" not in name and kind is not KINDS["network"]:
            return kind, name
    if is_class_name(name):
        return KINDS["class"], name
    if name.lower().endswith(".onnx"):
        return KINDS["onnx"], name
    raise unknown("agent", name, (form for kind in KINDS.values() for form in kind.forms))


def is_inert(name: str, settings: Settings) -> bool:
    """Whether loading it surely runs no code and sends no key. Asking runs none either."""
    if settings.keys() & parts.NETWORK_ROLES:
        return False
    for kind in KINDS.values():
        if kind.prefix and not kind.runs_code and name.startswith(kind.prefix):
            name = name.removeprefix(kind.prefix)
    is_agent = os.path.isfile(name) or os.path.isfile(os.path.join(name, AGENT_FILE))
    return name.startswith("zoo:") or (not is_class_name(name) and (":" not in name or is_agent))
