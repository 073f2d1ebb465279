"""What all compiled loops share. Those that take `tickets` run on several threads: see `threads.share`."""

import math
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

from . import simd

Array = NDArray[Any]
_Function = TypeVar("_Function", bound=Callable[..., Any])
f32 = np.float32

# The fields of `tickets`. The caller's thread sees them only up to CALLER, which is the job's number.
CLAIMED, FINISHED, BELL, CALLER, AHEAD, AHEAD_END = range(6)
_SPINS = 300_000  # about 100 µs
_PIECE = 16_384  # bytes


def compiled(function: _Function) -> _Function:
    jit = numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
    return cast(_Function, jit(function))


@compiled
def address(array: Array) -> int:
    return np.int64(array.ctypes.data)  # type: ignore[return-value]


@compiled
def claim(tickets: Array) -> int:
    task: int = simd.fetch_add((address(tickets), 1))
    return task


@compiled
def call_workers(tickets: Array) -> None:
    """A kernel begins with this. Its caller has just let go of the GIL, which lingering workers need."""
    if tickets[CALLER] != 0 and len(tickets) == CALLER + 1:
        simd.exchange((tickets[BELL], tickets[CALLER]))


@compiled
def report(tickets: Array, finished: int) -> None:
    """A worker then lingers until the next job: it is slow to wake, and can fetch that job's weights."""
    simd.fetch_add((address(tickets) + 8 * FINISHED, finished))
    if len(tickets) == CALLER + 1:
        return
    idle = 0
    while idle < _SPINS and simd.peek((tickets[BELL],)) <= tickets[CALLER]:
        if simd.peek((address(tickets) + 8 * AHEAD,)) < tickets[AHEAD_END]:
            start = simd.fetch_add((address(tickets) + 8 * AHEAD, _PIECE))
            for line in range(start, start + _PIECE, 64):
                simd.prefetch((line,))
        else:
            idle += 1


@compiled
def all_reported(tickets: Array, tasks: int) -> bool:
    for _ in range(_SPINS):  # noqa: SIM110 (numba has no `any` over a generator)
        if simd.peek((address(tickets) + 8 * FINISHED,)) == tasks:
            return True
    return False


@compiled
def exp(x: np.float32) -> np.float32:
    """e^x for x <= 0, to 4e-6, as 2^n * 2^t with t in [-1/2, 1/2]. Unlike a call to libm, it vectorises."""
    power = max(x, f32(-60)) * f32(1 / math.log(2))
    whole = np.rint(power)
    t = (power - whole) * f32(math.log(2))
    y = f32(1) + t * (f32(1) + t * (f32(1 / 2) + t * (f32(1 / 6) + t * (f32(1 / 24) + t * f32(1 / 120)))))
    return f32(y * np.int32(np.int32(whole + f32(127)) << 23).view(f32))
