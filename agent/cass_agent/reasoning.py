"""A local model that thinks before it answers, within a budget."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import replace

from cass_steering import Completion, Engine, Request

__all__ = ["Reasoner"]

_CLOSE = "</think>"


class Reasoner:
    """A generator. Thinking that runs past `tokens` is closed for the model. It is counted, then dropped."""

    def __init__(self, engine: Engine, tokens: int) -> None:
        self._engine, self._tokens = engine, tokens
        self.name, self.context_length = engine.name, engine.context_length

    def count_tokens(self, text: str) -> int:
        return self._engine.count_tokens(text)

    def render(self, system: str, user: str, answer_start: str = "") -> str:
        return self._engine.render(system, user, answer_start, think=True)

    def submit(
        self, requests: Sequence[Request], on_token: Callable[[int], None] | None = None
    ) -> list["_Thought"]:
        return [_Thought(self._engine, request, self._tokens, on_token) for request in requests]


class _Thought:
    def __init__(
        self, engine: Engine, request: Request, tokens: int, on_token: Callable[[int], None] | None
    ) -> None:
        self._engine, self._request, self._on_token = engine, request, on_token
        self.future: Future[Completion] = Future()
        self.future.set_running_or_notify_cancel()
        self._cancelled = False
        self._before, _, self._after = request.prompt.rpartition(f"\n{_CLOSE}")
        # A quarter is always kept for the answer.
        most = max(1, min(tokens, request.sampling.max_tokens * 3 // 4))
        self._send(
            Request(self._before, replace(request.sampling, max_tokens=most, stop=(_CLOSE,))), self._answer
        )

    def cancel(self) -> None:
        self._cancelled = True
        self._job.cancel()

    def _send(self, request: Request, then: Callable[[Completion], None]) -> None:
        def done(future: Future[Completion]) -> None:
            try:
                then(future.result())
            except Exception as error:
                self.future.set_exception(error)

        [self._job] = self._engine.submit([request], self._on_token)
        self._job.future.add_done_callback(done)

    def _answer(self, thought: Completion) -> None:
        if self._cancelled or thought.finish == "cancelled":
            return self.future.set_result(replace(thought, text="", finish="cancelled"))

        def finish(answer: Completion) -> None:
            read, drawn = (
                thought.prompt_tokens + answer.prompt_tokens,
                thought.answer_tokens + answer.answer_tokens,
            )
            self.future.set_result(replace(answer, prompt_tokens=read, answer_tokens=drawn))

        sampling = self._request.sampling
        sampling = replace(sampling, max_tokens=max(1, sampling.max_tokens - thought.answer_tokens))
        prompt = f"{self._before}{thought.text.rstrip()}\n{_CLOSE}{self._after}"
        return self._send(replace(self._request, prompt=prompt, sampling=sampling), finish)
