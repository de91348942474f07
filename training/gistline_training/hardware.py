"""Settings that follow from the machine that trains."""

import torch


def has_native_bf16(gpu: bool) -> bool:
    """Emulated bf16 is many times slower than float32."""
    if gpu:
        return torch.cuda.is_bf16_supported(including_emulation=False)
    capabilities = torch.cpu.get_capabilities()
    return bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))
