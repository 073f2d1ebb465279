"""Paged attention in Triton, with the same shapes from step to step, so that it can be replayed."""

import numpy as np
import torch
from torch import Tensor
from triton import cdiv, next_power_of_2

from ..attention import Arrays, Layout, PagedAttention
from ..pages import PAGE
from . import kernels

_LANES = 64  # query heads in a tile, where a group is no larger
_PROGRAMS = 512  # enough to fill a large GPU
_MAX_SHARES = 32


def _tile_rows(group: int) -> int:
    return min(max(1, _LANES // group), 31)  # A bit each, in an int32.


class TritonAttention(PagedAttention):
    @staticmethod
    def plan(layout: Layout, group: int) -> Arrays:
        bounds, visits = layout.visits(_tile_rows(group))
        room = np.zeros((max(1 << 14, next_power_of_2(len(visits))), 3), np.int32)
        room[: len(visits)] = visits
        return [*layout.destinations(), layout.positions, bounds.astype(np.int32), room]

    def __call__(
        self, layer: int, query: Tensor, key: Tensor, value: Tensor, scale: float, window: int, softcap: float
    ) -> Tensor:
        pages, slots, *reading = self.planned
        stored = self.store.keys[layer], self.store.values[layer]
        (rows, heads, size), key_heads = query.shape, key.shape[1]
        group, block = heads // key_heads, max(16, next_power_of_2(size))
        tiles = cdiv(rows, _tile_rows(group))
        shares = min(next_power_of_2(cdiv(_PROGRAMS, tiles * key_heads)), _MAX_SHARES)
        out = query.new_empty(query.shape)
        mixed = query.new_empty((rows, heads, shares, size), dtype=torch.float32) if shares > 1 else out
        weights = query.new_empty((rows, heads, shares), dtype=torch.float32)
        with torch.cuda.device(query.device):
            kernels.write_pages[rows, key_heads](
                key,
                value,
                key.stride(),
                value.stride(),
                *stored,
                pages,
                slots,
                size,
                block,
                PAGE,
                num_warps=1,
            )
            kernels.attend[tiles, key_heads, shares](
                *(query, query.stride(), *stored, *reading, mixed, weights, rows, scale, window, softcap),
                group=group,
                tile_rows=_tile_rows(group),
                lanes=max(_LANES, next_power_of_2(group)),
                size=size,
                block=block,
                page_size=PAGE,
                together=4 if block * query.element_size() <= 256 else 1,
                num_stages=2,
            )
            if shares > 1:
                kernels.merge[rows * heads,](mixed, weights, out, shares, size, block)
        return out
