"""Runs each contender in a process of its own, so that none inherits another's threads or settings."""

import multiprocessing
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar

from cass_bench.speed.llama_peer import CONVERTER, FORMATS, time_llama
from cass_bench.speed.ours import time_engine
from cass_bench.speed.transformers_peer import time_transformers
from cass_bench.speed.workload import PREFILL, Rates, Setup, Workload
from cass_steering import Engine
from cass_verify.verdict import CannotJudge

__all__ = ["OURS", "compare"]

OURS = "cassrtl"
_T = TypeVar("_T")


def compare(
    load: Callable[[], Engine],
    workload: Workload,
    cache: Path,
    llama_source: Path | None = None,
    status: Callable[[str], None] = lambda _message: None,
) -> dict[str, Any]:
    """The figures, as JSON. `load` must pickle. A peer that cannot be timed is listed with the reason."""
    if llama_source is not None and not (llama_source / CONVERTER).is_file():
        raise CannotJudge(f"{llama_source} has no {CONVERTER}; give --llama-cpp llama.cpp's source folder")
    if llama_source is not None and not find_spec("llama_cpp"):
        raise CannotJudge(
            "llama.cpp is not installed; `pip install llama-cpp-python` builds it for this machine"
        )
    status(f"Timing {OURS}")
    ours = _apart(time_engine, load, workload)
    setup, rates, untimed = ours.setup, {OURS: ours.rates}, {}
    others: dict[str, tuple[Any, ...]] = {"transformers": (time_transformers, setup)}
    if llama_source is None:
        untimed["llama.cpp"] = "install llama-cpp-python, and give llama.cpp's source folder to --llama-cpp"
    else:
        others |= {f"llama.cpp {name}": (time_llama, setup, llama_source, cache, name) for name in FORMATS}
    for name, call in (others | {"matmul limit": (_time_limit, setup)}).items():
        status(f"Timing {name}")
        try:
            rates[name] = _apart(*call)
        except CannotJudge as error:
            untimed[name] = str(error)
    return {
        "benchmark": "speed",
        "device": setup.device,
        "precision": ours.precision,
        "threads": setup.threads,
        "rows": [_row(cell, rates) for cell in workload.cells],
        "untimed": untimed,
        "steering_cost": ours.steering_cost,
        "ready_seconds": ours.ready_seconds,
        "peak_gb": ours.peak_bytes / 1e9,
    }


def _row(cell: tuple[int, int], rates: dict[str, Rates]) -> dict[str, Any]:
    found = {name: each[cell] for name, each in rates.items() if cell in each}
    return {
        "prompt_tokens": cell[0],
        "batch": None if cell[1] == PREFILL else cell[1],
        "tokens_per_second": found,
        "ratios": {name: found[OURS] / rate for name, rate in found.items() if name != OURS},
    }


def _time_limit(setup: Setup) -> Rates:
    from cass_steering.limit import MatmulLimit

    limit = MatmulLimit(setup.folder, setup.device)
    return {
        (prompt, batch): limit.prefill(prompt) if batch == PREFILL else limit.decode(batch)
        for prompt, batch in setup.workload.cells
    }


def _apart(function: Callable[..., _T], *arguments: object) -> _T:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        try:
            return process.submit(function, *arguments).result()
        except BrokenProcessPool:
            raise CannotJudge("the timed process was killed; close other programs, to free memory") from None
        except KeyboardInterrupt:
            for child in multiprocessing.active_children():
                child.kill()
            raise
