"""The spec's tables as an oracle: each runs as a cocotb test."""

import functools
import itertools
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from cass_verify.design import Design
from cass_verify.interface import Interface, Port
from cass_verify.oracle import Oracle
from cass_verify.preprocess import File
from cass_verify.sandbox import Limits
from cass_verify.settings import Settings
from cass_verify.spec.behaviour import MAX_INPUT_BITS, MAX_TRANSITIONS, Behaviour
from cass_verify.spec.reader import Spec
from cass_verify.spec.tables import Tables
from cass_verify.verdict import CannotJudge, Check, Mismatch

__all__ = ["spec_oracles"]

_PLACEHOLDER = "TABLE: dict[str, Any] = {}\n"
_MEMORY = r"\b(sequential|latch\w*|flip-?flops?|registers?|memory|state|edge)\b"
_LONG_RUN_SECONDS = 90
"""Added to the time limit for a large table, so that its size is not taken for a hang."""


def spec_oracles(spec: Spec, settings: Settings) -> list[Oracle]:
    """One oracle for all of the spec's tables, or none if it has no table that a design could be held to."""
    return [_TableOracle(spec, settings)] if spec.behaviours or spec.awaits_ports else []


@dataclass(frozen=True)
class _TableOracle:
    spec: Spec
    settings: Settings

    def check(self, design: Design, trace: bool = False) -> Check:
        defaults = {parameter.name: parameter.default for parameter in self.spec.interface.parameters}
        if changed := [
            name for name, value in self.settings.parameters.items() if defaults.get(name) != value
        ]:
            return Check("table", "skip", f"the spec's tables may not hold at this value of {changed[0]}")
        tables = _tables(self.spec, self._interface(design))
        if not tables.behaviours:
            return Check(
                "table", "skip", "; ".join(tables.skipped[:3]) or "no table in the spec fits these ports"
            )
        checks: list[Check] = []
        for number, behaviour in enumerate(tables.behaviours, 1):
            name = (
                re.sub(r"\W", "_", f"test_{design.top}_spec{f'_{number}' * (number > 1)}", flags=re.A) + ".py"
            )
            checks.append(self._run(design, behaviour, name, trace))
            if checks[-1].status == "fail":
                break
        told = [c for c in checks if c.status == "fail"] or [c for c in checks if c.vouches] or checks
        return replace(
            told[0],
            detail="; ".join(check.detail for check in told),
            warnings=tuple(line for line in tables.skipped if line not in self.spec.skipped),
            files={name: text for check in checks for name, text in check.files.items()},
            data={"table": "\n\n".join(behaviour.markdown() for behaviour in tables.behaviours)},
        )

    def _interface(self, design: Design) -> Interface:
        """The design's ports, with the spec's numbering of their bits where it gives one."""

        def numbered(port: Port) -> Port:
            stated = self.spec.interface.port(port.name)
            return replace(port, range=stated.range) if stated and stated.width == port.width else port

        ports = tuple(map(numbered, design.interface.ports))
        return replace(self.spec.interface, ports=ports)

    def _run(self, design: Design, behaviour: Behaviour, name: str, trace: bool) -> Check:
        readings = _readings(behaviour)
        # What a waveform leaves in the design's registers would spoil its next reading.
        batches = [[reading] for reading in readings] if behaviour.kind == "waveform" else [readings]
        failures = []
        for batch in batches:
            text = _test_text(
                behaviour, batch, bool(behaviour.clocking.clock or re.search(_MEMORY, self.spec.text, re.I))
            )
            check = replace(
                self._simulate(design, behaviour, File(Path(name), text), trace), files={name: text}
            )
            if check.status != "fail" or check.mismatch is None:
                return check
            failures.append(check)
        return max(failures, key=lambda check: check.progress)

    def _simulate(self, design: Design, behaviour: Behaviour, test: File, trace: bool) -> Check:
        from cass_verify.cocotb_run import run_cocotb

        name = "waveform" if behaviour.kind == "waveform" else "table"
        size = len(behaviour.states) << min(sum(behaviour.inputs.values()), MAX_INPUT_BITS)
        is_long = size > (64 if behaviour.initial else 4096) and name == "table"
        limits = Limits(self.settings.timeout + _LONG_RUN_SECONDS * is_long)
        run = run_cocotb(design, self.settings, test, trace=trace, limits=limits)
        log = run.outcome.output
        if run.outcome.exceeded:
            detail = f"the simulation of the {behaviour.kind} did not end; look for a loop without a delay"
            return Check(name, "fail", detail, log=log)
        if "spec_result.json" not in run.written:
            cause = next((case.message for case in run.tests if case.message), log.strip()[-200:])
            raise CannotJudge(
                f"the test of the {behaviour.kind} did not run ({' '.join(cause.split())}); "
                f"try `cassrtl doctor`"
            )
        result = json.loads(run.written["spec_result.json"])
        if found := result["mismatch"]:
            mismatch = Mismatch(
                *(found[key] for key in ("time_ns", "signal", "expected", "actual", "inputs"))
            )
            detail = _describe(mismatch, found["state"], f"line {found['line']} of the spec", behaviour)
            progress = result["right"] / result["checked"]
            return Check(name, "fail", detail, mismatch=mismatch, progress=progress, log=log, vcd=run.vcd)
        gaps = list(behaviour.gaps)
        if result["reading"] and not gaps:
            gaps.append(
                "only with a clock edge or reset polarity that is unusual and that the spec does not state"
            )
        if not result["checked"]:
            return Check(
                name, "skip", f"the design's outputs stay x throughout the {behaviour.kind}", log=log
            )
        unit = {"Karnaugh map": "cells", "waveform": "samples"}.get(behaviour.kind, "rows")
        detail = f"matches {'the' if gaps else 'all'} {behaviour.rows} {unit} of the {behaviour.kind}"
        detail += f", simulated for {result['cycles']:,} cycles" * bool(result["cycles"])
        return Check(name, "pass", detail + (f", but {gaps[0]}" if gaps else ""), vouches=not gaps, log=log)


@functools.lru_cache(maxsize=16)
def _tables(spec: Spec, interface: Interface) -> Tables:
    return spec.tables_for(interface)


def _describe(mismatch: Mismatch, state: str, source: str, behaviour: Behaviour) -> str:
    shown = [f"{name}={value}" for name, value in mismatch.inputs.items() if name != behaviour.clocking.clock]
    context = ", ".join([f"state {state}"] * bool(state) + shown)
    return (
        f"{mismatch.signal} is {mismatch.actual}, expected {mismatch.expected}, "
        f"at {mismatch.time_ns:.0f} ns ({context}), by {source}"
    )


def _readings(behaviour: Behaviour) -> list[dict[str, Any]]:
    """Each way to fill in what the spec leaves open, the usual one first."""
    clocking = behaviour.clocking
    edges = {"posedge": [1], "negedge": [0], None: [1, 0]}[clocking.edge]
    if behaviour.kind == "waveform":
        orders = [True, False] if clocking.clock else [True]
        return [{"active_edge": edges[0], "edge_first": order} for order in orders]
    others = behaviour.other_inputs
    settings = itertools.product(*(range(1 << width) for width in others.values()))
    held = [{"held": dict(zip(others, values, strict=True))} for values in settings]
    if not behaviour.initial:
        return held
    levels = {True: [0], False: [1], None: [1, 0]}[clocking.active_low]
    return [
        h | {"active_edge": edge, "reset_level": level} for edge in edges for level in levels for h in held
    ]


def _test_text(behaviour: Behaviour, readings: Sequence[dict[str, Any]], has_memory: bool) -> str:
    """The test's source. All that comes from the spec goes in through `repr`, and so stays data."""
    table: dict[str, Any] = {
        "kind": behaviour.kind,
        "widths": {port.name: port.width for port in behaviour.ports},
        "inputs": behaviour.inputs,
        "clock": behaviour.clocking.clock,
        "reset": behaviour.clocking.reset,
        "asynchronous": behaviour.clocking.asynchronous,
        "initial": behaviour.initial,
        "has_memory": has_memory,
        "exhaustive_bits": MAX_INPUT_BITS,
        "exhaustive": len(behaviour.states) << min(sum(behaviour.inputs.values()), 32) <= MAX_TRANSITIONS,
    }
    rules = [
        {"line": rule.line}
        | ({"state": rule.state} if rule.state else {})
        | {"when": dict(rule.when), "then": dict(rule.then)}
        | ({"next": rule.next_state} if rule.next_state else {})
        for rule in behaviour.rules
    ]
    lines = [f"    {key!r}: {value!r}," for key, value in table.items()]
    for key, items in (("readings", readings), ("rules", rules)):
        lines += [f"    {key!r}: [", *(f"        {item!r}," for item in items), "    ],"]
    template = Path(__file__).with_name("bench.py").read_text(encoding="utf-8")
    return template.replace(_PLACEHOLDER, "TABLE: dict[str, Any] = {\n" + "\n".join(lines) + "\n}\n")
