"""Saved agents: safetensors files, which run no code when loaded."""

import json
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from pydantic import ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from agents.model.network import Network
from agents.model.settings import NetworkSettings
from envs import BadInput, get_game
from envs.checks.errors import NewerFormat
from envs.checks.textfiles import check_format, parse_json

FORMAT = 1
KEY = "kkota"  # one key of JSON, since the order of several would vary between saves
LARGEST_FILE = 4 << 30


def to_bytes(network: Network, facts: Mapping[str, Any], extra: Mapping[str, Tensor] = {}) -> bytes:
    """`facts` say how it was trained. Tensors in `extra` need a slash in their names."""
    header = {
        "format": FORMAT,
        "game": network.game.name,
        "game_version": network.game.version,
        "network": network.settings.model_dump(),
        **facts,
    }
    tensors = {name: value.cpu().contiguous() for name, value in network.state_dict().items()}
    tensors.update(extra)
    return save(tensors, {KEY: json.dumps({**header, "checksum": _checksum(header, tensors)})})


def _checksum(header: Mapping[str, Any], tensors: Mapping[str, Tensor]) -> int:
    """safetensors alone would not notice a flipped bit."""
    checksum = zlib.crc32(json.dumps(header, sort_keys=True).encode())
    for name in sorted(tensors):
        checksum = zlib.crc32(tensors[name].flatten().view(torch.uint8).numpy().data, checksum)
    return checksum


def read(path: Path) -> tuple[Network, dict[str, Any], dict[str, Tensor]]:
    """The network, the file's facts, and its extra tensors."""
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise BadInput(f"it is larger than the limit of {LARGEST_FILE:,} bytes")
        with safe_open(path, "pt") as file:
            facts = parse_json((file.metadata() or {}).get(KEY, "null"))
            if not isinstance(facts, dict):
                raise BadInput("Kkota did not save it")
            check_format("it", facts.get("format"), FORMAT)
            tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
        if facts.pop("checksum", None) != _checksum(facts, tensors):
            raise BadInput("it is damaged: its checksum is wrong")
        extra = {name: tensors.pop(name) for name in list(tensors) if "/" in name}
        return _network_of(facts, tensors), facts, extra
    except (SafetensorError, ValidationError) as error:
        cause = f"it is damaged, or no saved agent ({str(error).splitlines()[0][:100]})"
    except NewerFormat as error:
        raise NewerFormat(f"cannot load {path}: {error}") from None
    except (OSError, BadInput) as error:
        cause = getattr(error, "strerror", None) or str(error)
    raise BadInput(f"cannot load {path}: {cause}")


def _network_of(facts: dict[str, Any], tensors: dict[str, Tensor]) -> Network:
    game = get_game(facts.get("game", ""))
    if facts.get("game_version") not in range(game.version + 1):
        raise NewerFormat(f"it is for a newer version of {game.title}: upgrade Kkota")
    network = Network(game, NetworkSettings.model_validate(facts.get("network")))
    expected = {name: (value.shape, value.dtype) for name, value in network.state_dict().items()}
    if {name: (value.shape, value.dtype) for name, value in tensors.items()} != expected:
        raise BadInput("its tensors do not fit the network that it describes")
    if not all(torch.isfinite(value).all() for value in tensors.values()):
        raise BadInput("some of its weights are not finite")
    network.load_state_dict(tensors)
    return network
