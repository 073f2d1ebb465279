"""A Verilog or SystemVerilog testbench."""

import functools
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from pyslang.parsing import TokenKind
from pyslang.syntax import SyntaxKind

from cass_verify.design import Design
from cass_verify.diagnostics import first_error, icarus_errors, slang_errors
from cass_verify.safety import system_calls
from cass_verify.sandbox import Limits, Outcome
from cass_verify.settings import Settings
from cass_verify.simulator import staged
from cass_verify.source import Source, combine, find, tokens
from cass_verify.testbench import flow
from cass_verify.testbench.messages import Setting, error_count
from cass_verify.testbench.probes import MARK, mark, observe, watched
from cass_verify.testbench.trial import Line, Trial, first_rejection, overrun, require_data
from cass_verify.tracing import VCD_FILE, traced
from cass_verify.verdict import CannotJudge

__all__ = ["VerilogTestbench", "joined"]

_SEVERE = re.compile(r"(ERROR|FATAL): .*:\d+: ")
_SIMULATOR_NOTE = re.compile(
    r"VCD (info|warning)|\s+Time: \d+ +Scope: |.*:\d+: \$(finish|stop) called at"
    r"|WARNING: .*:\d+: (\$|value is)"
)
_WIDTH_WARNING = re.compile(
    r"^(.*:\d+): warning: (Port \d+ .* expects \d+ bits?(?:\(s\))?, (?:got|given) \d+)", re.M
)


def joined(design: Design, sources: Sequence[Source]) -> tuple[Source, ...]:
    """A design with a testbench's sources. The design's own modules give way where names clash."""
    clashes = design.module_names & {name for source in sources for name in source.modules}
    if clashes:
        design = design.renamed({name: f"cassrtl_{name}" for name in clashes})
    return combine([*design.sources, *sources])


@dataclass(frozen=True)
class VerilogTestbench:
    name: str
    sources: tuple[Source, ...]
    roots: tuple[str, ...]
    top: str
    """The module under test."""
    settings: Settings

    def check_alone(self, shell: Design, beside: Sequence[Source]) -> None:
        require_data("", self._unopened)
        others = [source.without({self.top}) for source in beside if not source.syntax_errors]
        sources = joined(Design(tuple(others), self.top), self.sources)
        with staged(sources, self.settings) as simulation:
            outcome = simulation.compile(*self.roots, options=["-i"])
        # With the module under test left out, names inside it cannot bind.
        inside = re.compile(rf"\b({'|'.join(map(re.escape, self._instances))})(\[[^\]]*\])?\.")
        errors = icarus_errors(outcome)
        excused = {error.where for error in errors if inside.search(error.text)}
        if errors := [error for error in errors if error.where not in excused]:
            found = slang_errors(Design(sources, self.roots[0]))
            invalid = [error for source in self.sources for error in source.syntax_errors]
            invalid += [str(error) for error in found if error.code != "UnknownModule"]
            if invalid:
                raise CannotJudge(f"the testbench does not compile: {invalid[0]}; fix the testbench")
            raise CannotJudge(
                f"Icarus cannot compile the testbench: {errors[0]}; write that part more plainly"
            )

    def check_ends(self) -> None:
        if flow.endless(self.sources):
            raise CannotJudge(
                f"the testbench {self.name} has no way to end; call $finish after its last check"
            )

    def strict(self) -> "VerilogTestbench | None":
        sources = tuple(map(flow.strict, self.sources))
        return replace(self, sources=sources) if sources != self.sources else None

    def run(self, design: Design, limits: Limits, trace: bool = False) -> Trial:
        probed = watched(design).extended(f"final {mark('time', '%0d', '$simtime')}")
        with staged(joined(traced(probed) if trace else probed, self._marked), self.settings) as simulation:
            compiled = simulation.compile(*self.roots)
            if not compiled.ok:
                return self._misfit(design, compiled)
            outcome = simulation.run(limits)
            tick, vcd = simulation.tick_ns(), simulation.read(VCD_FILE)
        log, marks = MARK.sub("", outcome.output), MARK.findall(outcome.output)
        require_data(log)
        end = max((int(text) * tick for kind, text in marks if kind == "time"), default=0.0)
        signals = {port.name for port in design.interface.ports}
        rejection = first_rejection(_lines(outcome.output, tick), self.settings, signals)
        rejection = rejection or overrun(outcome, limits) or self._abrupt(design, outcome, end)
        if rejection:
            require_data("", self._unopened)
        return Trial(
            rejection,
            summary=f"{end:,.0f} ns" if end >= 1 else f"{end:g} ns",
            seconds=outcome.seconds,
            progress=_progress(log, rejection),
            observation=observe(design, outcome.output),
            warnings=tuple(f"{a}: {b}; match the widths" for a, b in _WIDTH_WARNING.findall(compiled.output)),
            log=compiled.output + log,
            vcd=vcd,
        )

    def _misfit(self, design: Design, compiled: Outcome) -> Trial:
        self.check_alone(design, design.sources)
        together = Design(joined(design, self.sources), self.roots[0])
        places = {error.where for error in icarus_errors(compiled)}
        clearer = [str(error) for error in slang_errors(together) if error.where in places]
        if design.trusted and not clearer and "sorry:" in compiled.output:
            raise CannotJudge(f"Icarus cannot compile {first_error(compiled)}; write that part more plainly")
        cause = clearer[0] if clearer else first_error(compiled)
        return Trial(Line(f"{self.top} does not fit it: {cause}"), compiled=False, log=compiled.output)

    def _abrupt(self, design: Design, outcome: Outcome, end: float) -> Line | None:
        log, marks = MARK.sub("", outcome.output), MARK.findall(outcome.output)
        if outcome.code:
            fatal = next((line for line in log.splitlines() if line.startswith("FATAL: ")), None)
            if fatal or any(kind == "ended" for kind, _ in marks):
                return Line(fatal or f"it ended with status {outcome.code}", time_ns=end)
            last = (log.strip().splitlines() or ["no message"])[-1]
            if not design.trusted:
                return Line(f"Icarus could not run it: {last}")
            raise CannotJudge(f"Icarus could not run {self.name}: {last}; write that part more plainly")
        if flow.stalled(marks):
            return Line("the simulation hangs: it ended with the testbench still waiting", time_ns=end)
        return None

    @functools.cached_property
    def _marked(self) -> tuple[Source, ...]:
        return tuple(flow.marked(source, label) for label, source in enumerate(self.sources))

    @functools.cached_property
    def _instances(self) -> list[str]:
        return [
            name.name.valueText
            for source in self.sources
            for instantiation in find(source.root, SyntaxKind.HierarchyInstantiation)
            if instantiation.type.valueText == self.top
            for name in find(instantiation, SyntaxKind.InstanceName)
        ]

    @functools.cached_property
    def _unopened(self) -> list[tuple[str, str]]:
        """The files that it reads, never writes, and that do not exist."""
        missing = []
        for source in self.sources:
            for name, call, _ in system_calls(source.root):
                words = [t.valueText for t in tokens(call) if t.kind == TokenKind.StringLiteral]
                direct = call.kind == SyntaxKind.InvocationExpression and tokens(call)[2].valueText in words
                if direct and (
                    name.startswith("$readmem") or (name == "$fopen" and words[1:] in (["r"], ["rb"]))
                ):
                    path = os.path.normpath(words[0])
                    if path not in source.data and source.text.count(words[0]) == 1:
                        missing.append((source.where(call), path))
        return missing


def _lines(output: str, tick: float) -> Iterator[Line]:
    for raw in output.split("\n"):
        stamps = [text.split() for kind, text in MARK.findall(raw) if kind == "at"]
        text = MARK.sub("", raw)
        if not _SIMULATOR_NOTE.match(text):
            setting = Setting(max((int(stamp[0]) for stamp in stamps), default=Setting.PLAIN))
            time = int(stamps[-1][1]) * tick if stamps else None
            yield Line(text, setting, time, _SEVERE.search(text[:1000]) is not None)


def _progress(log: str, rejection: Line | None) -> float:
    """The share of checks passed if the testbench says it; else a measure of how long it took to fail."""
    for line in reversed(log[-2000:].splitlines()):
        errors, total = error_count(line)
        if total:
            return 1 - errors / total
    time = rejection.time_ns if rejection and rejection.time_ns else 0.0
    return time / (time + 1000)
