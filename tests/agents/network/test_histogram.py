"""A critic's histograms keep the mean, and each seat's stays with that seat."""

import pytest
import torch

import envs
from agents.network.histogram import Histograms
from agents.network.inputs import Inputs
from agents.network.network import Network
from agents.network.settings import FEWEST_BINS, NetworkSettings
from kkota.training import config


@pytest.mark.parametrize(("bins", "error"), [(FEWEST_BINS, 0.02), (32, 0.001), (200, 0.001)])
def test_the_best_histogram_has_the_mean_of_scores_with_a_long_tail(bins, error):
    head, scores = Histograms(1, 1, bins), torch.tensor([[-2.0], [-2], [-1], [0.3], [4], [16]])
    logits = torch.zeros(len(scores), 1, bins, requires_grad=True)
    (gradient,) = torch.autograd.grad(head.errors(logits, scores).sum(), logits)
    best = (1 / bins - gradient).mean(0, keepdim=True).clamp(min=1e-12)  # where it would be zero
    assert head.means(best.log()).item() == pytest.approx(scores.mean().item(), rel=error)


@pytest.mark.parametrize("bins", [0, 32])
def test_a_critic_learns_each_seats_own_value_at_any_turn(game, bins):
    batch = envs.make_batch(game, 8, seed=0)
    batch.play_random(60)
    states, sizes = batch.states_of(), NetworkSettings(width=8, gated=True, value_bins=bins)
    network = Network(states.game, sizes)
    outputs = network(Inputs.of(batch.pending())).detached()
    wanted = torch.arange(8.0 * states.game.seats).view(8, -1) % 5 - 2
    optimiser = torch.optim.Adam(network.parameters(), 3e-3)
    for _ in range(120):
        optimiser.zero_grad()
        outputs.value_errors(states, wanted).mean().backward()
        optimiser.step()
    assert len(set(states.turns.tolist())) > 1
    assert (network.values(states) - wanted).abs().max() < 0.1


def test_too_few_bins_are_refused():
    with pytest.raises(envs.BadInput, match=r"value_bins: .* at least 16"):
        config.resolve({"game": "sasaki", "network": {"value_bins": 3}})
