"""From a user's arguments to a checked config and a first checkpoint. Nothing here writes."""

import copy
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from agents.model import weights
from agents.model.network import Network
from agents.model.neural import NetworkAgent
from agents.naming.kinds import weights_file
from envs import BadInput, get_game
from envs.checks.errors import brief
from kkota.training.config import Config, changed, find, read_values, resolve
from kkota.training.folder import Checkpoint, Counters
from kkota.training.objects import Objects

FREE_ON_RESUME = ("minutes", "steps", "threads", "device", "precision", "checkpoint_seconds")
# The defaults are for a start from scratch, and would first undo what a trained agent knows.
FINE_TUNING = {"update": {"learning_rate": 2e-4}, "ppo": {"entropy": 0.02}}


def _saved_network(name: str, game: str | None, objects: Objects) -> Network:
    source = objects.resolve(name)
    if isinstance(source, NetworkAgent):
        return copy.deepcopy(source.network)
    path = weights_file(name, None if game is None else get_game(game))
    if path is None:
        raise BadInput(f"start_from must be pretrained, a run or a saved agent, not {brief(name)}")
    return weights.read(path)[0]


def new_config(
    source: str | Path | Mapping[str, Any] | None, changes: Mapping[str, Any], objects: Objects
) -> Config:
    values = read_values(find(source)) if isinstance(source, str | Path) else source or {}
    values = changed(values, changes)
    name = values.get("start_from")
    if not isinstance(name, str):
        return resolve(values)
    network = _saved_network(name, values.get("game"), objects)
    config = resolve({"game": network.game.name} | values)
    if config.game != network.game.name:
        raise BadInput(f"{brief(name)} plays {network.game.name}, not {config.game}")
    saved = network.settings.model_dump()
    if not config.network.model_dump(exclude_unset=True).items() <= saved.items():
        raise BadInput(f"the network of {brief(name)} cannot be changed: it is {saved}")
    sections = {"network": network.settings}
    for section, gentle in FINE_TUNING.items():
        given = getattr(config, section)
        sections[section] = given.model_copy(update=gentle | given.model_dump(exclude_unset=True))
    return config.model_copy(update=sections)


def resumed_config(saved: Config, changes: Mapping[str, Any]) -> Config:
    config = resolve(changed(saved.model_dump(exclude_none=True), changes))
    for key in Config.model_fields:
        if key not in FREE_ON_RESUME and getattr(config, key) != getattr(saved, key):
            raise BadInput(
                f"a resumed run keeps its {key}; only {', '.join(FREE_ON_RESUME)} can change."
                " Use --start-from for a new run from its agent"
            )
    return config


def first_checkpoint(config: Config, objects: Objects) -> Checkpoint:
    if config.start_from is not None:
        return Checkpoint(_saved_network(config.start_from, config.game, objects), {}, Counters())
    network = Network(get_game(config.game), config.network)
    network.initialise(config.seed)
    return Checkpoint(network, {}, Counters())
