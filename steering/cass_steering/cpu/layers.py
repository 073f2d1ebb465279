"""Modules that stand in for a model's linears, gated MLPs and norms."""

import numpy as np
import torch
from torch import Tensor, nn

from ..norms import RmsNorm
from . import kernels
from .jit import Array
from .simd import BLOCK, PANEL
from .threads import share

_AHEAD = 6 << 20  # bytes, which the last cache can hold


def rows_of(x: Tensor) -> Array:
    return np.ascontiguousarray(x.numpy().reshape(-1, x.shape[-1]))


def quantise(x: Array, gated: bool = False) -> tuple[Array, Array]:
    """Rows of float32 as rotated int8, and each block's header, whose first half is its scale."""
    rows, width = x.shape[0], x.shape[1] // (2 if gated else 1)
    rounded, headers = np.empty((rows, width), np.int8), np.empty((rows, width // BLOCK, 2), np.float32)
    share(kernels.quantise, rows, x, gated, rounded, headers, grain=max(1, 100_000 // x.shape[1]))
    return rounded, headers


def pack(weight: Tensor) -> Array:
    """A weight matrix as bytes, in the order that `kernels.multiply` reads them."""
    blocks = weight.shape[1] // BLOCK
    pieces = []
    for piece in weight.split(64 * PANEL):  # A whole vocabulary in float32 could take gigabytes.
        rounded, headers = quantise(rows_of(nn.functional.pad(piece.float(), (0, 0, 0, -len(piece) % PANEL))))
        unsigned = (rounded.view(np.uint8) ^ 128).view(np.float32)  # Four bytes move as one.
        words = np.concatenate([unsigned.reshape(-1, blocks, BLOCK // 4), headers[..., :1]], axis=2)
        pieces.append(words.reshape(-1, PANEL, blocks, BLOCK // 4 + 1).transpose(0, 2, 3, 1))
    panels = np.ascontiguousarray(np.concatenate(pieces))
    return panels.view(np.uint8).reshape(len(panels), blocks, -1)


class Int8Linear(nn.Module):
    """A linear layer on packed weights."""

    def __init__(self, panels: Array, columns: int, bias: Tensor | None = None) -> None:
        super().__init__()
        self.panels, self.columns = panels.view(), columns
        self.bias = None if bias is None else bias.numpy()
        self.panels.flags.writeable = False  # as a mapped file is, so numba compiles one version
        self.ahead = range(0)

    def precede(self, following: "Int8Linear") -> None:
        """While Python gets from this product to the next, idle threads will fetch the next one's weights."""
        start = following.panels.ctypes.data
        self.ahead = range(start, start + min(following.panels.nbytes, _AHEAD))

    def forward(self, x: Tensor) -> Tensor:
        return torch.from_numpy(self.multiply(rows_of(x)).reshape(*x.shape[:-1], self.columns))

    def multiply(self, x: Array, gated: bool = False) -> Array:
        """A `gated` row is (gate, up), and stands for silu(gate) * up."""
        out = self.product(*quantise(x, gated))[:, : self.columns]
        return out if self.bias is None else np.add(out, self.bias, out=out)

    def product(self, rounded: Array, headers: Array) -> Array:
        out = np.empty((len(rounded), len(self.panels) * PANEL), np.float32)
        if len(out):
            share(
                kernels.multiply,
                len(self.panels),
                rounded,
                headers,
                self.panels,
                out,
                grain=16,
                ahead=self.ahead,
            )
        return out


class GatedMlp(nn.Module):
    def __init__(self, gate_up: Int8Linear, down: Int8Linear) -> None:
        super().__init__()
        self._first, self._second = gate_up.multiply, down.multiply

    def forward(self, x: Tensor) -> Tensor:
        return torch.from_numpy(self._second(self._first(rows_of(x)), gated=True).reshape(x.shape))


class FusedLinears:
    """Linears that read the same input, such as q, k and v, computed in one pass by the first one called."""

    def __init__(self, whole: nn.Module, widths: list[int]) -> None:
        self._whole, self._widths = whole, widths
        self._input: Tensor | None = None
        self._outputs: tuple[Tensor, ...] = ()
        self._unread = 0

    def output(self, x: Tensor, index: int) -> Tensor:
        if x is not self._input:
            self._input, self._unread = x, len(self._widths)
            self._outputs = self._whole.forward(x).split_with_sizes(self._widths, -1)
        result = self._outputs[index]
        self._unread -= 1
        if not self._unread:
            self._input, self._outputs = None, ()
        return result


class FusedPart(nn.Module):
    def __init__(self, fused: FusedLinears, index: int) -> None:
        super().__init__()
        self.fused, self.index = fused, index

    def forward(self, x: Tensor) -> Tensor:
        return self.fused.output(x, self.index)


class CompiledNorm(RmsNorm):
    def forward(self, x: Tensor) -> Tensor:
        return torch.from_numpy(
            kernels.rms_norm(rows_of(x), self.gain.numpy(), self.epsilon).reshape(x.shape)
        )
