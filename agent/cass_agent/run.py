"""One spec's way through the workflow."""

from __future__ import annotations

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cass_agent.attempt import Attempt, ranked
from cass_agent.generator import Generator
from cass_agent.plan import make_plan
from cass_agent.prompts import Prompts
from cass_agent.task import Budget, Solution, Task
from cass_agent.workshop import Observer, Workshop
from cass_verify.checker import Checker
from cass_verify.preprocess import File
from cass_verify.settings import Settings
from cass_verify.verdict import Result, Verdict

if TYPE_CHECKING:
    from cass_agent.store import Record
    from cass_steering import Profile

__all__ = ["Run", "solve"]


class Run:
    """Making one reads the spec and tries the oracles, so their faults show before a model is loaded."""

    def __init__(self, task: Task, budget: Budget, settings: Settings) -> None:
        self.task, self.budget = task, budget
        oracles = replace(task.oracles, spec=task.oracles.spec or File(Path("spec.md"), task.spec))
        self.checker = Checker(oracles, settings, task.top, [File.read(path) for path in task.given])
        self.plan = make_plan(self.checker.job)
        self.checker.expect(self.plan.interface)
        self._attempts: dict[int, Attempt] = {}
        self._results: dict[str, Result] = {}
        self._started = time.monotonic()

    async def solve(
        self,
        generator: Generator,
        profile: Profile | None = None,
        record: Record | None = None,
        observer: Observer | None = None,
    ) -> Solution:
        """With a `record` each step is saved, and a run that was saved before goes on from there."""
        from langsmith import tracing_context

        from cass_agent.graph import WORKFLOW, State, attempts_in

        watcher = observer or Observer()

        def keep(attempt: Attempt) -> None:
            self._attempts[attempt.number] = attempt
            if record:
                record.add(attempt)
            watcher.judged(attempt)

        self._started = time.monotonic()
        prompts = Prompts(self.task.spec, self.plan, generator)
        shop = Workshop(generator, profile, prompts, self.checker, self.budget, watcher, keep, self._results)
        config: Any = {"configurable": {"thread_id": record.id if record else ""}}
        config["recursion_limit"] = 3 * self.budget.rounds + 10

        async def take_stock(state: Any) -> None:
            attempts = attempts_in(state)
            for best in ranked(attempts)[:1]:
                await shop.examine(best.code)
            self._attempts = {attempt.number: attempt for attempt in attempts}

        # A variable in the environment could otherwise send the spec to LangSmith.
        with tracing_context(enabled=False):
            async with _checkpointer(record) as saver:
                graph = WORKFLOW.compile(saver)
                saved = (await graph.aget_state(config)).values if saver else {}
                await take_stock(saved)
                options: Any = {"context": shop} | ({"durability": "sync"} if saver else {})
                try:
                    start = None if saved.get("prompt") else State(attempts=[])
                    await take_stock(await graph.ainvoke(start, config, **options))
                finally:
                    shop.stop()
        return self.best_so_far()

    def best_so_far(self) -> Solution:
        attempts = tuple(attempt for _, attempt in sorted(self._attempts.items()))
        judged = ranked(attempts)
        nothing = Result(Verdict.ERROR, "no candidate was finished; run it again", self.plan.top)
        code = judged[0].code if judged else None
        result = self._results[code] if code else nothing
        tokens = sum(attempt.tokens for attempt in attempts)
        return Solution(code, result, len(judged), tokens, time.monotonic() - self._started, attempts)


async def solve(
    task: Task, budget: Budget, generator: Generator, settings: Settings, profile: Profile | None = None
) -> Solution:
    """A run that is recorded nowhere. Many at once on one event loop share the model's batch."""
    run = await asyncio.to_thread(Run, task, budget, settings)
    return await run.solve(generator, profile)


@contextlib.asynccontextmanager
async def _checkpointer(record: Record | None) -> AsyncIterator[Any]:
    if record is None:
        yield None
        return
    import aiosqlite
    from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
    from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver

    async with aiosqlite.connect(record.checkpoints) as connection:
        yield AsyncSqliteSaver(connection, serde=JsonPlusSerializer(allowed_msgpack_modules=None))
