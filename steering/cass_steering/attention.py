"""Attention for one flat row of tokens from many sequences, over paged keys and values."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from transformers import AttentionInterface

from .pages import PAGE

IMPLEMENTATION = "cass_paged"
_TILE = 32  # rows that attend together


@dataclass(frozen=True)
class Layout:
    """Row r is the token at `positions[r]` of the sequence whose pages are `tables[owners[r]]`."""

    tables: NDArray[np.int64]
    owners: NDArray[np.int64]
    positions: NDArray[np.int64]


class KeyValueStore:
    """Keys are [layer, page, head, head size, token], and values [layer, page, head, token, head size]."""

    def __init__(
        self, layers: int, pages: int, heads: int, size: int, dtype: torch.dtype, device: torch.device
    ):
        self.keys = torch.empty(layers, pages, heads, size, PAGE, dtype=dtype, device=device)
        self.values = torch.empty(layers, pages, heads, PAGE, size, dtype=dtype, device=device)

    def begin_page(self, page: int, source: int | None = None) -> None:
        """Fill a page before its first use. A masked slot must still be finite, since 0 * NaN is NaN."""
        for tensor in (self.keys, self.values):
            tensor[:, page] = 0 if source is None else tensor[:, source]


class PagedAttention:
    """One step's attention in plain torch, on any device. A tile of rows reads each page it needs once."""

    def __init__(self, store: KeyValueStore, layout: Layout) -> None:
        self.store, self.layout = store, layout

    def __call__(
        self, layer: int, query: Tensor, key: Tensor, value: Tensor, scale: float, window: int, softcap: float
    ) -> Tensor:
        """The tensors are [row, head, head size]. A `window` or `softcap` of 0 means none."""
        keys, values = self.store.keys[layer], self.store.values[layer]
        pages, slots = self._destinations
        keys[pages, :, :, slots] = key
        values[pages, :, slots] = value.nan_to_num()  # One row's overflow must not reach its tile.
        grouped = (query * scale).unflatten(1, (key.shape[1], -1)).split(_TILE)
        mixed = []
        for queries, (pages, owned, key_positions, positions) in zip(grouped, self._tiles, strict=True):
            scores = torch.einsum("rhgd,phdt->hgrpt", queries, keys[pages]).float()
            if softcap:
                scores = softcap * torch.tanh(scores / softcap)
            age = positions[:, None, None] - key_positions
            visible = owned[:, :, None] & (age >= 0) & (age < window if window else True)
            weights = scores.masked_fill_(~visible, -torch.inf).flatten(-2).softmax(-1).view_as(scores)
            mixed.append(torch.einsum("hgrpt,phtd->rhgd", weights.to(values.dtype), values[pages]))
        return torch.cat(mixed).flatten(1, 2)

    def _on_device(self, *arrays: NDArray[Any]) -> tuple[Tensor, ...]:
        return tuple(torch.from_numpy(array).to(self.store.keys.device) for array in arrays)

    @cached_property
    def _destinations(self) -> tuple[Tensor, ...]:
        ordinals, slots = np.divmod(self.layout.positions, PAGE)
        return self._on_device(self.layout.tables[self.layout.owners, ordinals], slots)

    @cached_property
    def _tiles(self) -> list[tuple[Tensor, ...]]:
        tiles = []
        for start in range(0, len(self.layout.owners), _TILE):
            tables = self.layout.tables[self.layout.owners[start : start + _TILE]]
            positions = self.layout.positions[start : start + _TILE]
            rows, ordinals = np.nonzero(np.arange(tables.shape[1]) <= positions[:, None] // PAGE)
            pages, first, columns = np.unique(tables[rows, ordinals], return_index=True, return_inverse=True)
            owned = np.zeros((len(positions), len(pages)), bool)
            owned[rows, columns] = True
            key_positions = ordinals[first, None] * PAGE + np.arange(PAGE)
            tiles.append(self._on_device(pages, owned, key_positions, positions))
        return tiles


def _attend(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    _mask: None,
    *,
    paged: PagedAttention,
    **options: Any,
) -> tuple[Tensor, None]:
    window = options.get("sliding_window") or 0
    scale = options.get("scaling") or query.shape[-1] ** -0.5
    query, key, value = (tensor[0].transpose(0, 1) for tensor in (query, key, value))
    return paged(module.layer_idx, query, key, value, scale, window, options.get("softcap") or 0.0)[
        None
    ], None


AttentionInterface.register(IMPLEMENTATION, _attend)
