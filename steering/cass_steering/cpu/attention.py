"""Paged attention by compiled kernels, on float16 keys and values."""

from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from ..attention import Arrays, Layout, PagedAttention
from . import attention_kernels as kernels
from .threads import share


class CompiledAttention(PagedAttention):
    stored = torch.float16

    @staticmethod
    def plan(layout: Layout, group: int) -> Arrays:
        return [layout.tables, layout.owners, layout.positions]

    @cached_property
    def _arrays(self) -> Arrays:
        stored = (self.store.keys, self.store.values)  # numba has no float16
        return [*(tensor.view(torch.int16).numpy() for tensor in stored), *(t.numpy() for t in self.planned)]

    @cached_property
    def _grain(self) -> int:
        return max(1, 2000 // (int(self._arrays[-1].mean()) + 100))

    def __call__(
        self, layer: int, query: Tensor, key: Tensor, value: Tensor, scale: float, window: int, softcap: float
    ) -> Tensor:
        keys, values, *layout = self._arrays
        where = keys[layer], values[layer], *layout
        queries, new_keys, new_values = (np.ascontiguousarray(t.numpy()) for t in (query, key, value))
        kernels.write_pages(new_keys, new_values, *where)
        out = np.empty_like(queries)
        tasks = new_keys.shape[0] * new_keys.shape[1]
        options = float(scale), window, float(softcap)
        share(kernels.attend, tasks, queries, *where, *options, out, grain=self._grain)
        return torch.from_numpy(out)
