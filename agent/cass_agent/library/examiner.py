"""Simulation against an exercise's first design, and wrong designs that it confirms to be wrong."""

import itertools
import random
import re
from collections.abc import Iterator
from pathlib import Path

from cass_agent.library.template import Exercise
from cass_verify.checker import Checker, Oracles
from cass_verify.design import Design
from cass_verify.mutants import mutate
from cass_verify.preprocess import File, preprocess
from cass_verify.reference import ReferenceOracle
from cass_verify.settings import Settings
from cass_verify.source import Source
from cass_verify.verdict import CannotJudge, Result, Verdict

__all__ = ["Examiner"]

_PATH = Path("design.sv")
_TRIES_PER_WRONG = 4
_ARM = re.compile(r" *else if .*;\n")


class Examiner:
    def __init__(self, exercise: Exercise, settings: Settings) -> None:
        self.exercise = exercise
        reference = Design(preprocess([File(_PATH, exercise.designs[0])], settings), exercise.top)
        oracle = ReferenceOracle(reference, settings, brief=True)
        self._checker = Checker(Oracles(extra=(oracle,)), settings, top=exercise.top)

    def judge(self, code: str) -> Result:
        try:
            return self._checker.judge([File(_PATH, code, trusted=False)])
        except CannotJudge as error:
            return Result(Verdict.ERROR, str(error))

    def passes(self, code: str) -> bool:
        """Whether this untrusted text is a safe module that simulates like the first design."""
        return self.judge(code).verdict not in (Verdict.FAILED, Verdict.ERROR)

    def wrong(self, count: int) -> list[str]:
        """Up to `count` modules, each one slip away from the first design, that compile and misbehave."""
        right, tries = self.exercise.designs[0], _TRIES_PER_WRONG * count
        slips = list(_slips(right))
        random.Random(self.exercise.id).shuffle(slips)
        mixed = itertools.chain.from_iterable(itertools.zip_longest(slips, self._mutants(tries)))
        candidates = [
            c for c in dict.fromkeys(mixed) if c and c != right and c.startswith(self.exercise.header)
        ]
        return list(itertools.islice(filter(self._misbehaves, candidates[:tries]), count))

    def _misbehaves(self, code: str) -> bool:
        failure = self.judge(code).failure
        return bool(failure and failure.mismatch)

    def _mutants(self, count: int) -> Iterator[str]:
        right = self.exercise.designs[0]
        # Not preprocessed, and tidied afterwards, so that layout does not tell wrong from right.
        design = Design((Source(_PATH, right),), self.exercise.top)
        for mutant in mutate(design, 2 * count):
            if mutant.after != "begin end":
                lines = mutant.design.home.text.splitlines()
                yield "".join(f"{line if line in right.splitlines() else _tidied(line)}\n" for line in lines)


def _tidied(line: str) -> str:
    indent = (len(line) - len(line.lstrip())) // 2 * 2
    text = re.sub(r"(?<=[(\[{!~]) | (?=[;,)\]}])", "", " ".join(line.split()))
    text = re.sub(r"\[[^][?]*\]", lambda select: re.sub(r" ?(?<![-+]): ?", ":", select[0]), text)
    if not text.startswith(("logic", "localparam")):
        text = re.sub(r"(?<=\w) (?=\[)", "", text)
    text = re.sub(r"^([\w']+) :", r"\1:", re.sub(r"(?<=[=(] [&|^]) ", "", text))
    return " " * indent + re.sub(r"([!~])\((\w+)\)", r"\1\2", text)


def _slips(code: str) -> Iterator[str]:
    """The errors of a hasty reader: the other kind of reset, a rule dropped, two rules in the wrong order."""
    yield re.sub(r" or (pos|neg)edge \w+", "", code)
    yield re.sub(
        r"(@\(\w+ \w+)(\) begin\n +if \((!?)(\w*(?:rst|reset)\w*)\))",
        lambda m: f"{m[1]} or {'negedge' if m[3] else 'posedge'} {m[4]}{m[2]}",
        code,
    )
    for arm in _ARM.finditer(code):
        yield code[: arm.start()] + code[arm.end() :]
        if following := _ARM.match(code, arm.end()):
            yield code[: arm.start()] + following[0] + arm[0] + code[following.end() :]
