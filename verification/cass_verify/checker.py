"""RTL and oracles in, verdict out. `verify` and `generate` both come through here."""

import functools
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from cass_verify.design import Design
from cass_verify.interface import Interface
from cass_verify.job import Job, Oracles
from cass_verify.lint import lint, plausible
from cass_verify.oracle import Oracle
from cass_verify.preprocess import File, preprocess
from cass_verify.safety import muted, unsafe
from cass_verify.settings import Settings
from cass_verify.source import combine
from cass_verify.style import style
from cass_verify.synthesis import synthesize
from cass_verify.testbench.oracle import TestbenchOracle
from cass_verify.testbench.verilog import VerilogTestbench
from cass_verify.verdict import CannotJudge, Check, Result, Verdict, conclude

__all__ = ["Checker", "Oracles"]


class Checker:
    """Judges any number of designs by one set of oracles. Every method may raise `CannotJudge`."""

    def __init__(
        self, oracles: Oracles, settings: Settings, top: str | None = None, given: Sequence[File] = ()
    ) -> None:
        self.settings = settings
        self.job = Job(oracles, settings, top, given)
        self._oracles = functools.cache(self._build_oracles)

    def expect(self, interface: Interface) -> None:
        """Name the module that is still to be written, and try the oracles on an empty one."""
        self.job.named_top = interface.name
        self._check_oracles(interface)

    def design(self, files: Sequence[File]) -> Design:
        """Of files that have been judged and have not failed."""
        design = self._design(files)
        assert isinstance(design, Design)
        return muted(design)

    def judge(self, files: Sequence[File] = ()) -> Result:
        """The verdict on the given RTL and these files, found as quickly as can be."""
        design = self._design(files)
        if isinstance(design, Result):
            return design
        # Most of a model's candidates fail in simulation, which shows that they compile. So where pyslang
        # finds no fault, compiling the design alone is left until after the oracles.
        hasty = not design.trusted and plausible(design)
        checks = self._static_checks(design, compile_alone=not hasty)
        verdicts = self._until_failure(design) if _passed(checks) else []
        if hasty and _passed(checks) and not any(check.mismatch for check in verdicts):
            checks = self._static_checks(design)
        return _result(design, checks, verdicts if _passed(checks) else [])

    def examine(self, files: Sequence[File] = (), judged: Result | None = None, mutants: int = 0) -> Result:
        """The verdict with all the evidence: every oracle, synthesis, and the waveform of a failure.

        If `judged`, from `judge`, passed the oracles, they are not asked again.
        """
        design = self._design(files)
        if isinstance(design, Result):
            return design
        result = judged if judged and judged.verdict != Verdict.FAILED else None
        checks = [] if result else self._static_checks(design)
        if not _passed(checks):
            return _result(design, checks, [])
        with ThreadPoolExecutor() as pool:
            # A copy for synthesis, since pyslang's lazy elaboration is not to be shared between threads.
            pending = [
                pool.submit(style, design, self.settings),
                pool.submit(synthesize, replace(design), self.settings),
            ]
            result = result or _result(
                design, checks, [self._ask(oracle, design, True) for oracle in self._oracles(design.top)]
            )
            extras = [future.result() for future in pending]
        if mutants and result.verdict != Verdict.FAILED:
            from cass_verify.mutants import strength

            extras.append(strength(design, self._rejects, mutants, self.settings))
        return replace(result, checks=(*result.checks, *extras))

    def paths(self, top: str) -> set[Path]:
        """The user's files that judging `top` reads, with their includes, data and helpers."""
        job, reference = self.job, self.job.reference(top)
        sources = [*job.given, *job.kit.sources, *(reference.sources if reference else ())]
        for bench in job.kit.testbenches(top, job.given, job.reference_sources):
            sources += bench.sources if isinstance(bench, VerilogTestbench) else ()
        paths = [path for s in sources for path in (s.path, *s.includes, *s.data.values())]
        paths += [path for module in job.kit.cocotb for path in module.paths()]
        return {Path(os.path.abspath(path)) for path in (*paths, *job.oracles.testbenches) if path.is_file()}  # noqa: PTH100

    def _check_oracles(self, interface: Interface) -> None:
        """Raise `CannotJudge` if an oracle is broken whatever the design."""
        assert interface.name
        for ports in (interface, Interface(interface.name)):
            sources = preprocess([File(Path("shell.sv"), f"{ports.header()} endmodule")], self.settings)
            shell = Design(sources, interface.name, trusted=False)
            if not sources[0].syntax_errors and lint(shell, self.settings).status == "pass":
                break
        else:
            raise CannotJudge(f"{interface.name!r} cannot be a module's name; choose another with --top")
        for oracle in self._oracles(interface.name):
            if isinstance(oracle, TestbenchOracle):
                oracle.testbench.check_alone(shell, self.job.given)

    def _design(self, files: Sequence[File]) -> Design | Result:
        job = self.job
        trusted = all(file.trusted for file in files)
        try:
            written = preprocess(files, self.settings, job.files)
        except CannotJudge as error:
            if trusted:
                raise
            check = Check("lint", "fail", str(error))
            return Result(Verdict.FAILED, check.detail, job.named_top, None, (check,), files[0].text)
        # A model that copies one of the user's modules into its answer does not get to change it.
        sources = combine([*job.given, *(source.without(job.given_modules) for source in written)])
        top = job.top_of(written or sources)
        texts = {str(file.path): file.text for file in (*job.files, *files)}
        modules = [name for source in sources for name in source.modules]
        if top in modules:
            design = Design(sources, top, trusted, texts)
            own = {parameter.name for parameter in design.interface.parameters}
            wanted = self.settings.parameters
            if trusted and (unknown := [n for n in wanted if n not in own and not job.kit.has_parameter(n)]):
                known = ", ".join(sorted(own)) or "none"
                raise CannotJudge(f"{top} has no parameter {unknown[0]} (it has {known}); correct --param")
            return design.with_parameters(wanted)
        broken = [error for source in sources for error in source.syntax_errors]
        path = str((files or job.files)[0].path)
        if trusted and not broken and (not modules or job.named_top):
            found = (
                f"only {', '.join(modules[:5])}; correct --top"
                if modules
                else "none; give the file with the design"
            )
            raise CannotJudge(f"{path} should hold the module {top or 'to judge'}, but has {found}")
        if trusted and top:
            self._check_oracles(Interface(top))
        if broken:
            check = Check("lint", "fail", f"{broken[0]}; correct the syntax")
        else:
            found = f"rename {modules[0]}" if modules else "write it"
            check = Check("interface", "fail", f"there is no module {top or 'at all'}; {found}")
        return Result(Verdict.FAILED, check.detail, top, path, (check,), texts[path])

    def _until_failure(self, design: Design) -> list[Check]:
        verdicts = []
        for oracle in self._oracles(design.top):
            try:
                verdicts.append(self._ask(oracle, design, trace=False))
            except CannotJudge:
                if (alone := lint(design, self.settings)).status == "pass":
                    raise
                return [alone]
            if verdicts[-1].status == "fail":
                break
        return verdicts

    def _static_checks(self, design: Design, compile_alone: bool = True) -> list[Check]:
        checks = self._own_checks(design, compile_alone)
        if design.trusted and not _passed(checks):
            self._check_oracles(Interface(design.top))  # an error outranks a failure
        return checks

    def _own_checks(self, design: Design, compile_alone: bool) -> list[Check]:
        foreign = {
            *self.job.kit.modules,
            *self.job.kit.wanted,
            *(n for s in self.job.reference_sources for n in s.modules),
        }
        breaches = unsafe(design, foreign)
        if breaches and not design.home.syntax_errors:
            return [Check("safety", "fail", f"unsafe: {breaches[0]}", log="\n".join(breaches))]
        checks = [lint(design, self.settings) if compile_alone else Check("lint", "pass")]
        checks.append(
            Check("safety", "fail", f"unsafe: {breaches[0]}") if breaches else Check("safety", "pass")
        )
        spec = self.job.spec
        if spec and checks[0].status == "pass" and self.job.describes(design):
            from cass_verify.conformance import conformance

            checks.append(conformance(design, spec, self.settings))
        return checks

    def _build_oracles(self, top: str) -> list[Oracle]:
        """Cheapest first, since a candidate is dropped at its first failure."""
        job, settings = self.job, self.settings
        testbenches = job.kit.testbenches(top, job.given, job.reference_sources)
        job.check_agreement(top)
        oracles: list[Oracle] = [TestbenchOracle(testbench, settings) for testbench in testbenches]
        if reference := job.reference(top):
            from cass_verify.reference import ReferenceOracle

            oracles.append(ReferenceOracle(reference, settings))
        if job.spec:
            from cass_verify.spec import spec_oracles

            oracles += spec_oracles(job.spec, settings)
        return [*oracles, *job.oracles.extra]

    def _ask(self, oracle: Oracle, design: Design, trace: bool) -> Check:
        check = oracle.check(muted(design), trace)
        values = ", ".join(f"{p.name}={p.default}" for p in design.interface.parameters)
        # A testbench sets its own parameter values, and says so.
        if values and not isinstance(oracle, TestbenchOracle):
            return replace(check, detail=f"{check.detail}, with {values}")
        return check

    def _rejects(self, design: Design) -> bool:
        quiet = muted(design)
        return any(
            oracle.rejects(quiet)
            if isinstance(oracle, TestbenchOracle)
            else oracle.check(quiet).status == "fail"
            for oracle in self._oracles(design.top)
        )


def _passed(checks: Sequence[Check]) -> bool:
    return all(check.status != "fail" for check in checks)


def _result(design: Design, checks: Sequence[Check], verdicts: Sequence[Check]) -> Result:
    path = str(design.home.path)
    return Result(*conclude(checks, verdicts), design.top, path, (*checks, *verdicts), design.files[path])
