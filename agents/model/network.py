"""A model as the learners and the agents call it: ours, or a user's, with its answers checked."""

import re
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from agents.model.actor_critic import ActorCritic, ResidualTrunk
from agents.model.analyst import Analyst
from agents.model.inputs import Inputs
from agents.model.matmul import in_bfloat16, round_rows, unpadded
from agents.model.part import Part
from agents.model.settings import OUR_MODEL, OUR_TRUNK, NetworkSettings
from envs import Batch, Game
from envs.checks.errors import brief
from envs.kernels.arrays import Int8Array
from envs.kernels.worlds import COUNTS

VALUE_LOGITS = 20.0  # where a move's score is its value: logits for each unit of the stake
PROBE_DEALS = 5  # unlike any width, so that a swapped axis shows


def release_1_name(name: str) -> str:
    """Today's name for one of its tensors, from before the trunk was a module."""
    name = re.sub(r"^trunk\.", "trunk.layers.", name)
    return "model." + re.sub(r"^observation\.", "trunk.observation.", name)


def _module_of(part: Part, game: Game, width: int) -> nn.Module:
    module = part(game, width)
    if not isinstance(module, nn.Module):
        raise part.failure(f"is no torch.nn.Module: it made {brief(type(module))}")
    return module


class Network(nn.Module):
    """`part` is the user's trunk or model that `settings` names. It is in eval mode until told."""

    logit_scale = 1.0  # turns its moves' scores into logits

    def __init__(
        self, game: Game, settings: NetworkSettings, part: Part | None = None, seed: int = 0
    ) -> None:
        super().__init__()
        keywords = settings.model_dump(include={"layers", "analysis"})
        self.part = part or Part.ours("trunk", OUR_TRUNK, ResidualTrunk, **keywords)
        self.game, self.settings = game, settings
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            self.model = _module_of(self._model_part(), game, settings.width)
            self.eval()
            if self.part.role == "trunk":
                trunk = self.model.get_submodule("trunk")
                trunk.register_forward_hook(_TrunkCheck(self.part, settings.width))
            if part:
                self._probe()

    def _model_part(self) -> Part:
        if self.part.role == "model":
            return self.part
        sizes = self.settings.model_dump(include={"move_width", "critic_width"})
        trunk = partial(_module_of, self.part)
        model = Analyst if self.settings.analysis else ActorCritic
        return Part.ours("model", OUR_MODEL, model, trunk=trunk, **sizes)

    @torch.no_grad()
    def _probe(self) -> None:
        """A wrong shape shows before anything is written, and lazy layers take their sizes."""
        self.part.require(self.model, "move_scores", "values")
        batch = Batch(self.game, PROBE_DEALS, 0)
        batch.step(batch.pending().moves[batch.pending().starts[1:] - 1])
        outputs = self(Inputs.of(batch.pending()))
        outputs.move_scores(), outputs.values(batch.hidden()), outputs.belief_logits()
        for name, value in self.model.state_dict(keep_vars=True).items():
            trained = isinstance(value, nn.Parameter) and value.requires_grad
            if not isinstance(value, Tensor) or (trained and value.dtype != torch.float32):
                raise self.part.failure(f"holds {name}, which is no tensor of float32")

    def __getstate__(self) -> dict[str, Any]:
        """The part goes first, as its origin does within it."""
        return {"part": self.part, **super().__getstate__()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "part" not in state:  # pickled by release 1
            tensors = {release_1_name(name): value for name, value in self.state_dict().items()}
            vars(self).update(
                vars(Network(self.game, NetworkSettings(**vars(self.settings), analysis=False)))
            )
            self.load_state_dict(tensors)

    @property
    def knows_own_value(self) -> bool:
        return isinstance(self.model, Analyst)

    @property
    def device(self) -> torch.device:
        return next(self.parameters(), torch.empty(0)).device

    def forward(self, inputs: Inputs) -> "Outputs":
        count = len(inputs)
        if in_bfloat16(inputs.int8_observations):
            inputs = inputs._repeated(round_rows(inputs.int8_observations))
        with self.part.blamed():
            features = self.model(inputs)
        if not isinstance(features, Tensor) or features.shape[:1] != (len(inputs),):
            raise self.part.failure("must give features that are a tensor, with a row a decision")
        return Outputs(self, inputs, features, count)

    def for_values(self, inputs: Inputs) -> "Outputs":
        """Enough for `Outputs.values`. It skips a trunk that the critic does not read."""
        if not isinstance(self.model, Analyst):
            return self.forward(inputs)
        return Outputs(self, inputs, torch.empty(len(inputs), 0), len(inputs))


@dataclass(frozen=True)
class _TrunkCheck:
    part: Part
    width: int

    def __call__(self, trunk: nn.Module, arguments: tuple[Inputs], features: Any) -> Tensor:
        shape = len(arguments[0]), self.width
        features = self.part.checked("features", features, shape, "decisions by width")
        return features.float() if features.dtype == torch.float64 else features


@dataclass(frozen=True)
class Outputs:
    """The trunk's work on some decisions. Each call runs one head on it."""

    _network: Network
    _inputs: Inputs  # which may go on with repeated decisions, as the features then do
    _features: Tensor
    _count: int

    @property
    def features(self) -> Tensor:
        return unpadded(self._features, self._count)

    def detached(self) -> "Outputs":
        """For a head that is to learn without changing the trunk."""
        return replace(self, _features=self._features.detach())

    def move_scores(self, one_each: Tensor | None = None) -> Tensor:
        """Of every legal move, decision after decision, or of the moves at these indices."""
        inputs = self._inputs if one_each is None else self._inputs._with_moves(one_each)
        return self._head("move_scores", [inputs.move_count], "one a legal move", inputs)

    def values(self, hidden: Int8Array) -> Tensor:
        """By decision and seat, from the deciding seat round the table, over the stake."""
        network, rows = self._network, len(self._inputs)
        hidden = hidden[np.arange(rows) % self._count]
        places = np.zeros(rows, np.int64)
        if isinstance(network.model, Analyst):
            hidden, places = self._inputs._source.open_hands(hidden)
        given, seats = torch.from_numpy(hidden).to(network.device), network.game.seats
        given = given.float() if network.part.role == "model" else given
        values = self._head("values", [rows, seats], "decisions by seats", given)
        if places.any():
            order = (places[:, None] + np.arange(seats)) % seats
            values = values.gather(1, torch.from_numpy(order).to(network.device))
        return unpadded(values, self._count)

    def own_values(self) -> tuple[Tensor, Tensor]:
        """If it `knows_own_value`: `values` by the seat's knowledge, and the logit that it wins."""
        shape = [len(self._inputs), self._network.game.seats + 1]
        outputs = unpadded(self._head("own_values", shape, "decisions by seats + 1"), self._count)
        return outputs[:, :-1], outputs[:, -1]

    def belief_logits(self) -> Tensor:
        """A model without the head believes what counting the cards gives."""
        game = self._network.game
        shape = [len(self._inputs), COUNTS, game.seats - 1, game.tables.slots]
        if not hasattr(self._network.model, "belief_logits"):
            return torch.zeros(self._count, *shape[1:], device=self._network.device)
        axes = "decisions by counts by other seats by letters"
        return unpadded(self._head("belief_logits", shape, axes), self._count)

    def _head(self, name: str, shape: list[int], axes: str, *arguments: Any) -> Tensor:
        part = self._network.part
        with part.blamed():
            outputs = getattr(self._network.model, name)(self._features, *arguments)
        return (
            part.checked(name, outputs, shape, axes) if part.role == "model" else outputs
        ).float()
