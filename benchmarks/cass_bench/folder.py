"""A team's own tasks as a `Benchmark`: a sub-folder each, with a spec and a testbench or a reference."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from cass_agent.extraction import extract_code, without_strays
from cass_bench.benchmark import Caveat, Problem, Score, half_of
from cass_bench.provenance import digest_of, simulator_version
from cass_verify.checker import Checker, Oracles
from cass_verify.preprocess import File
from cass_verify.settings import Settings
from cass_verify.text import read_text
from cass_verify.verdict import CannotJudge, Result, Verdict

__all__ = ["WORKING_SPECS", "Folder"]

WORKING_SPECS = Path(__file__).parent / "working_specs"

_SYSTEM = "You are a hardware engineer who writes synthesizable SystemVerilog."
_PROMPT = "{}\n\nAnswer with the complete design in one code block, and no testbench."
_MAX_TOKENS = 1536
_FAILURES = {
    "compile": "does not compile alone",
    "interface": "breaks the interface",
    "unsafe": "reaches outside the design",
    "wrong": "an oracle rejects it",
    "unverified": "nothing that could fail vouches for it",
    "error": "could not be judged",
}
_BY_CHECK = {"lint": "compile", "interface": "interface", "safety": "unsafe"}


@dataclass(frozen=True)
class _Task:
    spec: Path
    testbenches: tuple[Path, ...]
    reference: Path | None


class Folder:
    """Its testbenches stay where they are, beside the includes and data files that they name."""

    name = "folder"
    failures = _FAILURES

    def __init__(self, data: Path = WORKING_SPECS) -> None:
        self.variant = "working-specs" if data == WORKING_SPECS else data.resolve().name
        self._tasks = _find_tasks(data)
        self._references: dict[tuple[str, str], Result] = {}
        specs = {name: read_text(task.spec).strip() for name, task in self._tasks.items()}
        self.problems = tuple(
            Problem(name, half_of(position), _SYSTEM, _PROMPT.format(spec), _MAX_TOKENS, spec + "\n")
            for position, (name, spec) in enumerate(specs.items(), 1)
        )
        oracles = [[*filter(None, (*task.testbenches, task.reference))] for task in self._tasks.values()]
        self.digest = digest_of([specs, [[read_text(path) for path in paths] for paths in oracles]])

    def prepare(self, settings: Settings) -> Sequence[str]:
        if missing := [task.spec for task in self._tasks.values() if not task.spec.exists()]:
            raise CannotJudge(
                f"{missing[0]} is not on this machine; put the tasks at one path on every worker"
            )
        if any(task.reference and not task.testbenches for task in self._tasks.values()):
            settings.toolchain.yosys()
        return [simulator_version(settings)]

    def caveat(self, problem: Problem, settings: Settings) -> Caveat | None:
        task = self._tasks[problem.id]
        if not task.testbenches and not task.reference:
            return Caveat("cannot-run", "it has no tb.v, tb.sv, test_*.py, ref.v or ref.sv")
        if not task.testbenches or not task.reference:
            return None
        result = self._judge_reference(problem, task.reference, settings)
        if result.verdict == Verdict.VERIFIED:
            return None
        return Caveat("flawed", f"its reference is not verified: {result.reason}")

    def score(self, problem: Problem, answer: str, settings: Settings) -> Score:
        task = self._tasks[problem.id]
        if task.reference and answer == self.reference(problem):
            return _score(self._judge_reference(problem, task.reference, settings), answer)
        return self.score_design(problem, extract_code(answer), settings)

    def score_design(self, problem: Problem, code: str, settings: Settings) -> Score:
        if not code.strip():
            return Score(False, "compile", "the answer holds no code")
        return _score(self._judge(problem, File(Path("design.sv"), code, trusted=False), settings), code)

    def reference(self, problem: Problem) -> str | None:
        path = self._tasks[problem.id].reference
        return read_text(path) if path else None

    def read_answers(self, path: Path) -> Mapping[str, Sequence[str]] | None:
        return None

    def oracles(self, problem: Problem, folder: Path, settings: Settings) -> Oracles:
        return self._oracles(problem)

    def _oracles(self, problem: Problem) -> Oracles:
        task = self._tasks[problem.id]
        return Oracles(testbenches=task.testbenches, reference=None if task.testbenches else task.reference)

    def _judge_reference(self, problem: Problem, path: Path, settings: Settings) -> Result:
        """As the team's own file, which may include others where a model's code may not."""
        key = (problem.id, repr(settings))
        if key not in self._references:
            self._references[key] = self._judge(problem, File.read(path), settings)
        return self._references[key]

    def _judge(self, problem: Problem, design: File, settings: Settings) -> Result:
        try:
            checker = Checker(self._oracles(problem), settings)
            if not design.trusted and (top := checker.job.wanted_top):
                design = replace(design, text=without_strays(design.text, top))
            return checker.judge([design])
        except CannotJudge as error:
            return Result(Verdict.ERROR, str(error))


def _score(result: Result, code: str) -> Score:
    if result.verdict == Verdict.FAILED:
        failure = _BY_CHECK.get(result.failure.name if result.failure else "", "wrong")
    else:
        failure = "" if result.verdict == Verdict.VERIFIED else result.verdict.value
    log = "\n".join(f"{c.name}: {c.status} {c.detail}\n{c.log}".rstrip() for c in result.checks)
    return Score(not failure, failure, result.reason, code, log)


def _find_tasks(data: Path) -> dict[str, _Task]:
    tasks = {}
    for spec in sorted(data.absolute().glob("[!.]*/spec.md")):
        folder = spec.parent
        testbenches = [*_existing(folder, "tb.sv", "tb.v")[:1], *sorted(folder.glob("test_*.py"))]
        reference = next(iter(_existing(folder, "ref.sv", "ref.v")), None)
        tasks[folder.name] = _Task(spec, tuple(testbenches), reference)
    if not tasks:
        raise CannotJudge(
            f"{data} holds no tasks; give each a sub-folder with a spec.md and a tb.sv or ref.sv"
        )
    return tasks


def _existing(folder: Path, *names: str) -> list[Path]:
    return [folder / name for name in names if (folder / name).is_file()]
