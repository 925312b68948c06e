"""A network as an agent."""

import numpy as np
import numpy.typing as npt
import torch

from agents.belief import log_beliefs
from agents.network import Inputs, Network
from agents.player import Moves, Player, Seed, best_of_each, softmax_of_each, turned
from envs import BadInput, Decisions, View
from envs.jit import Floats


class NetworkAgent(Player):
    """Plays its best move or, given a temperature, samples its policy. Always in float32."""

    objective = "points"  # what its critic's values count

    def __init__(self, network: Network, temperature: float = 0, seed: Seed = None) -> None:
        super().__init__(seed)
        self.network, self.game = network, network.game
        self.temperature = temperature

    @torch.inference_mode()
    def scores(self, decisions: Decisions) -> Floats:
        """A logit for each entry of `decisions.moves`."""
        inputs = Inputs.of(decisions, self.network.device)
        with torch.autocast(self.network.device.type, enabled=False):
            situation = self.network.situation(inputs.observations)
            scores: Floats = self.network.move_scores(situation, inputs).cpu().numpy()
        if not np.isfinite(scores).all():
            raise BadInput("the agent's weights give scores that are not finite")
        return scores

    @torch.inference_mode()
    def tilts(self, decisions: Decisions) -> torch.Tensor:
        observations = torch.from_numpy(decisions.observations).to(self.network.device)
        return self.network.tilts(self.network.situation(observations), len(decisions))

    def choose(self, decisions: Decisions) -> Moves:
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
        chances = softmax_of_each(scores, decisions.starts).tolist()
        return dict(zip(map(decisions.game.action_name, decisions.moves), chances, strict=True))


class BelievingAgent(NetworkAgent):
    """A network agent for a game whose teams are hidden."""

    def beliefs(self, decisions: Decisions) -> npt.NDArray[np.float64]:
        """By decision and seat. What the cards alone settle is exact."""
        game = decisions.game
        log_chances = log_beliefs(game, self.tilts(decisions), decisions.own_copies)
        others = 1 - log_chances[:, 0, :, game.side_slot].exp().cpu().numpy()
        guessed = turned(np.pad(others, ((0, 0), (1, 0))), -decisions.seats)
        counted = game.count_sides(decisions.own_copies)
        return np.where((counted == 0) | (counted == 1), counted, guessed)

    def belief(self, view: View) -> tuple[float, ...]:
        """For each seat, the probability that it was dealt a red ten."""
        return tuple(self.beliefs(self.decisions_of([view]))[0].tolist())


def agent_of(network: Network, temperature: float = 0) -> NetworkAgent:
    return (BelievingAgent if network.game.side_slot is not None else NetworkAgent)(
        network, temperature
    )
