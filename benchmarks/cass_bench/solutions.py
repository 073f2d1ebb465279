"""Answers that exist already, for `--solutions`."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from cass_bench.benchmark import Benchmark
from cass_bench.jsonl import read_rows
from cass_verify.verdict import CannotJudge

__all__ = ["read_solutions"]


def read_solutions(source: str, benchmark: Benchmark) -> Mapping[str, Sequence[str]]:
    """Answers by problem id, from the word `reference`, the benchmark's own format or lines of JSON."""
    if source == "reference":
        references = {problem.id: benchmark.reference(problem) for problem in benchmark.problems}
        if not any(references.values()):
            raise CannotJudge(f"{benchmark.variant} has no reference solutions; pass a file to --solutions")
        return {name: [answer] for name, answer in references.items() if answer}
    answers = benchmark.read_answers(Path(source)) or _read_lines(Path(source))
    if not answers:
        raise CannotJudge(f'{source} holds no answers; write {{"id": ..., "completion": ...}} on each line')
    if unknown := answers.keys() - {problem.id for problem in benchmark.problems}:
        raise CannotJudge(
            f"{source} answers {min(unknown)}, which is not in {benchmark.variant}; "
            f"ids look like {benchmark.problems[0].id}"
        )
    return answers


def _read_lines(path: Path) -> dict[str, list[str]]:
    answers: dict[str, list[str]] = {}
    for row in read_rows(path, "id", "completion"):
        answers.setdefault(row["id"], []).append(row["completion"])
    return answers
