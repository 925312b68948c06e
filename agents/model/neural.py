"""A network as an agent."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor

from agents.model.belief import log_beliefs, with_total
from agents.model.inputs import Inputs
from agents.model.network import Network, Outputs
from agents.player import Player, Seed, best_of_each, rotated, softmax_of_each
from envs import BadInput, Decisions, View
from envs.kernels.arrays import Float32Array, Float64Array, Int64Array


class NetworkAgent(Player):
    """Plays its best move or, given a temperature, samples its policy. Always in float32."""

    objective = "points"  # what its critic's values count

    def __init__(self, network: Network, temperature: float = 0, seed: Seed = None) -> None:
        super().__init__(seed)
        self.network, self.game = network, network.game
        self.temperature = temperature

    @contextmanager
    def reading(self, decisions: Decisions) -> Iterator[Outputs]:
        with torch.no_grad(), torch.autocast(self.network.device.type, enabled=False):
            yield self.network(Inputs.of(decisions, self.network.device))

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
        scores = self.scores(decisions).astype(np.float64)
        if self.temperature:
            scores += self.temperature * self.random.gumbel(size=len(scores))
        return decisions.moves[best_of_each(scores, decisions.starts)]

    def policy(self, view: View) -> dict[str, float]:
        """Each legal move's probability, at the agent's temperature or, without one, at 1."""
        decisions = self.decisions_of([view])
        if not view.legal_moves:
            return {}
        scores = self.scores(decisions).astype(np.float64) / (self.temperature or 1)
        probs = softmax_of_each(scores, decisions.starts).tolist()
        return dict(zip(map(decisions.game.action_name, decisions.moves), probs, strict=True))


class BelievingAgent(NetworkAgent):
    """A network agent for a game whose teams are hidden."""

    def beliefs(self, decisions: Decisions) -> Float64Array:
        """By decision and seat. What the cards alone settle is exact."""
        game = decisions.game
        log_probs = log_beliefs(game, self.belief_logits(decisions), decisions._owns)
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
