"""All that is done to candidates without the model: judging, mending, searching and polling."""

import functools
import threading
import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from cass_agent.attempt import VERDICTS, Attempt, ranked
from cass_agent.fixing import differences, mend, search
from cass_agent.plan import make_plan
from cass_agent.poll import Poll
from cass_agent.tabulation import table_to_write, tabulate
from cass_agent.task import Budget, Task
from cass_verify.checker import Checker
from cass_verify.design import Design
from cass_verify.preprocess import File
from cass_verify.settings import Settings
from cass_verify.verdict import CannotJudge, Result, Verdict

__all__ = ["Assessor"]

_STARTS = 3  # near misses that one search begins from


class Assessor:
    """Making one reads the spec and tries the oracles. Its methods may be called from any thread."""

    def __init__(self, task: Task, budget: Budget, settings: Settings) -> None:
        oracles = replace(task.oracles, spec=task.oracles.spec or File(Path("spec.md"), task.spec))
        given = [File.read(path) for path in task.given]
        self._checker_with = functools.partial(Checker, oracles, given=given)
        self._budget, self._settings = budget, settings
        self.checker = self._checker_with(settings, task.top)
        self.plan = make_plan(self.checker.job)
        self.checker.expect(self.plan.interface)
        assert self.checker.job.spec
        has_oracle = bool(oracles.testbenches or oracles.reference or oracles.extra)
        self.table = table_to_write(self.checker.job.spec, self.plan, has_oracle)
        self.has_complete_table = self.table is not None and not self.table.gaps
        self.can_verify = has_oracle or self.has_complete_table
        self.poll = Poll(self.design, settings)
        self.results: dict[str, Result] = {}
        """By code, so that no design is simulated twice."""
        self._seconds: dict[str, float] = {}
        self._examined: set[str] = set()
        self._searched: set[str] = set()
        self._lock = threading.RLock()

    def design(self, code: str) -> Design:
        return self.checker.design(self._files(code))

    def judge(self, code: str) -> Result:
        with self._lock:
            if code not in self.results:
                began = time.monotonic()
                self.results[code] = self.checker.judge(self._files(code))
                self._seconds[code] = time.monotonic() - began
            return self.results[code]

    def examine(self, code: str) -> Result:
        """The result with all its evidence."""
        with self._lock:
            if code not in self._examined:
                self.results[code] = self.checker.examine(self._files(code), self.results.get(code))
                self._examined.add(code)
            return self.results[code]

    def check(self, attempt: Attempt) -> Attempt:
        """Judge it, mended if that does no harm."""
        result = self.judge(attempt.code)
        if result.verdict != Verdict.VERIFIED and self._budget.uses("mending"):
            compiles = result.misbehaves or not result.failure
            code, mends = mend(attempt.code, self.plan, compiles)
            if mends and VERDICTS.index(self.judge(code).verdict) <= VERDICTS.index(result.verdict):
                attempt, result = replace(attempt, code=code, mends=mends), self.judge(code)
        return attempt.judged(result if result.failure else self.examine(attempt.code))

    def from_table(self) -> Attempt | None:
        if self.table and self._budget.uses("tables"):
            return self.check(Attempt(1, 0, "table", None, code=tabulate(self.table, self.plan)))
        return None

    def solved(self, attempts: Iterable[Attempt]) -> bool:
        """Whether one has the best verdict that the oracles can give."""
        wanted = ("verified",) if self.can_verify else ("verified", "unverified")
        return any(attempt.verdict in wanted for attempt in attempts)

    def search(self, attempts: Sequence[Attempt], stopped: threading.Event) -> Attempt | None:
        """From the nearest misses. Only a design that no oracle rejects comes of it."""
        misses = {a.code: a for a in reversed(ranked(attempts)) if a.misbehaves}
        starts = {code: self.judge(code) for code in list(reversed(misses))[:_STARTS]}
        if not starts:
            return None
        # An edit can close a loop that hangs the simulator, which must not cost the whole time limit.
        seconds = min(self._settings.timeout, 1 + 5 * min(self._seconds.get(code, 1) for code in starts))
        hasty = self._checker_with(replace(self._settings, timeout=seconds), self.plan.top)

        def judge(code: str) -> Result:
            try:
                return hasty.judge(self._files(code))
            except CannotJudge as error:
                return Result(Verdict.ERROR, str(error))

        others = list(dict.fromkeys(attempt.code for attempt in ranked(attempts)))
        # An edit that makes an output x can get past a testbench, and is no solution.
        goal = Verdict.VERIFIED if self.can_verify else Verdict.UNVERIFIED
        tries = self._budget.edits
        found = search(starts, others, self.plan, judge, goal, tries, self._searched, stopped.is_set)
        if found is None:
            return None
        parent, edits = misses[found.start], differences(found.start, found.code)
        made = Attempt(len(attempts) + 1, attempts[-1].round, "search", parent.number, code=found.code)
        return replace(made, mends=parent.mends, edits=edits).judged(self.examine(found.code))

    def rank(self, attempts: Sequence[Attempt]) -> list[Attempt]:
        if not any(attempt.verdict == "verified" for attempt in attempts):
            with self._lock:
                self.poll.take([attempt.code for attempt in attempts if attempt.verdict == "unverified"])
        return ranked(attempts, self.poll.support)

    def _files(self, code: str) -> list[File]:
        return [File(Path(f"{self.plan.top}.sv"), code, trusted=False)]
