"""One spec's way through the workflow."""

from __future__ import annotations

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from cass_agent.assessor import Assessor
from cass_agent.attempt import Attempt, ranked
from cass_agent.generator import Generator
from cass_agent.notes import notes
from cass_agent.prompts import Prompts
from cass_agent.rounds import next_round
from cass_agent.snapshot import Snapshot
from cass_agent.task import Budget, Solution, Task
from cass_agent.workshop import Observer, Workshop
from cass_verify.settings import Settings
from cass_verify.verdict import CannotJudge, Result, Verdict

if TYPE_CHECKING:
    from cass_agent.store import Record
    from cass_steering import Profile

__all__ = ["Run", "solve"]


class Run:
    """Making one reads the spec and tries the oracles, so their faults show before a model is loaded."""

    def __init__(self, task: Task, budget: Budget, settings: Settings) -> None:
        self.task, self.budget = task, budget
        self.assessor = Assessor(task, budget, settings)
        self.plan = self.assessor.plan
        self.record: Record | None = None
        self.observer = Observer()
        self.refit_due = False
        self._attempts: dict[int, Attempt] = {}
        self._turns = 0
        self._started = time.monotonic()

    @property
    def solved(self) -> bool:
        return self.assessor.solved(self._attempts.values())

    def keep_in(self, record: Record) -> None:
        """Store its oracles and candidates there, now and as they come."""
        self.record, checker = record, self.assessor.checker
        record.hold()
        record.set_top(self.plan.top)
        if self.assessor.can_verify:
            paths = checker.paths(self.plan.top)
            if snapshot := Snapshot.take(self.task, self.plan.top, checker.settings, paths):
                record.store.samples.keep_oracles(record.id, snapshot)
        for attempt in self._attempts.values():
            record.add(attempt)

    def tabulate(self) -> None:
        """Write the design from the spec's table, if it has a complete one. That needs no model."""
        begun = self.record and any(
            first["kind"] != "table" for first in self.record.read()["candidates"][:1]
        )
        if not begun and (attempt := self.assessor.from_table()):
            self._keep(attempt)

    async def solve(self, generator: Generator, profile: Profile | None = None, share: float = 1) -> Solution:
        """Give a model its turn, after any others', until `share` of the run's tokens are spent.

        With a `record` each step is saved, and a run that was saved before goes on from there.
        """
        from langsmith import tracing_context

        from cass_agent.graph import STEPS_A_ROUND, WORKFLOW, State, attempts_in

        earlier, record = list(self._attempts.values()), self.record
        rounds = next_round(earlier) - 1 + self.budget.rounds
        budget = replace(self.budget, rounds=rounds, max_tokens=max(1, int(self.budget.max_tokens * share)))
        prompts = Prompts(self.task.spec, self.plan, generator)
        shop = Workshop(generator, profile, prompts, self.assessor, budget, self.observer, self._keep, record)
        thread = (record.id if record else "") + "+" * self._turns
        config: Any = {"configurable": {"thread_id": thread}, "recursion_limit": STEPS_A_ROUND * rounds + 10}
        self._turns += 1

        async def take_stock(state: Any) -> None:
            attempts = attempts_in(state)
            for best in (await asyncio.to_thread(self.assessor.rank, attempts))[:1]:
                await asyncio.to_thread(self.assessor.examine, best.code)
            self._attempts |= {attempt.number: attempt for attempt in attempts}
            self.refit_due = state.get("refit_due", False)

        # A variable in the environment could otherwise send the spec to LangSmith.
        with tracing_context(enabled=False):
            async with _checkpointer(record) as saver:
                graph = WORKFLOW.compile(saver)
                saved = (await graph.aget_state(config)).values if saver else {}
                await take_stock(saved)
                options: Any = {"context": shop} | ({"durability": "sync"} if saver else {})
                self.observer.began()
                try:
                    start = None if saved else State(attempts=[attempt.to_json() for attempt in earlier])
                    await take_stock(await graph.ainvoke(start, config, **options))
                finally:
                    shop.stop()
                    self.observer.ended()
        return self.best_so_far()

    def best_so_far(self) -> Solution:
        attempts = tuple(attempt for _, attempt in sorted(self._attempts.items()))
        judged = ranked(attempts, self.assessor.poll.support)
        tokens, seconds = sum(attempt.tokens for attempt in attempts), time.monotonic() - self._started
        if not judged:
            nothing = Result(Verdict.ERROR, "no candidate was finished; run it again", self.plan.top)
            return Solution(None, nothing, 0, tokens, seconds, attempts)
        result = self.assessor.judge(judged[0].code)
        result = replace(result, notes=tuple(notes(judged[0], result, attempts, self.assessor)))
        return Solution(judged[0], result, len(judged), tokens, seconds, attempts)

    def _keep(self, attempt: Attempt) -> None:
        self._attempts[attempt.number] = attempt
        if self.record:
            self.record.add(attempt)
        self.observer.judged(attempt)


async def solve(
    task: Task, budget: Budget, generator: Generator, settings: Settings, profile: Profile | None = None
) -> Solution:
    """A run that is recorded nowhere. Many at once on one event loop share the model's batch."""
    run = await asyncio.to_thread(Run, task, budget, settings)
    await asyncio.to_thread(run.tabulate)
    return run.best_so_far() if run.solved else await run.solve(generator, profile)


@contextlib.asynccontextmanager
async def _checkpointer(record: Record | None) -> AsyncIterator[Any]:
    if record is None:
        yield None
        return
    import aiosqlite
    from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
    from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver

    try:
        async with aiosqlite.connect(record.checkpoints) as connection:
            yield AsyncSqliteSaver(connection, serde=JsonPlusSerializer(allowed_msgpack_modules=None))
    except aiosqlite.Error as error:
        raise CannotJudge(f"cannot keep the run in {record.folder}: {error}; free some disk space") from None
