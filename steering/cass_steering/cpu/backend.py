"""A step on an x86 processor, in compiled kernels."""

from torch import Tensor

from ..attention import PlainAttention
from ..backend import Backend
from ..edits import LayerEdit
from ..scheduler import Pace
from . import kernels
from .attention import CompiledAttention
from .simd import SPAN, VNNI


def _shift(heads: Tensor, edit: LayerEdit, strengths: Tensor, carry: Tensor) -> None:
    kernels.shift(heads.numpy(), edit.index, *edit.arrays, strengths.numpy(), carry.numpy())


def compiled_backend(head_size: int) -> Backend:
    attention = PlainAttention if head_size % SPAN else CompiledAttention
    return Backend(Pace(step=128, cheap=12 if VNNI else 8), attention, _shift)
