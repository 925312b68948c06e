"""The device and the number format to train with."""

import numpy as np
import torch

from envs import BadInput
from envs.checks.errors import brief


def checked_device(name: str) -> torch.device:
    try:
        device = torch.device(name)
        torch.ones(1, device=device).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).splitlines()[0][:200]
        raise BadInput(f"the device {brief(name)} cannot be used: {cause}") from None
    return device


def uses_bfloat16(precision: str, device: torch.device) -> bool:
    """Without its own instructions, bfloat16 is some fifty times slower than float32."""
    if precision != "auto":
        return precision == "bfloat16"
    if device.type == "cuda":
        with torch.cuda.device(device):
            return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and (cpu_has("avx512_bf16") or cpu_has("amx_bf16"))


def lacks_bfloat16_lstm() -> bool:
    """Under autocast, torch gives an LSTM to oneDNN even on a CPU where that has no bfloat16."""
    onednn = torch.ops.mkldnn
    return torch.backends.mkldnn.is_available() and not onednn._is_mkldnn_bf16_supported()  # noqa: SLF001


def check_bfloat16(network: torch.nn.Module, device: torch.device) -> None:
    has_lstm = any(isinstance(module, torch.nn.LSTM) for module in network.modules())
    if has_lstm and device.type == "cpu" and lacks_bfloat16_lstm():
        raise BadInput("torch has no bfloat16 LSTM for this CPU: set precision to auto or float32")


def cpu_has(instructions: str) -> bool:
    if hasattr(torch.cpu, "get_capabilities"):
        return bool(torch.cpu.get_capabilities().get(instructions))
    # Older versions of torch do not say, and NumPy's table has other names.
    features = getattr(
        getattr(getattr(np, "_core", None), "_multiarray_umath", None), "__cpu_features__", {}
    )
    return bool(features.get(instructions.replace("_", "").upper()))
