"""The live things that the workflow's nodes work with: the model, the assessor and the record."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from cass_agent.assessor import Assessor
from cass_agent.attempt import Attempt
from cass_agent.generator import Generator, Pending
from cass_agent.prompts import Prompts
from cass_agent.rounds import Order, sampling
from cass_agent.task import Budget
from cass_steering import Request

if TYPE_CHECKING:
    from cass_agent.store import Record
    from cass_steering import Profile

__all__ = ["Observer", "Workshop"]


class Observer:
    """Told of progress, from any thread. This one ignores it."""

    def began(self) -> None:
        """A model's turn."""

    def ended(self) -> None: ...

    def ordered(self, order: Order) -> None: ...

    def decoded(self, tokens: int) -> None: ...

    def written(self, attempt: Attempt) -> None: ...

    def judged(self, attempt: Attempt) -> None: ...

    def searching(self) -> None: ...


@dataclass
class Workshop:
    generator: Generator
    profile: Profile | None
    prompts: Prompts
    assessor: Assessor
    budget: Budget
    observer: Observer
    keep: Callable[[Attempt], None]
    record: Record | None
    stopped: threading.Event = field(default_factory=threading.Event)
    _pending: list[Pending] = field(default_factory=list)
    _checking: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def generate(self, order: Order) -> Attempt:
        self.observer.ordered(order)
        request = Request(
            order.prompt, sampling(order.temperature, order.max_tokens, order.seed), self.profile
        )
        [pending] = self.generator.submit([request], self.observer.decoded)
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
            logprob=answer.logprob,
            model=self.generator.name,
        )

    async def check(self, attempt: Attempt) -> Attempt:
        """Judge a candidate. The first that is verified without a warning stops the others."""
        self.observer.written(attempt)
        async with self._checking:
            if self.stopped.is_set() and attempt.code not in self.assessor.results:
                return attempt
            judged = await asyncio.to_thread(self.assessor.check, attempt)
            if judged.verdict == "verified" and not judged.warnings:
                self.stop()
        return judged

    def stop(self) -> None:
        self.stopped.set()
        for pending in self._pending:
            pending.cancel()
