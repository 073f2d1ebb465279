"""The seam between the workflow and a model."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Protocol

from cass_steering import Completion, Request

__all__ = ["Generator", "Pending"]


class Pending(Protocol):
    @property
    def future(self) -> Future[Completion]: ...

    def cancel(self) -> None:
        """End the answer where it stands. The future still gets its completion."""
        ...


class Generator(Protocol):
    name: str
    context_length: int

    def count_tokens(self, text: str) -> int: ...

    def render(self, system: str, user: str, answer_start: str = "") -> str: ...

    def submit(
        self, requests: Sequence[Request], on_token: Callable[[int], None] | None = None
    ) -> Sequence[Pending]: ...
