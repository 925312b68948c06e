"""Who takes part, and under what conditions."""

import os
import platform
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from importlib import metadata
from typing import Any, NamedTuple

from agents.naming import names, parts
from agents.naming.kinds import LEVELS, PREFIXES, is_class_name, is_ours
from agents.naming.parts import NETWORK_ROLES
from agents.outside.adapter import OutsideAgent
from agents.outside.ledger import Answers
from agents.outside.program import ProgramAgent
from agents.outside.text import TextAgent
from agents.player import Player
from envs import Game, get_game
from envs.checks.errors import whole_number
from envs.engine.rng import checked_seed
from kkota.arena.duplicate import Conditions
from kkota.arena.schedule import Schedule
from kkota.version import VERSION

MOST_DEALS = 10_000_000
INDIFFERENT = ("copies", "seconds", "pass_env", "concurrency", "key_env", "service_tier")
PACKAGES = ("numpy", "numba", "torch", "scipy", "douzero", "rlcard")


class Entrant(NamedTuple):
    label: str  # several seeds of one method may share it
    name: str  # the label, numbered if it is shared
    source: str
    origin: object  # of an object that `agents.load` made. It is unpickled before the player
    player: Player
    seen: object = None  # of an object, what can be seen of it. A named agent has its digest
    fault: str | None = None  # why it could not be loaded
    path: str | None = None  # where its weights were found
    unseen_rules: Mapping[str, Any] = {}
    former_digest: str | None = None  # as release 2 had it, where that differs
    token: str = ""  # what the store knows it by

    @property
    def identity(self) -> object:
        if self.seen is None:
            return identity_of(self.source, self.player.digest)
        return self.label, self.source, self.player.digest, self.seen

    @property
    def is_ours(self) -> bool:
        return self.seen is None and not isinstance(self.player, OutsideAgent | ProgramAgent)

    def is_same_as(self, other: "Entrant") -> bool:
        """Whether both were named alike, and so are one agent."""
        named = self.seen is None and self.identity == other.identity
        return named and names.parse(self.source)[1:] == names.parse(other.source)[1:]

    def describe(self, answers: Answers) -> "Entry":
        entry = self.name, self.label, self.source, self.player.digest
        unseen = dict(self.unseen_rules)
        if isinstance(self.player, TextAgent) or answers.asked:
            return TextEntry(*entry, answers, unseen_rules=unseen)
        return Entry(*entry, unseen_rules=unseen)


def identity_of(source: str, digest: str | None) -> object:
    """Of a named agent: all that decides its moves, and not where its files lie."""
    _, name, settings = names.parse(source)
    prefix = next((prefix for prefix in PREFIXES if name.startswith(prefix)), "")
    if prefix == "exec:":
        words = re.sub(r"""[^\s"']*[/\\]""", "", name)
    elif digest and not is_ours(name):
        words = prefix + (name.rpartition(":")[2] if is_class_name(name) else "")
    else:
        words = prefix + LEVELS.get(name.lower(), "" if digest else name.removeprefix(prefix))
    parts_of_names = {k: os.path.basename(v) for k, v in settings.items() if k in NETWORK_ROLES}
    decisive = {k: v for k, v in (settings | parts_of_names).items() if k not in INDIFFERENT}
    return words, sorted(decisive.items()), digest


@dataclass(frozen=True)
class Entry:
    """An entrant, as results record it."""

    name: str
    label: str
    agent: str
    sha256: str | None
    unseen_rules: dict[str, Any] = field(default_factory=dict, kw_only=True)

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
class Failure(Entry):
    """An entrant that was withdrawn."""

    reason: str
    deal: dict[str, Any] | None  # up to the move that it failed on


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
    failed: list[Failure] = field(default_factory=list, kw_only=True)
    series: int | None = field(default=None, kw_only=True)

    @property
    def names(self) -> list[str]:
        return [agent.name for agent in self.agents]


def checked_conditions(game: str, rules: Mapping[str, Any] | None, seed: int) -> Conditions:
    played = get_game(game, rules)
    complete, named = played.versions()[-1].rules(rules or {}), played.spelled_out(rules or {})
    return Conditions(played, {key: complete[key] for key in named}, checked_seed(seed))


def checked_deals(deals: int) -> int:
    return whole_number("deals", deals, 2, MOST_DEALS)


def package_versions(game: Game) -> dict[str, str]:
    versions = {"kkota": VERSION, "environment": f"{game.name}-v{game.version}"}
    versions["python"] = platform.python_version()
    for package in PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    return versions


def provenance(
    conditions: Conditions, schedule: Schedule, agents: Sequence[Entry], failed: Sequence[Failure]
) -> Provenance:
    game = conditions.game
    return Provenance(
        game=game.name,
        rules=dict(conditions.rules),
        all_rules=dict(game.rules(conditions.rules)),
        seed=conditions.seed,
        deals=schedule.deals,
        series=schedule.series,
        agents=list(agents),
        versions=package_versions(game),
        failed=list(failed),
    )
