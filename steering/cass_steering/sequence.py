"""A request while it is being worked on, and the caller's handle on it."""

from __future__ import annotations

import random
from array import array
from collections.abc import Callable, Hashable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from .pages import Page
from .request import Completion, Request

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from torch import Tensor

# Lengths of the answer's end to look for in the text before it, and how many tokens a match may foretell.
_LOOKUPS = ((12, 11), (6, 5), (3, 3), (2, 1))
# A loop is a stretch said three times running. A short one must fill more tokens than a wide constant does.
_LONGEST_PERIOD, _SHORTEST_LOOP = 120, 140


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
    heads: list[Tensor] = field(default_factory=list)
    logits: list[Tensor] = field(default_factory=list)
    attention: list[Tensor] | None = None  # the last token's, layer by layer, if it is wanted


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
    table: array[int] = field(default_factory=lambda: array("q"))  # the pages' indices
    fed: int = 0
    reused: int = 0
    logprob: float = 0.0
    carry: NDArray[Any] | None = None  # a coupled profile's z at the token before

    def __post_init__(self) -> None:
        self.stream = random.Random(str(self.request.sampling.seed))  # As integers, -1 and 1 are one seed.
        self.profile = self.request.profile if self.request.strength else None
        self.coupled = self.profile is not None and self.profile.coupled
        self.solitary = self.recording is not None or self.request.sampling.steady
        # Equal for sequences that have been the same so far. The loop renews it with each token.
        self.lineage: Hashable = (
            object() if self.solitary else (self.request.prompt, self.profile, self.request.strength)
        )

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
        if self.coupled:
            return max(self.fed, self.shareable) + 1 - self.fed
        return len(self.tokens) - self.fed

    def loops(self) -> bool:
        answer = "".join(map(chr, self.answer[-3 * _LONGEST_PERIOD :]))
        return any(
            answer[-length:-period] == answer[period - length :]
            for period in range(1, _LONGEST_PERIOD + 1)
            if (length := max(3 * period, _SHORTEST_LOOP)) <= len(answer)
        )

    def guess(self) -> tuple[int, ...]:
        """The next tokens, if the answer goes on copying an earlier part of the text."""
        if self.coupled or self.solitary or len(self.tokens) == self.prompt_length:
            return ()
        text = "".join(map(chr, self.tokens))
        for length, reach in _LOOKUPS:
            if (found := text.rfind(text[-length:], 0, -1)) >= 0:
                return tuple(self.tokens[found + length :][: min(reach, self.limit - len(self.tokens))])
        return ()


@dataclass(eq=False)
class Chunk:
    """Positions `start` to `stop` of a sequence, to be fed in one step. The last of them hold a `guess`.

    `twins` are the same as the sequence up to `stop`, and get the results without being fed.
    """

    sequence: Sequence
    start: int
    stop: int
    guess: tuple[int, ...] = ()
    twins: list[Sequence] = field(default_factory=list)

    @property
    def tokens(self) -> list[int]:
        return [*self.sequence.tokens[self.start : self.stop], *self.guess]

    @property
    def predicting(self) -> int:
        """How many of its last positions predict an answer token."""
        return max(0, self.stop - max(self.start, self.sequence.shareable))
