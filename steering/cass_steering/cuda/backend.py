"""A step on an NVIDIA GPU."""

import os
import shutil
import sysconfig
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import torch

from ..backend import Backend
from ..scheduler import Pace


def cuda_backend(config: Any) -> Backend:
    if not _can_use_triton():
        return Backend(Pace(step=512, cheap=32))
    from .attention import TritonAttention
    from .edits import shift

    # These rotary embeddings look at the positions from Python, which a graph cannot do.
    looks = any(kind in str(getattr(config, "rope_parameters", "")) for kind in ("dynamic", "longrope"))
    return Backend(Pace(step=2048, cheap=64), TritonAttention, shift, replays=not looks)


def _can_use_triton() -> bool:
    """Triton builds its launchers with a C compiler and Python's headers, and has no bf16 before Ampere."""
    compiler = os.environ.get("CC") or shutil.which("gcc") or shutil.which("clang")
    headers = Path(sysconfig.get_path("include"), "Python.h").is_file()
    return bool(find_spec("triton") and compiler and headers) and torch.cuda.get_device_capability() >= (8, 0)
