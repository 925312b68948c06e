"""The decisions of one update, as arrays."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import torch
from torch import Tensor

from agents.encoders.observation_1 import Source
from agents.network.inputs import Inputs
from agents.network.memory import Memories
from agents.network.network import Network
from agents.network.values import seat_stakes
from agents.player import rotated, segment_softmax
from envs import Decisions, States
from envs.core.lazy import lazy
from envs.engine.state import PASS, PLAY
from envs.native.arrays import BoolArray, Float32Array, FloatArray, Int8Array, Int64Array


@dataclass(frozen=True)
class Choices:
    """Some decisions and what was chosen. Arrays are by decision, unless they are by legal move."""

    deals: Int64Array
    seats: Int64Array
    phases: Int64Array
    seat_stakes: Float32Array  # by absolute seat
    observations: Int8Array
    states: Int64Array  # full ones, for the critic and the belief's labels
    moves: Int64Array  # the action id that was played
    chosen: Int64Array  # its place among the decision's legal moves
    move_counts: Int64Array
    legal_moves: Int64Array
    move_scores: Float32Array  # the network's logits when it chose, by legal move
    values: Float32Array  # the critic's then, in the rewards' unit, by absolute seat
    own_values: Float32Array  # a teacher's, as its value head gives them, or else NaN

    @classmethod
    def made(
        cls, decisions: Decisions, states: States, picked: Int64Array, objective: str, **others: Any
    ) -> "Choices":
        """`picked` indexes `decisions.moves`."""
        moves, starts = decisions.legal_moves()
        shape = len(states), states.game.seats + 1
        others.setdefault("own_values", np.full(shape, np.nan, np.float32))
        return Choices(
            seats=decisions.seats,
            phases=decisions.phases,
            seat_stakes=seat_stakes(states, objective),
            observations=decisions.observations,
            states=states.rows,
            moves=moves[picked],
            chosen=picked - starts[:-1],
            move_counts=np.diff(starts),
            legal_moves=moves,
            **others,
        )

    def __len__(self) -> int:
        return len(self.deals)


@dataclass(frozen=True)
class Rollout(Choices):
    """The learner's decisions in whole deals, each deal's in the order played.

    Attributes:
        deals: Each decision's deal. `seats` and `phases` are by decision too.
        moves: The action id that was played at each decision.
        move_scores: The network's logits at the time, by legal move. The move that was played is
            at `starts[:-1] + chosen`. In distillation, they and `values` are the teacher's.
        values: The critic's at the time, in points, by decision and absolute seat.
        final_rewards: By deal and seat.
        ends: Each deal's last state.
        members: By deal and seat: the index in `recipe.pool.names` of who sat there, or -1 for
            the learner.
        series: The deals in a row that have the same players.
    """

    step_sizes: list[int]  # decisions in each step of the batch
    step_rewards: Float32Array  # by seat: the shaped reward until the learner's next decision
    ends: States  # by deal
    final_rewards: Float32Array  # by deal and seat
    hands_known: BoolArray  # by deal: whether `states` has every hand, as it does in self-play
    members: Int64Array
    frames: int
    own_seats: Int64Array | None = None  # by deal: the seat that the pool left to the learner
    series: int = 1
    critic: Callable[[States], Float32Array] | None = None  # as `values`, if it knows any turn

    @classmethod
    def of(cls, steps: Sequence[Choices], **others: Any) -> "Rollout":
        arrays: dict[str, Any] = {
            field.name: np.concatenate([getattr(step, field.name) for step in steps])
            for field in fields(Choices)
        }
        return cls(step_sizes=list(map(len, steps)), **(arrays | others))

    def returns(self, gae_lambda: float = 1, baseline: Float32Array | None = None) -> Float32Array:
        """Every seat's λ-return at each decision, whoever made it, by absolute seat.

        A seat that is out decides no more, but its score still flows back through the others.
        `baseline`, by decision and seat, is taken out of the rewards.
        """
        ahead, returns, end = self.final_rewards.copy(), np.empty_like(self.values), len(self.deals)
        earned = self.step_rewards if baseline is None else self.step_rewards - baseline
        for size in reversed(self.step_sizes):
            step = slice(end - size, end)
            deals = self.deals[step]
            returns[step] = ahead[deals] + earned[step]
            values = np.where(np.isnan(self.values[step]), returns[step], self.values[step])
            ahead[deals] = gae_lambda * returns[step] + (1 - gae_lambda) * values
            end -= size
        return returns

    def own(self, by_seat: Float32Array) -> Float32Array:
        """The deciding seat's entry, of an array by decision and absolute seat."""
        return by_seat[np.arange(len(self)), self.seats]

    @lazy
    def stakes(self) -> Float32Array:
        """The deciding seat's stake, which is the unit of its values."""
        return self.own(self.seat_stakes)

    @lazy
    def probs(self) -> FloatArray:
        """The policy's at the time, by legal move."""
        return segment_softmax(self.move_scores, self.starts)

    def as_values(self, returns: Float32Array) -> Float32Array:
        """As the critic gives them: from the deciding seat round the table, over each stake."""
        return rotated(returns / self.seat_stakes, self.seats)

    @lazy
    def starts(self) -> Int64Array:
        """Decision i has the legal moves from `starts[i]` to `starts[i + 1]`."""
        return np.concatenate([[0], np.cumsum(self.move_counts)])

    def inputs(
        self, picked: Int64Array, device: torch.device
    ) -> tuple[Inputs, States, Tensor, Tensor]:
        # Some decisions' inputs and full states, where each one's chosen move is, and their scores.
        counts = self.move_counts[picked]
        starts = np.concatenate([[0], np.cumsum(counts)])
        moves = np.arange(starts[-1]) + np.repeat(self.starts[picked] - starts[:-1], counts)
        states = States(self.ends.game, self.states[picked])
        known = Decisions.of_states(states).information_states, self.observations[picked]
        source = Source(states.game, *known, self.legal_moves[moves], starts)
        chosen = torch.from_numpy(starts[:-1] + self.chosen[picked]).to(device)
        scores = torch.from_numpy(self.move_scores[moves]).to(device)
        return Inputs.of_source(source, device), states, chosen, scores

    def memories(self, picked: Int64Array, network: Network) -> Tensor:
        # Those of some decisions, made again from their series' earlier deals, with a gradient.
        tables, places = np.divmod(self.deals[picked], self.series)
        game, keys = self.ends.game, tables * self.ends.game.seats + self.seats[picked]
        pairs, which = np.unique(keys, return_inverse=True)
        tables, seats = np.divmod(pairs, game.seats)
        memories, rows, before = Memories(network, len(pairs)), np.arange(len(pairs)), []
        for place in range(places.max() + 1):
            finished = Decisions.of_states(self.ends[tables * self.series + place], rows, seats)
            before.append(memories.of(finished))
            if place < places.max():
                memories.end_deals(finished)
        return torch.stack(before)[places, which]

    def pool_scores(self) -> dict[int, float]:
        # By member: the mean reward of the learner's own seat, in the deals with that member.
        if self.own_seats is None:
            return {}
        own = self.final_rewards[np.arange(len(self.members)), self.own_seats]
        seated = np.unique(self.members[self.members >= 0]).tolist()
        return {one: float(own[(self.members == one).any(1)].mean()) for one in seated}

    def choice_counts(self) -> dict[str, tuple[int, int]]:
        # By phase, other than play: how often the learner acted, and how often it could.
        game = self.ends.game
        asked = {game.phases[p]: self.phases == p for p in range(PLAY + 1, len(game.phases))}
        acted = self.moves != PASS
        return {name: (int((at & acted).sum()), int(at.sum())) for name, at in asked.items()}
