"""Compiled loops for norms, linears and edits."""

import math

import numpy as np

from . import simd
from .jit import Array, address, call_workers, claim, compiled, exp, f32, report
from .simd import BLOCK, BLOCK_BYTES, PANEL, SPARSE, TALL

_RUN_BYTES = 2 << 20


@compiled
def rms_norm(x: Array, gain: Array, epsilon: float) -> Array:
    out = np.empty_like(x)
    for row in range(x.shape[0]):
        squares = f32(0)
        for i in range(x.shape[1]):
            squares += x[row, i] * x[row, i]
        factor = f32(1 / math.sqrt(squares / x.shape[1] + epsilon))
        for i in range(x.shape[1]):
            out[row, i] = x[row, i] * factor * gain[i]
    return out


@compiled
def rotate(qkv: Array, cos: Array, sin: Array, heads: int, key_heads: int) -> tuple[Array, Array, Array]:
    """Split [row, head, head size] into queries, keys and values, and turn the first two by position."""
    rows, _, size = qkv.shape
    half = size // 2
    queries, keys = np.empty((rows, heads, size), f32), np.empty((rows, key_heads, size), f32)
    values = np.empty_like(keys)
    for row in range(rows):
        c, s = cos[row], sin[row]
        for head in range(heads + key_heads):
            x, out = qkv[row, head], queries[row, head] if head < heads else keys[row, head - heads]
            for i in range(half):
                out[i] = x[i] * c[i] - x[half + i] * s[i]
            for i in range(half):
                out[half + i] = x[half + i] * c[half + i] + x[i] * s[half + i]
        for head in range(key_heads):
            x, out = qkv[row, heads + key_heads + head], values[row, head]
            for i in range(size):
                out[i] = x[i]
    return queries, keys, values


@compiled
def quantise(tickets: Array, x: Array, gated: bool, out: Array, headers: Array) -> None:
    """A task is a row. A `gated` row is (gate, up), and stands for silu(gate) * up."""
    width = out.shape[1]
    product = np.empty(width, f32)
    finished = 0
    call_workers(tickets)
    row = claim(tickets)
    while row < x.shape[0]:
        source = address(x[row])
        if gated:
            gate, up = x[row, :width], x[row, width:]
            for i in range(width):
                decay = exp(-abs(gate[i]))
                product[i] = up[i] * gate[i] * (f32(1) if gate[i] > 0 else decay) / (f32(1) + decay)
            source = address(product)
        target, header = address(out[row]), address(headers[row])
        for block in range(width // BLOCK):
            simd.quantise_block((source + block * BLOCK * 4, target + block * BLOCK, header + block * 8))
        finished += 1
        row = claim(tickets)
    report(tickets, finished)


@compiled
def _claim_run(tickets: Array, panels: int, longest: int) -> tuple[int, int]:
    """Memory is fastest read in long runs. They shrink towards the end, so the threads finish together."""
    left = panels - simd.peek((address(tickets),))
    length = max(1, min(longest, left // 8))
    start = simd.fetch_add((address(tickets), length))
    return start, min(start + length, panels)


@compiled
def multiply(tickets: Array, x: Array, headers: Array, panels: Array, out: Array) -> None:
    """A task is a panel of weights, for all rows. The next is fetched from memory a share per tile."""
    rows, blocks, out_stride = x.shape[0], panels.shape[1], out.strides[0]
    size, count = blocks * BLOCK_BYTES, len(panels)
    sparse = rows // TALL * SPARSE >= 17
    fetches, tiles = (SPARSE, rows // TALL) if sparse else (17, rows // 4 + rows % 4 // 2 + rows % 2)
    stride = (BLOCK_BYTES + tiles * fetches - 1) // (tiles * fetches)
    longest = _RUN_BYTES // (size * tiles) + 1
    finished = 0
    call_workers(tickets)
    panel, stop = _claim_run(tickets, count, longest)
    while panel < count:
        following = panel + 1
        if following == stop:
            following, stop = _claim_run(tickets, count, longest)
        weights = address(panels) + panel * size
        # One tile reads its weights once and in order, so a short lead is enough.
        ahead = weights + 1024 if tiles == 1 else address(panels) + min(following, count - 1) * size
        row = 0
        while row < rows:
            inputs, header = address(x) + row * blocks * BLOCK, address(headers) + row * blocks * 8
            target = address(out) + row * out_stride + panel * PANEL * 4
            tile = inputs, header, weights, blocks, target, out_stride, ahead, stride
            if sparse and rows - row >= TALL:
                simd.int8_tile_tall(tile)
                row += TALL
            elif rows - row >= 4:
                simd.int8_tile_4(tile)
                row += 4
            elif rows - row >= 2:
                simd.int8_tile_2(tile)
                row += 2
            else:
                simd.int8_tile_1(tile)
                row += 1
            ahead += blocks * fetches * stride
        finished += 1
        panel = following
    report(tickets, finished)


@compiled
def shift(
    heads: Array,
    index: int,
    bias: Array,
    read: Array,
    origin: Array,
    write: Array,
    strengths: Array,
    carry: Array,
) -> None:
    """As `edits.shift`, but it skips the rows of strength 0."""
    z = np.empty(len(origin), f32)
    for row in range(len(heads)):
        x, strength = heads[row], strengths[row, 0]
        if strength == 0:
            continue
        for rank in range(len(z)):
            total = -origin[rank]
            for i in range(len(x)):
                total += x[i] * read[rank, i]
            z[rank] = total
            if carry.shape[1]:
                carry[row, index, rank] = total
                z[rank] = carry[row, :, rank].sum()
        for i in range(len(x)):
            x[i] += strength * bias[i]
        for rank in range(len(z)):
            amount = strength * z[rank]
            for i in range(len(x)):
                x[i] += amount * write[rank, i]
