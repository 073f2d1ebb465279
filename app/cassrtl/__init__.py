"""Spec in, RTL and an honest verdict out, from a model on your own machine."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cassrtl.generation import Generated, generate
    from cassrtl.verification import verify

__all__ = ["Generated", "generate", "verify"]

# Imported on first use, so that `cassrtl --help` waits for neither.
_HOMES = {"Generated": "generation", "generate": "generation", "verify": "verification"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"cassrtl.{_HOMES[name]}"), name)
