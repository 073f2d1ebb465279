"""A stand-in for the commonest attention module: q, k and v in one product, and rotation in one pass."""

import copy
from typing import Any

import torch
from torch import Tensor, nn

from ..attention import PagedAttention
from . import kernels
from .layers import Int8Linear, rows_of

QKV = ("q_proj", "k_proj", "v_proj")


class RotaryAttention(nn.Module):
    def __init__(self, qkv: Int8Linear, o_proj: nn.Module, heads: list[int], layer: int, options: list[Any]):
        super().__init__()
        self.qkv, self.o_proj = qkv, o_proj
        self._heads, self._layer, self._options = heads, layer, options

    def forward(
        self,
        hidden_states: Tensor,
        position_embeddings: tuple[Tensor, Tensor],
        paged: PagedAttention,
        **_: Any,
    ) -> tuple[Tensor, None]:
        rows = hidden_states.shape[1]
        qkv = self.qkv.multiply(rows_of(hidden_states)).reshape(rows, sum(self._heads), -1)
        cos, sin = map(rows_of, position_embeddings)
        query, key, value = map(torch.from_numpy, kernels.rotate(qkv, cos, sin, *self._heads[:2]))
        mixed = paged(self._layer, query, key, value, *self._options)
        return self.o_proj(mixed.reshape(1, rows, -1)), None

    @classmethod
    def imitating(
        cls, attention: Any, qkv: Int8Linear, widths: list[int], size: int
    ) -> "RotaryAttention | None":
        """None unless a trial shows that `attention` does just this. Large values reveal a clamp."""
        if {name for name, _ in attention.named_children()} != {*QKV, "o_proj"}:
            return None
        generator, calls = torch.Generator().manual_seed(0), []
        projected = 1000 * torch.randn(1, 1, sum(widths), generator=generator)
        cos, sin = torch.randn(2, 1, 1, size, generator=generator)
        parts = dict(zip(QKV, projected.clone().split(widths, -1), strict=True))
        trial = copy.copy(attention)
        trial._modules = {name: lambda _, part=part: part for name, part in parts.items()}
        trial._modules["o_proj"] = lambda mixed: mixed

        def paged(*arguments: Any) -> Any:
            calls.append(arguments)
            return arguments[1]

        try:
            far = torch.tensor([[1 << 20]])
            out, _ = trial(
                projected, position_embeddings=(cos, sin), attention_mask=None, position_ids=far, paged=paged
            )
        except (TypeError, RuntimeError):
            return None
        [(layer, query, key, value, *options)] = calls
        heads = [width // size for width in widths]
        ours = kernels.rotate(projected.view(1, -1, size).numpy(), rows_of(cos), rows_of(sin), *heads[:2])
        pairs = zip(map(torch.from_numpy, ours), (query, key, value), strict=True)
        same = torch.equal(out.flatten(), query.flatten()) and all(
            torch.allclose(*pair, atol=0.01) for pair in pairs
        )
        return cls(qkv, attention.o_proj, heads, layer, options) if same else None
