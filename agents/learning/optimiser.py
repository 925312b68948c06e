"""SOAP (Vyas et al., 2024): Adam, run in the eigenbasis of each layer's inputs.

Thermometer features are strongly correlated, which slows plain Adam. The basis takes that out. The
two-sided form turns the layer's outputs as well.
"""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from agents.learning.settings import UpdateSettings
from agents.network.ops import dense

MEAN_DECAY, SQUARES_DECAY, COVARIANCE_DECAY = 0.9, 0.99, 0.98
STEPS_A_BASIS = 32
EARLY_BASES = (4, 8, 16)
EPSILON = 1e-8
WIDEST_ROTATED = 4096  # inputs; a basis costs their square in memory, and their cube in time
OUTPUT = "output_"

Moments = dict[str, Tensor]


def _has_basis(parameter: Tensor) -> bool:
    return parameter.ndim == 2 and 0 < parameter.shape[1] <= WIDEST_ROTATED


def trained(network: nn.Module) -> dict[str, Tensor]:
    """The parameters that are not frozen."""
    return {name: value for name, value in network.named_parameters() if value.requires_grad}


def averaging_share(count: int, settings: UpdateSettings) -> float:
    """How far step `count` moves the average of the weights."""
    return 1 / (1 + settings.averaging * count)


def initial_state(parameter: Tensor, two_sided: bool = False) -> Moments:
    state = {"mean": torch.zeros_like(parameter), "squares": torch.zeros_like(parameter)}
    state["average"] = parameter.clone()
    sides = {"": parameter.shape[1]} if _has_basis(parameter) else {}
    if sides and two_sided and _has_basis(parameter.T):
        sides[OUTPUT] = len(parameter)
    for side, size in sides.items():
        state[f"{side}covariance"] = parameter.new_zeros(size, size)
        state[f"{side}basis"] = torch.eye(size, device=parameter.device)
    return state


def _eigenbasis(covariance: Tensor) -> Tensor:
    # An input that was always zero keeps an axis of its own, so no gradient leaks into it.
    matrix = covariance.cpu()
    live = matrix.diagonal().nonzero().squeeze(1)
    block = matrix[live[:, None], live] / matrix.diagonal().max() + 1e-6 * torch.eye(len(live))
    try:
        vectors = torch.linalg.eigh(block).eigenvectors
    except torch.linalg.LinAlgError:
        vectors = torch.linalg.eigh(block.double()).eigenvectors.float()
    basis = torch.eye(len(matrix))
    basis[live[:, None], live] = vectors
    return basis.to(covariance.device)


def _follow(state: Moments, side: str, gradient: Tensor, count: int) -> None:
    """`gradient` has a row for each unit of that side."""
    if count % 2 or count < STEPS_A_BASIS:
        state[f"{side}covariance"].mul_(COVARIANCE_DECAY).add_(dense(gradient, gradient))
    if count % STEPS_A_BASIS == 0 or count in EARLY_BASES:
        basis = _eigenbasis(state[f"{side}covariance"])
        turn = state[f"{side}basis"].T @ basis
        for name, by in (("mean", turn), ("squares", turn.square())):
            state[name] = by.T @ state[name] if side else state[name] @ by
        state[f"{side}basis"] = basis


@torch.no_grad()
def step(
    parameter: Tensor,
    gradient: Tensor,
    state: Moments,
    count: int,
    rate: float,
    settings: UpdateSettings,
) -> None:
    """Update `parameter` in place. `count` numbers the steps from 1."""
    rotated = _has_basis(parameter) and settings.optimiser != "adam"
    two_sided = rotated and f"{OUTPUT}basis" in state
    if two_sided:
        _follow(state, OUTPUT, gradient, count)
    if rotated:
        _follow(state, "", gradient.T, count)
        gradient = dense(gradient, state["basis"].T)
    if two_sided:
        gradient = dense(state[f"{OUTPUT}basis"].T, gradient.T)
    state["mean"].lerp_(gradient, 1 - MEAN_DECAY)
    state["squares"].mul_(SQUARES_DECAY).addcmul_(gradient, gradient, value=1 - SQUARES_DECAY)
    change = state["mean"] / state["squares"].sqrt().add_(EPSILON)
    if two_sided:
        change = dense(state[f"{OUTPUT}basis"], change.T)
    if parameter.ndim == 2:
        parameter.mul_(1 - rate * settings.weight_decay)
    debias = (1 - SQUARES_DECAY**count) ** 0.5 / (1 - MEAN_DECAY**count)
    parameter.add_(dense(change, state["basis"]) if rotated else change, alpha=-rate * debias)
    state["average"].lerp_(parameter, averaging_share(count, settings))


def share_out(parameters: Mapping[str, Tensor], workers: int) -> list[list[str]]:
    """The names that each worker updates, so that the work is about even."""
    costs = {
        name: value.numel() * (value.shape[1] if _has_basis(value) else 1)
        for name, value in parameters.items()
    }
    shares: list[list[str]] = [[] for _ in range(workers)]
    for name in sorted(costs, key=costs.__getitem__, reverse=True):
        min(shares, key=lambda share: sum(map(costs.__getitem__, share))).append(name)
    return shares
