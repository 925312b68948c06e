"""A larger network that starts by playing as a trained one does."""

import torch
from torch import Tensor

from agents.encoders import get_encoder
from agents.network.network import Network
from agents.network.settings import NetworkSettings
from agents.network.trained_rules import TrainedRules
from envs import Game

SIZES = ("width", "layers", "move_width", "critic_width", "critic_layers", "memory")
QUIET = 0.01  # a new layer's first weights, as a share of the usual ones
CRITIC_BODY = "model.critic_"
CRITIC = (CRITIC_BODY, "model.seat_values.")
TRUNK, EXPERTS = "model.trunk.", "model.experts."
FIRST_LAYERS = {
    "model.trunk.observation.weight": "decision_layout",
    f"{EXPERTS}reader.weight": "decision_layout",
    f"{EXPERTS}situation.weight": "decision_layout",
    "model.move.weight": "move_layout",
    "model.critic_embedding.weight": "critic_layout",
}


def _places(old: tuple[Game, str], new: tuple[Game, str], layout: str) -> Tensor | None:
    """Where each feature of one game and encoder is among another's, if they all are."""
    before, after = (getattr(get_encoder(encoder), layout)(game) for game, encoder in (old, new))
    places: list[int] = []
    for name, span in before.items():
        room = range(after.size)[after.get(name, slice(0))]
        if len(room) < span.stop - span.start:
            return None
        places += room[: span.stop - span.start]
    return torch.tensor(places)


def can_grow(game: Game, old: NetworkSettings, new: NetworkSettings) -> bool:
    larger = all(getattr(new, size) >= getattr(old, size) for size in SIZES)
    larger &= old.memory in (0, new.memory)  # a new type would dilute the others
    larger &= old.gated == new.gated
    readers = (game, old.encoder), (game, new.encoder)
    richer = all(_places(*readers, name) is not None for name in ("decision_layout", "move_layout"))
    return old == new or (larger and richer and not old.users_part and not new.users_part)


@torch.no_grad()
def grown(
    network: Network, settings: NetworkSettings, seed: int, game: Game | None = None
) -> Network:
    """New units before a layer norm copy old ones, so that it stays. Nothing reads them at first.

    The play is exactly the same only if the width is multiplied by a whole number. A critic
    that gets other features starts anew. `game` may be a later version of the network's.
    """
    game, was = game or network.game, network.settings
    same = all(getattr(settings, size) == getattr(was, size) for size in (*SIZES, "encoder"))
    if same and game is network.game:
        return network
    larger, trained = Network(game, settings, seed=seed), network.state_dict()
    for name, layout in FIRST_LAYERS.items():
        places = _places((network.game, was.encoder), (game, settings.encoder), layout)
        if places is None:
            trained = {key: value for key, value in trained.items() if not key.startswith(CRITIC)}
        elif name in trained:
            wider = trained[name].new_zeros(len(trained[name]), int(places.max()) + 1)
            trained[name] = wider.index_copy(1, places, trained[name])
    larger.logit_scale = network.logit_scale
    larger.trained_rules = TrainedRules(network.trained_rules.values)
    normalised = (TRUNK, CRITIC_BODY) if settings.gated else (TRUNK,)
    trained_parts = (TRUNK, CRITIC_BODY) if "model.seat_values.bias" in trained else (TRUNK,)
    for name, value in larger.state_dict().items():
        if (old := trained.get(name)) is None:
            adds = name.startswith(trained_parts) and (".down." in name or not settings.gated)
            value.mul_(QUIET if adds else 1)
        elif name.startswith(normalised):
            order = torch.randperm(len(old), generator=torch.Generator().manual_seed(seed))
            extra = order[torch.arange(len(value) - len(old)) % len(old)]
            _put(value, torch.cat([old, old[extra]]))
        else:
            if name.startswith("model.key."):  # which reads each move's new units
                value.zero_()
            _put(value[: len(old)], old)
    if settings.memory > was.memory:  # new layers need a rate that would undo the trained ones
        for name, parameter in larger.named_parameters():
            parameter.requires_grad_(name.startswith((EXPERTS, *CRITIC)))
    return larger


def _put(rows: Tensor, old: Tensor) -> None:
    """With zeros for the inputs that are new."""
    rows.zero_()
    rows[..., : old.shape[-1]] = old
