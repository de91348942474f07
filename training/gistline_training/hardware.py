"""Settings that follow from the machine that trains."""

import ctypes
import platform

import torch

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def has_native_bf16(gpu: bool) -> bool:
    """Emulated bf16 is many times slower than float32."""
    if gpu:
        return torch.cuda.is_bf16_supported(including_emulation=False)
    capabilities = torch.cpu.get_capabilities()
    return bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))


def keep_freed_memory() -> None:
    """glibc returns each large tensor to the system, and the next step faults it back in."""
    if _GLIBC:
        for setting in (_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD):
            _GLIBC.mallopt(setting, 2**30)


def return_freed_memory() -> None:
    """Batches of ever-changing shapes leave holes in the heap, which add up to gigabytes."""
    if _GLIBC:
        _GLIBC.malloc_trim(0)
