"""From a user's arguments to a checked config and a first checkpoint. Nothing here writes."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from agents.learning.checked import CheckedAlgorithm
from agents.learning.optimiser import trained
from agents.learning.settings import Recipe, called, weighted
from agents.learning.worker import ALGORITHMS, Setup
from agents.naming import names, parts
from agents.naming.kinds import kind_of, weights_file
from agents.naming.loading import as_player
from agents.network import weights
from agents.network.agent import NetworkAgent
from agents.network.growth import can_grow, grown
from agents.network.network import Network
from agents.network.part import Part
from agents.outside.adapter import OutsideAgent
from agents.outside.seeding import seeded_globals
from agents.player import Player
from envs import BadInput, Game, get_game
from envs.checks.errors import brief
from kkota import migrations
from kkota.training.config import (
    AGENT_KEYS,
    FREE_ON_RESUME,
    PART_KEYS,
    RELEASE,
    Config,
    changed,
    find,
    flattened,
    read_values,
    resolve,
)
from kkota.training.dataset import Dataset
from kkota.training.defaults import FINE_TUNING
from kkota.training.folder import Checkpoint, Counters
from kkota.training.objects import Objects
from kkota.training.places import naming_flags, with_parts

DROPPED_FOR_A_STUDENT = 0.15  # the share of its deals, if its teacher knows positions

ConfigSource = str | Path | Mapping[str, Any] | None


def dotted_changes(
    keys: Mapping[str, Any], settings: Mapping[str, Any] | None, rules: Mapping[str, Any] | None
) -> dict[str, Any]:
    """A call's keywords as dotted config keys."""
    given = {dotted_key(key): value for key, value in keys.items() if value is not None}
    return {**(settings or {}), **given, **{f"rules.{k}": v for k, v in (rules or {}).items()}}


def dotted_key(key: str) -> str:
    return PART_KEYS[key][0] if key in PART_KEYS else key


def _saved(name: str, game: str | None, objects: Objects) -> weights.Saved | Network:
    source = objects.resolve(name)
    if isinstance(source, NetworkAgent):
        return source.network
    path = weights_file(with_parts(source)[0], None if game is None else get_game(game))
    if path is None:
        raise BadInput(f"start_from must be pretrained, a run or a saved agent, not {brief(name)}")
    return weights.read(path)


def _named_again(what: object, role: str, saved: str, given: str | None) -> str:
    """The name to go on with. Its file may have moved, and it keeps the saved keywords."""
    if given is None:
        raise parts.unnamed(what, role, saved)
    (old, keywords), (new, changes) = parts.split(role, saved), parts.split(role, given)
    if parts.bare(role, old) != parts.bare(role, new) or keywords | changes != keywords:
        raise BadInput(f"{what} keeps its {role}, {saved}, and cannot take {given}")
    return parts.joined(new, keywords)


def _as_the_teacher(name: str, values: Mapping[str, Any], objects: Objects) -> dict[str, Any]:
    """A student's defaults. Unless rules are given, it learns under its teacher's last run's."""
    source, game = objects.resolve(name), values.get("game") and get_game(values["game"])
    if isinstance(source, NetworkAgent):
        game, known, objective = source.network.game, source.network.trained_rules, source.objective
    elif isinstance(source, str) and (path := network_file(source, game)):
        saved = weights.read(path)
        game, known = saved.game, saved.trained_rules
        objective = saved.facts.get("objective", "points")
    else:
        return {}
    defaults: dict[str, Any] = {"game": game.name, "objective": objective}
    if not (values.get("rules") or values.get("rule_mix")):
        defaults["rule_mix"] = list(known.latest)
    return defaults | {"drop_history": DROPPED_FOR_A_STUDENT * ("drop_history" in known.values)}


def network_file(name: str, game: Game | None) -> Path | None:
    """The weights of an agent with any settings, and with or without search."""
    return weights_file(names.parse(name).name.removeprefix("search:"), game)


def new_config(
    source: ConfigSource, changes: Mapping[str, Any], objects: Objects, release: int = RELEASE
) -> Config:
    values = read_values(find(source)) if isinstance(source, str | Path) else source or {}
    values = changed(values, changes)
    if isinstance(teacher := migrations.with_agents_of(release, values).get("distil"), str):
        values = _as_the_teacher(teacher, values, objects) | values
    name = values.get("start_from")
    if not isinstance(name, str):
        return resolve(values).with_agents_of(release)
    start = _saved(
        migrations.with_agents_of(release, values)["start_from"], values.get("game"), objects
    )
    values = changed(values, {dotted_key(role): v for role, v in with_parts(name)[1].items()})
    config = resolve({"game": start.game.name} | values)
    if config.game != start.game.name:
        raise BadInput(f"{brief(name)} plays {start.game.name}, not {config.game}")
    network, asked = start.settings, config.network.model_dump(exclude_unset=True)
    if not can_grow(start.game, network, network.model_copy(update=asked)):
        # A config of an earlier release may have the sizes of that release's `pretrained`.
        older = migrations.with_agents_of_its_release(values, values.get("format"))
        if older["start_from"] != name:
            return new_config(older, {}, objects, release)
    if network.users_part:
        role, saved = network.users_part
        given = asked.pop(role, None)
        if not isinstance(start, Network):
            if given is None:
                raise parts.unnamed(start.path, role, saved)
            code, keywords = parts.split(role, given)
            given = parts.joined(code, parts.split(role, saved)[1] | keywords)
            network = network.model_copy(update={role: given})
    wanted = network.model_copy(update=asked)
    if not can_grow(start.game, network, wanted):
        raise BadInput(
            f"the network of {brief(name)} cannot be changed so: it is {vars(network)},"
            " and only our own trunk and model can grow, and none can shrink."
            " For another kind of network, use --distil"
        )
    sections: dict[str, Any] = {"network": wanted}
    for section, gentle in FINE_TUNING.items():
        set_here = getattr(config, section).model_dump(exclude_unset=True)
        sections[section] = getattr(config, section).model_copy(update=gentle | set_here)
    return config.model_copy(update=sections).with_agents_of(release)


def resumed_config(
    run: Path, saved: Config, changes: Mapping[str, Any], objects: Objects
) -> Config:
    """A run's folder may be anyone's, so the user's code must be named again."""
    given, places = dict(flattened(changed({}, changes))), objects.places
    named = {
        dotted_key(role): _named_again(
            f"the run {run}", role, name, given.pop(dotted_key(role), None)
        )
        for role, name in saved.users_parts().items()
    }
    saved = resolve(changed(saved.model_dump(exclude_none=True), named))
    values = saved.model_dump(exclude_none=True)
    codes = (parts.split(role, name)[0] for role, name in saved.users_parts().items())
    places.typed |= {code: code for code in codes}
    given, stored = places.adopted(given, values), dict(flattened(values))
    for key in given.keys() & AGENT_KEYS:
        if _is_among(given[key], stored.get(key)):
            del given[key]
    config = resolve(changed(values, given))
    for key in differences(saved, config, FREE_ON_RESUME):
        raise BadInput(
            f"a resumed run keeps its {key}; only {', '.join(FREE_ON_RESUME)} can change."
            " Use --start-from for a new run from its agent"
        )
    for key, name in unnamed_code(config, objects):
        raise BadInput(
            f"the run {run} needs {name} in its {key}, and opening a file runs no code."
            f" If you trust it, add {naming_flags(config, objects.places)}"
        )
    return config


def _is_among(given: Any, stored: Any) -> bool:
    """A pool's other agents need not be named again, and `pretrained` may be that of its day."""
    given, stored = (one if isinstance(one, list) else [one] for one in (given, stored))
    meanings = (migrations.with_agents_of(n + 1, {"pool": given})["pool"] for n in range(RELEASE))
    return bool(given) and any(all(name in stored for name in meant) for meant in meanings)


def unnamed_code(config: Config, objects: Objects) -> Iterator[tuple[str, str]]:
    """The code that only a stored config names, with its key."""
    for role, name in config.users_parts().items():
        if role in parts.NETWORK_ROLES and objects.get(config.start_from):
            continue  # that agent brings it
        if isinstance(objects.code_of(role, name), str) and objects.places.is_unnamed(role, name):
            yield dotted_key(role), objects.places.original(role, name)
    for key, name in config.agents:
        if isinstance(objects.resolve(name), str) and objects.places.is_unnamed(key, name):
            yield key, objects.places.original(key, name)


def differences(old: Config, new: Config, free: Sequence[str]) -> list[str]:
    return [k for k in Config.model_fields if k not in free and getattr(old, k) != getattr(new, k)]


@dataclass(frozen=True)
class Ingredients:
    """A config's code and agents, loaded."""

    network_part: Part | None
    setup: Setup

    @property
    def users_parts(self) -> list[Part]:
        found = self.network_part, self.setup.algorithm, self.setup.reward
        return [part for part in found if part and not part.built_in]

    def close(self) -> None:
        for player in self.setup.players:
            player.close()


def load_ingredients(config: Config, objects: Objects) -> Ingredients:
    """This runs the user's code."""
    found = {}
    start = objects.get(config.start_from)
    for role, name in config.users_parts().items():
        if role in parts.NETWORK_ROLES and isinstance(start, NetworkAgent):
            found[role] = start.network.part
        else:
            found[role] = replace(parts.find(role, objects.code_of(role, name), name), name=name)
    algorithm = found.get("algorithm") or Part.ours(
        "algorithm", config.algorithm, ALGORITHMS[config.algorithm]
    )
    CheckedAlgorithm(algorithm, config, config.imitate is None)
    setup = Setup(config, algorithm, found.get("reward"), _load_players(config, objects))
    return Ingredients(found.get("trunk") or found.get("model"), setup)


def _load_players(recipe: Recipe, objects: Objects) -> list[Player]:
    game = get_game(recipe.game).for_rules(*recipe.rule_sets)
    sources = [objects.resolve(name) for _, name in recipe.agents]
    sources = [weighted(one)[0] if isinstance(one, str) else one for one in sources]
    for name in sources:
        if isinstance(name, str) and not kind_of(names.parse(name).name, game)[0].in_configs:
            raise BadInput(f"exec: and llm: are never taken from a config, so {brief(name)} is not")
    with ExitStack() as stack:
        players = [stack.enter_context(closing(as_player(source, game))) for source in sources]
        for agent, player in zip(recipe.agents, players, strict=True):
            if isinstance(player, OutsideAgent):
                player.renews = False  # it may be slow to make, and an update is short
            try:
                for rules in recipe.rule_sets:
                    player.check_rules(game.rules(rules))
            except BadInput as error:
                raise BadInput(f"{called(*agent)}: {error}") from error
        stack.pop_all()
    return players


def first_checkpoint(
    config: Config, objects: Objects, part: Part | None = None, dataset: Dataset | None = None
) -> Checkpoint:
    rule_sets = [*config.rule_sets, *(dataset.rule_sets if dataset else ())]
    game = get_game(config.game).for_rules(*rule_sets)
    if config.drop_history and not config.network.users_part:
        game = game.versions()[-1]  # whose observation says that the history is missing
    with seeded_globals(np.random.SeedSequence(config.seed)):
        if config.start_from is None:
            network = Network(game, config.network, part, config.seed)
        else:
            start = _saved(config.start_from, config.game, objects)
            network = copy.deepcopy(start) if isinstance(start, Network) else start.network(part)
            game = game.versions()[max(game.version, network.game.version)]
            if network.settings.users_part and game is not network.game:
                raise BadInput(
                    f"these rules need version {game.version} of {game.title}, and only our own"
                    f" trunk and model can grow into it: train {brief(config.start_from)}'s anew"
                )
            network = grown(network, config.network, config.seed, game)
    if not trained(network):
        raise network.part.failure("has no weights to train: all are frozen")
    return Checkpoint(network, {}, Counters())
