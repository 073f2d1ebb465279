"""A request while it is being worked on, and the caller's handle on it."""

import random
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from .pages import Page
from .request import Completion, Request

if TYPE_CHECKING:
    from torch import Tensor


class Job:
    """`future` gives the completion. Cancelling the future also ends the work, but loses the token counts."""

    def __init__(self) -> None:
        self.future: Future[Completion] = Future()
        self._cancelled = False

    def cancel(self) -> None:
        """End at the next step, with the text so far and `finish="cancelled"`."""
        self._cancelled = True

    @property
    def cancelled(self) -> bool:
        return self._cancelled or self.future.cancelled()

    def settle(self, outcome: Completion | BaseException) -> None:
        with suppress(InvalidStateError):  # The caller cancelled the future.
            if isinstance(outcome, Completion):
                self.future.set_result(outcome)
            else:
                self.future.set_exception(outcome)


@dataclass
class Recording:
    heads: list["Tensor"] = field(default_factory=list)
    logits: list["Tensor"] = field(default_factory=list)


@dataclass(eq=False)
class Sequence:
    """`tokens` is the prompt and then the answer so far. The first `fed` have keys and values in `pages`.

    With a `recording`, the answer is given and not drawn.
    """

    request: Request
    tokens: list[int]
    prompt_length: int
    limit: int  # the most tokens that will ever be fed
    on_token: Callable[[int], None] | None = None
    recording: Recording | None = None
    job: Job = field(default_factory=Job)
    pages: list[Page] = field(default_factory=list)
    fed: int = 0
    reused: int = 0
    logprob: float = 0.0
    carry: "Tensor | None" = None  # a coupled profile's z at the token before

    def __post_init__(self) -> None:
        self.stream = random.Random(str(self.request.sampling.seed))  # As integers, -1 and 1 are one seed.
        self.profile = self.request.profile if self.request.strength else None

    @property
    def shareable(self) -> int:
        """Length of the part that no profile touches: the prompt but for its last token."""
        return self.prompt_length - 1

    @property
    def answer(self) -> list[int]:
        return self.tokens[self.prompt_length :]

    @property
    def ready(self) -> int:
        """How many tokens could be fed in the next step."""
        if self.profile is not None and self.profile.coupled:
            return max(self.fed, self.shareable) + 1 - self.fed
        return len(self.tokens) - self.fed


@dataclass(frozen=True)
class Chunk:
    """Positions `start` to `stop` of a sequence, to be fed in one step."""

    sequence: Sequence
    start: int
    stop: int

    @property
    def predicting(self) -> int:
        """How many of its last positions predict an answer token."""
        return max(0, self.stop - max(self.start, self.sequence.shareable))
