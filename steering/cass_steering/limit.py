"""The rate that a model's matrix products alone would allow, by the fastest kernels at hand."""

import functools
import time
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor, nn

from . import hardware
from .architecture import Architecture

_LAYERS = 6  # timed, with random weights: enough that none stays in a cache
_MOST_ROWS = 256  # on a processor, where more are no faster
_TRIES = 5

Product = Callable[[], object]
Kernel = Callable[[Tensor], Callable[[int], Product]]
"""Takes a weight matrix, and then a number of rows."""


class MatmulLimit:
    """Tokens a second, with no attention, norms, quantising or sampling."""

    def __init__(self, folder: Path, device: str) -> None:
        self._device = torch.device(device)
        model = Architecture.read(str(folder), folder).model
        layers = model.base_model.layers
        self._body, self._head = sum(map(Tensor.numel, _weights(layers))), int(model.lm_head.weight.numel())
        timed = _weights(layers[:_LAYERS])
        self._timed = sum(map(Tensor.numel, timed))
        int8 = hardware.choose_precision(None, self._device) == "int8"
        kernels: list[Kernel] = [_compiled, _onednn] if int8 else [_plain]
        self._kernels = [[kernel(torch.randn(w.shape, device=device)) for w in timed] for kernel in kernels]
        self._rates: dict[int, float] = {}

    def prefill(self, tokens: int) -> float:
        return self._rate(min(tokens, _MOST_ROWS) if self._device.type == "cpu" else tokens) / self._body

    def decode(self, batch: int) -> float:
        return self._rate(batch) / (self._body + self._head)

    def _rate(self, rows: int) -> float:
        """Multiplications a second."""
        if rows not in self._rates:
            trials = [[matrix(rows) for matrix in matrices] for matrices in self._kernels]
            self._rates[rows] = rows * self._timed / min(map(self._seconds, trials * _TRIES))
        return self._rates[rows]

    def _seconds(self, products: list[Product]) -> float:
        start = time.perf_counter()
        for product in products:
            product()
        torch.get_device_module(self._device).synchronize()
        return time.perf_counter() - start


def _weights(layers: nn.Module) -> list[Tensor]:
    return [module.weight for module in layers.modules() if isinstance(module, nn.Linear)]


def _plain(weight: Tensor) -> Callable[[int], Product]:
    weight = weight.bfloat16()
    return lambda rows: functools.partial(nn.functional.linear, weight[:1].repeat(rows, 1), weight)


def _compiled(weight: Tensor) -> Callable[[int], Product]:
    from .cpu.layers import Int8Linear, pack, quantise
    from .cpu.simd import BLOCK

    weight = nn.functional.pad(weight, (0, -weight.shape[1] % BLOCK))
    linear, width = Int8Linear(pack(weight), len(weight)), weight.shape[1]
    return lambda rows: functools.partial(linear.product, *quantise(torch.randn(rows, width).numpy()))


def _onednn(weight: Tensor) -> Callable[[int], Product]:
    outputs, inputs = weight.shape
    packed = torch.ops.onednn.qlinear_prepack((16 * weight).to(torch.int8), [_MOST_ROWS, inputs])
    rest = packed, torch.ones(outputs), torch.zeros(outputs, dtype=torch.long), None, 1.0, 0, torch.float32

    def product(rows: int) -> Product:
        x = torch.randint(128, (rows, inputs), dtype=torch.uint8)
        return functools.partial(torch.ops.onednn.qlinear_pointwise, x, 1.0, 0, *rest, "none", [], "")

    return product
