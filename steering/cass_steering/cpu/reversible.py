"""An int8 linear that passes gradients back to its input, by the same kernel on its transpose."""

from typing import Any

import torch
from torch import Tensor, nn

from .layers import Int8Linear, pack
from .simd import BLOCK


class ReversibleLinear(nn.Module):
    def __init__(self, linear: Int8Linear, weight: Tensor) -> None:
        super().__init__()
        self.linear, self._padding = linear, (0, -len(weight) % BLOCK)
        self.transpose = Int8Linear(pack(nn.functional.pad(weight.T, self._padding)), weight.shape[1])

    def forward(self, x: Tensor) -> Tensor:
        out: Tensor = _Product.apply(x, self)
        return out

    def backward(self, gradient: Tensor) -> Tensor:
        return self.transpose.forward(nn.functional.pad(gradient, self._padding))


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor, module: ReversibleLinear) -> Tensor:
        context.module = module
        return module.linear.forward(x.detach())

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return context.module.backward(gradients[0]), None
