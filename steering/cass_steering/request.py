"""What goes into the engine, and what comes out."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from .profile import Profile

Finish = Literal["stop", "eos", "length", "loop", "cancelled"]


@dataclass(frozen=True)
class Sampling:
    """How to choose tokens. Temperature 0 is greedy. Equal requests give equal answers: vary `seed`.

    A `steady` answer is for timing. It goes on past an end of text, and each token costs one row of one step.
    With `stop_loops`, an answer that has begun to say the same over and over finishes with "loop".
    """

    temperature: float = 0.0
    top_p: float = 1.0
    max_tokens: int = 512
    stop: tuple[str, ...] = ()
    seed: int = 0
    steady: bool = False
    stop_loops: bool = False

    def __post_init__(self) -> None:
        if not 0 <= self.temperature < math.inf:
            raise ValueError(f"temperature is {self.temperature}; use 0 for greedy, or a positive number")
        if not 0 < self.top_p <= 1:
            raise ValueError(f"top_p is {self.top_p}; use a number above 0 and at most 1")
        if self.max_tokens < 1:
            raise ValueError(f"max_tokens is {self.max_tokens}; use 1 or more")
        if isinstance(self.stop, str) or not all(self.stop):
            raise ValueError(f"stop is {self.stop!r}; use a tuple of non-empty strings")


@dataclass(frozen=True)
class Request:
    """`prompt` is rendered text, as from `Engine.render`. `strength` scales the profile's edit."""

    prompt: str
    sampling: Sampling = Sampling()
    profile: Profile | None = None
    strength: float = 1.0

    def __post_init__(self) -> None:
        if not math.isfinite(self.strength):
            raise ValueError(f"strength is {self.strength}; use a finite number, such as 1")


@dataclass(frozen=True)
class Completion:
    """An answer, without its stop string or end-of-text token.

    `prompt_tokens` counts what went through the model for this request, so a shared prefix is charged once.
    `answer_tokens` counts every token drawn, and `logprob` is their sum at temperature 1.
    """

    text: str
    finish: Finish
    prompt_tokens: int
    answer_tokens: int
    logprob: float


@dataclass(frozen=True, eq=False)
class Trace:
    """The model's state as it reads a given answer.

    Row i is the position that predicts `tokens[i]`: row 0 is the prompt's last token, and the extra final
    row is the answer's last token. `heads` is [row, layer, head, head size], taken before that layer's edit.
    `logits` is [row, vocabulary].
    """

    tokens: tuple[int, ...]
    heads: NDArray[np.float32]
    logits: NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Glimpse:
    """The model's state at the token that ends a given answer.

    `heads` is [layer, head, head size]. `attention` is [layer, head, position], over the prompt but for its
    last token. One more position holds the sum of the rest, so that answers of any length line up.
    """

    heads: NDArray[np.float32]
    attention: NDArray[np.float32]
