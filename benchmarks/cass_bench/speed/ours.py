"""Timing the engine as its users call it: text in, sampled tokens out, with an edit on every layer."""

import itertools
import resource
import statistics
import sys
import time
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass

from cass_bench.speed.workload import PREFILL, Rates, Setup, Workload, best
from cass_steering import Engine, Profile, Request, Sampling, locate
from cass_verify.verdict import CannotJudge

__all__ = ["Timing", "time_engine"]

_STEERING_BATCH, _STEERING_PAIRS = 8, 60


@dataclass(frozen=True)
class Timing:
    setup: Setup
    precision: str
    rates: Rates
    steering_cost: float
    """What the edit adds to the time of a step, as a fraction."""
    ready_seconds: float
    peak_bytes: int


def time_engine(load: Callable[[], Engine], workload: Workload) -> Timing:
    """For a process of its own, in which nothing has been imported yet."""
    start = time.perf_counter()
    engine = load()
    ready = time.perf_counter() - start
    import torch

    folder = locate(engine.name)
    assert folder
    setup, profile = (
        Setup(workload, folder, engine.device, torch.get_num_threads()),
        Profile.random(engine.card),
    )
    if (longest := max(workload.prompts)) + setup.steps(1) >= engine.context_length:
        raise CannotJudge(
            f"{engine.name} has no room for {longest:,} tokens and an answer; give a shorter --prompt-tokens"
        )
    # Prompts that began alike would be read only once.
    openings = (f"{chr(65 + number % 26)}{number}" for number in itertools.count())
    _step_seconds(engine, _prompt(engine, next(openings), 16), profile, 1, 1)

    def one_pass() -> Rates:
        rates = {}
        for length in workload.prompts:
            request = Request(_prompt(engine, next(openings), length), Sampling(max_tokens=1), profile)
            start = time.perf_counter()
            [read] = engine.generate([request])
            rates[length, PREFILL] = read.prompt_tokens / (time.perf_counter() - start)
            for batch in workload.batches:
                rates[length, batch] = batch / _step_seconds(
                    engine, request.prompt, profile, batch, setup.steps(batch)
                )
        return rates

    rates = best(one_pass() for _ in range(setup.passes))
    # In turns, because a machine's speed drifts by more than the edit costs.
    prompt = _prompt(engine, next(openings), min(workload.prompts))
    pairs = [
        [_step_seconds(engine, prompt, each, _STEERING_BATCH, 2) for each in (profile, None)]
        for _ in range(_STEERING_PAIRS)
    ]
    cost = statistics.median(steered / plain for steered, plain in pairs) - 1
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Timing(setup, engine.precision, rates, cost, ready, peak)


def _prompt(engine: Engine, opening: str, length: int) -> str:
    """The shortest start of a count that has `length` tokens."""
    text = opening + "".join(f" {number}," for number in range(length))
    return text[: bisect_left(range(len(text)), length, key=lambda end: engine.count_tokens(text[:end]))]


def _step_seconds(engine: Engine, prompt: str, profile: Profile | None, batch: int, steps: int) -> float:
    """The median over the steps that ran the whole batch."""
    ends: list[tuple[float, int]] = []
    samplings = (Sampling(0.8, 0.95, steps + 1, seed=seed, steady=True) for seed in range(batch))
    requests = [Request(prompt, sampling, profile) for sampling in samplings]
    for job in engine.submit(requests, lambda count: ends.append((time.perf_counter(), count))):
        job.future.result()
    whole = [end - before for (before, _), (end, count) in itertools.pairwise(ends) if count == batch]
    if not whole:
        raise CannotJudge(
            f"a batch of {batch} does not fit at once; give a smaller --batch, or more --memory-gb"
        )
    return statistics.median(whole)
