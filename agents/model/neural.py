"""A network as an agent."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from agents.model import winning
from agents.model.belief import log_beliefs, with_total
from agents.model.inputs import Inputs
from agents.model.lookahead import all_worlds, played_on
from agents.model.network import Network, Outputs
from agents.model.values import expected_rewards, rewards_of, stakes_of
from agents.player import Player, Seed, best_of_each, rotated, softmax_of_each
from envs import BadInput, Batch, Decisions, States, View
from envs.kernels.arrays import Float32Array, Float64Array, FloatArray, Int64Array
from envs.kernels.state import NONE

VALUE_WORLDS = 32


class NetworkAgent(Player):
    """Plays its best move or, given a temperature, samples its policy. Always in float32."""

    objective = "points"  # what its critic's values count
    shaped = False  # whether they count a user's reward too

    def __init__(self, network: Network, temperature: float = 0, seed: Seed = None) -> None:
        super().__init__(seed)
        self.network, self.game = network, network.game
        self.temperature = temperature

    @contextmanager
    def reading(self, decisions: Decisions, values_only: bool = False) -> Iterator[Outputs]:
        read = self.network.for_values if values_only else self.network
        with torch.no_grad(), torch.autocast(self.network.device.type, enabled=False):
            yield read(Inputs.of(decisions, self.network.device))

    def scores(self, decisions: Decisions) -> Float32Array:
        """A logit for each entry of `decisions.moves`."""
        with self.reading(decisions) as outputs:
            scores: Float32Array = outputs.move_scores().cpu().numpy()
            scores = scores * self.network.logit_scale
        if not np.isfinite(scores).all():
            raise BadInput("the agent's weights give scores that are not finite")
        return scores

    def belief_logits(self, decisions: Decisions) -> Tensor:
        with self.reading(decisions) as outputs:
            return outputs.belief_logits()

    def choose(self, decisions: Decisions) -> Int64Array:
        return self._picks(decisions, self.scores(decisions))

    def _picks(self, decisions: Decisions, scores: Float32Array) -> Int64Array:
        noise = self.temperature * self.random.gumbel(size=len(scores)) if self.temperature else 0
        return decisions.moves[best_of_each(scores.astype(np.float64) + noise, decisions.starts)]

    def policy(self, view: View) -> dict[str, float]:
        """Each legal move's probability, at the agent's temperature or, without one, at 1."""
        decisions = self.decisions_of([view])
        return self._policies(decisions, self.scores(decisions))[0] if view.legal_moves else {}

    def _policies(self, decisions: Decisions, scores: Float32Array) -> list[dict[str, float]]:
        logits = scores.astype(np.float64) / (self.temperature or 1)
        names = map(decisions.game.action_name, decisions.moves.tolist())
        pairs = list(zip(names, softmax_of_each(logits, decisions.starts).tolist(), strict=True))
        return [dict(pairs[first:end]) for first, end in pairwise(decisions.starts)]

    def value(self, view: View) -> dict[str, float]:
        """The seat's expected `points`, and its chance of a score above zero, `win`."""
        return self._values(self.decisions_of([view]))[0]

    def _values(self, decisions: Decisions) -> list[dict[str, float]]:
        counts_points = self.objective == "points" and not self.shaped
        if counts_points and self.network.knows_own_value:
            values = self._own_values(decisions)
            # The head has learned at real choices alone.
            if (waits := np.diff(decisions.starts) < 2).any():
                waiting = Decisions(decisions.game, decisions._owns[waits], decisions.deals[waits])
                values[waits] = self._over_worlds(waiting, self._at_next_choice)
        else:
            fitted = counts_points and decisions.game.name in winning.fits()
            values = self._over_worlds(decisions, partial(self._by_critic, fitted))
        return [{"points": points, "win": win} for points, win in values.tolist()]

    def _own_values(self, decisions: Decisions) -> Float64Array:
        """By decision: the points, and the chance of winning."""
        with self.reading(decisions) as outputs:
            values, win_logits = outputs.own_values()
        points = values[:, 0].cpu().numpy() * decisions.game.stakes(decisions._heads)
        return np.c_[points, win_logits.double().sigmoid().cpu().numpy()]

    def _over_worlds(
        self, decisions: Decisions, judge: Callable[[Int64Array, Int64Array], FloatArray]
    ) -> Float64Array:
        """The mean of what `judge` makes of states that are drawn from the belief, for a seat."""
        states = all_worlds(decisions, self.belief_logits(decisions).cpu().numpy(), VALUE_WORLDS)
        values = judge(states, decisions.seats.repeat(VALUE_WORLDS))
        return np.asarray(values.reshape(-1, VALUE_WORLDS, 2).mean(1, np.float64))

    def _at_next_choice(self, states: Int64Array, seats: Int64Array) -> FloatArray:
        own = np.arange(len(states)), seats
        plain = NetworkAgent(self.network).choose
        batch = played_on(self.network.game, states, np.full(len(states), NONE), plain, paused=own)
        values = np.c_[batch.scores[own], batch.scores[own] > 0].astype(np.float64)
        if len(going := np.flatnonzero(~batch.over)):
            values[going] = self._own_values(batch.seen_by(going, seats[going]))
        return values

    def _by_critic(self, fitted: bool, states: Int64Array, seats: Int64Array) -> FloatArray:
        """Where its values are not in points, the deals are played out instead."""
        game, plain = self.network.game, NetworkAgent(self.network)
        depth = 0 if fitted else None
        batch = played_on(game, states, np.full(len(states), NONE), plain.choose, depth)
        points, own = plain._expected_rewards(batch), (np.arange(len(states)), seats)
        wins = winning.chances(States(game, states), points) if fitted else points > 0
        return np.asarray(np.c_[points[own], wins[own]])

    def _expected_rewards(self, batch: Batch) -> Float32Array:
        """Every seat's: the true one where a deal has ended, or else the critic's."""
        rewards = rewards_of(batch.scores, self.objective)
        if decisions := batch.pending():
            stakes = stakes_of(batch.game, decisions._heads, self.objective)
            with self.reading(decisions, values_only=True) as outputs:
                values = expected_rewards(outputs, batch.hidden(), decisions.seats, stakes)
            rewards[decisions.deals] = values
        return rewards


class BelievingAgent(NetworkAgent):
    """A network agent for a game whose teams are hidden."""

    def beliefs(self, decisions: Decisions) -> Float64Array:
        """By decision and seat. What the cards alone settle is exact."""
        game = decisions.game
        log_probs = log_beliefs(game, self.belief_logits(decisions), decisions._heads)
        assert game.side_slot is not None
        unseen = decisions.unseen()[:, game.side_slot]
        by_count = log_probs[..., game.side_slot].double().cpu().numpy()
        others = 1 - with_total(by_count, unseen)[:, 0]
        guessed = rotated(np.pad(others, ((0, 0), (1, 0))), -decisions.seats)
        counted = game.count_sides(decisions._owns)
        return np.where((counted == 0) | (counted == 1), counted, guessed)

    def belief(self, view: View) -> tuple[float, ...]:
        """For each seat, the probability that it was dealt a red ten."""
        return tuple(self.beliefs(self.decisions_of([view]))[0].tolist())


def agent_of(network: Network, temperature: float = 0) -> NetworkAgent:
    return (BelievingAgent if network.game.side_slot is not None else NetworkAgent)(
        network, temperature
    )
