"""The live things that the workflow's nodes work with: the model, the checker and the record."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from cass_agent.attempt import Attempt
from cass_agent.generator import Generator, Pending
from cass_agent.prompts import STOP, Prompts
from cass_agent.rounds import Order
from cass_agent.task import Budget
from cass_steering import Request, Sampling
from cass_verify.checker import Checker
from cass_verify.preprocess import File
from cass_verify.verdict import Result, Verdict

if TYPE_CHECKING:
    from cass_steering import Profile

__all__ = ["Observer", "Workshop"]

_TOP_P = 0.95


class Observer:
    """Told of progress, from any thread. This one ignores it."""

    def ordered(self, order: Order) -> None: ...

    def decoded(self, tokens: int) -> None: ...

    def judged(self, attempt: Attempt) -> None: ...


@dataclass
class Workshop:
    generator: Generator
    profile: Profile | None
    prompts: Prompts
    checker: Checker
    budget: Budget
    observer: Observer
    record: Callable[[Attempt], None]
    results: dict[str, Result] = field(default_factory=dict)
    """By code, so that no design is simulated twice."""
    _examined: set[str] = field(default_factory=set)
    _pending: list[Pending] = field(default_factory=list)
    _checking: asyncio.Lock = field(default_factory=asyncio.Lock)
    _done: bool = False

    async def generate(self, order: Order) -> Attempt:
        self.observer.ordered(order)
        sampling = Sampling(order.temperature, _TOP_P, order.max_tokens, STOP, order.seed)
        [pending] = self.generator.submit(
            [Request(order.prompt, sampling, self.profile)], self.observer.decoded
        )
        self._pending.append(pending)
        answer = await asyncio.wrap_future(pending.future)
        return Attempt(
            order.number,
            order.round,
            order.kind,
            order.parent,
            order.prompt,
            answer.text,
            tokens=answer.prompt_tokens + answer.answer_tokens,
            answer_tokens=answer.answer_tokens,
            code="" if answer.finish == "cancelled" else self.prompts.code(answer.text),
        )

    async def check(self, attempt: Attempt) -> Attempt:
        """Judge a candidate. The first that is verified without a warning stops the others."""
        code = attempt.code
        async with self._checking:
            if code not in self.results:
                if self._done:
                    return attempt
                self.results[code] = await asyncio.to_thread(self.checker.judge, self._files(code))
            result = self.results[code]
            if result.verdict != Verdict.FAILED:
                result = await self.examine(code)
            if result.verdict == Verdict.VERIFIED and not result.warnings:
                self.stop()
        failure = result.failure
        return replace(
            attempt,
            verdict=result.verdict.value,
            reason=result.reason,
            failed_check=failure.name if failure else None,
            progress=failure.progress if failure else 0.0,
            warnings=len(result.warnings),
        )

    async def examine(self, code: str) -> Result:
        """The result with all its evidence."""
        if code not in self._examined:
            files = self._files(code)
            self.results[code] = await asyncio.to_thread(self.checker.examine, files, self.results.get(code))
            self._examined.add(code)
        return self.results[code]

    def stop(self) -> None:
        self._done = True
        for pending in self._pending:
            pending.cancel()

    def _files(self, code: str) -> list[File]:
        return [File(Path(f"{self.prompts.plan.top}.sv"), code, trusted=False)]
