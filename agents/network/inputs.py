"""What a network is given."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from agents.encoders import PUBLIC, get_encoder
from agents.encoders.observation_1 import Source
from agents.network.ops import is_traced, segment_rows
from agents.player import rotated
from envs import BadInput, Decisions, Game
from envs.core.lazy import lazy
from envs.engine.state import PASS, logged_move, logged_phase


@dataclass(frozen=True)
class Inputs:
    """Some decisions as tensors, each made on first use. It holds only what their seats know.

    Attributes:
        starts: Decision i has the legal moves `moves[starts[i]:starts[i + 1]]`.
        memory: By decision: what the network's `remember` made of the series' earlier deals.
    """

    starts: Tensor
    source: Any = None  # a `Source`; a trace has none
    memory: Any = None  # a tensor, for a network that has a `memory_size`
    _features: dict[tuple[str, str], Tensor] = field(default_factory=dict)  # by encoder and method
    _encoders: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(
        cls, decisions: Decisions, device: torch.device | str = "cpu", game: Game | None = None
    ) -> "Inputs":
        """The inputs for some decisions, on a device.

        With `game`, they are those of that version. A call that it lacks then reads as a pass.
        """
        infos, (moves, starts) = decisions.information_states, decisions.legal_moves()
        if game is not None and game is not decisions.game:
            decisions = Decisions(game, infos, decisions.deals)
            moves[moves >= game.num_actions] = PASS
        source = Source(decisions.game, infos, decisions.observations, moves, starts)
        return cls.of_source(source, device)

    @classmethod
    def of_source(cls, source: Source, device: torch.device | str) -> "Inputs":
        return cls(torch.tensor(source.starts, device=device), source)

    @classmethod
    def of_tensors(cls, encoder: str, decisions: Tensor, moves: Tensor, starts: Tensor) -> "Inputs":
        """From an encoder's features, so that torch can trace or export a network on them."""
        features = {(encoder, "decision_features"): decisions, (encoder, "move_features"): moves}
        return cls(starts, _features=features)

    def __len__(self) -> int:
        return self.starts.shape[0] - 1

    def decision_features(self, encoder: str = PUBLIC) -> Tensor:
        """What an encoder gives for each decision, as int8."""
        return self._encoded(encoder, "decision_features")

    def move_features(self, encoder: str = PUBLIC) -> Tensor:
        """What an encoder gives for each legal move, as int8."""
        return self._encoded(encoder, "move_features")

    def _encoded(self, encoder: str, method: str) -> Tensor:
        if (encoder, method) not in self._features:
            if self.source is None or is_traced():  # the graph would hold this position's
                raise BadInput(f"a kernel makes the features {encoder}: trace Inputs.of_tensors")
            if encoder not in self._encoders:
                self._encoders[encoder] = get_encoder(encoder)(self.source)
            features = getattr(self._encoders[encoder], method)()
            self._features[encoder, method] = self._tensor(features)
        return self._features[encoder, method]

    @lazy
    def observations(self) -> Tensor:
        """Floats by decision, laid out as `game.observation_layout`."""
        return self.decision_features().float()

    @lazy
    def moves(self) -> Tensor:
        """Floats by legal move, decision after decision, laid out as `game.move_layout`."""
        return self.move_features().float()

    @property
    def move_count(self) -> int:
        given = (value for key, value in self._features.items() if key[1] == "move_features")
        return len(self.source.moves) if self.source else next(given).shape[0]

    @lazy
    def rows(self) -> Tensor:
        """The decision of each row of `moves`."""
        return segment_rows(self.starts, self.move_count)

    @lazy
    def history(self) -> Tensor:
        """Floats by decision and step, oldest first, laid out as `game.history_layout`."""
        return self._tensor(self._decisions.history).float()

    @lazy
    def history_lengths(self) -> Tensor:
        """How many of those steps are not padding."""
        return self._tensor(self._decisions.history_lengths)

    @lazy
    def scores(self) -> Tensor:
        """Floats by decision and seat, from the own seat on. They are zeros until a deal ends."""
        fields = self.source.game.state_class(self.source.information_states)
        return self._tensor(rotated(fields.score, fields.viewer)).float()

    def remembering(self, memory: Tensor) -> "Inputs":
        return replace(self, memory=memory)

    @property
    def _decisions(self) -> Decisions:
        """Their logs lack the steps of a later version."""
        game, infos = self.source.game, self.source.information_states.copy()
        fields = game.state_class(infos)
        kept = np.arange(fields.log.shape[1]) < fields.steps[:, None]
        kept &= logged_move(fields.log) < game.num_actions
        kept &= logged_phase(fields.log) < len(game.phases)
        if (kept.sum(1) < fields.steps).any():
            fields.log[:] = np.take_along_axis(fields.log, np.argsort(~kept, kind="stable"), 1)
            fields.steps = kept.sum(1)
        return Decisions(game, infos, np.arange(len(self)))

    def _tensor(self, array: Any) -> Tensor:
        return torch.from_numpy(array).to(self.starts.device)

    def padded_to(self, count: int) -> "Inputs":
        # The decisions come again, without their moves.
        if count == len(self):
            return self
        rows, source = np.arange(count) % len(self), self.source
        padded = self._with(
            information_states=source.information_states[rows],
            observations=source.observations[rows],
            starts=source.starts[np.minimum(np.arange(count + 1), len(self))],
        )
        return padded if self.memory is None else padded.remembering(self.memory[rows])

    def with_moves(self, one_each: Tensor) -> "Inputs":
        starts = np.minimum(np.arange(len(self) + 1), len(one_each))
        return self._with(moves=self.source.moves[one_each.cpu().numpy()], starts=starts)

    def _with(self, **changes: Any) -> "Inputs":
        inputs = self.of_source(replace(self.source, **changes), self.starts.device)
        return inputs.remembering(self.memory)
