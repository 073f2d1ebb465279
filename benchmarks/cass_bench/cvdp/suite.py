"""CVDP as a `Benchmark`."""

import contextlib
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path

from cass_bench.benchmark import Caveat, Problem, Score
from cass_bench.cvdp import dataset
from cass_bench.cvdp.answers import as_answer, design_files, parse_answer, read_official
from cass_bench.cvdp.compose import CannotRun, services, toplevel
from cass_bench.cvdp.harness import FAILURES, OFFICIAL_SECONDS
from cass_bench.cvdp.judge import judge
from cass_bench.cvdp.oracle import HarnessOracle
from cass_bench.cvdp.prompts import pose
from cass_bench.cvdp.survey import survey
from cass_bench.cvdp.workspace import VERILATOR, packages
from cass_bench.provenance import digest_of
from cass_verify import sandbox
from cass_verify.checker import Oracles
from cass_verify.settings import Settings
from cass_verify.toolchain import ICARUS_13, YOSYS

__all__ = ["Cvdp"]

_SUBSTITUTES = {
    VERILATOR: "CVDP's image has Verilator 5.038, so a lint verdict may differ",
    YOSYS: "CVDP's image has Yosys 0.40, so a verdict on cell or wire counts may differ",
}


class Cvdp:
    name = "cvdp"
    failures = FAILURES

    def __init__(self, data: Path, timeout: float | None = None) -> None:
        """`timeout` is the user's `--timeout`. In `Settings`, a wish for 30 s looks like the default."""
        file = dataset.locate(data)
        self._tasks = dataset.read_tasks(file)
        self._timeout = timeout
        self.variant = file.stem
        self.digest = digest_of([vars(task) for task in self._tasks.values()])
        self.problems = tuple(pose(task, position) for position, task in enumerate(self._tasks.values(), 1))

    @staticmethod
    def fetch(cache: Path, timeout: float | None = None) -> "Cvdp":
        """The non-agentic problems for open tools, at a pinned revision, downloaded on first use."""
        return Cvdp(dataset.download(cache), timeout)

    def prepare(self, settings: Settings) -> Sequence[str]:
        """Verilator and Yosys are left until a harness calls them, which few do."""
        settings.toolchain.bin(ICARUS_13)
        needed = set()
        for task in self._tasks.values():
            with contextlib.suppress(CannotRun):
                services(task)
                needed.update(packages(task))
        seconds = self._seconds(settings)
        return [
            f"Icarus Verilog {ICARUS_13.version}, cocotb {version('cocotb')}, pytest {version('pytest')}",
            *(f"{package}: {note}" for package, note in _SUBSTITUTES.items() if package in needed),
            f"Each service had {seconds:g} s"
            + ("" if seconds == OFFICIAL_SECONDS else f", not the official {OFFICIAL_SECONDS:g} s"),
            "Harnesses ran under bubblewrap, with no network and only a scratch folder to write to"
            if sandbox.bubblewrap()
            else "Harnesses ran uncontained, with your rights, since bubblewrap does not work here",
        ]

    def caveat(self, problem: Problem, settings: Settings) -> Caveat | None:
        task = self._tasks[problem.id]
        try:
            passed = survey(task, settings.toolchain).passed
        except CannotRun as error:
            return Caveat("cannot-run", str(error))
        if passed:
            return Caveat("passes-a-stub", f"its harness passes a design whose outputs {passed}")
        top = toplevel(task)
        if top and top != problem.top and top not in "".join([task.prompt, *task.context.values()]):
            return Caveat("flawed", f"its harness tests a module {top}, which its prompt does not ask for")
        return None

    def score(self, problem: Problem, answer: str, settings: Settings) -> Score:
        task = self._tasks[problem.id]
        return judge(task, parse_answer(task, answer), settings, self._seconds(settings))

    def score_design(self, problem: Problem, code: str, settings: Settings) -> Score:
        task = self._tasks[problem.id]
        return judge(task, design_files(task, code), settings, self._seconds(settings))

    def reference(self, problem: Problem) -> str | None:
        task = self._tasks[problem.id]
        return as_answer(task, task.outputs) if any(task.outputs.values()) else None

    def read_answers(self, path: Path) -> Mapping[str, Sequence[str]] | None:
        return read_official(path, self._tasks)

    def oracles(self, problem: Problem, folder: Path, settings: Settings) -> Oracles:
        task = self._tasks[problem.id]
        rejects_stubs = survey(task, settings.toolchain).rejects_all
        return Oracles(extra=(HarnessOracle(task, settings, self._seconds(settings), rejects_stubs),))

    def _seconds(self, settings: Settings) -> float:
        asked = None if settings.timeout == Settings.timeout else settings.timeout
        return self._timeout or asked or OFFICIAL_SECONDS
