"""How often the search fits its oracle and not the spec.

python measure/near_misses.py library CYCLES   mutants of held-out tasks, with an oracle of so many cycles
python measure/near_misses.py bench RUN DATA   a benchmark run's searched designs, against the references
"""

import json
import sys
import threading
from collections import Counter
from pathlib import Path

import cassrtl
from cass_agent import Attempt, Budget, Task
from cass_agent.assessor import Assessor
from cass_agent.library import Examiner, templates
from cass_verify.design import Design
from cass_verify.job import Oracles
from cass_verify.preprocess import File, preprocess
from cass_verify.reference.agreement import Course
from cass_verify.verdict import Check
from cassrtl.config import Config

SETTINGS = Config().settings()
TASKS, EDITS = 40, 100


class ShortOracle:
    """It stands for a testbench that tries only so many cycles."""

    def __init__(self, reference: Design, cycles: int) -> None:
        self._course = Course(reference, SETTINGS, cycles)
        self._expected = self._course.run(reference)

    def check(self, design: Design, trace: bool = False) -> Check:
        expected, actual = self._expected, self._course.run(design)
        if not expected or not actual:
            return Check("testbench", "fail")
        if mismatch := self._course.difference(expected, actual):
            same = sum(a == b for a, b in zip(expected.words, actual.words, strict=True))
            return Check("testbench", "fail", mismatch=mismatch, progress=same / len(actual.words))
        return Check("testbench", "pass", vouches=True)


def library(cycles: str) -> Counter[str]:
    outcomes = Counter[str]()
    for exercise in (template.draw(0) for template in templates("validation")[:TASKS]):
        reference = Design(preprocess([File(Path("ref.sv"), exercise.designs[0])], SETTINGS), exercise.top)
        task = Task(exercise.spec, Oracles(extra=(ShortOracle(reference, int(cycles)),)), top=exercise.top)
        assessor, examiner = Assessor(task, Budget(edits=EDITS), SETTINGS), Examiner(exercise, SETTINGS)
        for code in examiner.wrong(1):
            start = Attempt(1, 1, "sample", None, code=code).judged(assessor.judge(code))
            if not start.misbehaves:
                outcomes["the short oracle passes the mutant itself"] += 1
            elif found := assessor.search([start], threading.Event()):
                outcomes["found, and right" if examiner.passes(found.code) else "found, and wrong"] += 1
            else:
                outcomes["not found"] += 1
    return outcomes


def bench(run: str, data: str) -> Counter[str]:
    """`data` is VerilogEval's dataset folder, or a folder of tasks."""
    outcomes = Counter[str]()
    for entry in map(json.loads, Path(run, "results.jsonl").read_text().splitlines()):
        name, [sample] = entry["problem"], entry["samples"]
        searched = [each["code"] for each in sample["attempts"] if each["kind"] == "search"]
        if searched and sample["score"]["passed"]:
            [reference] = [*Path(data).glob(f"{name}_ref.sv"), *Path(data, name).glob("ref.*")]
            outcomes[cassrtl.verify(searched[-1], reference=reference).verdict] += 1
    return outcomes


if __name__ == "__main__":
    print(dict(library(*sys.argv[2:]) if sys.argv[1] == "library" else bench(*sys.argv[2:])))
