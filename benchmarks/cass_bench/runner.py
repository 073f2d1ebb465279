"""A benchmark run: what is left to do goes to the workers, and each result goes to the journal."""

import asyncio
import fnmatch
import json
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from cass_bench.benchmark import Problem, Score
from cass_bench.journal import Entry, Journal, Sample
from cass_bench.methods import Method
from cass_bench.report import write_reports
from cass_bench.worker import Plan, Worker, Workers
from cass_verify import sandbox
from cass_verify.settings import Settings
from cass_verify.verdict import CannotJudge

__all__ = ["Progress", "run"]

Progress = Callable[[str, int, int], None]
"""Called with a stage's name, and how many of how many problems it has done."""

# Sequences given to one engine at a time: enough to keep its batch full, and all that a kill can lose.
_IN_FLIGHT = 64
_Job = TypeVar("_Job")


def run(
    plan: Plan,
    folder: Path,
    patterns: Sequence[str] = (),
    model: Mapping[str, Any] | None = None,
    workers: Callable[[Plan], Workers] = Worker,
    progress: Progress = lambda stage, done, total: None,
) -> dict[str, Any]:
    """Run what `folder` still lacks, and write its reports. Returns the one in JSON.

    `patterns` choose problems by id. `model` describes what `plan.load` loads, for the record.
    """
    benchmark = plan.benchmark
    problems = _select(plan, patterns)
    with Journal(folder) as journal:
        notes = list(benchmark.prepare(plan.settings))
        settings: dict[str, Any] = {
            "benchmark": benchmark.name,
            "variant": benchmark.variant,
            "data": benchmark.digest,
            "problems": [problem.id for problem in problems],
            "simulation": _described(plan.settings),
            "tools": notes,
        }
        for method in plan.methods:
            if method.answers is None:
                settings |= {**(model or {}), "seed": method.seed}
        journal.begin(settings, {method.name: method.settings() for method in plan.methods})
        pool = workers(plan)
        try:
            asyncio.run(_work(plan.methods, [problem.id for problem in problems], journal, pool, progress))
        finally:
            pool.close()
        return write_reports(benchmark, problems, journal)


def _described(settings: Settings) -> str:
    """Those that differ from the defaults. The tools are recorded by their versions, not their place."""
    defaults = vars(Settings(settings.toolchain))
    changed = {key: value for key, value in vars(settings).items() if value != defaults[key]}
    return json.dumps(changed, default=str, sort_keys=True) if changed else "default settings"


def _select(plan: Plan, patterns: Sequence[str]) -> list[Problem]:
    problems = list(plan.benchmark.problems)
    for pattern in patterns:
        if not any(_matches(problem.id, pattern) for problem in problems):
            raise CannotJudge(f"--problems {pattern} matches no problem; ids look like {problems[0].id}")
    if patterns:
        problems = [problem for problem in problems if any(_matches(problem.id, p) for p in patterns)]
    for method in plan.methods:
        if method.answers is not None:
            problems = [problem for problem in problems if problem.id in method.answers]
    if not problems:
        raise CannotJudge("the solutions answer none of the chosen problems; widen --problems")
    return problems


def _matches(name: str, pattern: str) -> bool:
    return name == pattern or fnmatch.fnmatchcase(name, pattern)


async def _work(
    methods: Sequence[Method], problems: Sequence[str], journal: Journal, pool: Workers, progress: Progress
) -> None:
    async def stage(
        name: str, left: Sequence[_Job], total: int, width: int, do: Callable[[_Job], Awaitable[None]]
    ) -> None:
        done, waiting = total - len(left), iter(left)

        async def lane() -> None:
            nonlocal done
            for job in waiting:
                await do(job)
                progress(name, done := done + 1, total)

        progress(name, done, total)
        lanes = [asyncio.create_task(lane()) for _ in range(width * pool.count)]
        try:
            await asyncio.gather(*lanes)
        except BaseException:
            for task in lanes:  # first, so that what a killed tool returns is never recorded
                task.cancel()
            sandbox.stop_all()
            raise

    async def examine(problem: str) -> None:
        journal.add_caveat(problem, await pool.caveat(problem))

    def undone(group: Sequence[Method]) -> list[tuple[Method, str]]:
        return [(m, p) for p in problems for m in group if (m.name, p) not in journal.entries]

    if undone([method for method in methods if method.answers is None]):
        await pool.load()
    # Backwards, since sets end with their slowest problems, and a slow one started last leaves cores idle.
    unexamined = [problem for problem in reversed(problems) if problem not in journal.caveats]
    await stage("checking problems", unexamined, len(problems), _IN_FLIGHT, examine)
    for group in _groups(methods):
        name, total = ", ".join(method.name for method in group), len(group) * len(problems)
        sequences = max(m.samples * (m.budget.candidates if m.budget else 1) for m in group)
        await stage(name, undone(group), total, max(2, _IN_FLIGHT // sequences), _recorder(journal, pool))


def _groups(methods: Sequence[Method]) -> list[list[Method]]:
    """Those that answer once take each problem together, so that its prompt is read once."""
    plain = [method for method in methods if method.budget is None and method.answers is None]
    return [group for group in (plain, *([m] for m in methods if m not in plain)) if group]


def _recorder(journal: Journal, pool: Workers) -> Callable[[tuple[Method, str]], Awaitable[None]]:
    last = time.monotonic()

    async def record(job: tuple[Method, str]) -> None:
        nonlocal last
        method, problem = job
        caveat = journal.caveats[problem]
        if caveat and caveat.kind == "cannot-run":
            count = method.samples if method.answers is None else len(method.answers[problem])
            entry = Entry(method.name, problem, [Sample(Score(False, caveat.kind, caveat.reason))] * count)
        else:
            entry = await pool.attempt(method.name, problem)
        before, last = last, time.monotonic()
        journal.add(replace(entry, seconds=last - before))

    return record
