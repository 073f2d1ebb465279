"""Paged attention by compiled kernels, on float16 keys and values."""

import torch
from torch import Tensor

from ..attention import PagedAttention
from . import kernels
from .threads import share


class CompiledAttention(PagedAttention):
    def __call__(
        self, layer: int, query: Tensor, key: Tensor, value: Tensor, scale: float, window: int, softcap: float
    ) -> Tensor:
        keys, values = self.store.keys[layer], self.store.values[layer]
        pages, slots = self._destinations
        keys[pages, :, :, slots] = key.half()
        values[pages, :, slots] = value.half()
        out = torch.empty(query.shape)
        share(
            kernels.attend,
            key.shape[0] * key.shape[1],
            (query * scale).contiguous().numpy(),
            keys.view(torch.int16).numpy(),  # numba has no float16
            values.view(torch.int16).numpy(),
            self.layout.tables,
            self.layout.owners,
            self.layout.positions,
            window,
            float(softcap),
            out.numpy(),
            grain=max(1, 4000 // (int(self.layout.positions[0]) + 100)),
        )
        return out
