"""Batched decoding on transformers' models, with attention heads captured and steered row by row."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .checkpoint import locate, locate_quantised
from .errors import ModelError
from .request import Completion, Finish, Glimpse, Request, Sampling, Trace
from .sequence import Job

if TYPE_CHECKING:
    from .engine import Engine
    from .hooks import steer
    from .profile import ModelCard, Profile

__all__ = [
    "Completion",
    "Engine",
    "Finish",
    "Glimpse",
    "Job",
    "ModelCard",
    "ModelError",
    "Profile",
    "Request",
    "Sampling",
    "Trace",
    "locate",
    "locate_quantised",
    "steer",
]

# These import numpy, which a command that only prints its help should not wait for.
_LAZY = {"Engine": ".engine", "ModelCard": ".profile", "Profile": ".profile", "steer": ".hooks"}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_LAZY[name], __name__), name)
