"""Compiled loops. Those that take `tickets` run on several threads at once: see `threads.share`."""

import math
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

from . import simd
from .simd import BLOCK, BLOCK_BYTES, HEADS, PANEL, SPAN, STEP

Array = NDArray[Any]
_Function = TypeVar("_Function", bound=Callable[..., Any])
f32 = np.float32


def _compiled(function: _Function) -> _Function:
    jit = numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
    return cast(_Function, jit(function))


@_compiled
def _address(array: Array) -> int:
    return np.int64(array.ctypes.data)  # type: ignore[return-value]


@_compiled
def _claim(tickets: Array) -> int:
    task: int = simd.fetch_add((_address(tickets), 1))
    return task


@_compiled
def _report(tickets: Array, finished: int) -> None:
    simd.fetch_add((_address(tickets) + 8, finished))


@_compiled
def all_reported(tickets: Array, tasks: int) -> bool:
    """Spin for about 100 µs at most."""
    for _ in range(20_000):  # noqa: SIM110 (numba has no `any` over a generator)
        if simd.fetch_add((_address(tickets) + 8, 0)) == tasks:
            return True
    return False


@_compiled
def _exp(x: np.float32) -> np.float32:
    """e^x for x <= 0, to 2e-5, as (e^(x/256))^256. Unlike a call to libm, it vectorises."""
    t = max(x, f32(-60)) * f32(1 / 256)
    y = f32(1) + t * (f32(1) + t * (f32(1 / 2) + t * (f32(1 / 6) + t * (f32(1 / 24) + t * f32(1 / 120)))))
    for _ in range(8):
        y *= y
    return y


@_compiled
def rms_norm(x: Array, gain: Array, epsilon: float, out: Array) -> None:
    for row in range(x.shape[0]):
        squares = f32(0)
        for i in range(x.shape[1]):
            squares += x[row, i] * x[row, i]
        factor = f32(1 / math.sqrt(squares / x.shape[1] + epsilon))
        for i in range(x.shape[1]):
            out[row, i] = x[row, i] * factor * gain[i]


@_compiled
def quantise(tickets: Array, x: Array, gated: bool, out: Array, headers: Array) -> None:
    """A task is a row. A `gated` row is (gate, up), and stands for silu(gate) * up."""
    width = out.shape[1]
    product = np.empty(width, f32)
    finished = 0
    row = _claim(tickets)
    while row < x.shape[0]:
        source = _address(x[row])
        if gated:
            gate, up = x[row, :width], x[row, width:]
            for i in range(width):
                decay = _exp(-abs(gate[i]))
                product[i] = up[i] * gate[i] * (f32(1) if gate[i] > 0 else decay) / (f32(1) + decay)
            source = _address(product)
        target, header = _address(out[row]), _address(headers[row])
        for block in range(width // BLOCK):
            simd.quantise_block((source + block * BLOCK * 4, target + block * BLOCK, header + block * 8))
        finished += 1
        row = _claim(tickets)
    _report(tickets, finished)


@_compiled
def multiply(tickets: Array, x: Array, headers: Array, panels: Array, out: Array) -> None:
    """A task is a panel of weights, for all rows. The next is fetched from memory a share per tile."""
    rows, blocks, out_stride = x.shape[0], panels.shape[1], out.strides[0]
    size = blocks * BLOCK_BYTES
    tiles = rows // 4 + rows % 4 // 2 + rows % 2
    stride = (STEP + tiles - 1) // tiles
    finished = 0
    panel = _claim(tickets)
    while panel < panels.shape[0]:
        following = _claim(tickets)
        ahead = _address(panels) + min(following, panels.shape[0] - 1) * size
        row = 0
        while row < rows:
            tile = (
                _address(x) + row * blocks * BLOCK,
                _address(headers) + row * blocks * 8,
                _address(panels) + panel * size,
                blocks,
                _address(out) + row * out_stride + panel * PANEL * 4,
                out_stride,
                ahead,
                stride,
            )
            if rows - row >= 4:
                simd.int8_tile_4(tile)
                row += 4
            elif rows - row >= 2:
                simd.int8_tile_2(tile)
                row += 2
            else:
                simd.int8_tile_1(tile)
                row += 1
            ahead += size // STEP * stride
        finished += 1
        panel = following
    _report(tickets, finished)


@_compiled
def _softmax(scores: Array, softcap: float) -> np.float32:
    """Exponentiate in place, and return the sum."""
    if softcap:
        for i in range(len(scores)):
            scores[i] = softcap * math.tanh(scores[i] / softcap)
    top = f32(-1e30)
    for i in range(len(scores)):
        top = scores[i] if scores[i] > top else top
    total = f32(0)
    for i in range(len(scores)):
        scores[i] = _exp(scores[i] - top)
        total += scores[i]
    return total


@_compiled
def attend(
    tickets: Array,
    queries: Array,
    keys: Array,
    values: Array,
    tables: Array,
    owners: Array,
    positions: Array,
    window: int,
    softcap: float,
    out: Array,
) -> None:
    """A task is one row's attention through one key head, read in place from pages of SPAN tokens.

    Tasks go head by head, so the pages that rows share come from memory once and then from the cache.
    """
    rows, heads, size = queries.shape
    key_heads = keys.shape[1]
    group = heads // key_heads
    query, mixed = np.zeros((HEADS, size), f32), np.empty((HEADS, size), f32)
    scores, totals = np.empty((HEADS, tables.shape[1] * SPAN + SPAN), f32), np.empty(HEADS, f32)
    q, s, m, stride = _address(query), _address(scores), _address(mixed), scores.strides[0]
    finished = 0
    task = _claim(tickets)
    while task < rows * key_heads:
        key_head, row = divmod(task, rows)
        table, end = tables[owners[row]], positions[row] + 1
        begin = max(0, end - window) if window else 0
        first, last = begin // SPAN, (end + SPAN - 1) // SPAN
        k, v = _address(keys) + key_head * keys.strides[1], _address(values) + key_head * values.strides[1]
        for base in range(key_head * group, (key_head + 1) * group, HEADS):
            count = min(HEADS, (key_head + 1) * group - base)
            for head in range(HEADS):
                scores[head, first * SPAN : last * SPAN] = 0
                for i in range(size):
                    query[head, i] = queries[row, base + min(head, count - 1), i]
                    mixed[head, i] = 0
            for page in range(first, last):
                tile = k + table[page] * keys.strides[0]
                simd.half_tile((s + page * SPAN * 4, stride, q, size * 4, tile, SPAN * 2, size))
            for head in range(count):
                totals[head] = _softmax(scores[head, begin:end], softcap)
                scores[head, first * SPAN : begin] = 0
            for page in range(first, last):
                tile, depth = v + table[page] * values.strides[0], min(SPAN, end - page * SPAN)
                for i in range(0, size, SPAN):
                    simd.half_tile(
                        (m + i * 4, size * 4, s + page * SPAN * 4, stride, tile + i * 2, size * 2, depth)
                    )
            for head in range(count):
                for i in range(size):
                    out[row, base + head, i] = mixed[head, i] / totals[head]
        finished += 1
        task = _claim(tickets)
    _report(tickets, finished)
