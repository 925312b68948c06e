"""Agents from their names, and any agent as a `Player`."""

import os
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from agents.naming import names, parts
from agents.naming.kinds import KINDS, Kind, kind_of
from agents.naming.parts import NETWORK_ROLES
from agents.outside.adapter import OutsideAgent
from agents.outside.hashing import digest_of, stamp_of
from agents.outside.named_class import NamedClass
from agents.outside.time_limit import made_in_time
from agents.player import Player, way_to_ask
from envs import BadInput, Game, get_game
from envs.checks.errors import brief, unknown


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
    spec = names.parse(os.fspath(name))
    settings = {**spec.settings, **settings}
    wanted = None if game is None else get_game(game)
    kind, rest = kind_of(spec.name, wanted)
    if kind.is_class:
        agent = kind.load(rest, wanted, settings)
        if isinstance(agent, Player) and not agent.seeded:
            agent.reseed(seed)
    else:
        seed = settings.pop("seed", seed)
        settings = parts.grouped(settings, NETWORK_ROLES, ("samples", "temperature"))
        for key in settings.keys() - kind.settings:
            raise unknown(f"setting of {spec.name}", key, (*kind.settings, "seed"))
        agent = _load_and_hash(kind, rest, wanted, settings)
        agent.reseed(seed)
    check_game(agent, spec.name, wanted)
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


def as_player(source: Any, game: Game, move_seconds: float | None = None) -> Player:
    """A name or an object, checked and ready to play `game` in a batch."""
    if isinstance(source, str | os.PathLike):
        spec = names.parse(os.fspath(source))
        if not kind_of(spec.name, game)[0].is_class:
            player: Player = load(source, game.name)
            if player.move_seconds:
                player.move_seconds = move_seconds or player.move_seconds
            return player
        named, first = made_in_time(
            spec.name, move_seconds, partial(NamedClass.first, spec.name, spec.settings)
        )
        check_game(first, spec.name, game)
        player = OutsideAgent(partial(named.make, move_seconds), move_seconds, named.found.scope)
        player.digest, player.portable = named.digest(), True
        return player
    if isinstance(source, type) or not callable(getattr(source, "act", None)):
        raise BadInput(f"{brief(source)} is neither an agent's name nor an object with act(view)")
    check_game(source, type(source).__name__, game)
    if isinstance(source, Player) and way_to_ask(source) == "choose":
        return source
    return OutsideAgent(partial(_itself, source), move_seconds)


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
