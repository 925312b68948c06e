"""What a part is worth late in training: branches of a long run, at equal time on one core."""

from pathlib import Path

import numpy as np
import torch
from ablations import Settings, compare, parser_of
from common import KITTY_SHOWN

from agents.learning.selfplay import history_dropper
from agents.network import weights
from agents.network.agent import NetworkAgent
from agents.network.network import Network
from envs import Batch
from kkota.training.config import Config, find, read_values, resolve

CHANGES: Settings = {
    "no-history": {},
    "no-foresight": {"ppo.foresight": 0},
}
FIT_DEALS, RIDGE = 2400, 1e-4


@torch.no_grad()
def without_history(agent: Path, config: Config) -> bytes:
    """Its first layer keeps as much of the history's part as least squares finds in the rest."""
    saved = weights.read(agent)
    network, rows = saved.network(), []
    layer, player = network.model.trunk.observation, NetworkAgent(network, temperature=1, seed=0)
    layer.register_forward_pre_hook(lambda _, given: rows.append(given[0]))
    batch = Batch(network.game, FIT_DEALS, 0, False, config.rule_sets)
    drop_history = history_dropper(batch, config.drop_history, np.random.default_rng(0))
    while len(batch.waiting()):
        drop_history()
        batch.step(player.choose(decisions := batch.pending()), decisions.deals)
    plain = Network(network.game, network.settings.model_copy(update={"encoder": "analysis-1"}))
    kept, features = plain.model.trunk.observation.in_features, torch.cat(rows) * layer.scale
    rest, part = features[:, :kept], features[:, kept:] @ layer.weight[:, kept:].T
    centred = rest - rest.mean(0)
    squares = (centred.T @ centred).double() + RIDGE * len(rest) * torch.eye(kept)
    fit = torch.linalg.solve(squares, (centred.T @ part).double()).float()
    first = {
        "model.trunk.observation.weight": layer.weight[:, :kept] + fit.T,
        "model.trunk.observation.bias": layer.bias + part.mean(0) - rest.mean(0) @ fit,
    }
    plain.load_state_dict(network.state_dict() | first)
    plain.trained_rules = network.trained_rules
    return weights.to_bytes(plain, {k: v for k, v in saved.facts.items() if k != "network"})


def main() -> None:
    parser = parser_of(__doc__, CHANGES, minutes=20)
    parser.add_argument("config", help="the long run's")
    parser.add_argument("agent", type=Path, help="the file of one of its agents")
    parser.add_argument("--out", type=Path, default="runs/branches", help="it resumes from there")
    options = parser.parse_args()
    values = read_values(find(options.config)) | {"start_from": str(options.agent)}
    config = resolve(values)
    (out := options.out / config.game).mkdir(parents=True, exist_ok=True)
    plain = out / "no-history.safetensors"
    if "no-history" in options.changes and not plain.exists():
        plain.write_bytes(without_history(options.agent, config))
    changes = CHANGES | {"no-history": {"start_from": str(plain)}}
    compare(values, changes, KITTY_SHOWN if config.game == "doudizhu" else {}, out, options)


if __name__ == "__main__":
    main()
