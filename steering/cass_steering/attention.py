"""Attention for one flat row of tokens from many sequences, over paged keys and values."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from transformers import AttentionInterface

from .pages import PAGE

IMPLEMENTATION = "cass_paged"
_TILE = 32  # rows that attend together

Arrays = list[NDArray[Any]]


@dataclass(frozen=True)
class Layout:
    """Row r is the token at `positions[r]` of the sequence whose pages are `tables[owners[r]]`.

    A sequence's rows are next to each other, in order.
    """

    tables: NDArray[np.int64]
    owners: NDArray[np.int64]
    positions: NDArray[np.int64]

    def destinations(self) -> Arrays:
        """The page and the slot of each row's own key and value."""
        ordinals, slots = np.divmod(self.positions, PAGE)
        return [self.tables[self.owners, ordinals], slots]

    def visits(self, tile_rows: int) -> Arrays:
        """The pages that each tile of rows reads, each once however many of the rows share it.

        Tile t has `visits[bounds[t] : bounds[t + 1]]`. A visit is the page, its ordinal in its sequences, and
        a bit for each row that reads it.
        """
        tiles, places = np.divmod(np.arange(len(self.owners)), tile_rows)
        runs = np.flatnonzero((np.diff(self.owners, prepend=-1) != 0) | (places == 0))
        reach = np.maximum.reduceat(self.positions, runs) // PAGE
        run, ordinals = np.nonzero(np.arange(self.tables.shape[1]) <= reach[:, None])
        pages, tile = self.tables[self.owners[runs][run], ordinals], tiles[runs][run]
        keys = tile << 32 | pages
        order = np.argsort(keys, kind="stable")
        firsts = np.flatnonzero(np.diff(keys[order], prepend=-1))
        readers = np.add.reduceat(np.add.reduceat(1 << places, runs)[run[order]], firsts)
        distinct = order[firsts]
        bounds = np.searchsorted(tile[distinct], np.arange(tiles[-1] + 2))
        return [bounds, np.stack([pages[distinct], ordinals[distinct], readers], 1)]


class KeyValueStore:
    """Keys are [layer, page, head, head size, token], and values [layer, page, head, token, head size]."""

    def __init__(
        self, layers: int, pages: int, heads: int, size: int, dtype: torch.dtype, device: torch.device
    ):
        self.pages = self.spare_page = pages

        def empty(*page: int) -> Tensor:
            if device.type == "cpu":  # A head's pages lie in a row, so that the processor reads ahead.
                return torch.empty(layers, heads, pages + 1, *page, dtype=dtype).transpose(1, 2)
            return torch.empty(layers, pages + 1, heads, *page, dtype=dtype, device=device)

        self.keys, self.values = empty(size, PAGE), empty(PAGE, size)
        self.clear([self.spare_page])

    def clear(self, pages: list[int]) -> None:
        """For pages before their first use. A masked slot must still be finite, since 0 * NaN is NaN."""
        if pages:
            self.keys[:, pages] = self.values[:, pages] = 0

    def copy(self, sources: list[int], targets: list[int]) -> None:
        if sources:
            for tensor in (self.keys, self.values):
                tensor[:, targets] = tensor[:, sources]

    def attention_of(
        self,
        layer: int,
        pages: list[int],
        length: int,
        query: Tensor,
        scale: float,
        window: int,
        softcap: float,
    ) -> Tensor:
        """[head, position]: how the last of `length` tokens, whose `query` is [head, head size], attends."""
        keys = self.keys[layer, pages].float()
        grouped = (query.float() * scale).unflatten(0, (keys.shape[1], -1))
        scores = _capped(torch.einsum("hgd,phdt->hgpt", grouped, keys), softcap).reshape(len(query), -1)[
            :, :length
        ]
        if window:
            scores[:, :-window] = -torch.inf
        return scores.softmax(-1)


def _capped(scores: Tensor, softcap: float) -> Tensor:
    return softcap * torch.tanh(scores / softcap) if softcap else scores


class PagedAttention(ABC):
    """One step's attention. `planned` is what `plan` gave, on the device."""

    stored: ClassVar[torch.dtype | None] = None
    """The type that it keeps keys and values in, if not the model's own."""

    def __init__(self, store: KeyValueStore, planned: list[Tensor]) -> None:
        self.store, self.planned = store, planned

    @staticmethod
    @abstractmethod
    def plan(layout: Layout, group: int) -> Arrays:
        """What all layers need to know of the step. `group` query heads share a key head."""

    @abstractmethod
    def __call__(
        self, layer: int, query: Tensor, key: Tensor, value: Tensor, scale: float, window: int, softcap: float
    ) -> Tensor:
        """The tensors are [row, head, head size]. A `window` or `softcap` of 0 means none."""


class PlainAttention(PagedAttention):
    """In plain torch, on any device."""

    @staticmethod
    def plan(layout: Layout, group: int) -> Arrays:
        bounds, visits = layout.visits(_TILE)
        arrays = layout.destinations()
        for tile, (first, last) in enumerate(pairwise(bounds)):
            pages, ordinals, readers = visits[first:last].T
            positions = layout.positions[tile * _TILE : (tile + 1) * _TILE]
            ages = positions[:, None, None] - (ordinals[:, None] * PAGE + np.arange(PAGE))
            reads = readers >> np.arange(len(positions))[:, None] & 1
            arrays += [pages, np.where(reads[:, :, None], ages, -1).astype(np.int32)]
        return arrays

    def __call__(
        self, layer: int, query: Tensor, key: Tensor, value: Tensor, scale: float, window: int, softcap: float
    ) -> Tensor:
        keys, values = self.store.keys[layer], self.store.values[layer]
        pages, slots, *tiles = self.planned
        keys[pages, :, :, slots] = key
        values[pages, :, slots] = value.nan_to_num()  # One row's overflow must not reach its tile.
        grouped = (query * scale).unflatten(1, (key.shape[1], -1)).split(_TILE)
        mixed = []
        for queries, pages, ages in zip(grouped, tiles[::2], tiles[1::2], strict=True):
            scores = _capped(torch.einsum("rhgd,phdt->hgrpt", queries, keys[pages]).float(), softcap)
            hidden = (ages < 0) | (ages >= window) if window else ages < 0
            weights = scores.masked_fill_(hidden, -torch.inf).flatten(-2).softmax(-1).view_as(scores)
            mixed.append(torch.einsum("hgrpt,phtd->rhgd", weights.to(values.dtype), values[pages]))
        return torch.cat(mixed).flatten(1, 2)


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
    mixed = paged(module.layer_idx, query, key, value, scale, window, options.get("softcap") or 0.0)
    return mixed[None], None


AttentionInterface.register(IMPLEMENTATION, _attend)
