import pytest
import torch

from agents.naming.kinds import SHIPPED
from agents.network import weights


def test_a_file_of_16_bits_is_half_the_size_and_is_read_as_float32(game, tmp_path):
    saved, path = weights.read(SHIPPED["pretrained-1"] / f"{game}.safetensors"), tmp_path / "half"
    network = saved.network()
    network.model.key.bias.data[0] = 1e6  # too large for 16 bits
    path.write_bytes(weights.to_bytes(network, {}, half=True))
    assert path.stat().st_size < 0.51 * saved.path.stat().st_size
    for name, value in weights.read(path).network().state_dict().items():
        before = network.state_dict()[name]
        assert value.dtype == torch.float32
        assert torch.equal(value, before if name == "model.key.bias" else before.half().float())


@pytest.mark.parametrize(("name", "most"), [("pretrained", 12e6), ("portable", 8e6)])
def test_the_shipped_networks_keep_to_their_sizes(game, name, most):
    assert (SHIPPED[name] / f"{game}.safetensors").stat().st_size <= most
