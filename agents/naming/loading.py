"""Agents from their names, and any agent as a `Player`."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from agents.naming import names, parts
from agents.naming.kinds import kind_of
from agents.naming.parts import NETWORK_ROLES
from agents.outside.adapter import OutsideAgent
from agents.player import Player
from envs import BadInput, Game, get_game
from envs.checks.errors import brief, unknown


def load(
    name: str | os.PathLike[str], game: str | None = None, seed: int | None = 0, **settings: Any
) -> Any:
    """An agent by name. docs/agents.md lists the names and their settings."""
    if not isinstance(name, str | os.PathLike):
        raise BadInput(f"an agent's name must be text, not {brief(name)}")
    spec = names.parse(os.fspath(name))
    settings = {**spec.settings, **settings}
    wanted = None if game is None else get_game(game)
    kind, rest = kind_of(spec.name, wanted)
    if kind.runs_code:
        agent = kind.load(rest, wanted, settings)
    else:
        seed = settings.pop("seed", seed)
        settings = parts.grouped(settings, NETWORK_ROLES, kind.settings)
        for key in settings.keys() - kind.settings:
            raise unknown(f"setting of {spec.name}", key, (*kind.settings, "seed"))
        agent = kind.load(rest, wanted, settings)
        agent.digest = digest_of([*kind.files(rest, wanted), *parts.files_of(settings)])
        agent.portable = not any(map(callable, settings.values()))
        agent.reseed(seed)
    check_game(agent, spec.name, wanted)
    return agent


def check_game(agent: Any, name: str, wanted: Game | None) -> None:
    played = getattr(agent, "game", None)
    played = played.name if isinstance(played, Game) else played
    if wanted is not None and isinstance(played, str) and played != wanted.name:
        raise BadInput(f"the agent {brief(name)} plays {played}, not {wanted.name}")


def digest_of(files: Sequence[Path]) -> str | None:
    return hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest() if files else None


def as_player(source: Any, game: Game, move_seconds: float | None = None) -> Player:
    """A name or an object, checked and ready to play `game` in a batch."""
    if isinstance(source, str | os.PathLike):
        player: Player = load(source, game.name)
        kind, rest = kind_of(names.parse(os.fspath(source)).name, game)
        if kind.runs_code:
            player = OutsideAgent(partial(load, source), move_seconds)
            player.digest, player.portable = digest_of(kind.files(rest, game)), True
        return player
    if isinstance(source, type) or not callable(getattr(source, "act", None)):
        raise BadInput(f"{brief(source)} is neither an agent's name nor an object with act(view)")
    check_game(source, type(source).__name__, game)
    ours = isinstance(source, Player) and type(source).act is Player.act
    return source if ours else OutsideAgent(partial(_itself, source), move_seconds)


def _itself(agent: Any) -> Any:
    return agent


def seat_opponents(sources: Sequence[Any], game: Game, rules: Mapping[str, Any]) -> list[Player]:
    """A player for each other seat, in the order of play. One source may take them all."""
    others = game.seats - 1
    if len(sources) not in (1, others):
        raise BadInput(f"name one opponent, or {others}: one for each other seat, in order of play")
    players = [as_player(source, game) for source in sources]
    for player in players:
        player.check_rules(rules)
    return players * (others // len(players))
