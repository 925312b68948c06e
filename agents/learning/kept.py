"""The modules and weights that an algorithm keeps in its attributes, such as a head of its own."""

from collections.abc import Iterator, Mapping
from types import ModuleType
from typing import Any

from torch import Tensor, nn
from torch.optim import Optimizer

from agents.network.network import Network

DEEPEST = 6  # in lists, dicts and other objects
KEPT = "kept."  # starts their names in a worker's network, and in a checkpoint
_REGISTERED = ("_parameters", "_buffers", "_modules")  # a module names these itself


def _found(value: Any, path: str, seen: set[int]) -> Iterator[tuple[str, Any]]:
    if id(value) in seen or isinstance(value, type | ModuleType) or path.count(":") > DEEPEST:
        return
    seen.add(id(value))
    if isinstance(value, nn.Module | Optimizer | Tensor):
        yield path, value
    if not isinstance(value, Network | Optimizer | Tensor):
        items = enumerate(value) if isinstance(value, list | tuple) else ()
        named = value if isinstance(value, Mapping) else getattr(value, "__dict__", {})
        for key, item in (*items, *named.items()):
            if not (isinstance(value, nn.Module) and key in _REGISTERED):
                yield from _found(item, f"{path}:{key}", seen)


class Kept:
    """Kkota trains the weights, unless they are frozen, an agent's, or another optimiser's."""

    def __init__(self, algorithm: object) -> None:
        found = dict(_found(algorithm, "", set()))
        self.modules = [one for one in found.values() if isinstance(one, nn.Module)]
        self.optimisers = {path: one for path, one in found.items() if isinstance(one, Optimizer)}
        networks = [m for one in self.modules for m in one.modules() if isinstance(m, Network)]
        agents = {value for one in networks for value in (*one.parameters(), *one.buffers())}
        groups = (group for one in self.optimisers.values() for group in one.param_groups)
        self.left_alone = agents | {value for group in groups for value in group["params"]}
        names: dict[Tensor, str] = {}  # a weight that is tied has one name
        for path, one in found.items():
            if isinstance(one, nn.Module):
                for name, value in (*one.named_parameters(), *one.named_buffers()):
                    names.setdefault(value, f"{path}:{name}")
            elif isinstance(one, Tensor) and one.is_leaf and one.requires_grad:
                names.setdefault(one, path)
        tensors = {KEPT + n.replace(".", ":"): v for v, n in names.items() if v not in agents}
        self.trained = {
            name: v for name, v in tensors.items() if v.requires_grad and v not in self.left_alone
        }
        self._others = {name: v for name, v in tensors.items() if name not in self.trained}

    def state(self) -> dict[str, Tensor]:
        """All but `trained`, which the workers share."""
        return self._others | {
            f"{KEPT}{path} {index} {key}": value
            for path, optimiser in self.optimisers.items()
            for index, moments in optimiser.state_dict()["state"].items()
            for key, value in moments.items()
            if isinstance(value, Tensor)
        }

    def take_up(self, state: Mapping[str, Tensor]) -> None:
        for name in state.keys() & self._others.keys():
            self._others[name].detach().copy_(state[name])
        for path, optimiser in self.optimisers.items():
            saved = optimiser.state_dict()
            for name in filter(lambda name: name.startswith(f"{KEPT}{path} "), state):
                _, index, key = name.rsplit(" ", 2)
                saved["state"].setdefault(int(index), {})[key] = state[name].clone()
            optimiser.load_state_dict(saved)


def weights_behind(loss: Tensor) -> set[Tensor]:
    """The parameters that its gradient reaches."""
    nodes, waiting = set[Any](), [loss.grad_fn]
    while waiting:
        if (node := waiting.pop()) is not None and node not in nodes:
            nodes.add(node)
            waiting += [earlier for earlier, _ in node.next_functions]
    return {n.variable for n in nodes if isinstance(getattr(n, "variable", None), nn.Parameter)}
