"""The trainer's two-sided SOAP, on stacks of weights. The CPU finds new bases meanwhile."""

from concurrent.futures import ThreadPoolExecutor
from math import log

import torch

MEAN_DECAY, SQUARES_DECAY, COVARIANCE_DECAY, WEIGHT_DECAY, AVERAGING = 0.9, 0.99, 0.99, 0.1, 0.02
WARM_UP_STEPS = 200


def eigenbasis(matrix):
    """An input that was always zero keeps an axis of its own."""
    live, basis = matrix.diagonal().nonzero()[:, 0], torch.eye(len(matrix))
    block = matrix[live[:, None], live] / matrix.diagonal().max() + 1e-6 * torch.eye(len(live))
    try:
        vectors = torch.linalg.eigh(block).eigenvectors
    except torch.linalg.LinAlgError:
        vectors = torch.linalg.eigh(block.double()).eigenvectors.float()
    basis[live[:, None], live] = vectors
    return basis


class Soap:
    def __init__(self, weights):
        self.weights = {name: value for name, value in weights.items() if value.requires_grad}
        self.mean, self.squares = (
            {name: torch.zeros_like(value) for name, value in self.weights.items()} for _ in "ab"
        )
        self.average = {name: value.detach().clone() for name, value in weights.items()}
        self.covariances, self.bases = {}, {}
        for name, value in self.weights.items():
            for side in (1, 2) if value.ndim == 3 else ():
                eye = torch.eye(value.shape[side], device=value.device).repeat(len(value), 1, 1)
                self.bases[name, side], self.covariances[name, side] = eye, torch.zeros_like(eye)
        self.count = torch.zeros((), device=value.device)
        self.waiter, self.pool, self.coming = ThreadPoolExecutor(1), ThreadPoolExecutor(8), None

    @torch.no_grad()
    def step(self, gradients, rate):
        """It never waits for the device, so a CUDA graph can hold it."""
        norm = torch.stack(torch._foreach_norm(gradients)).norm()
        count, shrink = self.count.add_(1), 1 / norm.clamp(min=1)
        rate = rate * (count / WARM_UP_STEPS).clamp(max=1)
        mean_bias, squares_bias = (1 - (count * log(d)).exp() for d in (MEAN_DECAY, SQUARES_DECAY))
        size = rate * squares_bias.sqrt() / mean_bias
        kept, share = 1 - rate * WEIGHT_DECAY, 1 / (1 + AVERAGING * count)
        for (name, value), gradient in zip(self.weights.items(), gradients, strict=True):
            gradient = (gradient * shrink).nan_to_num_(0, 0, 0)
            if value.ndim == 3:
                left, right = self.bases[name, 1], self.bases[name, 2]
                self.covariances[name, 1].baddbmm_(gradient, gradient.mT, beta=COVARIANCE_DECAY)
                self.covariances[name, 2].baddbmm_(gradient.mT, gradient, beta=COVARIANCE_DECAY)
                gradient = left.mT @ gradient @ right
            mean, squares = self.mean[name].lerp_(gradient, 1 - MEAN_DECAY), self.squares[name]
            squares.mul_(SQUARES_DECAY).addcmul_(gradient, gradient, value=1 - SQUARES_DECAY)
            change = mean / squares.sqrt().add_(1e-8)
            if value.ndim == 3:
                change = left @ change @ right.mT
                value.mul_(kept)
            value.addcmul_(change, size, value=-1)
            self.average[name].lerp_(value, share)
        return norm

    def _new_bases(self, covariances):
        largest_first = sorted(covariances.items(), key=lambda item: -item[1].shape[1])
        found = {key: self.pool.map(eigenbasis, stack.cpu()) for key, stack in largest_first}
        return {key: torch.stack(list(bases)).to(self.count.device) for key, bases in found.items()}

    @torch.no_grad()
    def refresh(self, wait):
        if self.coming is None:
            copies = {key: stack.clone() for key, stack in self.covariances.items()}
            self.coming = self.waiter.submit(self._new_bases, copies)
        if wait or self.coming.done():
            for (name, side), basis in self.coming.result().items():
                turn = self.bases[name, side].mT @ basis
                for moment, by in ((self.mean[name], turn), (self.squares[name], turn.square())):
                    moment.copy_(by.mT @ moment if side == 1 else moment @ by)
                self.bases[name, side].copy_(basis)
            self.coming = None
