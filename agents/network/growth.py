"""A larger network that starts by playing as a trained one does."""

import torch
from torch import Tensor

from agents.encoders import get_encoder
from agents.network.network import Network
from agents.network.settings import NetworkSettings
from envs import Game

SIZES = ("width", "layers", "move_width", "critic_width")
QUIET = 0.01  # a new layer's first weights, as a share of the usual ones
CRITIC = ("model.critic_", "model.seat_values.")


def _extends(game: Game, old: NetworkSettings, new: NetworkSettings, layout: str) -> bool:
    """Whether the new encoder's features begin with the old one's."""
    before, after = (
        list(getattr(get_encoder(s.encoder), layout)(game).items()) for s in (old, new)
    )
    return before == after[: len(before)]


def can_grow(game: Game, old: NetworkSettings, new: NetworkSettings) -> bool:
    larger = all(getattr(new, size) >= getattr(old, size) for size in SIZES)
    richer = all(_extends(game, old, new, layout) for layout in ("decision_layout", "move_layout"))
    return old == new or (larger and richer and not old.users_part and not new.users_part)


@torch.no_grad()
def grown(network: Network, settings: NetworkSettings, seed: int) -> Network:
    """New units of the trunk copy old ones, so that its norm stays. Nothing reads them at first.

    The play is exactly the same only if the width is multiplied by a whole number. A critic
    that gets other features starts anew.
    """
    if all(
        getattr(settings, size) == getattr(network.settings, size) for size in (*SIZES, "encoder")
    ):
        return network
    larger, trained = Network(network.game, settings, seed=seed), network.state_dict()
    if not _extends(network.game, network.settings, settings, "critic_layout"):
        trained = {name: value for name, value in trained.items() if not name.startswith(CRITIC)}
    larger.logit_scale, larger.trained_rules = network.logit_scale, network.trained_rules
    order = torch.randperm(network.settings.width, generator=torch.Generator().manual_seed(seed))
    for name, value in larger.state_dict().items():
        in_trunk = name.startswith("model.trunk.")
        if (old := trained.get(name)) is None:
            value.mul_(QUIET if in_trunk else 1)
        elif in_trunk:
            extra = order[torch.arange(len(value) - len(old)) % len(old)]
            _put(value, torch.cat([old, old[extra]]))
        else:
            if name.startswith("model.key."):  # which reads each move's new units
                value.zero_()
            _put(value[: len(old)], old)
    return larger


def _put(rows: Tensor, old: Tensor) -> None:
    """With zeros for the inputs that are new."""
    rows.zero_()
    rows[..., : old.shape[-1]] = old
