"""Between a saved agent and the stacks that `learn.py` trains.

python benchmarks/gpu/convert.py start FOLDER AGENT
python benchmarks/gpu/convert.py finish FOLDER OUT AGENT STEPS
"""

import json
import sys
import tomllib
from pathlib import Path

import numpy as np
import threads
import torch
from memory import BUFFERS
from safetensors.torch import load_file, save_file
from tables import FIRST, IS_OVER, STAKES, played_alike

from agents.network import weights
from agents.network.belief import count_odds
from agents.network.growth import grown
from agents.network.inputs import Inputs
from envs import Decisions, States

SIZES = {"layers": 9, "move_width": 256, "critic_layers": 6}
LARGE_CRITIC = {"critic_width": 512, "critic_layers": 6}
CONFIG = weights.SHIPPED / "configs" / "gated-doudizhu-3.toml"
INPUTS = {"trunk": threads.DECISION_ROW, "move": threads.MOVE_ROW, "large": threads.CRITIC_ROW}


def tower(name, embedding, blocks):
    pairs = [layer for block in blocks for layer in (block.gate, block.up)]
    return {name: [embedding], f"{name}.in": pairs, f"{name}.out": [one.down for one in blocks]}


def critic(name, model):
    values = {f"{name}_values": [model.seat_values]}
    return tower(name, model.critic_embedding, model.critic_layers) | values


def stacks(model):
    heads = {k: [getattr(model, k)] for k in ("move", "query", "key", "belief", "own_value_head")}
    return (
        tower("trunk", model.trunk.observation, model.trunk.layers) | heads | critic("small", model)
    )


def padded(tensor, *shape):
    out = tensor.new_zeros(shape)
    out[tuple(map(slice, tensor.shape))] = tensor
    return out


def check(tables):
    """Against the arrays that the project's own code gives."""
    game, encoder, size = threads.GAME, threads.ENCODER, tables.size
    states = States(game, tables.states.numpy().copy())
    decisions = Decisions.of_states(states)
    inputs, (features, firsts) = Inputs.of(decisions), encoder.critic_features(states)
    assert (tables.critic[:size, : threads.CRITIC_SIZE].numpy() == features).all()
    assert (tables.facts[:size, FIRST].numpy() == firsts).all()
    assert (tables.facts[:size, STAKES].numpy() == game.seat_stakes(states.rows)).all()
    odds = np.empty_like(tables.odds[:, 0].numpy())
    count_odds(game.tables, decisions.information_states, odds)
    assert (tables.odds[:, 0].numpy() == odds).all()
    if inputs.move_count <= tables.room:
        for ours, theirs in (
            (tables.decisions, inputs.decision_features("history-1")),
            (tables.moves, inputs.move_features("history-1")),
        ):
            assert (ours[: len(theirs), : theirs.shape[1]] == theirs).all()
        check.count = getattr(check, "count", 0) + 1
    cut = np.flatnonzero(states.from_position & (states.fields.steps == 0))
    assert (states[cut].without_history(True, True).rows == states.rows[cut]).all()
    assert tables.facts[:, IS_OVER].max() <= 1


@torch.no_grad()
def start(folder, agent):
    network = weights.read(agent).network()
    network = grown(network, network.settings.model_copy(update=SIZES), 1)
    large = grown(network, network.settings.model_copy(update=LARGE_CRITIC), 1)
    files, constants = {"actor": {}, "critics": {}}, {}
    for name, layers in (stacks(network.model) | critic("large", large.model)).items():
        rows, columns = layers[0].weight.shape
        rows, columns = rows + -rows % 8, INPUTS.get(name, columns)
        file = files["critics" if name.startswith(("large", "small")) else "actor"]
        file[f"{name}.weight"] = torch.stack(
            [padded(x.weight, rows, columns) for x in layers]
        ).half()
        file[f"{name}.bias"] = torch.stack([padded(x.bias, rows) for x in layers]).half()
        if hasattr(layers[0], "scale"):
            constants[f"{name}.scale"] = padded(layers[0].scale, columns)
    seen = constants["trunk.scale"]
    seen = torch.cat([seen[: threads.OBSERVED], seen[threads.ANALYSED :][: threads.HISTORY]])
    constants["large.scale"][threads.CRITIC_SIZE :][: len(seen)] = seen
    mix = tomllib.loads(CONFIG.read_text())["rule_mix"]
    constants["blanks"] = torch.tensor(np.array([threads.GAME.blank_state(x).row for x in mix]))
    for name, tensors in (files | {"constants": constants}).items():
        save_file(tensors, folder / f"{name}.safetensors")
    (folder / "agent.safetensors").write_bytes(
        weights.to_bytes(network, facts_of(agent), half=True)
    )
    (folder / "buffers.json").write_text(json.dumps(BUFFERS))
    torch.save(played_alike(folder, "cpu", at_each_step=check), folder / "reference.pt")
    assert check.count > 40


def facts_of(agent):
    return {key: value for key, value in weights.read(agent).facts.items() if key != "network"}


@torch.no_grad()
def finish(folder, out, agent, steps):
    network = weights.read(folder / "agent.safetensors").network()
    trained = load_file(out / "actor.safetensors") | load_file(out / "critics.safetensors")
    for name, layers in stacks(network.model).items():
        for place, layer in enumerate(layers):
            for part, value in layer.named_parameters():
                value.copy_(trained[f"{name}.{part}"][place][tuple(map(slice, value.shape))])
    facts = facts_of(folder / "agent.safetensors") | {"steps": int(steps.name)}
    agent.write_bytes(weights.to_bytes(network, facts, half=True))


if __name__ == "__main__":
    {"start": start, "finish": finish}[sys.argv[1]](*map(Path, sys.argv[2:]))
