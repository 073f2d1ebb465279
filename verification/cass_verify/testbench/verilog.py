"""A Verilog or SystemVerilog testbench."""

import functools
import math
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from pyslang.syntax import SyntaxKind

from cass_verify.design import Design, instantiated
from cass_verify.diagnostics import first_error, icarus_errors, slang_errors
from cass_verify.safety import system_calls
from cass_verify.sandbox import Limits, Outcome
from cass_verify.settings import Settings
from cass_verify.simulator import staged
from cass_verify.source import Source, combine, find, tokens
from cass_verify.testbench import flow, marking
from cass_verify.testbench.messages import error_count
from cass_verify.testbench.probes import MARK, mark, observe, watched
from cass_verify.testbench.transcript import first_rejection
from cass_verify.testbench.trial import Line, Trial, overrun, require_data
from cass_verify.tracing import VCD_FILE, traced
from cass_verify.verdict import CannotJudge

__all__ = ["VerilogTestbench", "joined"]

_UNLOADABLE = re.compile(r"^(.*:\d+): Error: (System task/function .*)\.$", re.MULTILINE)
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
            loaded = simulation.run(options=["-s"]).output if outcome.ok else ""  # -s stops it at once
        for where, text in _UNLOADABLE.findall(loaded):
            raise CannotJudge(f"the testbench does not compile: {where}: {text}; fix the testbench")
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
        sources = tuple(map(marking.strict, self.sources))
        return replace(self, sources=sources) if sources != self.sources else None

    def run(self, design: Design, limits: Limits, trace: bool = False) -> Trial:
        probed = watched(design).extended(f"final {mark('time', '%0d', '$simtime')}")
        with staged(joined(traced(probed) if trace else probed, self._marked), self.settings) as simulation:
            compiled = simulation.compile(*self.roots)
            if not compiled.ok:
                return self._misfit(design, compiled)
            outcome = simulation.run(limits)
            tick, vcd = simulation.tick_ns(), simulation.read(VCD_FILE)
        log = MARK.sub("", outcome.output)
        require_data(log)
        ticks = max((int(text) for kind, text in MARK.findall(outcome.output) if kind == "time"), default=0)
        end, signals = ticks * tick, {port.name for port in design.interface.ports}
        rejection = self._crash(design, outcome, log)
        lines = list(marking.lines(outcome.output, tick))
        rejection = rejection or first_rejection(lines, self.settings, signals)
        rejection = rejection or overrun(outcome, limits)
        if not rejection and outcome.code:
            rejection = Line(f"it ended with $fatal, or status {outcome.code}", time_ns=end)
        if not rejection and marking.stalled(outcome.output, ticks):
            rejection = Line("the simulation hangs: it ended with the testbench still waiting", time_ns=end)
        if rejection:
            require_data("", self._unopened)
        overridden = self.settings.pass_pattern or self.settings.fail_pattern
        approved = overridden or any("pass" in line.text.lower() for line in lines)
        return Trial(
            rejection,
            summary=f"{end:,.0f} ns" if end >= 1 else f"{end:g} ns",
            withheld="" if approved else self._closing_words,
            floating=() if rejection else self._floating(design),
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

    def _crash(self, design: Design, outcome: Outcome, log: str) -> Line | None:
        """The simulator's own failure is no rejection of the user's design, though it is of a model's."""
        ended = "FATAL: " in log or any(kind == "ended" for kind, _ in MARK.findall(outcome.output))
        if not outcome.code or outcome.exceeded or ended:
            return None
        causes = [": ".join(found) for found in _UNLOADABLE.findall(log)] or log.strip().splitlines()[-1:]
        cause = next(iter(causes), f"status {outcome.code}")
        if design.trusted:
            raise CannotJudge(f"Icarus could not run {self.name}: {cause}; correct or simplify that part")
        return Line(f"Icarus could not run it: {cause}")

    def _floating(self, design: Design) -> tuple[str, ...]:
        modules = [module for source in self.sources for module in source.modules.values()]
        testers = [module for module in modules if self.top in instantiated([module])]
        return tuple(sorted(name for module in testers for name in flow.floating(module, design.interface)))

    @functools.cached_property
    def _closing_words(self) -> str:
        return next(flow.closing_words(self.sources[0]), "")

    @functools.cached_property
    def _marked(self) -> tuple[Source, ...]:
        return tuple(marking.marked(source, label) for label, source in enumerate(self.sources))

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
                words = flow.literals(call)
                direct = call.kind == SyntaxKind.InvocationExpression and tokens(call)[2].valueText in words
                if direct and (
                    name.startswith("$readmem") or (name == "$fopen" and words[1:] in (["r"], ["rb"]))
                ):
                    path = os.path.normpath(words[0])
                    if path not in source.data and source.text.count(words[0]) == 1:
                        missing.append((source.where(call), path))
        return missing


def _progress(log: str, rejection: Line | None) -> float:
    """The share of checks passed if the testbench says it; else by how late it failed, and how seldom."""
    counts = [error_count(line) for line in reversed(log[-2000:].splitlines())]
    if share := next(((errors, total) for errors, total in counts if total), None):
        return 1 - share[0] / share[1]
    errors = next((errors for errors, _ in counts if errors), math.inf)
    time = rejection.time_ns if rejection and rejection.time_ns else 0.0
    return 1 - 1 / math.sqrt(1 + time / 10) / (1 + 10_000 / errors)
