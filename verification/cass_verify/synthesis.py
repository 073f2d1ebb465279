"""What synthesis makes of a design: its size, and what would not build as it simulates."""

import re
from collections.abc import Callable, Iterator, Sequence

from pyslang.syntax import SyntaxKind

from cass_verify.design import Design, instantiated
from cass_verify.sandbox import Limits, Outcome
from cass_verify.settings import Settings
from cass_verify.simulator import Simulation, staged
from cass_verify.source import Edit, Node, Source, find, spelled
from cass_verify.verdict import Check

__all__ = ["complaint", "delays", "hardware", "run_yosys", "synthesize", "used"]

MAX_SECONDS = 5.0
MAX_WARNINGS = 20

_DELAYS = (SyntaxKind.DelayControl, SyntaxKind.Delay3)


def used(design: Design) -> Iterator[tuple[Source, Node]]:
    """The top module and those under it."""
    modules = {name: (source, node) for source in design.sources for name, node in source.modules.items()}
    names = [design.top]
    for name in names:
        yield modules[name]
        names += sorted((instantiated([modules[name][1]]) & modules.keys()) - set(names))


def delays(design: Design) -> list[tuple[Source, Node]]:
    return [(source, delay) for source, module in used(design) for delay in find(module, *_DELAYS)]


def hardware(design: Design) -> list[Source]:
    """The sources without unused modules, and with `always_comb` in a form in which Yosys allows a latch."""
    needed = {module.header.name.valueText for _, module in used(design)}
    sources = []
    for source in design.sources:
        edits = [
            Edit.replacing(module, "")
            for name, module in source.modules.items()
            if name not in needed and module.kind == SyntaxKind.ModuleDeclaration
        ]
        blocks = find(source.root, SyntaxKind.AlwaysCombBlock, SyntaxKind.AlwaysLatchBlock)
        sources.append(source.edited([*edits, *(Edit.replacing(b.keyword, "always @*") for b in blocks)]))
    return sources


def run_yosys(
    simulation: Simulation, top: str, script: str, seconds: float, proc: str = "proc -noopt"
) -> Outcome:
    """Read the staged sources and run `script`. Yosys has two parsers, and each refuses some valid code."""
    files = " ".join(simulation.names)
    readers = (
        f"read_verilog -sv -defer -nodisplay {files}; hierarchy -check -top {top}; {proc}",
        f"read_slang --threads 1 --ignore-timing --ignore-assertions --allow-use-before-declare "
        f"--top {top} {files}",
    )
    for reader in readers:
        command = [str(simulation.settings.toolchain.yosys()), "-q", "-p", f"{reader}; {script}"]
        outcome = simulation.tool(command, Limits(seconds))
        if outcome.ok or outcome.exceeded:
            break
    return outcome


def complaint(outcome: Outcome) -> str:
    """Why Yosys stopped, in a few words."""
    if outcome.exceeded:
        return f"Yosys ran out of {'memory' if outcome.exceeded == 'memory' else 'time'}"
    errors = [line.strip() for line in outcome.output.splitlines() if "error" in line.lower()]
    return f"Yosys cannot read it ({errors[0][:200] if errors else f'exit code {outcome.code}'})"


def synthesize(design: Design, settings: Settings) -> Check:
    """The cell count and the warnings. It never fails a design."""
    warnings = [
        f"{source.where(delay)}: synthesis ignores the delay {spelled(delay)}; remove it"
        for source, delay in delays(design)
    ]
    script = (
        # Buffers keep the name of a wire that has two drivers.
        "insbuf; flatten; check; opt_expr -keepdc; opt_clean; "
        "tee -q -o latches.txt dump t:$dlatch t:$adlatch t:$dlatchsr; opt -fast; tee -q -o stat.txt stat"
    )
    with staged(hardware(design), settings) as simulation:
        outcome = run_yosys(simulation, design.top, script, min(MAX_SECONDS, settings.timeout))
        latches, stat = simulation.read("latches.txt"), simulation.read("stat.txt")
        declared = _declarations(design)
        warnings += _latches(simulation, latches, declared)
    warnings += _structural(design, outcome.output, declared)
    if not outcome.ok:
        return Check("synthesis", "skip", complaint(outcome), _capped(warnings))
    count = re.search(r"(\d+) cells", stat)
    cells = int(count[1]) if count else 0
    detail = f"{cells} word-level cell{'s' * (cells != 1)} in Yosys"
    return Check("synthesis", "pass", detail, _capped(warnings), data={"cells": cells})


def _latches(simulation: Simulation, dump: str, declared: Callable[[str], str]) -> Iterator[str]:
    for attributes, output in re.findall(r"((?: +attribute .*\n)*) +cell (?s:.*?)connect \\Q (.*)", dump):
        name = _plain(output)
        where = declared(name)
        if place := re.search(r"cassrtl_(\d+)\.sv:(\d+)", attributes):
            where = "{}:{}".format(*simulation.sources[int(place[1])].origin(int(place[2])))
        yield (
            f"{where}: {name} is a latch, since some path leaves it unassigned; "
            "give it a default value or an else, unless a latch is meant"
        )


def _structural(design: Design, log: str, declared: Callable[[str], str]) -> Iterator[str]:
    counters = {
        token.valueText
        for _, module in used(design)
        for loop in find(module, SyntaxKind.ForLoopStatement)
        for start in loop.initializers
        if hasattr(start, "getFirstToken") and (token := start.getFirstToken())
    }
    for signal in re.findall(r"conflicting drivers for .*?\.(\\.*):\n", log):
        # Blocks commonly share one loop counter, which leaves no hardware behind.
        if (name := _plain(signal)) not in counters:
            yield f"{declared(name)}: {name} has multiple drivers; assign it in one place only"
    for loop in re.findall(r"found logic loop .*\n((?: +.*\n)+)", log):
        names = list(dict.fromkeys(map(_plain, re.findall(r"wire (\\\S+)", loop)))) or ["a signal"]
        place = re.search(r"cell .* source: ([^|\n]+?:\d+)\.\d+", loop)
        yield (
            f"{place[1] if place else declared(names[0])}: combinational loop through "
            f"{', '.join(names[:4])}; break it with a register, or assign before reading"
        )


def _plain(signal: str) -> str:
    """The Verilog name in a signal as Yosys prints it."""
    name = re.search(r"\\([^\s\[]+(?:\[\d+\]\.[^\s\[]+)*)", signal)
    return name[1].rpartition(".")[2] if name else "a signal"


def _declarations(design: Design) -> Callable[[str], str]:
    """Where a name is first declared, or else where the top module is."""
    places: dict[str, tuple[Source, Node]] = {}
    for source, module in used(design):
        for declarator in find(module, SyntaxKind.Declarator):
            places.setdefault(declarator.name.valueText, (source, declarator))
    return lambda name: Source.where(*places.get(name, (design.home, design.module)))


def _capped(warnings: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(warnings))[:MAX_WARNINGS]
