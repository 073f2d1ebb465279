"""One method on one problem: generate, then score. It is the unit that is journalled and sent to Ray."""

import asyncio
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, TypeVar

from cass_bench.benchmark import Benchmark, Caveat, Problem, Score
from cass_bench.journal import Entry, Sample
from cass_bench.methods import Method, seed_for, worked_examples
from cass_steering import Request
from cass_verify import sandbox
from cass_verify.settings import Settings
from cass_verify.verdict import CannotJudge, Result, Verdict

if TYPE_CHECKING:
    from cass_agent import Generator

__all__ = ["FAILURES", "Plan", "Worker", "Workers"]

FAILURES = {
    "cannot-run": "the problem cannot be run here",
    "too-long": "the prompt does not fit the model's context",
    "no-design": "the agent returned no design",
}
"""Classes of failure that every benchmark has."""

_LONGEST_LOG = 100_000
_T = TypeVar("_T")


@dataclass(frozen=True)
class Plan:
    """All that a worker needs. It can be pickled."""

    benchmark: Benchmark
    methods: Sequence[Method]
    settings: Settings
    load: "Callable[[], Generator] | None" = None
    """Loads the model. It is called only if a problem is left that needs one."""


class Workers(Protocol):
    """One worker in this process, or several elsewhere."""

    @property
    def count(self) -> int: ...

    async def load(self) -> None:
        """Load the model, so that loading is not charged to a method."""
        ...

    async def caveat(self, problem: str) -> Caveat | None: ...

    async def attempt(self, method: str, problem: str) -> Entry: ...

    def close(self) -> None: ...


class Worker:
    count = 1

    def __init__(self, plan: Plan) -> None:
        self._plan, self._benchmark, self._settings = plan, plan.benchmark, plan.settings
        self._problems = {problem.id: problem for problem in plan.benchmark.problems}
        self._methods = {method.name: method for method in plan.methods}
        self._generator: Generator | None = None
        # No more simulations than cores: their time limits are by the clock.
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        self._simulators = ThreadPoolExecutor(cores)

    async def load(self) -> None:
        if self._generator is None:
            assert self._plan.load
            if any(method.budget for method in self._plan.methods):
                self._settings.toolchain.yosys()  # now, so that its absence is not taken for a failed problem
            self._generator = self._plan.load()

    async def caveat(self, problem: str) -> Caveat | None:
        return await self._simulate(self._benchmark.caveat, self._problems[problem], self._settings)

    async def attempt(self, method: str, problem: str) -> Entry:
        how, what = self._methods[method], self._problems[problem]
        if how.answers is not None:
            samples = await asyncio.gather(*(self._score(what, answer) for answer in how.answers[problem]))
            return Entry(method, problem, samples)
        if how.budget is None:
            return await self._answer(how, what)
        solved = await asyncio.gather(*(self._solve(how, what, sample) for sample in range(how.samples)))
        tokens = sum(tokens for _, tokens in solved)
        return Entry(method, problem, [sample for sample, _ in solved], what.spec, tokens)

    def close(self) -> None:
        self._simulators.shutdown(wait=False, cancel_futures=True)

    async def _answer(self, method: Method, problem: Problem) -> Entry:
        assert self._generator
        shots = worked_examples() if method.name == "three-shot" else ""
        prompt = self._generator.render(problem.system, shots + problem.prompt)
        length, room = self._generator.count_tokens(prompt), self._generator.context_length
        if length >= room:
            score = Score(False, "too-long", f"the prompt has {length:,} tokens, and the context {room:,}")
            return Entry(method.name, problem.id, [Sample(score)] * method.samples, prompt)
        samplings = [method.sampling(problem.id, n, problem.max_tokens) for n in range(method.samples)]
        jobs = self._generator.submit([Request(prompt, sampling, method.profile) for sampling in samplings])
        completions = await asyncio.gather(*(asyncio.wrap_future(job.future) for job in jobs))
        samples = await asyncio.gather(*(self._score(problem, c.text, c.finish) for c in completions))
        tokens = sum(c.prompt_tokens + c.answer_tokens for c in completions)
        return Entry(method.name, problem.id, samples, prompt, tokens)

    async def _solve(self, method: Method, problem: Problem, sample: int) -> tuple[Sample, int]:
        from cass_agent import Run, Task

        assert self._generator and method.budget
        budget = replace(method.budget, seed=seed_for(method.seed, problem.id, sample))
        with sandbox.scratch() as public, sandbox.scratch() as private:
            # All of this comes from the Problem, which holds no testbench and no reference.
            given = tuple(_write(public / name, text) for name, text in problem.given.items())
            task = Task(problem.spec, given=given, top=problem.top)
            if method.name == "agent":
                oracles = await self._simulate(self._benchmark.oracles, problem, private, self._settings)
                task = replace(task, oracles=oracles)
            # What the agent refuses, a user would not get either: that fails the problem, not the run.
            try:
                run = await asyncio.to_thread(Run, task, budget, self._settings)
            except CannotJudge as error:
                return Sample(Score(False, "no-design", str(error))), 0
            try:
                await asyncio.to_thread(run.tabulate)
                solution = (
                    run.best_so_far() if run.solved else await run.solve(self._generator, method.profile)
                )
            except CannotJudge as error:
                solution = replace(run.best_so_far(), result=Result(Verdict.ERROR, str(error)))
        if solution.code is None:
            score = Score(False, "no-design", solution.result.reason)
        else:
            score = await self._simulate(self._benchmark.score_design, problem, solution.code, self._settings)
        verdict = f"{solution.result.verdict}: {solution.result.reason}"
        attempts = [attempt.to_json() for attempt in solution.attempts]
        tabled = run.assessor.has_complete_table or bool(solution.best and solution.best.kind == "table")
        return Sample(_clipped(score), finish=verdict, attempts=attempts, tabled=tabled), solution.tokens

    async def _score(self, problem: Problem, answer: str, finish: str = "") -> Sample:
        score = await self._simulate(self._benchmark.score, problem, answer, self._settings)
        return Sample(_clipped(score), answer, finish)

    async def _simulate(self, function: Callable[..., _T], *arguments: object) -> _T:
        return await asyncio.get_running_loop().run_in_executor(self._simulators, function, *arguments)


def _write(path: Path, text: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def _clipped(score: Score) -> Score:
    if len(score.log) <= _LONGEST_LOG:
        return score
    half = _LONGEST_LOG // 2
    cut = f"\n[{len(score.log) - _LONGEST_LOG:,} characters left out]\n"
    return replace(score, log=score.log[:half] + cut + score.log[-half:])
