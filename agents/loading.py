"""Agents from their names."""

import hashlib
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from agents import names, user_classes
from agents.baselines import GreedyAgent, RandomAgent
from agents.player import Player
from envs import BadInput, Game, get_game
from envs.errors import brief, unknown, whole_number

if TYPE_CHECKING:
    from agents.neural import NetworkAgent

BUILT_IN = ("random", "greedy", "rule", "rlcard", "pretrained", "pretrained-1")
FORMS = (*BUILT_IN, "a run's folder", "FILE.safetensors", "search:AGENT", "douzero:FOLDER")
FORMS_OF_CLASSES = ("FILE.py:Class", "MODULE:Class")
AGENT_FILE = "agent.safetensors"
PRETRAINED = Path(__file__).parent / "pretrained"
SHIPPED = {"pretrained": PRETRAINED, "pretrained-1": PRETRAINED / "release-1"}
MOST_SAMPLES = 100_000


def load(
    name: str | os.PathLike[str], game: str | None = None, seed: int | None = 0, **settings: Any
) -> Any:
    """An agent by name. docs/agents.md lists the names and their settings."""
    if not isinstance(name, str | os.PathLike):
        raise BadInput(f"an agent's name must be text, not {brief(name)}")
    spec = names.parse(os.fspath(name))
    settings = {**spec.settings, **settings}
    wanted = None if game is None else get_game(game)
    if names_class(spec.name):
        agent = user_classes.instantiate(spec.name, settings)
    else:
        seed = settings.pop("seed", seed)
        agent = _load_ours(spec.name, wanted, settings)
        agent.reseed(seed)
    check_game(agent, spec.name, wanted)
    return agent


def names_class(name: str) -> bool:
    return ":" in name and not os.path.exists(name) and not name.startswith(names.PREFIXES)


def check_game(agent: Any, name: str, wanted: Game | None) -> None:
    played = getattr(agent, "game", None)
    played = played.name if isinstance(played, Game) else played
    if wanted is not None and isinstance(played, str) and played != wanted.name:
        raise BadInput(f"the agent {brief(name)} plays {played}, not {wanted.name}")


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
    if os.path.isdir(name) and name.lower() not in BUILT_IN:
        raise BadInput(f"the folder {brief(name)} holds no {AGENT_FILE}")
    return None


def digest_of(*files: Path) -> str:
    digest = hashlib.sha256()
    for file in files:
        digest.update(file.read_bytes())
    return digest.hexdigest()


def _allow(name: str, settings: dict[str, Any], *valid: str) -> None:
    for key in settings:
        if key not in valid:
            raise unknown(f"setting of {name}", key, (*valid, "seed"))


def _number(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= 1e6:
        raise BadInput(f"{name} must be a number from 0 to 1,000,000, not {brief(value)}")
    return float(value)


def _load_network(path: Path, temperature: Any) -> "NetworkAgent":
    from agents import neural, weights

    network, facts, _ = weights.read(path)
    agent = neural.agent_of(network, _number("temperature", temperature))
    agent.digest, agent.objective = digest_of(path), str(facts.get("objective"))
    return agent


def _load_ours(name: str, game: Game | None, settings: dict[str, Any]) -> Player:
    if path := weights_file(name, game):
        _allow(name, settings, "temperature")
        return _load_network(path, settings.get("temperature", 0))
    if name.startswith("search:"):
        from agents import search

        _allow(name, settings, "samples", "temperature")
        base = name.removeprefix("search:")
        if not (path := weights_file(base, game)):
            raise BadInput(f"search needs a network agent, and {brief(base)} is none")
        samples = whole_number("samples", settings.get("samples", search.SAMPLES), 1, MOST_SAMPLES)
        return search.agent_of(_load_network(path, settings.get("temperature", 0)), samples)
    if name.lower() not in BUILT_IN and not name.startswith("douzero:"):
        raise unknown("agent", name, (*FORMS, *FORMS_OF_CLASSES))
    _allow(name, settings)
    if name.lower() == "rule":
        from agents.rule import RuleAgent

        return RuleAgent()
    if name.lower() in ("random", "greedy"):
        return RandomAgent() if name.lower() == "random" else GreedyAgent()
    from agents.douzero_peers import DouZeroAgent, RLCardAgent

    if name.lower() == "rlcard":
        return RLCardAgent()
    agent = DouZeroAgent(Path(name.removeprefix("douzero:")))
    agent.digest = digest_of(*agent.files)
    return agent
