"""A cocotb testbench."""

import ast
import functools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from cass_verify.cocotb_run import CocotbRun, run_cocotb
from cass_verify.datafiles import locate_data
from cass_verify.design import Design
from cass_verify.diagnostics import first_error
from cass_verify.preprocess import File
from cass_verify.sandbox import Limits
from cass_verify.settings import Settings
from cass_verify.source import Source
from cass_verify.testbench.messages import Setting
from cass_verify.testbench.probes import MARK, observe, watched
from cass_verify.testbench.transcript import first_rejection
from cass_verify.testbench.trial import Line, Trial, overrun, require_data
from cass_verify.testbench.verilog import VerilogTestbench, joined
from cass_verify.text import read_text
from cass_verify.tracing import traced
from cass_verify.verdict import CannotJudge

__all__ = ["CocotbTestbench"]

_RECORD = re.compile(
    r"\s*(?P<time>[\d.]+|-\.--)ns (?P<level>[A-Z]+) +(?P<logger>\S+(?: \S+)?) {2,}(?P<text>.*)"
)
_COCOTBS_OWN = re.compile(r"(gpi|py\.warnings|cocotb|cocotb\.(regression|scheduler))$|.*\bTest ")
# What a design's outputs cannot cause: these are slips in the test's own code.
_SLIPS = {"NameError", "UnboundLocalError", "ImportError", "ModuleNotFoundError", "SyntaxError", "TypeError"}
_SLIPS |= {"AttributeError", "FileNotFoundError"}
_IMPORT = re.compile(r"^\s*(?:from|import) (.*)", re.MULTILINE)
_NO_SUCH_SIGNAL = re.compile(r"contains no (?:child )?object named (\S+)")


@dataclass(frozen=True)
class CocotbTestbench:
    file: File
    settings: Settings
    wrapper: VerilogTestbench | None = None
    """A Verilog module around the design, for the tests to drive instead."""

    @property
    def name(self) -> str:
        return self.file.path.name

    @functools.cached_property
    def tree(self) -> ast.Module:
        try:
            return ast.parse(self.file.text)
        except SyntaxError as error:
            where = f"{self.file.path}:{error.lineno}"
            raise CannotJudge(f"the testbench cannot be imported: {where}: {error.msg}; fix it") from None

    def check_alone(self, shell: Design, beside: Sequence[Source]) -> None:
        # An empty module may well hang the tests, but by then they have been imported.
        self.run(shell, Limits(self.settings.timeout, cpu_seconds=3))

    def paths(self) -> list[Path]:
        """Its own file, its data, and the modules beside it that it imports."""
        folder, found = self.file.path.parent, [self.file.path]
        for path in found:
            words = set(re.findall(r"\w+", " ".join(_IMPORT.findall(read_text(path)))))
            near = [p for w in words for p in (folder / f"{w}.py", *(folder / w).glob("*.py")) if p.is_file()]
            found += sorted(set(near) - set(found))
        return [*found, *self._data.values()]

    def strict(self) -> None:
        return None

    def run(self, design: Design, limits: Limits, trace: bool = False) -> Trial:
        probed = traced(watched(design)) if trace else watched(design)
        if self.wrapper:
            probed = Design(joined(probed, self.wrapper.sources), self.wrapper.roots[0])
        run = run_cocotb(probed, self.settings, self.file, users_own=True, data=self._data, limits=limits)
        log = MARK.sub("", run.outcome.output)
        if not run.compiled:
            return Trial(Line(f"{design.top} does not fit it: {first_error(run.outcome)}"), False, log=log)
        require_data(log)
        signals = {port.name for port in design.interface.ports}
        rejection = overrun(run.outcome, limits) or self._failure(run, log)
        return Trial(
            rejection or first_rejection(_lines(log), self.settings, signals),
            summary=f"{len(run.tests)} test{'s' * (len(run.tests) != 1)}",
            seconds=run.outcome.seconds,
            progress=sum(test.passed for test in run.tests) / max(len(run.tests), 1),
            observation=observe(design, run.outcome.output),
            log=log,
            vcd=run.vcd,
        )

    def _failure(self, run: CocotbRun, log: str) -> Line | None:
        if not run.tests:
            raised = re.findall(r"^\s*(\w*(?:Error|Exception)\b.*)", log, re.MULTILINE)
            if raised and "No tests" not in raised[0]:
                raise CannotJudge(
                    f"the testbench {self.name} cannot be imported: {raised[0]}; "
                    "fix it, or name its environment with --python"
                )
            raise CannotJudge(
                f"the testbench {self.name} has no tests that run; mark one with @cocotb.test()"
            )
        for test in run.tests:
            if test.passed:
                continue
            lines = test.message.strip().splitlines()
            message = "; ".join(line for line in lines[:2] if not line.startswith(" ")) or test.error_type
            if missing := _NO_SUCH_SIGNAL.search(message):
                message = f"the design has no signal {missing[1]}"
            elif test.error_type in _SLIPS:
                raise CannotJudge(
                    f"the testbench {self.name} is broken: {test.name} raised {test.error_type}: {message}; "
                    "fix it, or name its environment with --python"
                )
            ended = re.search(rf"([\d.]+)ns .*\b{re.escape(test.name)} failed", log)
            return Line(f"{test.name}: {message}", time_ns=float(ended[1]) if ended else None)
        return None

    @functools.cached_property
    def _data(self) -> dict[str, Path]:
        found: dict[str, Path] = {}
        for node in ast.walk(self.tree):
            if (
                isinstance(node, ast.Constant)
                and isinstance(node.value, str)
                and not node.value.endswith(".py")
            ):
                locate_data(node.value, (self.file.path.parent, Path()), found)
        return found


def _lines(log: str) -> Iterator[Line]:
    """What the tests themselves logged or printed."""
    theirs, time = True, None
    for text in log.splitlines():
        if record := _RECORD.match(text):
            theirs = not _COCOTBS_OWN.match(record["logger"])
            time = None if record["time"].startswith("-") else float(record["time"])
            if theirs:
                setting = Setting.GUARDED if record["level"] == "WARNING" else Setting.PLAIN
                yield Line(record["text"], setting, time, record["level"] in ("ERROR", "CRITICAL"))
        elif theirs or not text.startswith(" " * 20):
            yield Line(text, time_ns=time)
