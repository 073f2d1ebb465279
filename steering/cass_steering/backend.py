"""The parts of a step that a device may have its own kernels for."""

from collections.abc import Callable
from dataclasses import dataclass

from torch import Tensor

from .attention import PagedAttention, PlainAttention
from .edits import LayerEdit, shift
from .scheduler import Pace


@dataclass(frozen=True)
class Backend:
    """The defaults are plain torch, which runs anywhere."""

    pace: Pace
    attention: type[PagedAttention] = PlainAttention
    shift: Callable[[Tensor, LayerEdit, Tensor, Tensor], None] = shift
    replays: bool = False
    """Whether small steps are recorded once as CUDA graphs, and then replayed."""
