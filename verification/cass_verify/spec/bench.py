"""A cocotb test of a design against a table in its spec. Written by cassrtl; it needs only cocotb 2.

In TABLE, a pattern has one character for each bit, the most significant first: 0, 1, z, or - for either.
An expected value of "=a" is that of input a. Where the spec leaves something open, such as the level of
an input that the table does not mention, the design passes if it fits any one of the readings.
"""

import itertools
import json
import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cocotb
from cocotb.simtime import get_sim_time
from cocotb.triggers import Timer

TABLE: dict[str, Any] = {}

SETTLE_NS = 20
RANDOM_CYCLES = 600
DWELL_CYCLES = 300


class Model:
    """The table, with all of its inputs packed into one number."""

    def __init__(self) -> None:
        self.bits = sum(TABLE["inputs"].values())
        self.cubes = [self._cube(rule) for rule in TABLE["rules"]]
        self._index: dict[str, dict[int, dict[int, list[dict[str, Any]]]]] = {}
        for rule, (care, value) in zip(TABLE["rules"], self.cubes, strict=True):
            by_care = self._index.setdefault(rule.get("state", ""), {})
            by_care.setdefault(care, {}).setdefault(value, []).append(rule)

    @staticmethod
    def _cube(rule: dict[str, Any]) -> tuple[int, int]:
        pattern = "".join(rule["when"].get(name, "-" * width) for name, width in TABLE["inputs"].items())
        return int("0" + pattern.replace("0", "1").replace("-", "0"), 2), int(
            "0" + pattern.replace("-", "0"), 2
        )

    def unpack(self, vector: int) -> dict[str, int]:
        values, shift = {}, self.bits
        for name, width in TABLE["inputs"].items():
            shift -= width
            values[name] = vector >> shift & (1 << width) - 1
        return values

    def rules(self, state: str | None, vector: int | None) -> list[dict[str, Any]]:
        """The rules that apply; with no vector, those that apply whatever the inputs."""
        by_care = {} if state is None else self._index.get(state, {})
        if vector is None:
            return by_care.get(0, {}).get(0, [])
        return [rule for care, by_value in by_care.items() for rule in by_value.get(vector & care, ())]

    def next_state(self, state: str | None, vector: int) -> str | None:
        return next((rule["next"] for rule in self.rules(state, vector) if "next" in rule), None)


class Bench:
    def __init__(self, dut: Any) -> None:
        self.dut, self.inputs = dut, dict[str, int]()
        self.checked = self.right = self.cycles = 0
        self.mismatch: dict[str, Any] | None = None
        self.unstarted: set[str] = set()
        """Outputs that may still be x, because nothing has yet given them a value."""

    async def drive(self, values: dict[str, int]) -> None:
        for name, value in values.items():
            if self.inputs.get(name) != value:
                self.dut[name].value = self.inputs[name] = value
        await Timer(SETTLE_NS, "ns", round_mode="ceil")

    def compare(self, rules: list[dict[str, Any]]) -> None:
        for rule in rules:
            for name, expected in rule["then"].items():
                actual = str(self.dut[name].value).lower()
                if name in self.unstarted and "x" in actual:
                    continue
                self.unstarted.discard(name)
                if expected.startswith("="):
                    expected = f"{self.inputs[expected[1:]]:0{len(actual)}b}"
                agrees = all(want in ("-", got) for want, got in zip(expected, actual, strict=True))
                self.checked += 1
                self.right += agrees
                if not agrees and self.mismatch is None:
                    self.mismatch = {
                        "time_ns": get_sim_time("ns"),
                        "signal": name,
                        "expected": expected,
                        "actual": actual,
                        "inputs": {n: f"{v:0{TABLE['widths'][n]}b}" for n, v in self.inputs.items()},
                        "state": rule.get("state", ""),
                        "line": rule["line"],
                    }


def vectors(model: Model) -> Iterator[int]:
    """Every input value, in orders that expose a design which remembers earlier ones."""
    rng = random.Random(1)
    if model.bits <= TABLE["exhaustive_bits"]:
        yield from range(1 << model.bits)
    if model.bits <= 4:
        yield from itertools.chain.from_iterable(itertools.product(range(1 << model.bits), repeat=2))
    elif model.bits <= 10:
        yield from reversed(range(1 << model.bits))
    for care, value in model.cubes * (1 + 256 // len(model.cubes)):
        for free in (0, (1 << model.bits) - 1, rng.getrandbits(model.bits)):
            vector = value | free & ~care
            yield from (vector, vector ^ 1 << rng.randrange(model.bits))


async def run_truth_table(bench: Bench, model: Model, reading: dict[str, Any]) -> None:
    for vector in vectors(model):
        await bench.drive(reading["held"] | model.unpack(vector))
        bench.compare(model.rules("", vector))


async def run_waveform(bench: Bench, model: Model, reading: dict[str, Any]) -> None:
    clock, active = TABLE["clock"], reading["active_edge"]
    if TABLE["has_memory"]:
        bench.unstarted = {name for rule in TABLE["rules"] for name in rule["then"]}
    for rule, (_, vector) in zip(TABLE["rules"], model.cubes, strict=True):
        values = model.unpack(vector)
        if clock and clock not in values:  # a row is a whole cycle
            await bench.drive(values | {clock: 1 - active})
            bench.compare([rule] if reading["edge_first"] else [])
            await bench.drive({clock: active})
            bench.compare([] if reading["edge_first"] else [rule])
            await bench.drive({clock: 1 - active})
            continue
        if clock and bench.inputs:
            early = {clock} if reading["edge_first"] else values.keys() - {clock}
            await bench.drive({name: values[name] for name in early})
        await bench.drive(values)
        bench.compare([rule])


class Machine:
    """Drives the design and keeps the state that it should be in; None where the table does not say."""

    def __init__(self, bench: Bench, model: Model, reading: dict[str, Any]) -> None:
        self.bench, self.model, self.reading = bench, model, reading
        self.state: str | None = None
        self.vector, self.in_reset = 0, False

    async def _drive(self, values: dict[str, int], settled: bool = True) -> None:
        await self.bench.drive(values)
        if settled:
            self.bench.compare(self.model.rules(self.state, None if self.in_reset else self.vector))

    async def _apply(self, vector: int, reset: bool) -> None:
        self.vector, self.in_reset = vector, reset
        if reset and TABLE["asynchronous"]:
            self.state = TABLE["initial"]
        level = self.reading["reset_level"] if reset else 1 - self.reading["reset_level"]
        values = self.reading["held"] | self.model.unpack(vector) | {TABLE["reset"]: level}
        await self._drive(values, settled=not reset or bool(TABLE["asynchronous"] and self.bench.cycles))

    async def cycle(self, vector: int, reset: bool = False, glitch: bool = False) -> None:
        """One clock cycle. A glitch is a pulse of the reset that meets no clock edge."""
        await self._drive({TABLE["clock"]: 1 - self.reading["active_edge"]})
        if glitch and TABLE["asynchronous"] is not None:
            await self._apply(vector, reset=True)
        await self._apply(vector, reset)
        self.state = TABLE["initial"] if reset else self.model.next_state(self.state, vector)
        await self._drive({TABLE["clock"]: self.reading["active_edge"]})
        self.bench.cycles += 1

    async def play(self, *sequence: int) -> None:
        for vector in sequence:
            await self.cycle(vector)


def paths_from_reset(model: Model, inputs: list[int]) -> dict[str, tuple[int, ...]]:
    paths: dict[str, tuple[int, ...]] = {TABLE["initial"]: ()}
    queue = list(paths)
    for state in queue:
        for vector in inputs:
            if (target := model.next_state(state, vector)) and target not in paths:
                paths[target] = (*paths[state], vector)
                queue.append(target)
    return paths


def signatures(model: Model, states: list[str], inputs: list[int]) -> dict[str | None, list[tuple[int, ...]]]:
    """For each state, input sequences whose outputs tell it from every state that differs from it."""
    shown = {
        (s, v): [item for rule in model.rules(s, v) for item in rule["then"].items()]
        for s in states
        for v in inputs
    }
    moves = {(state, vector): model.next_state(state, vector) for state, vector in shown}

    def differ(first: list[tuple[str, str]], second: list[tuple[str, str]]) -> bool:
        pairs = (
            zip(a, b, strict=False)
            for (name, a), (other, b) in itertools.product(first, second)
            if name == other
        )
        return any(x != y and "-" not in (x, y) for pair in pairs for x, y in pair)

    apart: dict[tuple[str | None, str | None], tuple[int, ...]] = {}
    for s, t, vector in itertools.product(states, states, inputs):
        if (s, t) not in apart and differ(shown[s, vector], shown[t, vector]):
            apart[s, t] = (vector,)
    while longer := {
        (s, t): (vector, *apart[moves[s, vector], moves[t, vector]])
        for s, t, vector in itertools.product(states, states, inputs)
        if (s, t) not in apart and (moves[s, vector], moves[t, vector]) in apart
    }:
        apart.update(longer.items())
    found: dict[str | None, list[tuple[int, ...]]] = {None: [()]}
    for state in states:
        ordered = sorted({apart[state, other] for other in states if (state, other) in apart})
        found[state] = [a for a, b in zip(ordered, [*ordered[1:], ()], strict=False) if b[: len(a)] != a] or [
            ()
        ]
    return found


async def run_machine(bench: Bench, model: Model, reading: dict[str, Any]) -> None:
    machine, rng = Machine(bench, model, reading), random.Random(1)
    inputs = list(range(1 << model.bits)) if TABLE["exhaustive"] else sorted({v for _, v in model.cubes})[:16]
    paths = paths_from_reset(model, inputs)
    telling = signatures(model, list(paths), inputs) if TABLE["exhaustive"] else {}
    for (state, path), vector in itertools.product(paths.items(), inputs if telling else ()):
        for sequence in telling[model.next_state(state, vector)]:
            await machine.cycle(0, reset=True)
            await machine.play(*path, vector, *sequence)
        for sequence in telling[TABLE["initial"]][:2]:
            await machine.cycle(0, reset=True)
            await machine.play(*path)
            await machine.cycle(vector, reset=True)
            await machine.play(*sequence)
        await machine.cycle(0, reset=True)
        await machine.play(*path)
        await machine.cycle(vector, glitch=True)
        await machine.play(*telling[machine.state][0])
        if bench.mismatch and bench.cycles > RANDOM_CYCLES:
            return
    if bench.mismatch:
        return
    # A design may have more states than the table: stay in each for long, then wander for long.
    for state, path in paths.items():
        for vector in [vector for vector in inputs if model.next_state(state, vector) == state][:1]:
            await machine.cycle(0, reset=True)
            await machine.play(*path, *[vector] * (DWELL_CYCLES * 4 // max(4, len(paths))))
    for cycle in range(2 * RANDOM_CYCLES):
        is_late = cycle >= RANDOM_CYCLES
        reset = machine.state is None or not cycle or (is_late and rng.random() < 0.05)
        await machine.cycle(rng.getrandbits(model.bits), reset, glitch=is_late and rng.random() < 0.05)


@cocotb.test()
async def design_matches_spec(dut: Any) -> None:
    model = Model()
    run = (
        run_machine if TABLE["initial"] else run_waveform if TABLE["kind"] == "waveform" else run_truth_table
    )
    benches = []
    for reading in TABLE["readings"]:
        benches.append(bench := Bench(dut))
        await run(bench, model, reading)
        if bench.mismatch is None:
            break
    best = max(benches, key=lambda bench: bench.right / max(bench.checked, 1) + (bench.mismatch is None))
    result = {key: getattr(best, key) for key in ("mismatch", "checked", "right", "cycles")}
    Path("spec_result.json").write_text(json.dumps(result | {"version": 1, "reading": benches.index(best)}))
    assert best.mismatch is None, f"the design differs from the {TABLE['kind']}: {best.mismatch}"
