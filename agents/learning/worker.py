"""One member of a training group. An update is: collect, then gradients and apply, in turn."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor

from agents.learning import optimiser
from agents.learning.algorithm import Algorithm, Minibatch
from agents.learning.dmc import DMC
from agents.learning.ppo import PPO
from agents.learning.selfplay import collect
from agents.learning.settings import Recipe
from agents.model.belief import belief_loss
from agents.model.hardware import uses_bfloat16
from agents.model.network import Network
from agents.player import Player
from envs.kernels.arrays import Float32Array

ALGORITHMS: dict[str, Callable[[Recipe], Algorithm]] = {"ppo": PPO, "dmc": DMC}
TRAINING_STREAM = 1  # keeps a run's deals apart from a tournament's with the same seed
FEWEST_DEALS = 8
WARM_UP_STEPS = 32
LARGEST_GRADIENT = 1.0


@dataclass
class Report:
    """What a worker saw in one update."""

    frames: int = 0
    decisions: int = 0
    choices: dict[str, tuple[int, int]] = field(default_factory=dict)
    numbers: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))


class Worker:
    """Plays its share of the deals, and updates its share of the parameters."""

    def __init__(
        self, recipe: Recipe, network: Network, index: int, count: int, pool: Sequence[Player] = ()
    ) -> None:
        self.recipe, self.network, self.index, self.count, self.pool = (
            recipe,
            network,
            index,
            count,
            pool,
        )
        self.algorithm = ALGORITHMS[recipe.algorithm](recipe)
        self.bfloat16 = uses_bfloat16(recipe.precision, network.device)
        self.parameters: dict[str, Tensor] = dict(network.named_parameters())
        self.own_names = optimiser.share_out(self.parameters, count)[index]
        self.states = {
            n: optimiser.initial_state(self.parameters[n].detach()) for n in self.own_names
        }

    def prepare(self, optimiser_state: Mapping[str, Tensor]) -> None:
        """Take up a saved state, if there is one, and compile what an update needs."""
        for name, state in self.states.items() if optimiser_state else ():
            for part, tensor in state.items():
                tensor.copy_(optimiser_state[f"{name}/{part}"])
        self.collect(0, 0, FEWEST_DEALS)
        self.gradient(0)

    def collect(self, update: int, progress: float, deals: int | None = None) -> None:
        recipe, self.update, self.progress = self.recipe, update, progress
        seed = np.random.SeedSequence(recipe.seed, spawn_key=(TRAINING_STREAM, update, self.index))
        deals = deals or max(FEWEST_DEALS, -(-recipe.update.deals // self.count))
        with self._number_format():
            self.rollout = collect(
                self.network, recipe, deals, seed, self.algorithm.explore, self.pool
            )
        random = np.random.default_rng(seed)
        self.targets = self.algorithm.targets(self.rollout, random)
        kept = np.flatnonzero(self.targets.weights)
        order = np.resize(random.permutation(kept), max(len(kept), recipe.update.minibatches))
        self.minibatches = np.array_split(order, recipe.update.minibatches)
        choices = self.rollout.choice_counts(self.network.game)
        self.report = Report(self.rollout.frames, len(self.rollout), choices)

    def gradient(self, minibatch: int) -> Float32Array:
        """The gradient of one minibatch, flat, in the order of `parameters`."""
        network, picked = self.network, self.minibatches[minibatch]
        inputs, chosen = self.rollout.inputs(picked, network.device)
        targets = self.targets.picked(picked, network.device)
        hidden = torch.from_numpy(self.rollout.hidden[picked]).to(network.device)
        with self._number_format():
            features = network.features(inputs.observations)
            batch = Minibatch(network, inputs, features, hidden, chosen, targets, self.progress)
            loss, numbers = self.algorithm.loss(batch)
            seen = self.rollout.own_copies[picked], self.rollout.hidden[picked]
            errors = belief_loss(network.game, network.belief_logits(features, len(picked)), *seen)
            numbers["loss/belief"] = (targets.weights * errors).mean()
        loss = loss + self.recipe.update.belief_weight * numbers["loss/belief"]
        for name, value in numbers.items():
            self.report.numbers[name].append(value.item())
        gradients = torch.autograd.grad(loss, list(self.parameters.values()))
        return torch.cat([gradient.flatten() for gradient in gradients]).cpu().numpy()

    def apply(self, minibatch: int, gradients: Sequence[Float32Array]) -> None:
        """Step this worker's parameters along the mean of every worker's gradient."""
        settings = self.recipe.update
        mean = torch.from_numpy(sum(gradients[1:], gradients[0]) / len(gradients))
        norm = mean.norm().item()
        if not np.isfinite(norm):
            raise FloatingPointError("the loss is not finite")
        self.report.numbers["loss/gradient_norm"].append(norm)
        mean = mean.mul_(LARGEST_GRADIENT / max(norm, LARGEST_GRADIENT)).to(self.network.device)
        count = self.update * settings.minibatches + minibatch + 1
        rate = settings.learning_rate * (1 - self.progress * (1 - settings.final_learning_rate))
        rate *= min(1, count / WARM_UP_STEPS)
        parts = mean.split([value.numel() for value in self.parameters.values()])
        for (name, value), part in zip(self.parameters.items(), parts, strict=True):
            if name in self.states:
                optimiser.step(value, part.view_as(value), self.states[name], count, rate, settings)

    def averages(self) -> dict[str, Tensor]:
        return {name: state["average"].cpu().clone() for name, state in self.states.items()}

    def optimiser_state(self) -> dict[str, Tensor]:
        return {
            f"{name}/{part}": tensor.detach().cpu().contiguous().clone()
            for name, state in self.states.items()
            for part, tensor in state.items()
        }

    def _number_format(self) -> torch.autocast:
        return torch.autocast(self.network.device.type, torch.bfloat16, enabled=self.bfloat16)
