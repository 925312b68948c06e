"""Agents from their names, and any agent as a `Player`."""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from agents.naming import names, parts
from agents.naming.kinds import KINDS, Kind, kind_of
from agents.naming.parts import NETWORK_ROLES
from agents.outside.adapter import OutsideAgent, keeps_tables
from agents.outside.child import ChildAgent
from agents.outside.hashing import digest_of, stamp_of
from agents.outside.importing import find_code, instantiate
from agents.player import Player
from envs import GAMES, BadInput, Game, get_game
from envs.checks.errors import brief, unknown

Apart = Callable[[Kind, Mapping[str, Any]], bool]


def load(
    name: str | os.PathLike[str], game: str | None = None, seed: int | None = 0, **settings: Any
) -> Any:
    """An agent by its name, as the command line takes it.

    Args:
        name: Such as `"rule"`, `"pretrained"`, a run's folder, or `"search:pretrained,depth=4"`.
        game: Needed where a name has an agent for each game.
        seed: Of the agent's random choices.
        **settings: The same as those that may follow the name.
    """
    if not isinstance(name, str | os.PathLike):
        raise BadInput(f"an agent's name must be text, not {brief(name)}")
    spec, wanted = names.parse(names.text_of(name)), None if game is None else get_game(game)
    return load_checked(spec.name, {**spec.settings, **settings}, wanted, seed)


def load_checked(
    name: str, settings: dict[str, Any], wanted: Game | None, seed: int | None = 0
) -> Any:
    settings = dict(settings)
    kind, rest = kind_of(name, wanted)
    if is_foreign(kind, settings):
        settings.pop("pass_env", None)  # in this process, it has them all
    if kind.is_class:
        agent = kind.load(rest, wanted, settings)
        if isinstance(agent, Player) and not agent.seeded:
            agent.reseed(seed)
    else:
        seed = settings.pop("seed", seed)
        settings = parts.grouped(settings, NETWORK_ROLES, ("samples", "temperature"))
        for key in settings.keys() - kind.settings:
            raise unknown(f"setting of {name}", key, (*kind.settings, "seed"))
        agent = _load_and_hash(kind, rest, wanted, settings)
        agent.reseed(seed)
    check_game(agent, name, wanted)
    return agent


def check_game(agent: Any, name: str, wanted: Game | None) -> None:
    played = getattr(agent, "game", None)
    played = played.name if isinstance(played, Game) else played
    if wanted is not None and isinstance(played, str) and played != wanted.name:
        raise BadInput(f"the agent {brief(name)} plays {played}, not {wanted.name}")


def _load_and_hash(kind: Kind, name: str, game: Game | None, settings: dict[str, Any]) -> Player:
    """A run may replace its agent at any moment, and the hash must be of the one that was read."""
    while True:
        stamps = list(map(stamp_of, files := kind.files(name, game)))
        agent: Player = kind.load(name, game, settings)
        scope = getattr(getattr(getattr(agent, "network", None), "part", None), "origin", None)
        agent.digest = agent.digest or digest_of(
            [*files, *(scope.sources.values() if scope else ())]
        )
        # Each worker would add its own calls to a text agent's.
        agent.portable = not any(map(callable, settings.values())) and kind is not KINDS["chat"]
        if stamps == list(map(stamp_of, files)):
            return agent


def is_foreign(kind: Kind, settings: Mapping[str, Any]) -> bool:
    """Whether it is anyone's code, and no network of ours."""
    return kind.is_class or kind is KINDS["sb3"]


def runs_users_code(kind: Kind, settings: Mapping[str, Any]) -> bool:
    return is_foreign(kind, settings) or bool(settings.keys() & NETWORK_ROLES)


def as_player(
    source: Any, game: Game, move_seconds: float | None = None, apart: Apart = is_foreign
) -> Player:
    """A name or an object, checked and ready to play `game` in a batch.

    A name for which `apart` holds plays in a child process.
    """
    if isinstance(source, str | os.PathLike):
        _, name, settings = names.parse(names.text_of(source))
        kind = kind_of(name, game)[0]
        # Another process has neither the caller's main module nor a game that it registered.
        if apart(kind, settings) and not name.startswith("__main__:") and game.name in GAMES:
            return ChildAgent(name, settings, game, move_seconds)
        if not kind.is_class:
            player: Player = load_checked(name, settings, game)
            player.move_seconds = player.move_seconds and (move_seconds or player.move_seconds)
            return player
        settings.pop("pass_env", None)
        player = OutsideAgent(
            partial(instantiate, found := find_code(name), settings), move_seconds
        )
        check_game(player.instance(0), name, game)
        player.digest = digest_of(list(found.scope.sources.values()))
        return player
    if isinstance(source, type) or not callable(getattr(source, "act", None)):
        raise BadInput(f"{brief(source)} is neither an agent's name nor an object with act(view)")
    check_game(source, type(source).__name__, game)
    if isinstance(source, Player) and keeps_tables(source):
        if source.move_seconds:  # it keeps its own limit
            source.move_seconds = move_seconds or source.move_seconds
        return source
    return OutsideAgent(partial(_itself, source), move_seconds)


def _itself(agent: Any) -> Any:
    return agent


def seat_opponents(
    sources: Sequence[Any], game: Game, rules: Mapping[str, Any], apart: Apart = is_foreign
) -> list[Player]:
    """A player for each other seat, in the order of play. One source may take them all."""
    others = game.seats - 1
    if len(sources) not in (1, others):
        raise BadInput(f"name one opponent, or {others}: one for each other seat, in order of play")
    players = [as_player(source, game, None, apart) for source in sources]
    for player in players:
        player.check_rules(rules)
    return players * (others // len(players))
