"""One member of a training group. An update is: collect, then gradients and apply, in turn."""

import copy
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor

from agents.learning import optimiser
from agents.learning.algorithm import Minibatch
from agents.learning.buffers import Tensors, buffers_of
from agents.learning.checked import CheckedAlgorithm
from agents.learning.demonstrations import Demonstrations
from agents.learning.distillation import Distillation
from agents.learning.dmc import DMC
from agents.learning.foresight import Foresight
from agents.learning.guessing import Guessing
from agents.learning.imitation import Imitation
from agents.learning.kept import weights_behind
from agents.learning.own_value import OwnValueTargets
from agents.learning.selfplay import collect
from agents.learning.settings import Recipe, is_self
from agents.network.agent import NetworkAgent
from agents.network.belief import belief_loss
from agents.network.hardware import uses_bfloat16
from agents.network.network import Network
from agents.network.part import Part, PartFailure
from agents.outside.seeding import global_states, seeded_globals
from agents.player import Player
from envs.native.arrays import Float32Array, Int64Array

ALGORITHMS: dict[str, Callable[[Recipe], Any]] = {
    "ppo": Foresight,
    "dmc": DMC,
    "imitation": Imitation,
    "distillation": Distillation,
    "guessing": Guessing,
}
TRAINING_STREAM = 1  # keeps a run's deals apart from a tournament's with the same seed
GLOBALS_STREAM = 4
FEWEST_DEALS = 8
WARM_UP_STEPS = 32
LARGEST_GRADIENT = 1.0
OWN_VALUE_LAMBDA = 0.8
ALGORITHM_STATE = "algorithm/"

_GLOBAL_GENERATORS = threading.Lock()


@dataclass(frozen=True)
class Setup:
    """What a worker is made from, beside the network."""

    recipe: Recipe
    algorithm: Part
    reward: Part | None = None
    players: Sequence[Player] = ()  # `recipe.agents`

    def first_algorithm(self, explores: bool) -> CheckedAlgorithm:
        """Its weights follow from the run's seed alone."""
        seed = np.random.SeedSequence(self.recipe.seed, spawn_key=(GLOBALS_STREAM,))
        with _GLOBAL_GENERATORS, seeded_globals(seed):
            return CheckedAlgorithm(self.algorithm, self.recipe, explores)


@dataclass(frozen=True)
class Assignment:
    """One worker's share of an update."""

    update: int
    progress: float
    deals: int
    buffers: Tensors = field(default_factory=dict)
    demonstrations: Demonstrations | None = None  # to learn from, in place of self-play
    past: Tensors = field(default_factory=dict)  # an earlier agent, for `self` in the pool


@dataclass
class Report:
    """What a worker saw in one update."""

    frames: int = 0
    choices: dict[str, tuple[int, int]] = field(default_factory=dict)
    pool_scores: dict[int, float] = field(default_factory=dict)
    numbers: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    buffers: Tensors = field(default_factory=dict)


class Worker:
    """Plays its share of the deals, and updates its share of the parameters."""

    def __init__(self, setup: Setup, network: Network, index: int, count: int) -> None:
        self.setup, self.recipe, self.network = setup, setup.recipe, network
        self.index, self.count = index, count
        self.bfloat16 = uses_bfloat16(self.recipe.precision, network.device)
        self.parameters = optimiser.trained(network)
        self.own_names = optimiser.share_out(self.parameters, count)[index]
        two_sided = self.recipe.update.optimiser == "two-sided-soap"
        self.states = {
            name: optimiser.initial_state(self.parameters[name].detach(), two_sided)
            for name in self.own_names
        }
        parts = network.part, setup.algorithm, setup.reward
        self._users_parts = [part for part in parts if part and not part.built_in]
        self.seeded_stages, self._drew_in = {"collect", "loss"}, set[str]()
        self.players, self._past = list(setup.players), None
        for place, name in enumerate(self.recipe.pool.names):
            if is_self(name):
                self._past = self._past or copy.deepcopy(network).eval()
                self.players.insert(place, NetworkAgent(self._past, temperature=1))

    def prepare(self, state: Mapping[str, Tensor], trial: Assignment, alone: bool) -> None:
        """Compile what an update needs, and take up a saved state, if there is one.

        Threads share the global generators, so they must take turns wherever a user's code draws
        from those, as dropout does. The trial shows where.
        """
        self.assignment, explores = trial, not trial.demonstrations
        with self._own_generators("collect"):
            made = [CheckedAlgorithm(self.setup.algorithm, self.recipe, explores) for _ in range(2)]
        if made[0].weights:  # then its frozen ones too must be the same in every worker
            made = [self.setup.first_algorithm(explores) for _ in made]
        self.algorithm, untried = made
        for algorithm in made:
            algorithm.share(self.parameters, self.network.device)
        self._drew_in.clear()
        self.collect(trial)
        self.gradient(0)
        if not (alone and self._users_parts):
            self.seeded_stages = self._drew_in
        self.algorithm = untried
        for name, moments in self.states.items() if state else ():
            for part, tensor in moments.items():
                tensor.copy_(state.get(f"{name}/{part}", tensor))  # release 2 trained no `kept`
        for index in (self.index, 0):  # a run may resume with more workers
            prefix = f"{ALGORITHM_STATE}{index}/"
            if own := {k.removeprefix(prefix): v for k, v in state.items() if k.startswith(prefix)}:
                return self.algorithm.take_up(own)

    def collect(self, assignment: Assignment) -> None:
        self.assignment, recipe, setup = assignment, self.recipe, self.setup
        for name, value in assignment.buffers.items():
            self.network.get_buffer(name).detach().copy_(value)
        if self._past:
            self._past.load_state_dict(assignment.past, strict=False)  # it lacks the kept weights
        seed = self._seed(TRAINING_STREAM)
        random = np.random.default_rng(seed)
        with self._own_generators("collect"):
            if assignment.demonstrations:
                rollout = assignment.demonstrations.rollout(self.network.game, recipe, random)
            else:
                players = self.algorithm.explore, self.players, setup.reward
                with self._number_format(keeps_casts=True):
                    rollout = collect(self.network.eval(), recipe, assignment.deals, seed, *players)
            self.rollout, self.targets = rollout, self.algorithm.targets(rollout, random)
        gae_lambda = 1 if assignment.demonstrations else OWN_VALUE_LAMBDA
        self.own_value_targets = OwnValueTargets.of(rollout, gae_lambda)
        kept = np.flatnonzero(self.targets.weights)
        if not len(kept):
            kept = np.arange(len(rollout))
        self.minibatches: list[Int64Array] = []
        for _ in range(recipe.update.epochs):
            order = random.permutation(kept)
            if self.network.memory_size:  # so that a minibatch has few series to read again
                ranks = random.permutation(len(rollout.ends))
                order = order[ranks[rollout.deals[order] // rollout.series].argsort(kind="stable")]
            order = np.resize(order, max(len(kept), 2 * recipe.update.minibatches))
            self.minibatches += np.array_split(order, recipe.update.minibatches)
        self.report = Report(rollout.frames, rollout.choice_counts(), rollout.pool_scores())
        if setup.reward:
            earned = rollout.own(rollout.step_rewards)
            self.report.numbers["reward/shaped"].append(earned.sum() / len(rollout.ends))

    def gradient(self, minibatch: int) -> Float32Array:
        """The gradient of one minibatch, flat, in the order of `parameters`."""
        network, rollout, picked = self.network.train(), self.rollout, self.minibatches[minibatch]
        inputs, states, chosen, scores = rollout.inputs(picked, network.device)
        targets = self.targets.picked(picked, network.device)
        with self._own_generators("loss", minibatch), self._number_format():
            if network.memory_size:
                inputs = inputs.remembering(rollout.memories(picked, network))
            outputs, progress = network(inputs), self.assignment.progress
            batch = Minibatch(inputs, outputs, states, chosen, scores, targets, network, progress)
            loss, numbers = self.algorithm.loss(batch)
            errors = belief_loss(outputs.belief_logits(), inputs.source.information_states, states)
            own_values = outputs.own_values() if network.has_critic_apart else None
        known = torch.from_numpy(rollout.hands_known[rollout.deals[picked]]).to(network.device)
        # Saved deals' hidden hands and ends could be learned by heart.
        saved, settings = self.assignment.demonstrations, self.recipe.update
        sides = [("belief", settings.belief_weight, errors)]
        if own_values:
            errors = self.own_value_targets.picked(picked, network.device).errors(*own_values)
            sides.append(("own_value", settings.own_value_weight, errors))
        for name, weight, errors in sides:
            side_loss = (targets.weights * known * errors).mean()
            numbers[f"loss/{name}"] = side_loss.item()
            loss = loss + weight * (1 - saved.repetition if saved else 1) * side_loss
        for name, value in numbers.items():
            self.report.numbers[name].append(value)
        parameters = list((self.parameters | self.algorithm.weights).values())
        if self._users_parts and minibatch == 0:
            self._refuse_strays(weights_behind(loss) - set(parameters))
        with ExitStack() as blame:
            if self._users_parts:
                blame.enter_context(self._users_parts[0].blamed())
            gradients = torch.autograd.grad(loss, parameters, materialize_grads=True)
        return torch.cat([gradient.to_dense().flatten() for gradient in gradients]).cpu().numpy()

    def _refuse_strays(self, untrained: set[Tensor]) -> None:
        if untrained and (strays := untrained - self.algorithm.kept().left_alone):
            raise PartFailure(
                f"{' or '.join(map(str, self._users_parts))} uses a weight of shape"
                f" {min(tuple(value.shape) for value in strays)} that would never be trained."
                " Make it in __init__ and keep it in an attribute (in a module, a list must be an"
                " nn.ModuleList), or freeze it with requires_grad_(False)"
            )

    def apply(self, minibatch: int, gradients: Sequence[Float32Array]) -> None:
        """Step this worker's parameters along the mean of every worker's gradient."""
        settings, progress = self.recipe.update, self.assignment.progress
        if saved := self.assignment.demonstrations:
            decay = settings.weight_decay + self.recipe.imitation.weight_decay * saved.repetition
            settings = settings.model_copy(update={"weight_decay": decay})
        mean = torch.from_numpy(sum(gradients[1:], gradients[0]) / len(gradients))
        norm = mean.norm().item()
        if not np.isfinite(norm) and self._users_parts:
            suspects = " or ".join(map(str, self._users_parts))
            raise PartFailure(f"{suspects} gave a gradient that is not finite")
        if not np.isfinite(norm):
            raise FloatingPointError("the loss is not finite")
        self.report.numbers["loss/gradient_norm"].append(norm)
        mean = mean.mul_(LARGEST_GRADIENT / max(norm, LARGEST_GRADIENT)).to(self.network.device)
        count = self.assignment.update * settings.optimiser_steps + minibatch + 1
        rate = settings.learning_rate * (1 - progress * (1 - settings.final_learning_rate))
        rate *= min(1, count / WARM_UP_STEPS)
        parts = mean.split([value.numel() for value in self.parameters.values()])
        for (name, value), part in zip(self.parameters.items(), parts, strict=True):
            # A parameter that the loss does not use is not decayed either.
            if name in self.states and (part[-1:].any() or part.any()):
                optimiser.step(value, part.view_as(value), self.states[name], count, rate, settings)

    def finish(self) -> Report:
        self.report.buffers = _copied(buffers_of(self.network))
        return self.report

    def weights(self) -> Tensors:
        return _copied({name: self.parameters[name] for name in self.own_names})

    def averages(self) -> Tensors:
        return _copied({name: moments["average"] for name, moments in self.states.items()})

    def state(self) -> Tensors:
        """The optimiser's, and the algorithm's."""
        prefixed = {**self.states, f"{ALGORITHM_STATE}{self.index}": self.algorithm.state()}
        return _copied({f"{a}/{b}": v for a, part in prefixed.items() for b, v in part.items()})

    def _seed(self, stream: int, *key: int) -> np.random.SeedSequence:
        place = stream, self.assignment.update, self.index, *key
        return np.random.SeedSequence(self.recipe.seed, spawn_key=place)

    @contextmanager
    def _own_generators(self, stage: str, *key: int) -> Iterator[None]:
        if stage not in self.seeded_stages:
            yield
            return
        with _GLOBAL_GENERATORS, seeded_globals(self._seed(GLOBALS_STREAM, *key)):
            before = global_states()
            yield
            if global_states() != before:
                self._drew_in.add(stage)

    def _number_format(self, keeps_casts: bool = False) -> torch.autocast:
        """Any thread may clear the kept casts, so a loss that steps a weight would race with it."""
        return torch.autocast(self.network.device.type, torch.bfloat16, self.bfloat16, keeps_casts)


def _copied(tensors: Mapping[str, Tensor]) -> Tensors:
    return {name: value.detach().cpu().contiguous().clone() for name, value in tensors.items()}
