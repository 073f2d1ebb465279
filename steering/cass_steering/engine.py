"""The engine's public face. torch and transformers are first imported by `Engine.load`."""

from __future__ import annotations

import atexit
import gc
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray

from .checkpoint import forbid_telemetry
from .errors import ModelError
from .pages import PAGE, common_length
from .profile import ModelCard, Profile
from .request import Completion, Glimpse, Request, Sampling, Trace
from .sequence import Job, Recording, Sequence

if TYPE_CHECKING:
    from .loop import DecodeLoop
    from .tokenizer import Tokenizer

_MAX_CHARACTERS_PER_TOKEN = 64  # on average: a longer prompt is refused without being tokenised


@contextmanager
def _without_collection() -> Iterator[None]:
    """Importing torch and transformers makes a million objects and no garbage."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


class Engine:
    """Decodes many requests in one batch, each with its own sampling and steering. Safe across threads."""

    def __init__(
        self,
        card: ModelCard,
        tokenizer: Tokenizer,
        loop: DecodeLoop,
        context_length: int,
        device: str,
        precision: str,
        cache: Path,
    ) -> None:
        self.card, self.name, self.context_length = card, card.name, context_length
        self.device, self.precision, self.cache = device, precision, cache
        self.end_of_answer = tokenizer.end_text
        self._tokenizer = tokenizer
        self._loop: DecodeLoop | None = loop
        atexit.register(self.close)  # A thread still inside torch when Python exits aborts the process.

    @classmethod
    @_without_collection()
    def load(
        cls,
        model: str,
        *,
        device: str | None = None,
        cache: Path,
        memory_gb: float | None = None,
        precision: str | None = None,
        status: Callable[[str], None] | None = None,
    ) -> Engine:
        """Load a Hugging Face model id or a folder. Quantised weights are kept under `cache`.

        With no `memory_gb` the budget is 8 GB, or what a larger model needs if the machine has it, or most of
        a CUDA device. With no `precision` it is int8 on an x86 processor, and bf16 elsewhere.
        """
        status = status or (lambda _message: None)
        forbid_telemetry()
        # torch reads this on import. Threads that spin as they wait crawl when another process takes a core.
        os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
        from . import hardware

        where = hardware.choose_device(device)
        precision = hardware.choose_precision(precision, where)

        from .loading import end_tokens, load_runner, open_model
        from .loop import DecodeLoop
        from .tokenizer import Tokenizer

        checkpoint, shape = open_model(model, status)
        tokenizer = Tokenizer(checkpoint, shape.model.config)
        runner = load_runner(checkpoint, shape, where, precision, memory_gb, Path(cache), status)
        ends = end_tokens(checkpoint, shape, tokenizer.end_token)
        return cls(
            shape.card(checkpoint),
            tokenizer,
            DecodeLoop(runner, tokenizer, ends, serial_torch=precision == "int8"),
            min(shape.context_length, runner.store.pages * PAGE),
            str(where),
            precision,
            Path(cache),
        )

    def count_tokens(self, text: str) -> int:
        return len(self._tokenizer.encode(text))

    def render(self, system: str, user: str, answer_start: str = "", think: bool = False) -> str:
        """A prompt in the model's chat format. Whatever the three texts spell, they stay plain text.

        With `think`, an empty `<think>` block stands before the answer, for the caller to have filled.
        """
        return self._tokenizer.render(system, user, answer_start, think)

    def submit(self, requests: Iterable[Request], on_token: Callable[[int], None] | None = None) -> list[Job]:
        """Queue all the requests, or none if one is refused. The loop's thread calls `on_token` each step.

        An answer that reaches the end of the context finishes with "length".
        """
        sequences = []
        for request in requests:
            prompt = self._accept(request)
            limit = min(len(prompt) + request.sampling.max_tokens, self.context_length) - 1
            sequences.append(Sequence(request, list(prompt), len(prompt), limit, on_token))
        return self._start(sequences)

    def generate(self, requests: Iterable[Request]) -> list[Completion]:
        return _wait(self.submit(requests))

    def capture(
        self, prompt: str, answer: str, profile: Profile | None = None, strength: float = 1.0
    ) -> Trace:
        """Read `answer` as if the model had written it, and return its head outputs and logits."""
        request = Request(prompt, Sampling(), profile, strength)
        tokens, length = self.tokenise(prompt, answer)
        if profile is not None:
            profile.check(self.card)
        recording = Recording()
        _wait(self._start([Sequence(request, list(tokens), length, len(tokens), recording=recording)]))
        return Trace(
            tokens[length:],
            self._heads(recording, len(tokens) - length + 1),
            np.concatenate(recording.logits),
        )

    def glimpse(self, pairs: Iterable[tuple[str, str]]) -> list[Glimpse]:
        """Read each (prompt, answer) and then the end of the answer, all in one batch."""
        sequences, cuts = [], []
        for prompt, answer in pairs:
            tokens, _ = self.tokenise(prompt, answer + self.end_of_answer)
            recording = Recording(attention=[])
            sequences.append(
                Sequence(Request(prompt), list(tokens), len(tokens), len(tokens), recording=recording)
            )
            cuts.append((recording, self.count_tokens(prompt) - 1))
        _wait(self._start(sequences))
        glimpses = []
        for recording, cut in cuts:
            [heads], attention = self._heads(recording, 1), np.stack(recording.attention or [])
            pooled = attention[..., cut:].sum(-1, keepdims=True)
            glimpses.append(Glimpse(heads, np.concatenate([attention[..., :cut], pooled], -1)))
        return glimpses

    def tokenise(self, prompt: str, answer: str) -> tuple[tuple[int, ...], int]:
        """Both together, and how many tokens are the prompt's. One across the join is the answer's."""
        tokens = self._accept(Request(prompt + answer))
        return tokens, max(1, common_length(self._accept(Request(prompt)), tokens))

    def _heads(self, recording: Recording, rows: int) -> NDArray[np.float32]:
        if sum(map(len, recording.heads)) != rows:
            raise RuntimeError("the engine was closed during the capture; load another")
        return np.concatenate(recording.heads).reshape(rows, self.card.layers, self.card.heads, -1)

    def close(self) -> None:
        """End all work as "cancelled", and let go of the model."""
        if (loop := self._loop) is not None:
            loop.close()
        self._loop = None
        atexit.unregister(self.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def _start(self, sequences: list[Sequence]) -> list[Job]:
        if (loop := self._loop) is None:
            raise RuntimeError("the engine is closed; load another")
        loop.add(sequences)
        return [sequence.job for sequence in sequences]

    def _accept(self, request: Request) -> tuple[int, ...]:
        if request.profile is not None:
            request.profile.check(self.card)
        if len(request.prompt) > _MAX_CHARACTERS_PER_TOKEN * self.context_length:
            raise self._too_long(f"{len(request.prompt):,} characters")
        tokens = self._tokenizer.encode(request.prompt)
        if not tokens:
            raise ModelError("the prompt is empty; give the model some text to continue")
        if len(tokens) >= self.context_length:
            raise self._too_long(f"{len(tokens):,} tokens")
        return tokens

    def _too_long(self, size: str) -> ModelError:
        return ModelError(
            f"the prompt has {size}, and {self.name} has room for {self.context_length:,} tokens "
            "with the answer; shorten it, or use a model or memory budget with more room"
        )


def _wait(jobs: list[Job]) -> list[Completion]:
    try:
        return [job.future.result() for job in jobs]
    finally:
        for job in jobs:  # After Ctrl-C, nobody is left to read them.
            job.cancel()
