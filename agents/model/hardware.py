"""The device and the number format to train with."""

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
        return torch.cuda.is_bf16_supported(including_emulation=False)
    capabilities = torch.cpu.get_capabilities() if device.type == "cpu" else {}
    return any(capabilities.get(name) for name in ("avx512_bf16", "amx_bf16"))
