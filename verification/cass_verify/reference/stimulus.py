"""Seeded input sequences. A step changes clocks or data, never both, so that nothing races."""

import random
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from cass_verify.reference.pins import Pin
from cass_verify.reference.plan import RESET_CYCLES, Plan

__all__ = ["Stimulus", "StimulusWriter", "one_at_a_time"]

_ENABLE = re.compile(r"(^|_)(en|ena|enable|ce|valid|ready|inc|up|run|tick|start|go|count)($|_)", re.I)


@dataclass(frozen=True)
class Stimulus:
    steps: Sequence[int]
    """Values of the driven word."""
    start: int
    """The first step at which outputs are compared."""
    cycles: int = 0
    """Clock cycles or, where there is no clock, input vectors."""


def one_at_a_time(stimulus: Stimulus, plan: Plan, seed: int = 0) -> Stimulus:
    """The same inputs, reached by changing one port at a time, or one bit of a narrow port."""
    rng = random.Random(seed)
    masks = [plan.clocks]
    for pin in plan.pins.driven:
        bits = [1 << (pin.offset + bit) for bit in range(pin.width)]
        masks += [] if pin.mask & plan.clocks else bits if pin.width <= 4 and not plan.clocks else [pin.mask]
    steps, start = [stimulus.steps[0]], 0
    for index, word in enumerate(stimulus.steps):
        changes = [change for mask in masks if (change := (word ^ steps[-1]) & mask)]
        rng.shuffle(changes)
        for change in changes:
            steps.append(steps[-1] ^ change)
        if index == stimulus.start:
            start = len(steps) - 1
    return Stimulus(steps, start, stimulus.cycles)


class StimulusWriter:
    """Builds one simulation's steps, starting with the reset."""

    def __init__(self, plan: Plan, constants: Iterable[int], seed: int) -> None:
        self.plan, self.rng = plan, random.Random(seed)
        self.data = [pin for pin in plan.pins.driven if not pin.mask & (plan.clocks | plan.resets)]
        self.constants = sorted(constants) or [0]
        self.steps: list[int] = []
        self.level = self.cycles = self.start = 0
        if plan.resets:
            self._clocked([word | plan.in_reset for word in self._words(RESET_CYCLES)])
            self.start, self.cycles = len(self.steps) - 1, 0

    def finish(self) -> Stimulus:
        stimulus = Stimulus(self.steps, self.start, self.cycles)
        return one_at_a_time(stimulus, self.plan) if self.plan.one_at_a_time else stimulus

    def exhaustive(self) -> None:
        """Every input value, in an order that changes one bit at a time."""
        self._clocked([count ^ (count >> 1) for count in range(1 << self.plan.pins.driven_width)])

    def mixed(self, cycles: int) -> None:
        """Short phases, each with its own habits. Resets come often at first, and not in the second half."""
        rng, plan, end = self.rng, self.plan, self.cycles + cycles
        while (left := end - self.cycles) > 0:
            between_edges = bool(plan.clocks) and rng.random() < 0.6
            count = min(left, rng.choice((4, 8, 16, 16, 32, max(32, cycles // 30)))) * (1 + between_edges)
            words = self._words(count)
            chance = rng.choice((0, 0.02, 0.2)) if left > cycles // 2 else 0
            for reset in _bits(plan.resets):
                words = [word | reset if rng.random() < chance else word for word in words]
            self._clocked([word ^ plan.active_low for word in words], between_edges, drifting=True)

    def soak(self, cycles: int, variant: int) -> None:
        """A stretch without reset in which one-bit inputs stand still, so that counters run far."""
        words = [self.plan.active_low] * cycles
        for pin in self.data:
            levels = (bool(_ENABLE.search(pin.name)), True, False)
            if pin.width == 1:
                values = [int(levels[variant]) if variant < 3 else self.rng.getrandbits(1)] * cycles
            else:
                values = self._values(pin, cycles, "random" if variant == 0 else "held")
            words = [word | value << pin.offset for word, value in zip(words, values, strict=True)]
        self._clocked(words)

    def _clocked(self, words: Sequence[int], between_edges: bool = False, drifting: bool = False) -> None:
        """Apply a word each cycle or, with `between_edges`, each half cycle."""
        steps, clocks, rng = self.steps, self.plan.clocks, self.rng
        several = _bits(clocks) if drifting and clocks.bit_count() > 1 else []
        rates = [(clock, rng.choice((0.15, 0.5, 0.5, 1))) for clock in several]
        for word in words:
            if not steps or steps[-1] != word | self.level:
                steps.append(word | self.level)
            for _ in range(0 if not clocks else 1 if between_edges else 2):
                self.level ^= sum(clock for clock, rate in rates if rng.random() < rate) if rates else clocks
                steps.append(word | self.level)
        self.cycles += len(words) // (1 + between_edges)

    def _words(self, count: int) -> list[int]:
        """Values for the data inputs over one phase."""
        rng = self.rng
        style = rng.choice(("random", "corners", "single", "own", "own", "own", "own"))
        words = [0] * count
        earlier: dict[int, list[int]] = {}
        for pin in self.data:
            habit = "corners" if style == "single" else style
            if style == "own":
                habit = rng.choice(("random", "corners", "held", "sticky", "low", "high", "count", "walk"))
            values = self._values(pin, count, habit)
            if pin.width > 2 and pin.width in earlier and rng.random() < 0.15:
                # Comparisons turn on inputs that are equal, or nearly.
                limit = 1 << pin.width
                values = [(value + rng.choice((0, 0, 1, -1))) % limit for value in earlier[pin.width]]
            earlier[pin.width] = values
            words = [word | value << pin.offset for word, value in zip(words, values, strict=True)]
        if style == "single" and self.data:
            # Only a change that comes alone shows a signal missing from a sensitivity list.
            for index in range(1, count):
                mask = rng.choice(self.data).mask
                words[index] = words[index - 1] & ~mask | words[index] & mask
        return words

    def _values(self, pin: Pin, count: int, habit: str) -> list[int]:
        rng, width = self.rng, pin.width
        ones, bits = (1 << width) - 1, rng.getrandbits
        if habit == "random":
            return [bits(width) for _ in range(count)]
        if habit == "corners":
            return [self._corner(width) for _ in range(count)]
        if habit in ("low", "high"):
            usual, chance = ones * (habit == "high"), rng.choice((0.05, 0.15, 0.5))
            return [bits(width) if rng.random() < chance else usual for _ in range(count)]
        values = [self._corner(width)]
        if habit == "held":
            return values * count
        for _ in range(count - 1):
            if habit == "sticky":
                values.append(self._corner(width) if rng.random() < 0.25 else values[-1])
            else:
                values.append(
                    values[-1] + 1 & ones if habit == "count" else values[-1] ^ 1 << rng.randrange(width)
                )
        return values

    def _corner(self, width: int) -> int:
        rng, sign = self.rng, 1 << (width - 1)
        kind = rng.randrange(8) if width > 1 else 0
        if kind == 0:
            value = rng.getrandbits(width)
        elif kind == 1:
            value = (1 << rng.randrange(width)) ^ rng.choice((0, 0, -1))
        elif kind == 2:
            value = rng.getrandbits(rng.randint(1, width))
        elif kind <= 4:
            value = rng.choice((0, 0, -1, -1, 1, sign, sign - 1, -2))
        else:
            value = rng.choice(self.constants) + rng.choice((0, 0, 0, 0, 1, -1))
        return value & (2 * sign - 1)


def _bits(mask: int) -> list[int]:
    return [1 << index for index in range(mask.bit_length()) if mask >> index & 1]
