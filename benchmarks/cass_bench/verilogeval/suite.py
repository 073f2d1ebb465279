"""VerilogEval as a `Benchmark`."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from cass_bench.benchmark import Caveat, Problem, Score
from cass_bench.jsonl import read_rows
from cass_bench.provenance import digest_of, simulator_version
from cass_bench.verilogeval import dataset
from cass_bench.verilogeval.answers import code_of, fenced
from cass_bench.verilogeval.judge import FAILURES, is_whole, judge
from cass_verify.checker import Oracles
from cass_verify.settings import Settings
from cass_verify.text import read_text
from cass_verify.verdict import CannotJudge

__all__ = ["VerilogEval"]

# Faults that running the reference does not show: the problem, the words at fault, and what is wrong.
_MISPRINTS = {"Prob031_dff": ("input q", "its prompt lists the output q as an input")}


class VerilogEval:
    name = "verilogeval"
    failures = FAILURES

    def __init__(self, data: Path, task: str | None = None) -> None:
        self.variant = task or dataset.task_of(data)
        found = dataset.read(data, self.variant)
        self.problems = tuple(problem for problem, _ in found)
        self.digest = digest_of([(vars(problem), vars(harness)) for problem, harness in found])
        self._harnesses = {problem.id: harness for problem, harness in found}
        self._scores: dict[tuple[object, ...], Score] = {}

    @staticmethod
    def fetch(task: str | None, cache: Path) -> "VerilogEval":
        """From the public repository at a pinned revision, downloaded on first use."""
        return VerilogEval(dataset.download(task or dataset.task_of(None), cache), task)

    def prepare(self, settings: Settings) -> Sequence[str]:
        return [simulator_version(settings)]

    def caveat(self, problem: Problem, settings: Settings) -> Caveat | None:
        score = self.score(problem, self.reference(problem), settings)
        if not score.passed:
            return Caveat("flawed", f"its reference fails ({FAILURES[score.failure]}): {score.detail}")
        words, fault = _MISPRINTS.get(problem.id, ("", ""))
        return Caveat("flawed", fault) if fault and words in " ".join(problem.spec.split()) else None

    def score(self, problem: Problem, answer: str, settings: Settings) -> Score:
        assert problem.top
        # The rule for answers would cut a file of several modules after the first.
        if answer.count("endmodule") < 2 or not is_whole(answer, problem.top, settings):
            answer = code_of(answer, problem.top, self._harnesses[problem.id].header)
        return self.score_design(problem, answer, settings)

    def score_design(self, problem: Problem, code: str, settings: Settings) -> Score:
        assert problem.top
        key = (problem.id, code, settings.toolchain, settings.timeout)
        if key not in self._scores:
            self._scores[key] = judge(code, problem.top, self._harnesses[problem.id], settings)
        return self._scores[key]

    def reference(self, problem: Problem) -> str:
        return fenced(self._harnesses[problem.id].solution)

    def read_answers(self, path: Path) -> Mapping[str, Sequence[str]] | None:
        """v2's build folder of `NAME/NAME_sampleNN.sv`, or v1's lines of `task_id` and `completion`."""
        answers: dict[str, list[str]] = {}
        if path.is_dir():
            for sample in sorted(path.glob("*/*_sample*.sv")):
                if re.fullmatch(rf"{re.escape(sample.parent.name)}_sample\d+", sample.stem):
                    answers.setdefault(sample.parent.name, []).append(fenced(read_text(sample)))
            if not answers:
                raise CannotJudge(f"{path} holds no NAME/NAME_sample01.sv; pass VerilogEval's build folder")
        elif "task_id" in next(read_rows(path, "completion"), {}):
            for row in read_rows(path, "task_id", "completion"):
                harness = self._harnesses.get(row["task_id"])
                header = harness.header if harness else ""
                completion = row["completion"]
                continues = header and not re.search(
                    r"^\s*(```|module top_module|module TopModule)", completion, re.M
                )
                answer = fenced(f"{header}\n{completion}") if continues else completion
                answers.setdefault(row["task_id"], []).append(answer)
        return answers or None

    def oracles(self, problem: Problem, folder: Path, settings: Settings) -> Oracles:
        harness = self._harnesses[problem.id]
        files = {folder / "test.sv": harness.test, folder / "ref.sv": harness.golden}
        for path, text in files.items():
            path.write_text(text, encoding="utf-8")
        return Oracles(testbenches=tuple(path for path, text in files.items() if text))
