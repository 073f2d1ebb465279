"""Compiled loops for attention, over pages of SPAN tokens."""

import math

import numpy as np

from . import simd
from .jit import Array, address, call_workers, claim, compiled, exp, f32, report
from .simd import HEADS, SPAN

_LEAD = 2  # pages fetched ahead


@compiled
def write_pages(
    key: Array, value: Array, keys: Array, values: Array, tables: Array, owners: Array, positions: Array
) -> None:
    rows, heads, size = key.shape
    halves = np.empty(size, np.int16)
    for row in range(rows):
        ordinal, slot = divmod(positions[row], SPAN)
        page = tables[owners[row], ordinal]
        for head in range(heads):
            for i in range(0, size, SPAN):
                simd.narrow((address(key[row, head]) + 4 * i, address(halves) + 2 * i))
                simd.narrow((address(value[row, head]) + 4 * i, address(values[page, head, slot]) + 2 * i))
            for i in range(size):
                keys[page, head, i, slot] = halves[i]


@compiled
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
        scores[i] = exp(scores[i] - top)
        total += scores[i]
    return total


@compiled
def attend(
    tickets: Array,
    queries: Array,
    keys: Array,
    values: Array,
    tables: Array,
    owners: Array,
    positions: Array,
    scale: float,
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
    q, s, m, stride = address(query), address(scores), address(mixed), scores.strides[0]
    finished = 0
    call_workers(tickets)
    task = claim(tickets)
    while task < rows * key_heads:
        key_head, row = divmod(task, rows)
        table, end = tables[owners[row]], positions[row] + 1
        begin = max(0, end - window) if window else 0
        first, last = begin // SPAN, (end + SPAN - 1) // SPAN
        k, v = address(keys) + key_head * keys.strides[1], address(values) + key_head * values.strides[1]
        for base in range(key_head * group, (key_head + 1) * group, HEADS):
            count = min(HEADS, (key_head + 1) * group - base)
            for head in range(HEADS):
                scores[head, first * SPAN : last * SPAN] = 0
                for i in range(size):
                    query[head, i] = f32(scale) * queries[row, base + min(head, count - 1), i]
                    mixed[head, i] = 0
            for page in range(first, last):
                tile = k + table[page] * keys.strides[0]
                ahead = k + table[min(page + _LEAD, last - 1)] * keys.strides[0]
                simd.half_tile((s + page * SPAN * 4, stride, q, size * 4, tile, SPAN * 2, size, ahead))
            for head in range(count):
                totals[head] = _softmax(scores[head, begin:end], softcap)
                scores[head, first * SPAN : begin] = 0
            for page in range(first, last):
                tile, depth = v + table[page] * values.strides[0], min(SPAN, end - page * SPAN)
                ahead, weights = (
                    v + table[min(page + _LEAD, last - 1)] * values.strides[0],
                    s + page * SPAN * 4,
                )
                for i in range(0, size * 2, SPAN * 2):
                    simd.half_tile(
                        (m + i * 2, size * 4, weights, stride, tile + i, size * 2, depth, ahead + i)
                    )
            for head in range(count):
                for i in range(size):
                    out[row, base + head, i] = mixed[head, i] / totals[head]
        finished += 1
        task = claim(tickets)
    report(tickets, finished)
