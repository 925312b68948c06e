"""A model as the learners and the agents call it: ours, or a user's, with its answers checked."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from agents.encoders import PUBLIC, get_encoder
from agents.network.experts import Adapting
from agents.network.inputs import Inputs
from agents.network.model import ActorCritic, ResidualTrunk
from agents.network.ops import in_bfloat16, round_rows, unpadded
from agents.network.part import Part
from agents.network.settings import OUR_MODEL, OUR_TRUNK, NetworkSettings
from agents.network.trained_rules import TrainedRules
from envs import Batch, Decisions, Game, States
from envs.checks.errors import brief
from envs.engine.sampling import COUNTS

VALUE_LOGITS = 20.0  # where a move's score is its value: logits for each unit of the stake
PROBE_DEALS = 5  # unlike any width, so that a swapped axis shows


def _module_of(part: Part, game: Game, width: int) -> nn.Module:
    module = part(game, width)
    if not isinstance(module, nn.Module):
        raise part.failure(f"is no torch.nn.Module: it made {brief(type(module))}")
    return module


class Network(nn.Module):
    """`part` is the user's trunk or model that `settings` names. It is in eval mode until told."""

    _anchor: Tensor
    logit_scale = 1.0  # turns its move head's outputs into logits
    trained_rules = TrainedRules()

    def __init__(
        self, game: Game, settings: NetworkSettings, part: Part | None = None, seed: int = 0
    ) -> None:
        super().__init__()
        keywords = settings.model_dump(include={"layers", "encoder", "gated"})
        self.part = part or Part.ours("trunk", OUR_TRUNK, ResidualTrunk, **keywords)
        self.game, self.settings = game, settings
        self.register_buffer("_anchor", torch.empty(0), persistent=False)  # moves with the weights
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
        keys = {"move_width", "critic_width", "critic_layers", "encoder", "gated"}
        sizes = self.settings.model_dump(include=keys)
        trunk = partial(_module_of, self.part)
        if memory := self.settings.memory:
            return Part.ours("model", OUR_MODEL, Adapting, trunk=trunk, memory=memory, **sizes)
        return Part.ours("model", OUR_MODEL, ActorCritic, trunk=trunk, **sizes)

    @torch.no_grad()
    def _probe(self) -> None:
        """A wrong shape shows before anything is written, and lazy layers take their sizes."""
        self.part.require(self.model, "move_scores", "values")
        size = getattr(self._rememberer, "memory_size", None)
        if self._rememberer is not None and (type(size) is not int or size < 0):
            raise self.part.failure("has a method remember, so it needs a whole memory_size")
        batch = Batch(self.game, PROBE_DEALS, 0)
        batch.step(batch.pending().moves[batch.pending().starts[1:] - 1])
        outputs = self(Inputs.of(batch.pending()))
        outputs.logits(), outputs.values(batch.states_of()), outputs.belief_logits()
        if size:
            self.remember(Inputs.of(batch.pending()).remembering(torch.zeros(PROBE_DEALS, size)))
        for name, value in self.model.state_dict(keep_vars=True).items():
            trained = isinstance(value, nn.Parameter) and value.requires_grad
            if not isinstance(value, Tensor) or (trained and value.dtype != torch.float32):
                raise self.part.failure(f"holds {name}, which is no tensor of float32")

    def __getstate__(self) -> dict[str, Any]:
        """The part goes first, as its origin does within it."""
        return {"part": self.part, **super().__getstate__()}

    @property
    def encoder(self) -> str:
        """What its critic is given. A user's own model gets the public features."""
        return self.model.encoder_name if isinstance(self.model, ActorCritic) else PUBLIC

    @property
    def has_critic_apart(self) -> bool:
        """Then it has a head for the seat's own value too."""
        return not get_encoder(self.encoder).critic_reads_trunk

    @property
    def device(self) -> torch.device:
        return self._anchor.device

    @property
    def _rememberer(self) -> Any:
        """The model or its trunk, if either carries a memory through a series."""
        modules = self.model, getattr(self.model, "trunk", None)
        return next((one for one in modules if callable(getattr(one, "remember", None))), None)

    @property
    def memory_size(self) -> int:
        return getattr(self._rememberer, "memory_size", 0)

    def remember(self, finished: Inputs) -> Tensor:
        """The seats' memories after these deals."""
        with self.part.blamed():
            memory = self._rememberer.remember(finished)
        shape = len(finished), self.memory_size
        return self.part.checked("memories", memory, shape, "seats by memory_size").float()

    def forward(self, inputs: Inputs) -> "Outputs":
        count = len(inputs)
        if inputs.memory is None and (size := self.memory_size):  # as in a series' first deal
            inputs = inputs.remembering(self._anchor.new_zeros(count, size))
        if in_bfloat16(inputs.starts):
            inputs = inputs.padded_to(round_rows(inputs.starts[1:]))
        with self.part.blamed():
            features = self.model(inputs)
        if not isinstance(features, Tensor) or features.shape[:1] != (len(inputs),):
            raise self.part.failure("must give features that are a tensor, with a row a decision")
        return Outputs(self, inputs, features, count)

    def values(self, states: States) -> Tensor:
        """As `Outputs.values`. It skips the trunk where our own critic does not read it."""
        is_ours = getattr(self.model.values, "__func__", None) is ActorCritic.values
        if is_ours and self.has_critic_apart:
            return Outputs(self, None, torch.empty(len(states), 0), len(states)).values(states)
        decisions = Decisions.of_states(states, seats=np.maximum(states.turns, 0))
        return self.forward(Inputs.of(decisions, self.device, self.game)).values(states)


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
    _inputs: Any  # which may go on with repeated decisions, as the features then do
    _features: Tensor
    _count: int

    @property
    def features(self) -> Tensor:
        return unpadded(self._features, self._count)

    def detached(self) -> "Outputs":
        """For a head that is to learn without changing the trunk."""
        return replace(self, _features=self._features.detach())

    def logits(self, one_each: Tensor | None = None) -> Tensor:
        """Of every legal move, decision after decision, or of the moves at these indices."""
        inputs = self._inputs if one_each is None else self._inputs.with_moves(one_each)
        return self._head("move_scores", [inputs.move_count], "one a legal move", inputs)

    def values(self, states: States) -> Tensor:
        """By decision and seat, from the deciding seat round the table, over the stake."""
        network, rows, seats = self._network, len(self._features), states.game.seats
        states = states if rows == self._count else states[np.arange(rows) % self._count]
        hidden, firsts = get_encoder(network.encoder).critic_features(
            States(network.game, states.rows)
        )
        given = torch.from_numpy(hidden).to(device := network.device)
        given = given.float() if network.part.role == "model" else given
        values = self._head("values", [rows, seats], "decisions by seats", given)
        if (places := np.maximum(states.turns, 0) - firsts).any():
            order = (places[:, None] + np.arange(seats)) % seats
            values = values.gather(1, torch.from_numpy(order).to(device))
        return unpadded(values, self._count)

    def own_values(self) -> tuple[Tensor, Tensor]:
        """With a critic apart: `values` by the seat's knowledge, and the logit that it wins."""
        shape = [len(self._inputs), self._network.game.seats + 1]
        outputs = unpadded(self._head("own_values", shape, "decisions by seats + 1"), self._count)
        return outputs[:, :-1], outputs[:, -1]

    def belief_logits(self) -> Tensor:
        """A model without the head believes what counting the cards gives."""
        game = self._network.game
        shape = [len(self._inputs), COUNTS, game.seats - 1, game.tables.letters]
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
