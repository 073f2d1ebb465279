"""Runs a kernel on all cores, and loses only that core's share when another process takes one.

OpenMP splits work evenly and spins at a barrier, so one busy core stalls them all. Here threads claim
small tasks from a counter, and nobody waits for a thread that has claimed nothing.
"""

import functools
import queue
import threading
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from .kernels import all_reported

# torch's own count honours OMP_NUM_THREADS and counts physical cores.
_THREADS = torch.get_num_threads()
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


def share(kernel: Callable[..., None], tasks: int, *arguments: Any, grain: int = 1) -> None:
    """Run `kernel(tickets, *arguments)` until its `tasks` are done, waking a thread per `grain` of them."""
    tickets = np.zeros(2, np.int64)  # claimed, finished
    call = functools.partial(kernel, tickets, *arguments)
    for _ in range(min(_THREADS, tasks // grain) - 1):
        _start_workers().put(call)
    call()
    while tickets[1] != tasks and not all_reported(tickets, tasks):
        time.sleep(5e-5)  # A worker lost its core in mid-task: let it have this one.
