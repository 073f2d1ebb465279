"""Vector loops that numba cannot find alone, written in LLVM IR. Pointers are passed as integers.

Weights and activations are both cut into blocks of 64 values, rotated by a Hadamard matrix (which spreads
outliers and leaves dot products as they were) and rounded to int8 with one scale a block.

Without VNNI, x86 multiplies bytes into 16-bit lanes, and widening after every multiply halves the speed.
Here a lane sums 32 products before it is widened. The scales bound each half block's norm, so that by
Cauchy-Schwarz the sum fits 16 bits: the integer result is exact, and the same on every processor.

numba's cache watches only a kernel's own file: touch those after editing this one.
"""

from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import binding, ir  # type: ignore[import-untyped]
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic

_TARGET = config.CPU_FEATURES or binding.get_host_cpu_features().flatten()  # type: ignore[attr-defined]
_FEATURES = set(_TARGET.split(","))
SUPPORTED = {"+avx2", "+fma", "+f16c"} <= _FEATURES
VNNI = bool({"+avx512vnni", "+avxvnni"} & _FEATURES)
LANES = 16 if "+avx512vnni" in _FEATURES else 8

BLOCK = 64
PANEL = 2 * LANES  # output columns computed together
STEP = 4 * PANEL  # bytes of a panel for four inputs; a block is 16 such steps and then PANEL scales
BLOCK_BYTES = 17 * STEP
TALL = LANES // 2  # rows of the tallest tile: AVX-512 has twice the registers
SPARSE = 9 if TALL == 8 else 3  # prefetches a block, where there are tiles enough to share the 17 out
HEADS = 4  # query heads that attend together
SPAN = 16  # columns of one attention tile

# Rounding adds at most sqrt(32) / 2 to a half block's norm, and (178 + 2.83)² < 2¹⁵.
_MAX_NORM = 178.0
# Two neighbours, rounded, times unsigned weights: 128 * 255 < 2¹⁵, so `pmaddubsw` never saturates.
_MAX_PAIR = 127.0

I8, I16, I32, I64 = (ir.IntType(bits) for bits in (8, 16, 32, 64))
F32 = ir.FloatType()
Vector = ir.VectorType
Value = Any


class _Builder:
    """The few vector operations used below, on top of llvmlite's builder."""

    def __init__(self, builder: Any) -> None:
        self.ir = builder

    def at(self, address: Value, *terms: tuple[Value, Value]) -> Value:
        """`address` plus a sum of products."""
        pointer = self.ir.inttoptr(address, I8.as_pointer()) if address.type == I64 else address
        for term in terms:
            offset = self.ir.mul(*(I64(factor) if isinstance(factor, int) else factor for factor in term))
            pointer = self.ir.gep(pointer, [offset])
        return pointer

    def load(self, kind: Any, pointer: Value) -> Value:
        return self.ir.load(self.ir.bitcast(pointer, kind.as_pointer()), align=1)

    def store(self, value: Value, pointer: Value) -> None:
        self.ir.store(value, self.ir.bitcast(pointer, value.type.as_pointer()), align=1)

    def call(self, name: str, returns: Any, *arguments: Value) -> Value:
        signature = ir.FunctionType(returns, [argument.type for argument in arguments])
        return self.ir.call(cgutils.get_or_insert_function(self.ir.module, signature, name), arguments)

    def prefetch(self, pointer: Value) -> None:
        self.call("llvm.prefetch.p0", ir.VoidType(), pointer, I32(0), I32(2), I32(1))

    def math(self, name: str, *vectors: Value) -> Value:
        return self.call(f"llvm.{name}.v{vectors[0].type.count}f32", vectors[0].type, *vectors)

    def pick(self, vector: Value, lanes: Sequence[int]) -> Value:
        return self.ir.shuffle_vector(vector, vector, Vector(I32, len(lanes))(list(lanes)))

    def splat(self, scalar: Value, lanes: int) -> Value:
        return self.pick(self.ir.insert_element(Vector(scalar.type, 1)(None), scalar, I32(0)), [0] * lanes)

    def larger(self, a: Value, b: Value) -> Value:
        return self.ir.select(self.ir.fcmp_ordered(">", a, b), a, b)

    def fold(self, vector: Value, combine: Callable[[Value, Value], Value], lanes: int) -> Value:
        while (count := vector.type.count) > lanes:
            vector = combine(
                self.pick(vector, range(count // 2)), self.pick(vector, range(count // 2, count))
            )
        return vector

    def halves(self, block: Value, add: Callable[[Value, Value], Value]) -> Value:
        """The sums of the two sets of 32 values that share a 16-bit lane."""
        four = self.fold(block, add, 4)
        return add(self.pick(four, [0, 2]), self.pick(four, [1, 3]))

    def variable(self, value: Value) -> Value:
        return cgutils.alloca_once_value(self.ir, value)


def _inline(emit: Callable[..., Value], returns: Any = types.void) -> Any:
    """Make `emit(builder, *integers)` callable from numba, with the integers in one tuple."""

    def typer(_context: Any, integers: Any) -> Any:
        def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Value:
            result = emit(_Builder(builder), *cgutils.unpack_tuple(builder, arguments[0]))
            return context.get_dummy_value() if result is None else result

        return returns(integers), generate

    return intrinsic(typer)


def _fetch_add(b: _Builder, counter: Value, amount: Value) -> Value:
    return b.ir.atomic_rmw("add", b.ir.inttoptr(counter, I64.as_pointer()), amount, "seq_cst")


def _exchange(b: _Builder, counter: Value, value: Value) -> Value:
    return b.ir.atomic_rmw("xchg", b.ir.inttoptr(counter, I64.as_pointer()), value, "seq_cst")


def _peek(b: _Builder, counter: Value) -> Value:
    return b.ir.load_atomic(b.ir.inttoptr(counter, I64.as_pointer()), "acquire", 8)


def _quantise_block(b: _Builder, source: Value, target: Value, header: Value) -> None:
    """Rotate and round 64 floats. The header gets the scale, and what cancels the weights' offset of 128."""
    floats, one = Vector(F32, BLOCK), Vector(F32, 1)
    x = b.load(floats, b.at(source))
    for bit in (1, 2, 4, 8, 16, 32):
        signs = floats([-1.0 if lane & bit else 1.0 for lane in range(BLOCK)])
        x = b.math("fma", x, signs, b.pick(x, [lane ^ bit for lane in range(BLOCK)]))
    pairs = b.ir.fadd(x, b.pick(x, [lane ^ 1 for lane in range(BLOCK)]))
    peak = b.fold(b.larger(b.math("fabs", x), b.math("fabs", pairs)), b.larger, 1)
    norm = b.math("sqrt", b.fold(b.halves(b.ir.fmul(x, x), b.ir.fadd), b.larger, 1))
    scale = b.larger(b.ir.fmul(peak, one([1 / _MAX_PAIR])), b.ir.fmul(norm, one([1 / _MAX_NORM])))
    inverse = b.ir.fdiv(one([1.0]), b.larger(scale, one([1e-30])))
    rounded = b.math("rint", b.ir.fmul(x, b.pick(inverse, [0] * BLOCK)))
    whole = b.ir.fptosi(rounded, Vector(I32, BLOCK))
    b.store(b.ir.trunc(whole, Vector(I8, BLOCK)), b.at(target))
    b.store(b.ir.fmul(scale, one([BLOCK**-0.5])), b.at(header))
    start = b.ir.mul(b.halves(whole, b.ir.add), Vector(I32, 2)([-128, -128]))
    b.store(b.fold(start, b.ir.add, 1) if VNNI else b.ir.trunc(start, Vector(I16, 2)), b.at(header, (4, 1)))


def _accumulate(b: _Builder, total: Value, weights: Value, inputs: Value) -> Value:
    """Add products of unsigned and signed bytes to `total`. All three are typed as 32-bit lanes."""
    if VNNI:
        return b.call(f"llvm.x86.avx512.vpdpbusd.{32 * LANES}", total.type, total, weights, inputs)
    words, octets = Vector(I16, 16), Vector(I8, 32)
    pairs = b.call("llvm.x86.avx2.pmadd.ub.sw", words, *(b.ir.bitcast(v, octets) for v in (weights, inputs)))
    return b.ir.bitcast(b.ir.add(b.ir.bitcast(total, words), pairs), total.type)


def _widen(b: _Builder, total: Value) -> Value:
    if not VNNI:
        words = Vector(I16, 16)
        total = b.call("llvm.x86.avx2.pmadd.wd", total.type, b.ir.bitcast(total, words), words([1] * 16))
    return b.ir.sitofp(total, Vector(F32, LANES))


def _int8_tile(rows: int, fetches: int = 17) -> Any:
    """`rows` rows of activations times one panel of weights, with `fetches` prefetches in each block."""
    ints, floats = Vector(I32, LANES), Vector(F32, LANES)
    cells = [(row, side) for row in range(rows) for side in (0, 1)]

    def emit(b: _Builder, *arguments: Value) -> None:
        inputs, headers, panel, blocks, out, out_stride, ahead, ahead_stride = arguments
        results = {cell: b.variable(floats(None)) for cell in cells}
        cursor = b.variable(b.at(ahead))

        def prefetch() -> None:
            pointer = b.ir.load(cursor)
            for line in range(0, STEP, 64):
                b.prefetch(b.at(pointer, (line, 1)))
            b.ir.store(b.at(pointer, (ahead_stride, 1)), cursor)

        with cgutils.for_range(b.ir, blocks) as block:
            weights = b.at(panel, (block.index, BLOCK_BYTES))
            x = [b.at(inputs, (blocks, row * BLOCK), (block.index, BLOCK)) for row in range(rows)]
            header = [b.at(headers, (blocks, row * 8), (block.index, 8)) for row in range(rows)]
            starts = [b.splat(b.load(I32, b.at(header[row], (4, 1))), LANES) for row in range(rows)]
            totals = {(row, side): starts[row] for row, side in cells}
            for step in range(BLOCK // 4):
                if step * (fetches - 1) % 16 == 0:
                    prefetch()
                w = [b.load(ints, b.at(weights, (step, STEP), (side, 4 * LANES))) for side in (0, 1)]
                for row in range(rows):
                    four = b.splat(b.load(I32, b.at(x[row], (step, 4))), LANES)
                    for side in (0, 1):
                        total = _accumulate(b, totals[row, side], w[side], four)
                        # An empty asm pins the order: LLVM would regroup the sums and run out of registers.
                        totals[row, side] = total if VNNI else _pin(b, total)
            prefetch()
            for row, side in cells:
                weight_scale = b.load(floats, b.at(weights, (16, STEP), (side, 4 * LANES)))
                scaled = b.ir.fmul(_widen(b, totals[row, side]), weight_scale)
                input_scale = b.splat(b.load(F32, header[row]), LANES)
                result = results[row, side]
                b.ir.store(b.math("fma", scaled, input_scale, b.ir.load(result)), result)
        for row, side in cells:
            b.store(b.ir.load(results[row, side]), b.at(out, (row, out_stride), (side, 4 * LANES)))

    return _inline(emit)


def _pin(b: _Builder, vector: Value) -> Value:
    return b.ir.asm(ir.FunctionType(vector.type, [vector.type]), "", "=x,0", [vector], side_effect=True)


def _half_tile(b: _Builder, *arguments: Value) -> None:
    """out[HEADS, SPAN] += left[HEADS, depth] @ right[depth, SPAN], where `right` is float16.

    It prefetches the same part of the page `ahead`.
    """
    out, out_stride, left, left_stride, right, right_stride, depth, ahead = arguments
    floats = Vector(F32, SPAN)
    totals = [b.variable(b.load(floats, b.at(out, (head, out_stride)))) for head in range(HEADS)]
    with cgutils.for_range(b.ir, depth) as inner:
        b.prefetch(b.at(ahead, (inner.index, right_stride)))
        row = b.ir.fpext(
            b.load(Vector(ir.HalfType(), SPAN), b.at(right, (inner.index, right_stride))), floats
        )
        for head, total in enumerate(totals):
            factor = b.splat(b.load(F32, b.at(left, (head, left_stride), (inner.index, 4))), SPAN)
            b.ir.store(b.math("fma", factor, row, b.ir.load(total)), total)
    for head, total in enumerate(totals):
        b.store(b.ir.load(total), b.at(out, (head, out_stride)))


def _narrow(b: _Builder, source: Value, target: Value) -> None:
    """SPAN floats to float16."""
    b.store(b.ir.fptrunc(b.load(Vector(F32, SPAN), b.at(source)), Vector(ir.HalfType(), SPAN)), b.at(target))


narrow = _inline(_narrow)
fetch_add, exchange, peek = (_inline(emit, types.int64) for emit in (_fetch_add, _exchange, _peek))
prefetch = _inline(lambda b, line: b.prefetch(b.at(line)))
quantise_block = _inline(_quantise_block)
half_tile = _inline(_half_tile)
int8_tile_1, int8_tile_2, int8_tile_4 = (_int8_tile(rows) for rows in (1, 2, 4))
int8_tile_tall = _int8_tile(TALL, SPARSE)
