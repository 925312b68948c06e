"""The shipped sets of partners, and what agents that were trained for them score."""

import json
from collections.abc import Sequence
from typing import Any

from agents.naming.kinds import ZOO
from agents.naming.loading import load
from agents.player import Player
from envs import Game
from kkota.arena.duplicate import Conditions
from kkota.arena.entrants import Entrant
from kkota.reports.statistics import Interval

CARD = ZOO / "zoo.json"  # benchmarks/zoo_v1.py and zoo_v2.py write it
SETS = ("zoo-v1", "zoo-train", "zoo-v2", "zoo-v2-train")


def card_of(game: Game) -> dict[str, Any]:
    """By partner: its set, its hash, its recipe and what was measured."""
    return dict(json.loads(CARD.read_bytes())[game.name])


def members(name: str, game: Game) -> list[str]:
    return [partner for partner, facts in card_of(game).items() if facts["set"] == name]


def expanded(sources: Any, game: Game) -> Any:
    """With each set's name replaced by its partners."""
    if not isinstance(sources, str | Sequence):
        return sources
    listed = [sources] if isinstance(sources, str) else sources
    groups = (members(one.lower(), game) if str(one).lower() in SETS else [one] for one in listed)
    return [source for group in groups for source in group]


def reference_for(conditions: Conditions, partner: Entrant, opponent: Entrant) -> Interval | None:
    """It holds only for the rules and the opponent that it was measured with."""
    game = conditions.game
    facts = card_of(game).get(partner.source, {})
    if facts.get("sha256") != partner.player.digest:
        return None
    usual = game.rules(conditions.rules) == game.rules(game.fixed_sides)
    for name, score in facts.get("references", {}).items() if usual else ():
        known = load(name, game.name)
        if _identity(known) == _identity(opponent.player):
            return Interval(**score)
    return None


def _identity(player: Player) -> object:
    return type(player), player.digest, getattr(player, "temperature", 0)
