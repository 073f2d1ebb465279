"""Triton kernels. To Triton, a pointer or a number is a `tensor`."""

import triton
import triton.language as tl


@triton.jit  # type: ignore[untyped-decorator]
def write_pages(
    key: tl.tensor,
    value: tl.tensor,
    key_strides: tl.tuple,
    value_strides: tl.tuple,
    keys: tl.tensor,
    values: tl.tensor,
    pages: tl.tensor,
    slots: tl.tensor,
    size: tl.constexpr,
    block: tl.constexpr,
    page_size: tl.constexpr,
) -> None:
    """A program stores one row's key and value for one head."""
    row, head = tl.program_id(0), tl.program_id(1)
    i = tl.arange(0, block)
    k = tl.load(key + row * key_strides[0] + head * key_strides[1] + i, i < size)
    v = tl.load(value + row * value_strides[0] + head * value_strides[1] + i, i < size)
    start, slot = (tl.load(pages + row) * tl.num_programs(1) + head) * size * page_size, tl.load(slots + row)
    tl.store(keys + start + i * page_size + slot, k, i < size)
    # One row's overflow must not reach its tile.
    tl.store(values + start + slot * size + i, tl.where(tl.abs(v) < float("inf"), v, 0), i < size)


@triton.jit(do_not_specialize=["rows"])  # type: ignore[untyped-decorator]
def attend(
    query: tl.tensor,
    query_strides: tl.tuple,
    keys: tl.tensor,
    values: tl.tensor,
    positions: tl.tensor,
    bounds: tl.tensor,
    visits: tl.tensor,
    mixed: tl.tensor,
    weights: tl.tensor,
    rows: tl.tensor,
    scale: tl.tensor,
    window: tl.constexpr,
    softcap: tl.constexpr,
    group: tl.constexpr,
    tile_rows: tl.constexpr,
    lanes: tl.constexpr,
    size: tl.constexpr,
    block: tl.constexpr,
    page_size: tl.constexpr,
    together: tl.constexpr,
) -> None:
    """A program takes one tile of rows, through one key head, over one share of the tile's pages.

    A lane is a row's query head. It leaves its mix of values, and the log of the weight behind that mix.
    """
    tile, head, share = tl.program_id(0), tl.program_id(1), tl.program_id(2)
    key_heads, shares = tl.num_programs(1), tl.num_programs(2)
    lane, i, slot = tl.arange(0, lanes), tl.arange(0, block), tl.arange(0, together * page_size)
    row, query_head = tile * tile_rows + lane // group, head * group + lane % group
    live = (lane < tile_rows * group) & (row < rows)
    cells = live[:, None] & (i < size)[None, :]
    start = row * query_strides[0] + query_head * query_strides[1]
    q = tl.load(query + start[:, None] + i[None, :], cells, 0.0)
    position = tl.load(positions + row, live, 0).to(tl.int32)
    top = tl.full([lanes], -1e30, tl.float32)
    total = tl.zeros([lanes], tl.float32)
    mix = tl.zeros([lanes, block], tl.float32)
    first, last = tl.load(bounds + tile), tl.load(bounds + tile + 1)
    within = tl.max_contiguous(tl.multiple_of(slot % page_size, page_size), page_size)
    for at in range(first + share * together, last, shares * together):
        visit = at + slot // page_size
        real = visit < last
        page = tl.load(visits + 3 * visit, real, 0).to(tl.int64)
        age = position[:, None] - (tl.load(visits + 3 * visit + 1, real, 0) * page_size + within)[None, :]
        readers = tl.load(visits + 3 * visit + 2, real, 0)
        base = (page * key_heads + head) * size * page_size
        k = tl.load(
            keys + (base + within)[None, :] + i[:, None] * page_size, real[None, :] & (i < size)[:, None], 0.0
        )
        v = tl.load(
            values + (base + within * size)[:, None] + i[None, :], real[:, None] & (i < size)[None, :], 0.0
        )
        scores = tl.dot(q, k, input_precision="ieee") * scale
        if softcap != 0:
            scores = softcap * (2 * tl.sigmoid(2 * scores / softcap) - 1)
        visible = ((readers[None, :] >> (lane // group)[:, None]) & 1 == 1) & (age >= 0)
        if window != 0:
            visible &= age < window
        scores = tl.where(visible, scores, float("-inf"))
        higher = tl.maximum(top, tl.max(scores, 1))
        fading, chances = tl.exp(top - higher), tl.exp(scores - higher[:, None])
        mix = tl.dot(chances.to(v.dtype), v, mix * fading[:, None], input_precision="ieee")
        top, total = higher, total * fading + tl.sum(chances, 1)
    out = ((row * key_heads * group + query_head) * shares + share).to(tl.int64)
    tl.store(mixed + out[:, None] * size + i[None, :], mix / tl.maximum(total, 1e-30)[:, None], cells)
    tl.store(weights + out, top + tl.log(total), live)


@triton.jit  # type: ignore[untyped-decorator]
def merge(
    mixed: tl.tensor,
    weights: tl.tensor,
    out: tl.tensor,
    shares: tl.constexpr,
    size: tl.constexpr,
    block: tl.constexpr,
) -> None:
    """A program joins the shares of one row's head."""
    lane, i = tl.program_id(0), tl.arange(0, block)
    share = lane * shares + tl.arange(0, shares)
    logs = tl.load(weights + share)
    weight = tl.exp(logs - tl.max(logs, 0))
    mixes = tl.load(mixed + share[:, None] * size + i[None, :], (i < size)[None, :], 0.0)
    tl.store(out + lane * size + i, tl.sum(mixes * weight[:, None], 0) / tl.sum(weight, 0), i < size)


@triton.jit  # type: ignore[untyped-decorator]
def shift(
    heads: tl.tensor,
    bias: tl.tensor,
    read: tl.tensor,
    origin: tl.tensor,
    write: tl.tensor,
    strengths: tl.tensor,
    rank: tl.constexpr,
    width: tl.constexpr,
    block: tl.constexpr,
) -> None:
    """As `edits.shift` for a profile that is not coupled. A program takes one row."""
    row, i = tl.program_id(0), tl.arange(0, block)
    strength = tl.load(strengths + row)
    if strength != 0:
        x = tl.load(heads + row * width + i, i < width, 0.0).to(tl.float32)
        change = tl.load(bias + i, i < width, 0.0)
        for r in tl.range(rank, loop_unroll_factor=4):
            z = tl.sum(x * tl.load(read + r * width + i, i < width, 0.0), 0) - tl.load(origin + r)
            change += z * tl.load(write + r * width + i, i < width, 0.0)
        tl.store(heads + row * width + i, x + strength * change, i < width)
