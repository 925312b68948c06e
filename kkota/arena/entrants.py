"""Who takes part, and under what conditions. All of it is checked before any play."""

import hashlib
import inspect
import os
import platform
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib import metadata
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from agents import SearchParameters
from agents.naming import names, parts
from agents.naming.kinds import load_built_in
from agents.naming.loading import as_player, load
from agents.naming.parts import NETWORK_ROLES
from agents.outside.ledger import Answers
from agents.outside.text import TextAgent
from agents.outside.time_limit import checked_seconds
from agents.player import Player
from envs import BadInput, Game, get_game
from envs.checks.errors import brief, whole_number
from envs.engine.rng import checked_seed
from kkota.arena.duplicate import Conditions
from kkota.version import VERSION

MOST_AGENTS = 64
MOST_DEALS = 10_000_000
PACKAGES = ("numpy", "numba", "torch", "scipy", "douzero", "rlcard")

Sources = Sequence[Any] | Mapping[str, Any]  # names or objects; or either, by label
Labelled = tuple[str, str, Any]  # a label, the text that results record, and the source


class SavedAgent(NamedTuple):
    """A source whose label and path are never parsed, with its user's parts by role."""

    label: str
    path: Path
    parts: Mapping[str, Any]


class BuiltIn(NamedTuple):
    """A source that no file in the working folder can stand in for."""

    name: str


class Entrant(NamedTuple):
    label: str  # several seeds of one method may share it
    name: str  # the label, numbered if it is shared
    source: str
    player: Player
    fingerprint: object  # changes when the agent does, as far as can be seen

    @property
    def is_named(self) -> bool:
        return not isinstance(self.fingerprint, tuple)

    @property
    def identity(self) -> object:
        """Only a name can be parsed, and so lose its label."""
        return names.parse(self.source)[1:] if self.is_named else self.source, self.fingerprint

    def is_same_as(self, other: "Entrant") -> bool:
        """Whether both were named alike, and so are one agent."""
        return self.is_named and self.identity == other.identity

    def describe(self, answers: Answers | None = None) -> "Entry":
        entry = self.name, self.label, self.source, self.player.digest
        is_text = isinstance(self.player, TextAgent) or (answers and answers.asked)
        return TextEntry(*entry, answers or Answers()) if is_text else Entry(*entry)


@dataclass(frozen=True)
class Entry:
    """An entrant, as results record it."""

    name: str
    label: str
    agent: str
    sha256: str | None

    @property
    def is_object(self) -> bool:
        """Then `agent` is a class's name, which must not be taken for one of ours."""
        name = self.agent
        return name.isidentifier() and not name.islower() and not os.path.exists(name)

    @property
    def argument(self) -> str:
        """As a command line names it."""
        spec = names.parse(self.agent)
        if spec.label == self.label:
            return self.agent
        return f"{self.label}={parts.joined(spec.name, spec.settings)}"


@dataclass(frozen=True)
class TextEntry(Entry):
    answers: Answers


@dataclass(frozen=True)
class Provenance:
    """What someone needs in order to repeat a result."""

    game: str
    rules: dict[str, Any]
    all_rules: dict[str, Any]
    seed: int
    deals: int
    agents: list[Entry]
    versions: dict[str, str]

    @property
    def names(self) -> list[str]:
        return [agent.name for agent in self.agents]


def checked_conditions(game: str, rules: Mapping[str, Any] | None, seed: int) -> Conditions:
    played = get_game(game)
    complete = played.rules(rules or {})
    return Conditions(played, {key: complete[key] for key in rules or {}}, checked_seed(seed))


def checked_deals(deals: int) -> int:
    return whole_number("deals", deals, 2, MOST_DEALS)


def labelled_sources(sources: Sources) -> list[Labelled]:
    if isinstance(sources, str) or not isinstance(sources, Sequence | Mapping):
        raise BadInput(f"agents must be a list, or a dict by label, not {brief(sources)}")
    pairs = sources.items() if isinstance(sources, Mapping) else ((None, s) for s in sources)
    labelled = []
    for label, source in pairs:
        if isinstance(source, SavedAgent):
            named = {role: part for role, part in source.parts.items() if role in NETWORK_ROLES}
            agent = load(source.path, **named)
            text = parts.joined(f"{source.label}={source.path}", _as_text(named))
            labelled.append((source.label, text, agent))
        elif isinstance(source, BuiltIn):
            labelled.append((source.name, source.name, source))
        elif isinstance(source, str | os.PathLike):
            text = os.fspath(source)
            labelled.append((str(label or names.parse(text).label), text, source))
        else:
            labelled.append((str(label or type(source).__name__), type(source).__name__, source))
    return labelled


def _as_text(named: Mapping[str, Any]) -> dict[str, str]:
    return {
        role: code if isinstance(code, str) else parts.name_of(code) for role, code in named.items()
    }


def enter(
    sources: Sources, conditions: Conditions, fewest: int, move_seconds: float | None = None
) -> list[Entrant]:
    return enter_labelled(labelled_sources(sources), conditions, fewest, move_seconds)


def enter_labelled(
    labelled: Sequence[Labelled], conditions: Conditions, fewest: int, move_seconds: float | None
) -> list[Entrant]:
    if not fewest <= len(labelled) <= MOST_AGENTS:
        raise BadInput(f"name from {fewest} to {MOST_AGENTS} agents, not {len(labelled)}")
    if move_seconds is not None:
        checked_seconds("move_seconds", move_seconds)
    uses, entrants = Counter(label for label, *_ in labelled), list[Entrant]()
    taken = {label for label in uses if uses[label] == 1}
    for label, text, source in labelled:
        if isinstance(source, BuiltIn):
            player = load_built_in(source.name, conditions.game, {})
            player.portable = True
        else:
            player = as_player(source, conditions.game, move_seconds)
        player.check_rules(conditions.game.rules(conditions.rules))
        numbered = (f"{label} #{number}" for number in count(1))
        name = label if uses[label] == 1 else next(one for one in numbered if one not in taken)
        taken.add(name)
        named = isinstance(source, str | os.PathLike | BuiltIn)
        fingerprint = player.digest if named else (player.digest, _seen_of(source))
        entrants.append(Entrant(label, name, text, player, fingerprint))
    return entrants


def _seen_of(agent: object) -> object:
    """An object's code, and the settings and weights of ours. Its other state may be a tally."""
    holders = (getattr(holder, "__dict__", {}) for holder in (agent, *type(agent).__mro__))
    methods = [v for holder in holders for v in holder.values() if inspect.isfunction(v)]
    digest = hashlib.sha256()
    for method in methods:
        constants = [c for c in method.__code__.co_consts if isinstance(c, str | int | float)]
        digest.update(
            method.__code__.co_code + ascii((constants, method.__code__.co_names)).encode()
        )
    network: Any = getattr(agent, "network", None)
    for tensor in network.state_dict().values() if hasattr(network, "state_dict") else ():
        digest.update(tensor.detach().cpu().double().numpy().tobytes())
    settings = [getattr(agent, key, None) for key in ("temperature", "samples")]
    if isinstance(search := getattr(agent, "parameters", None), SearchParameters):
        settings += vars(search).values()
    return digest.hexdigest(), [value for value in settings if isinstance(value, int | float)]


def package_versions(game: Game) -> dict[str, str]:
    versions = {"kkota": VERSION, "environment": f"{game.name}-v{game.version}"}
    versions["python"] = platform.python_version()
    for package in PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    return versions


def provenance(conditions: Conditions, deals: int, agents: Sequence[Entry]) -> Provenance:
    game = conditions.game
    return Provenance(
        game=game.name,
        rules=dict(conditions.rules),
        all_rules=dict(game.rules(conditions.rules)),
        seed=conditions.seed,
        deals=deals,
        agents=list(agents),
        versions=package_versions(game),
    )
