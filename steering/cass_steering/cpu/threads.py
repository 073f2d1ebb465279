"""Runs a kernel on all cores, and loses only that core's share when another process takes one.

OpenMP splits work evenly and spins at a barrier, so one busy core stalls them all. Here threads claim
small tasks from a counter, and nobody waits for a thread that has claimed nothing.
"""

import functools
import itertools
import queue
import threading
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from .jit import CALLER, FINISHED, all_reported

# torch's own count honours OMP_NUM_THREADS and counts physical cores.
_THREADS = torch.get_num_threads()
_jobs = itertools.count(1)
_BELL = np.zeros(1, np.int64)  # the number of the latest job that has begun
_BELL_ADDRESS = _BELL.ctypes.data
_Calls = queue.SimpleQueue[Callable[[], None]]


def _work(calls: _Calls) -> None:
    while True:
        calls.get()()


@functools.cache
def _start_workers() -> _Calls:
    calls = _Calls()
    for _ in range(_THREADS - 1):
        threading.Thread(target=_work, args=(calls,), name="cass-kernel", daemon=True).start()
    return calls


def share(
    kernel: Callable[..., None], tasks: int, *arguments: Any, grain: int = 1, ahead: range = range(0)
) -> None:
    """Run `kernel(tickets, *arguments)` until its `tasks` are done, waking a thread per `grain` of them.

    `ahead` holds addresses that will be read soon after.
    """
    workers = min(_THREADS, tasks // grain) - 1
    tickets = np.array([0, 0, _BELL_ADDRESS, next(_jobs) if workers > 0 else 0, ahead.start, ahead.stop])
    for _ in range(workers):
        _start_workers().put(functools.partial(kernel, tickets, *arguments))
    kernel(tickets[: CALLER + 1], *arguments)
    while tickets[FINISHED] != tasks and not all_reported(tickets, tasks):
        time.sleep(5e-5)  # A worker lost its core in mid-task: let it have this one.
