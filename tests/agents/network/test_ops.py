"""Every tuned kernel gives what plain torch gives, and padding shows nowhere."""

import numpy as np
import pytest
import torch

import agents
import envs
from agents.network import ops
from agents.network.cpu import matmul, move_head
from agents.network.inputs import Inputs


@pytest.fixture(params=[False, True], ids=["plain", "direct"])
def route(request, monkeypatch):
    """oneDNN's float32 runs on any x86 CPU, though it is chosen only with AVX-512."""
    if request.param and not torch.backends.mkldnn.is_available():
        pytest.skip("this torch has no oneDNN")
    monkeypatch.setattr(matmul, "HAS_AVX512", request.param)


@pytest.mark.parametrize("rows", [0, 1, 31, 32, 100])
@pytest.mark.parametrize("relu", [False, True])
def test_a_dense_layer_is_the_plain_product(route, rows, relu):
    generator = torch.Generator().manual_seed(0)
    inputs = torch.randint(-3, 4, (rows, 37), dtype=torch.int8, generator=generator)
    weight = torch.randn(37, 11, generator=generator).T
    bias = torch.randn(11, generator=generator)
    expected = inputs.float() @ weight.T + bias
    with torch.no_grad():
        outputs = ops.dense(inputs, weight, bias, relu)
        unbiased = ops.dense(inputs, weight)
    torch.testing.assert_close(outputs, expected.relu() if relu else expected)
    torch.testing.assert_close(unbiased, expected - bias)


@pytest.mark.parametrize("width", [8, 37, 130])
def test_the_move_head_is_the_plain_one(game, width):
    batch, generator = envs.make_batch(game, 60, seed=0), torch.Generator().manual_seed(0)
    batch.play_random(60 * 9)
    # Seats that are not on turn have no moves.
    inputs = Inputs.of(batch.seen_by(range(60), np.arange(60) % 3))
    moves = inputs.move_features("analysis-1")
    shapes = (width, moves.shape[1]), (60, width), (60, width)
    given = [(0.1 * torch.randn(shape, generator=generator)).requires_grad_() for shape in shapes]
    slopes = torch.arange(len(moves)).sin()
    both = [way(moves, inputs.starts, *given) for way in (ops.move_logits, ops.plain_move_logits)]
    ours, plain = ((logits, *torch.autograd.grad(logits @ slopes, given)) for logits in both)
    assert move_head.can_run(moves) and len(slopes) > 30
    assert all(part.any() for part in plain)
    torch.testing.assert_close(ours, plain, atol=1e-4, rtol=1e-4)


def test_padding_keeps_the_shapes_few_and_wastes_little():
    with torch.autocast("cpu", torch.bfloat16):
        sizes = {rows: ops.round_rows(torch.empty(rows, 0)) for rows in range(1, 4097)}
    assert len(set(sizes.values())) == 40
    assert all(rows <= size < rows + max(32, rows / 8) for rows, size in sizes.items())


def heads(network, batch):
    outputs = network(Inputs.of(batch.pending()))
    return outputs.logits(), outputs.values(batch.states_of()), outputs.belief_logits()


def test_every_head_gives_in_play_what_it_gives_in_learning(route, game):
    network, batch = agents.load("pretrained-2", game).network, envs.make_batch(game, 45, seed=0)
    batch.play_random(45 * 9)
    with torch.inference_mode():
        played = heads(network, batch)
    torch.testing.assert_close(played, heads(network, batch), atol=1e-3, rtol=1e-4)


@pytest.mark.parametrize("learning", [False, True])
def test_bfloat16_is_close_to_float32(game, learning):
    network, batch = agents.load("pretrained-2", game).network, envs.make_batch(game, 45, seed=0)
    batch.play_random(45 * 9)
    with torch.set_grad_enabled(learning), torch.autocast("cpu", torch.bfloat16):
        lowered = heads(network, batch)
    for rough, exact in zip(lowered, heads(network, batch), strict=True):
        assert rough.shape == exact.shape and not torch.equal(rough, exact)
        assert np.linalg.norm((rough - exact).detach()) < 0.03 * np.linalg.norm(exact.detach())


class Scores(torch.nn.Module):
    def __init__(self, network):
        super().__init__()
        self.network = network

    def forward(self, decisions, moves, starts):
        return self.network(
            Inputs.of_tensors(self.network.encoder, decisions, moves, starts)
        ).logits()


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning", "ignore::DeprecationWarning")
@pytest.mark.parametrize("way", ["trace", "export"])
@pytest.mark.parametrize("name", ["pretrained-2", "pretrained-1"])
def test_a_traced_network_reads_its_inputs(route, way, name):
    network = agents.load(name, "doudizhu").network

    def tensors(size):
        inputs = Inputs.of(envs.make_batch("doudizhu", size, seed=size, bidding=False).pending())
        encoder = network.encoder
        return inputs.decision_features(encoder), inputs.move_features(encoder), inputs.starts

    module, first = Scores(network), tensors(33)
    other = tensors(5) if way == "trace" else (first[0].flip(0), first[1].flip(0), first[2])
    with torch.no_grad():
        is_trace = way == "trace"
        graph = (
            torch.jit.trace(module, first)
            if is_trace
            else torch.export.export(module, first).module()
        )
        torch.testing.assert_close(graph(*other), module(*other), atol=1e-3, rtol=1e-4)
