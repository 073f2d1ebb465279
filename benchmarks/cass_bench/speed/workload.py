"""What every contender is timed on."""

import statistics
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

__all__ = ["PREFILL", "Rates", "Setup", "Workload", "best", "timed"]

PREFILL = 0

Rates = dict[tuple[int, int], float]
"""Tokens a second, by the prompt's length and the batch. The batch `PREFILL` is reading the prompt."""


@dataclass(frozen=True)
class Workload:
    """Each prompt is read once, and then shared by each batch."""

    prompts: tuple[int, ...] = (256, 2000)
    batches: tuple[int, ...] = (1, 8, 32, 128)

    @property
    def cells(self) -> list[tuple[int, int]]:
        return [(prompt, batch) for prompt in self.prompts for batch in (PREFILL, *self.batches)]


@dataclass(frozen=True)
class Setup:
    """What the engine settled on, for the others to use too."""

    workload: Workload
    folder: Path
    device: str
    threads: int

    @property
    def passes(self) -> int:
        """A GPU's first pass over each shape is spent on compiling, and its passes are short."""
        return 1 if self.device == "cpu" else 3

    def steps(self, batch: int) -> int:
        return min(16, max(2, 128 // batch)) if self.device == "cpu" else 16

    def decode_rate(self, batch: int, step: Callable[[int], object]) -> float:
        return batch / statistics.median(timed(step, number) for number in range(self.steps(batch)))


def timed(action: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - start


def best(passes: Iterable[Rates]) -> Rates:
    highest: Rates = {}
    for rates in passes:
        highest |= {cell: rate for cell, rate in rates.items() if rate > highest.get(cell, 0)}
    return highest
