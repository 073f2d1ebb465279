"""Choosing a device and a precision, and dividing memory between weights and sequences."""

import ctypes
import platform
from contextlib import suppress
from pathlib import Path
from typing import Literal, get_args

import psutil
import torch

from .errors import ModelError

Precision = Literal["int8", "bf16", "fp32"]

_GB = 1e9
_DEFAULT_BUDGET = 8 * _GB
_LIBRARIES = 0.6 * _GB  # torch, transformers and numba, once imported
_WORKSPACE = 0.75 * _GB  # one step's activations, what malloc holds back, and the caller's own data
_LEAST_TOKENS = 2048
_AMPLE_TOKENS = 8192


def choose_device(name: str | None) -> torch.device:
    accelerator = torch.accelerator.current_accelerator(check_available=True)
    if name in (None, "auto"):
        return accelerator or torch.device("cpu")
    known = ["cpu"]
    if accelerator is not None:
        known += [
            accelerator.type,
            *(f"{accelerator.type}:{i}" for i in range(torch.accelerator.device_count())),
        ]
    if name not in known:
        raise ModelError(f"device {name!r} is not available here; use {' or '.join(known)}")
    return torch.device(name)


def choose_precision(asked: str | None, device: torch.device) -> Precision:
    if asked not in (None, *get_args(Precision)):
        raise ModelError(f"unknown precision {asked!r}; use int8, bf16 or fp32")
    if asked == "fp32":
        return "fp32"
    if asked != "bf16" and device.type == "cpu":
        from .cpu.simd import SUPPORTED

        if SUPPORTED:
            return "int8"
    if asked == "int8":
        raise ModelError("int8 needs an x86 processor with AVX2 as the device; use bf16")
    return "bf16"


def available_memory(device: torch.device) -> float:
    if device.type == "cuda":
        return torch.cuda.mem_get_info(device)[0]
    available: float = psutil.virtual_memory().available
    with suppress(OSError, ValueError):  # No container, or one whose limit is "max".
        limit = int(Path("/sys/fs/cgroup/memory.max").read_text())
        available = min(available, limit - psutil.Process().memory_info().rss)
    return available


def token_capacity(
    name: str, weights: float, per_token: int, memory_gb: float | None, available: float, dedicated: bool
) -> int:
    """How many tokens' keys and values fit beside `weights` bytes. `dedicated` memory is a GPU's."""
    fixed = weights + _WORKSPACE + _LIBRARIES
    least, machine = fixed + _LEAST_TOKENS * per_token, available + _LIBRARIES
    if least > machine:
        raise ModelError(
            f"{name} needs {least / _GB:.1f} GB of memory and {machine / _GB:.1f} GB is free; "
            "close other programs, or use a smaller model"
        )
    if memory_gb is None:
        budget = max(0.9 * machine if dedicated else _DEFAULT_BUDGET, fixed + _AMPLE_TOKENS * per_token)
    elif not (budget := memory_gb * _GB) >= least:
        raise ModelError(
            f"{name} needs {least / _GB:.1f} GB of memory and the budget is {memory_gb:g} GB; "
            "raise the budget, or use a smaller model"
        )
    return int((min(budget, machine) - fixed) // per_token)


def keep_freed_memory() -> None:
    """glibc gives large blocks back to the system after use, and each step would fault them in again."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, top_pad, mmap_threshold = -1, -2, -3
        for option, megabytes in ((trim_threshold, 128), (top_pad, 64), (mmap_threshold, 32)):
            ctypes.CDLL(None).mallopt(option, megabytes << 20)
