"""From a user's arguments to a checked config and a first checkpoint. Nothing here writes."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from agents import weights
from agents.loading import weights_file
from agents.network import Network
from envs import BadInput, get_game
from envs.errors import brief
from kkota.training.config import Config, changed, find, read_values, resolve
from kkota.training.folder import Checkpoint, Counters

FREE_ON_RESUME = ("minutes", "steps", "threads", "device", "precision", "checkpoint_seconds")


def _saved_network(name: str, game: str | None) -> Network:
    path = weights_file(name, None if game is None else get_game(game))
    if path is None:
        raise BadInput(f"start_from must be pretrained, a run or a saved agent, not {brief(name)}")
    return weights.read(path)[0]


def new_config(source: str | Path | Mapping[str, Any] | None, changes: Mapping[str, Any]) -> Config:
    values = read_values(find(source)) if isinstance(source, str | Path) else source or {}
    values = changed(values, changes)
    name = values.get("start_from")
    if isinstance(name, str):
        network = _saved_network(name, values.get("game"))
        saved, asked = network.settings.model_dump(), values.get("network", {})
        values.setdefault("game", network.game.name)
        if get_game(values["game"]) is not network.game:
            raise BadInput(f"{brief(name)} plays {network.game.name}, not {values['game']}")
        if (
            any(key.startswith("network") for key in changes)
            and resolve(values | {"network": saved | asked}).network != network.settings
        ):
            raise BadInput(f"the network of {brief(name)} cannot be changed: it is {saved}")
        values["network"] = saved
    return resolve(values)


def resumed_config(saved: Config, changes: Mapping[str, Any]) -> Config:
    config = resolve(changed(saved.model_dump(exclude_none=True), changes))
    for key in Config.model_fields:
        if key not in FREE_ON_RESUME and getattr(config, key) != getattr(saved, key):
            raise BadInput(
                f"a resumed run keeps its {key}; only {', '.join(FREE_ON_RESUME)} can change."
                " Use --start-from for a new run from its agent"
            )
    return config


def first_checkpoint(config: Config) -> Checkpoint:
    if config.start_from is not None:
        return Checkpoint(_saved_network(config.start_from, config.game), {}, Counters())
    network = Network(get_game(config.game), config.network)
    network.initialise(config.seed)
    return Checkpoint(network, {}, Counters())
