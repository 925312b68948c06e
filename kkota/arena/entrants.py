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

from agents.naming import names
from agents.naming.loading import as_player, load
from agents.naming.parts import NETWORK_ROLES
from agents.player import Player
from envs import BadInput, get_game
from envs.checks.errors import brief, whole_number
from envs.kernels.rng import checked_seed
from kkota.arena.duplicate import Conditions
from kkota.version import VERSION

MOST_AGENTS = 64
MOST_DEALS = 10_000_000
PACKAGES = ("numpy", "numba", "torch", "scipy", "douzero", "rlcard")

Sources = Sequence[Any] | Mapping[str, Any]  # names or objects; or either, by label


class SavedAgent(NamedTuple):
    """A source whose label and path are never parsed, with its user's parts by role."""

    label: str
    path: Path
    parts: Mapping[str, Any]


class Entrant(NamedTuple):
    label: str  # several seeds of one method may share it
    name: str  # the label, numbered if it is shared
    source: str
    player: Player
    fingerprint: object  # changes when the agent does, as far as can be seen

    def is_same_as(self, other: "Entrant") -> bool:
        """Whether both were named alike, and so are one agent."""
        both_named = (
            not isinstance(self.fingerprint, tuple) and self.fingerprint == other.fingerprint
        )
        return both_named and names.parse(self.source)[1:] == names.parse(other.source)[1:]

    def describe(self) -> "Entry":
        return Entry(self.name, self.label, self.source, self.player.digest)


@dataclass(frozen=True)
class Entry:
    """An entrant, as results record it."""

    name: str
    label: str
    agent: str
    sha256: str | None


@dataclass(frozen=True)
class Facts:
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


def _labelled(sources: Sources) -> list[tuple[str, str, Any]]:
    if isinstance(sources, str) or not isinstance(sources, Sequence | Mapping):
        raise BadInput(f"agents must be a list, or a dict by label, not {brief(sources)}")
    pairs = sources.items() if isinstance(sources, Mapping) else ((None, s) for s in sources)
    labelled = []
    for label, source in pairs:
        if isinstance(source, SavedAgent):
            named = {role: part for role, part in source.parts.items() if role in NETWORK_ROLES}
            agent = load(source.path, **named)
            labelled.append((source.label, f"{source.label}={source.path}", agent))
        elif isinstance(source, str | os.PathLike):
            text = os.fspath(source)
            labelled.append((str(label or names.parse(text).label), text, source))
        else:
            labelled.append((str(label or type(source).__name__), type(source).__name__, source))
    return labelled


def enter(
    sources: Sources, conditions: Conditions, fewest: int, move_seconds: float | None
) -> list[Entrant]:
    labelled = _labelled(sources)
    if not fewest <= len(labelled) <= MOST_AGENTS:
        raise BadInput(f"name from {fewest} to {MOST_AGENTS} agents, not {len(labelled)}")
    if move_seconds is not None and not (
        isinstance(move_seconds, int | float) and 0 < move_seconds <= 1e6
    ):
        raise BadInput(
            f"move_seconds must be above 0 and at most 1,000,000, not {brief(move_seconds)}"
        )
    uses, entrants = Counter(label for label, *_ in labelled), list[Entrant]()
    taken = {label for label in uses if uses[label] == 1}
    for label, text, source in labelled:
        player = as_player(source, conditions.game, move_seconds)
        player.check_rules(conditions.game.rules(conditions.rules))
        numbered = (f"{label} #{number}" for number in count(1))
        name = label if uses[label] == 1 else next(one for one in numbered if one not in taken)
        taken.add(name)
        named = isinstance(source, str | os.PathLike)
        fingerprint = player.digest if named else (player.digest, _seen_of(source))
        entrants.append(Entrant(label, name, text, player, fingerprint))
    return entrants


def _seen_of(agent: object) -> object:
    """An object's code, and the settings and weights of ours. Its other state may be a tally."""
    methods = [
        v for kind in type(agent).__mro__ for v in vars(kind).values() if inspect.isfunction(v)
    ]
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
    return digest.hexdigest(), [value for value in settings if isinstance(value, int | float)]


def provenance(conditions: Conditions, deals: int, entrants: Sequence[Entrant]) -> Facts:
    game = conditions.game
    versions = {"kkota": VERSION, "environment": f"{game.name}-v{game.version}"}
    versions["python"] = platform.python_version()
    for package in PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    return Facts(
        game=game.name,
        rules=dict(conditions.rules),
        all_rules=dict(game.rules(conditions.rules)),
        seed=conditions.seed,
        deals=deals,
        agents=[entrant.describe() for entrant in entrants],
        versions=versions,
    )
