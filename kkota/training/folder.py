"""A run's folder: its config, its agents and its checkpoints."""

import copy
import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, TypeAdapter, ValidationError
from torch import Tensor

from agents.learning import optimiser
from agents.learning.optimiser import trained
from agents.learning.settings import NO_REWARD
from agents.naming import parts
from agents.naming.kinds import AGENT_FILE
from agents.network import weights
from agents.network.network import Network
from agents.network.part import Part, PartFailure
from envs import BadInput
from envs.checks.errors import NewerFormat, brief
from kkota import migrations, terminal
from kkota.files import PARTIAL, owning, write_atomically, writing
from kkota.training.config import Config, read_values, resolve
from kkota.training.curves import FILE as CURVES_FILE
from kkota.training.places import Places, naming_flags

CONFIG_FILE, PINS = "config.toml", "pins.json"
CHECKPOINTS = ("checkpoint.safetensors", "checkpoint.previous.safetensors")
EARLIER = "agents"
MOST_EARLIER_AGENTS = 24


@dataclass
class Counters:
    updates: int = 0
    steps: int = 0
    seconds: float = 0.0
    curve_bytes: int = 0
    imitated: str | None = None  # the SHA-256 of the deals


@dataclass
class Checkpoint:
    """All training state. The deals and their random numbers follow from the seed and `updates`."""

    network: Network
    state: dict[str, Tensor]  # the optimiser's and the algorithm's; empty before the first update
    counters: Counters
    config: dict[str, Any] = field(default_factory=dict)  # its fixed keys, once it has been saved

    def agent(self) -> Network:
        averages = {k.removesuffix("/average"): v for k, v in self.state.items() if "/average" in k}
        return with_tensors(self.network, averages)


def with_tensors(network: Network, tensors: Mapping[str, Tensor]) -> Network:
    """A copy on the CPU, with these parameters and buffers replaced."""
    network = copy.deepcopy(network).cpu()
    for name, value in (*network.named_parameters(), *network.named_buffers()):
        if name in tensors:
            value.detach().copy_(tensors[name])
    return network


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.name = path  # as it was given, for messages
        self.path = path.absolute()  # a user's code may change the working folder
        self.agent_file = self.path / AGENT_FILE

    def read_config(self) -> Config:
        if not (self.path / CONFIG_FILE).is_file():
            raise BadInput(f"{self.path} is not a run: it holds no {CONFIG_FILE}")
        values = read_values(self.path / CONFIG_FILE)
        return resolve(migrations.with_agents_of_its_release(values, values.get("format")))

    def write_config(self, config: Config) -> None:
        write_atomically(self.path / CONFIG_FILE, config.to_toml())

    def resume_command(self, config: Config, places: Places) -> str:
        name = parts.joined(str(self.name), config.users_parts())
        return (
            f"kkota train --resume {terminal.quoted(name)} {naming_flags(config, places)}".strip()
        )

    def earlier_agents(self) -> dict[int, Path]:
        """By steps, oldest first."""
        files = (self.path / EARLIER).glob("*.safetensors")
        return dict(sorted((int(file.stem), file) for file in files if file.stem.isdecimal()))

    def save_agent(self, config: Config, network: Network, counters: Counters) -> None:
        """The file holds no time, so that a run of so many steps repeats to the byte."""
        facts = {
            "steps": counters.steps,
            "algorithm": config.algorithm,
            "objective": config.objective,
            "rule_sets": config.rule_sets,
        }
        if config.reward != NO_REWARD:
            facts["shaped"] = True
        content = weights.to_bytes(network, facts)
        write_atomically(self.agent_file, content)
        with writing(self.path / EARLIER):
            (self.path / EARLIER).mkdir(exist_ok=True)
        write_atomically(self.path / EARLIER / f"{counters.steps:012d}.safetensors", content)
        self._thin()

    def _thin(self) -> None:
        """Drop those that leave the smallest gap. Roots keep more of the fast early gains."""
        agents = self.earlier_agents()
        while len(agents) > MOST_EARLIER_AGENTS:
            roots = np.sqrt(list(agents))
            agents.pop(list(agents)[1 + int(np.argmin(roots[2:] - roots[:-2]))]).unlink()

    def clear(self) -> None:
        """Remove what a run wrote before its first update."""
        own = CONFIG_FILE, PINS, *CHECKPOINTS, AGENT_FILE, CURVES_FILE
        with owning(self.path), writing(self.path):
            for file in (*(self.path / name for name in own), *self.earlier_agents().values()):
                file.unlink(missing_ok=True)
            with suppress(OSError):
                (self.path / EARLIER).rmdir()

    def forget_after(self, steps: int) -> None:
        """Remove what a killed run wrote after its last checkpoint."""
        for partial in (self.path / EARLIER).glob(f"*{PARTIAL}"):
            partial.unlink()
        for saved_at, file in self.earlier_agents().items():
            if saved_at > steps:
                file.unlink()

    def save(self, config: Config, checkpoint: Checkpoint, agent: Network) -> None:
        # The agent goes first: a run whose checkpoint says that it is finished must have it.
        self.save_agent(config, agent, checkpoint.counters)
        frozen = dict(checkpoint.network.named_parameters()).keys() - trained(checkpoint.network)
        facts = {"counters": asdict(checkpoint.counters), "frozen": sorted(frozen)}
        facts["config"] = config.fixed_keys()
        content = weights.to_bytes(checkpoint.network, facts, checkpoint.state)
        newest, previous = (self.path / name for name in CHECKPOINTS)
        write_atomically(newest, content, keep_old_as=previous)

    def has_agent_of(self, steps: int) -> bool:
        return bool(self._facts_of_agent().get("steps") == steps)

    def _facts_of_agent(self) -> dict[str, Any]:
        """Empty if it is missing or damaged. Release 1 recorded its config only here."""
        with suppress(BadInput):
            return weights.read(self.agent_file).facts
        return {}

    def _refuse_edits(self, config: Config, trained_with: Mapping[str, Any]) -> None:
        now = json.loads(json.dumps(config.fixed_keys() | {"rule_sets": config.rule_sets}))
        for key in sorted(now.keys() & trained_with.keys() - {"network"}):
            then = trained_with[key]
            is_section = isinstance(getattr(config, key), BaseModel) and isinstance(then, dict)
            # A later release may add keys to a section.
            if (now[key] | then if is_section else then) != now[key]:
                raise BadInput(
                    f"a resumed run keeps its {key}, and {self.name / CONFIG_FILE} was edited:"
                    f" it was {brief(then, 300)}. Put that back, or use --start-from for a new run"
                )

    def load(
        self, config: Config, warn: Callable[[str], None], part: Part | None = None
    ) -> Checkpoint | None:
        """The newest checkpoint that is whole, or `None` if the run never reached one."""
        failures: list[tuple[Path, BadInput]] = []
        for file in filter(Path.exists, (self.path / name for name in CHECKPOINTS)):
            try:
                checkpoint = _read(file, part)
            except (NewerFormat, PartFailure):
                raise
            except BadInput as error:
                failures.append((file, error))
                continue
            network = checkpoint.network
            if (network.game.name, network.settings) != (config.game, config.network):
                raise BadInput(f"{file} is not of the game and network in the run's {CONFIG_FILE}")
            self._refuse_edits(config, checkpoint.config or self._facts_of_agent())
            for damaged, failure in failures:
                warn(f"{failure}. Falling back to the previous checkpoint, {file.name}.")
                # Set aside, or the next save would keep it in place of the good one.
                damaged.replace(damaged.with_suffix(".damaged"))
            return checkpoint
        if failures:
            raise BadInput(f"no checkpoint of {self.path} is whole: {failures[0][1]}")
        if any(steps > 0 for steps in self.earlier_agents()):
            raise BadInput(f"{self.path} has lost its checkpoints: use --start-from {self.path}")
        return None


def _read(file: Path, part: Part | None) -> Checkpoint:
    saved = weights.read(file)
    try:
        counters = TypeAdapter(Counters).validate_python(saved.facts.get("counters"))
        config = TypeAdapter(dict[str, Any]).validate_python(saved.facts.get("config", {}))
        frozen = TypeAdapter(list[str]).validate_python(saved.facts.get("frozen", []))
    except ValidationError:
        raise BadInput(f"cannot load {file}: it is no checkpoint") from None
    network = saved.network(part)
    config = migrations.with_agents_of_its_release(config, saved.facts["format"])
    frozen = [migrations.tensor_name(name, network.state_dict()) for name in frozen]
    for name, parameter in network.named_parameters():
        parameter.requires_grad_(name not in frozen)
    expected = {
        f"{name}/{moment}": tensor.shape
        for name, parameter in trained(network).items()
        for moment, tensor in optimiser.initial_state(parameter.detach()).items()
    }
    shapes = {name: tensor.shape for name, tensor in saved.extra.items()}
    if min(counters.updates, counters.steps, counters.seconds, counters.curve_bytes) < 0 or (
        counters.updates and not expected.items() <= shapes.items()
    ):
        raise BadInput(f"cannot load {file}: its state does not fit its network")
    return Checkpoint(network, saved.extra if counters.updates else {}, counters, config)
