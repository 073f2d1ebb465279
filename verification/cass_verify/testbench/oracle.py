"""A testbench as an oracle. Its pass counts only once it has been seen to fail."""

import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from cass_verify.design import Design
from cass_verify.sandbox import Limits
from cass_verify.settings import Settings
from cass_verify.testbench.probes import stub
from cass_verify.testbench.trial import Testbench, Trial
from cass_verify.verdict import CannotJudge, Check, Mismatch
from cass_verify.waveform import read_vcd

__all__ = ["TestbenchOracle"]

_MAX_MESSAGE = 300
_EXPECTED = re.compile(r"\b(?:exp(?:ect(?:ed)?)?|want(?:ed)?|should be)\b[ :=]*(?:\w+ ?= ?)?([\w']+)", re.I)
_ACTUAL = re.compile(r"\b(?:got|actual|observed)\b[ :=]*(?:\w+ ?= ?)?([\w']+)", re.I)


@dataclass(frozen=True)
class TestbenchOracle:
    testbench: Testbench
    settings: Settings

    def rejects(self, design: Design) -> bool:
        return self.testbench.run(design, Limits(self.settings.timeout)).rejection is not None

    def check(self, design: Design, trace: bool = False) -> Check:
        name = self.testbench.name
        trial = self.testbench.run(design, Limits(self.settings.timeout), trace)
        if line := trial.rejection:
            message = " ".join(line.text[:_MAX_MESSAGE].split())
            when = "" if line.time_ns is None else f" at {line.time_ns:,.10g} ns"
            return Check(
                "testbench",
                "fail",
                f"{name} rejects it{when}: {message}",
                trial.warnings,
                mismatch=None
                if line.time_ns is None
                else _mismatch(design, line.time_ns, message, trial.vcd),
                progress=trial.progress,
                log=trial.log,
                vcd=trial.vcd,
            )
        values = " and ".join(trial.observation.parameters) if trial.observation else ""
        passed = f"passed {name} ({trial.summary}{', with ' * bool(values)}{values})"
        doubt = self._doubt(design, trial)
        detail = f"{passed}, but {doubt}" if doubt else f"{passed}, which was shown able to fail"
        warnings = trial.warnings
        if trial.observation and doubt:
            unknown = trial.observation.never_known or trial.observation.lapsed
            where = design.home.where(design.module)
            warnings += tuple(
                f"{where}: {name} is x or z; drive it, and reset its registers" for name in unknown
            )
        return Check("testbench", "pass", detail, warnings, vouches=not doubt, log=trial.log)

    def _doubt(self, design: Design, trial: Trial) -> str | None:
        """Why the pass is no evidence, if it is none."""
        seen = trial.observation
        if seen is None:
            return f"{design.top} was not part of the simulation"
        if seen.never_known:
            return f"the output {seen.never_known[0]} has bits that are undriven or never leave x or z"
        if trial.withheld:
            return f"it never printed its closing {trial.withheld!r}"
        if not seen.levels:
            return "the design has no outputs to check"
        # A constant is its own stub.
        levels = [level for level in "01" if design.interface.inputs or seen.levels != {level}]
        # A stub that needs far more processor time than the design did has hung the testbench.
        allowance = max(1.0, 10 * trial.seconds)
        limits = Limits(self.settings.timeout + 10 * allowance, cpu_seconds=allowance)
        with ThreadPoolExecutor(len(levels)) as pool:
            caught = list(pool.map(lambda level: self._catches(stub(design, level), limits), levels))
        if None in caught:
            return "it could not be tried on outputs held at 0 and 1, so it is not known to check them"
        if missed := [level for level, was in zip(levels, caught, strict=True) if not was]:
            return f"it also passes with every output held at {' or at '.join(missed)}; make it check them"
        unknown = (*seen.lapsed, *trial.floating)
        if unknown and (strict := self.testbench.strict()) and strict.run(design, limits).rejection:
            return f"only because its comparisons let an x or z on {unknown[0]} through; compare with !=="
        return None

    def _catches(self, stubbed: Design, limits: Limits) -> bool | None:
        try:
            trial = self.testbench.run(stubbed, limits)
        except CannotJudge:
            return None
        return trial.rejection is not None if trial.compiled else None


def _mismatch(design: Design, time_ns: float, message: str, vcd: str) -> Mismatch:
    """What the testbench's message and the waveform tell of its first complaint."""
    values = {signal.name: signal.before(time_ns) for signal in read_vcd(vcd, until_ns=time_ns)}
    inputs = {port.name: values[port.name] for port in design.interface.inputs if port.name in values}
    outputs = {name: value for name, value in values.items() if name not in inputs}
    names = [port.name for port in design.interface.outputs]
    named = [name for name in names if len(names) == 1 or re.search(rf"\b{re.escape(name)}\b", message)]
    signal = named[0] if len(named) == 1 else None
    expected, actual = _EXPECTED.search(message), _ACTUAL.search(message)
    said = actual[1] if actual else outputs.get(signal or "")
    return Mismatch(time_ns, signal, expected[1] if expected else None, said, inputs, outputs)
