"""A network's buffers, such as batch norm's statistics, when each worker has its own."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn

from agents.network.network import Network

Tensors = dict[str, Tensor]


def buffers_of(network: nn.Module) -> Tensors:
    """Those that are saved."""
    buffers = dict(network.named_buffers())
    return {name: buffers[name] for name in network.state_dict() if name in buffers}


def _towards(start: Tensor, end: Tensor, share: float) -> Tensor:
    """An entry that has not changed stays exact, even if it is infinite."""
    return torch.where(start == end, start, start.lerp(end, share))


class SharedBuffers:
    """What every worker starts an update with, and its average over the run."""

    def __init__(self, network: Network, state: Mapping[str, Tensor]) -> None:
        self._part = network.part
        self.latest = {name: value.cpu().clone() for name, value in buffers_of(network).items()}
        self.averages = {
            name: state.get(f"{name}/average", value) for name, value in self.latest.items()
        }

    def merge(self, by_worker: Sequence[Tensors], share: float) -> None:
        """Take the workers' mean, and move the average by `share` of the way to it.

        Whole numbers are not mixed: they are the first worker's latest.
        """
        for name, before in self.latest.items():
            values = [buffers.get(name) for buffers in by_worker]
            if not all(v is not None and v.shape == before.shape for v in values):
                raise self._part.failure(f"changed the shape of its buffer {name}")
            mean = by_worker[0][name].to(before.dtype)
            if mean.is_floating_point():
                for count, buffers in enumerate(by_worker[1:], 2):
                    mean = _towards(mean, buffers[name].to(before.dtype), 1 / count)
                if (~mean.isfinite() & (mean != before)).any():
                    raise self._part.failure(f"made its buffer {name} not finite")
                self.averages[name] = _towards(self.averages[name], mean, share)
            else:
                self.averages[name] = mean
            self.latest[name] = mean

    def state(self) -> Tensors:
        return {f"{name}/average": value for name, value in self.averages.items()}
