"""Saved agents: safetensors files, which run no code when loaded."""

import json
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pydantic import TypeAdapter, ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from agents import encoders
from agents.network.network import Network
from agents.network.part import Part
from agents.network.settings import NetworkSettings
from agents.network.trained_rules import TrainedRules
from envs import BadInput, Game, get_game
from envs.checks.errors import NewerFormat, brief, within_memory
from envs.checks.textfiles import check_format, parse_json
from kkota import migrations

FORMAT = 4
KEY = "kkota"  # one key of JSON, since the order of several would vary between saves
SHIPPED = Path(__file__).resolve().parent.parent / "pretrained"
LARGEST_FILE = 4 << 30
_VALUES, _RULE_SETS = TypeAdapter(dict[str, list[Any]]), TypeAdapter(list[dict[str, Any]])


def to_bytes(
    network: Network, facts: Mapping[str, Any], extra: Mapping[str, Tensor] = {}, half: bool = False
) -> bytes:
    """`facts` say how it was trained. Tensors in `extra` need a slash in their names.

    With `half`, each parameter that fits is rounded to 16 bits. It is read back as float32.
    """
    header = {
        "format": FORMAT,
        "game": network.game.name,
        "game_version": network.game.version,
        "network": network.settings.model_dump(),
        "logit_scale": network.logit_scale,
        "trained_rules": network.trained_rules.values,
        **facts,
    }
    tensors = {
        name: value.cpu().contiguous().clone() for name, value in network.state_dict().items()
    }
    for name, _ in network.named_parameters() if half else ():
        if tensors[name].dtype == torch.float32 and tensors[name].half().isfinite().all():
            tensors[name] = tensors[name].half()
    tensors.update(extra)
    # safetensors panics if it runs out of memory, where this raises.
    np.empty(2 * sum(value.nbytes for value in tensors.values()), np.uint8)
    return save(tensors, {KEY: json.dumps({**header, "checksum": _checksum(header, tensors)})})


def _checksum(header: Mapping[str, Any], tensors: Mapping[str, Tensor]) -> int:
    """safetensors alone would not notice a flipped bit."""
    checksum = zlib.crc32(json.dumps(header, sort_keys=True).encode())
    for name in sorted(tensors):
        checksum = zlib.crc32(tensors[name].flatten().view(torch.uint8).numpy().data, checksum)
    return checksum


@dataclass(frozen=True)
class Saved:
    """A file's content. Reading it has run no code."""

    path: Path
    game: Game
    settings: NetworkSettings
    facts: dict[str, Any]
    tensors: dict[str, Tensor]
    extra: dict[str, Tensor]
    trained_rules: TrainedRules

    def network(self, part: Part | None = None) -> Network:
        """`part` is the class that `settings.users_part` names."""
        settings = self.settings.model_copy(update={part.role: part.name} if part else {})
        with within_memory(f"the network of {self.path}"):
            network = Network(self.game, settings, part)
        for tensors in (self.tensors, self.extra):
            migrations.rename_tensors(tensors, network.state_dict())
        for name, value in network.named_parameters():
            if self.tensors.get(name, value).dtype == torch.float16:
                self.tensors[name] = self.tensors[name].to(value.dtype)
        expected, found = (
            {name: (tuple(value.shape), value.dtype) for name, value in tensors.items()}
            for tensors in (network.state_dict(), self.tensors)
        )
        if found != expected and part:
            name = min(name for name, _ in expected.items() ^ found.items())
            ours, theirs = (side.get(name, ["missing"])[0] for side in (expected, found))
            difference = f"{name} is {ours} in the class, and {theirs} in the file"
            raise part.failure(f"does not fit {self.path}: {difference}")
        if found != expected:
            raise BadInput(f"cannot load {self.path}: its tensors do not fit its network")
        network.load_state_dict(self.tensors)
        network.logit_scale = float(self.facts["logit_scale"])
        network.trained_rules = self.trained_rules
        # A buffer may be infinite on purpose, as a mask is.
        if not all(value.isfinite().all() for value in network.parameters()):
            raise BadInput(f"cannot load {self.path}: some of its weights are not finite")
        return network


def read(path: Path) -> Saved:
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise BadInput(f"it is larger than the limit of {LARGEST_FILE:,} bytes")
        with within_memory("a file of its size"), safe_open(path, "pt") as file:
            facts = parse_json((file.metadata() or {}).get(KEY, "null"))
            if not isinstance(facts, dict):
                raise BadInput("Kkota did not save it")
            check_format("it", facts.get("format"), FORMAT)
            tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
        if facts.pop("checksum", None) != _checksum(facts, tensors):
            raise BadInput("it is damaged: its checksum is wrong")
        versions = get_game(facts.get("game", "")).versions()
        if facts.get("game_version") not in range(len(versions)):
            raise NewerFormat(f"it is for a newer version of {versions[0].title}: upgrade Kkota")
        game = versions[int(facts["game_version"])]
        facts = migrations.weights_header(facts)
        sizes = facts["network"] if isinstance(facts.get("network"), dict) else {}
        encoder = sizes.get("encoder", encoders.PUBLIC)
        if encoder not in encoders.names():
            raise NewerFormat(f"it needs the encoder {brief(encoder)}: upgrade Kkota")
        extra = {name: tensors.pop(name) for name in list(tensors) if "/" in name}
        settings = NetworkSettings.model_validate(facts.get("network"))
        rules = TrainedRules(_VALUES.validate_python(facts.get("trained_rules", {})))
        if earlier := migrations.trained_rule_sets(facts, path):
            rules = rules.including(game, _RULE_SETS.validate_python(earlier))
        latest = _RULE_SETS.validate_python(facts.get("rule_sets", []))
        rules = replace(rules, shipped=path.resolve().is_relative_to(SHIPPED), latest=latest)
        return Saved(path, game, settings, facts, tensors, extra, rules)
    except (SafetensorError, ValidationError) as error:
        cause = f"it is damaged, or no saved agent ({str(error).splitlines()[0][:100]})"
    except NewerFormat as error:
        raise NewerFormat(f"cannot load {path}: {error}") from None
    except (OSError, BadInput) as error:
        cause = getattr(error, "strerror", None) or str(error)
    raise BadInput(f"cannot load {path}: {cause}")
