"""A run's folder: its config, its agents and its checkpoints."""

import shlex
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter, ValidationError
from torch import Tensor

from agents.learning import optimiser
from agents.learning.optimiser import trained
from agents.model import weights
from agents.model.network import Network
from agents.model.part import Part, PartFailure
from agents.naming import parts
from agents.naming.kinds import AGENT_FILE
from envs import BadInput
from envs.checks.errors import NewerFormat
from kkota.files import PARTIAL, write_atomically, writing
from kkota.training.config import Config, read_values, resolve

CONFIG_FILE = "config.toml"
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


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.agent_file = path / AGENT_FILE

    def read_config(self) -> Config:
        if not (self.path / CONFIG_FILE).is_file():
            raise BadInput(f"{self.path} is not a run: it holds no {CONFIG_FILE}")
        return resolve(read_values(self.path / CONFIG_FILE))

    def write_config(self, config: Config) -> None:
        write_atomically(self.path / CONFIG_FILE, config.to_toml())

    def resume_command(self, config: Config) -> str:
        name = parts.joined(str(self.path), config.users_parts())
        return f"kkota train --resume {shlex.quote(name)}"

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
        content = weights.to_bytes(checkpoint.network, facts, checkpoint.state)
        newest, previous = (self.path / name for name in CHECKPOINTS)
        write_atomically(newest, content, keep_old_as=previous)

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
        frozen = TypeAdapter(list[str]).validate_python(saved.facts.get("frozen", []))
    except ValidationError:
        raise BadInput(f"cannot load {file}: it is no checkpoint") from None
    network = saved.network(part)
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
    return Checkpoint(network, saved.extra if counters.updates else {}, counters)
