"""The one decode loop, on its own thread: schedule, run, sample, finish."""

import queue
import threading
from collections import Counter
from collections.abc import Hashable
from math import isnan
from typing import NamedTuple

import torch
from torch import Tensor

from .errors import ModelError
from .request import Completion, Finish
from .runner import Halted, Runner
from .sampler import sample
from .scheduler import Scheduler
from .sequence import Sequence
from .tokenizer import Tokenizer

_CONTEXT = 4  # tokens decoded ahead of an answer, to get its first characters right


class _Turn(NamedTuple):
    """A sequence is to draw from a row of logits. The rows after it assume that `guess` is drawn."""

    sequence: Sequence
    row: int
    guess: tuple[int, ...]


class DecodeLoop:
    def __init__(
        self, runner: Runner, tokenizer: Tokenizer, end_tokens: frozenset[int], serial_torch: bool
    ) -> None:
        self._runner, self._tokenizer, self._end_tokens = runner, tokenizer, end_tokens
        self._scheduler = self._new_scheduler()
        self._inbox: queue.SimpleQueue[list[Sequence]] = queue.SimpleQueue()
        self._lock = threading.Lock()
        threads, started = torch.get_num_threads(), threading.Event()
        self._thread = threading.Thread(
            target=self._serve, args=(serial_torch, started), name="cass-decode", daemon=True
        )
        self._thread.start()
        started.wait()
        torch.set_num_threads(threads)  # The count is per thread, but new threads inherit the last one set.

    def add(self, sequences: list[Sequence]) -> None:
        with self._lock:
            if self._runner.halt.is_set():
                raise RuntimeError("the engine is closed; load another")
            self._inbox.put(sequences)

    def close(self) -> None:
        with self._lock:
            self._runner.halt.set()
            self._inbox.put([])
        if threading.current_thread() is not self._thread:
            self._thread.join()

    def _new_scheduler(self) -> Scheduler:
        return Scheduler(self._runner.store, self._runner.backend.pace)

    def _unfinished(self) -> list[Sequence]:
        return [*self._scheduler.running, *self._scheduler.waiting]

    @torch.inference_mode()
    def _serve(self, serial_torch: bool, started: threading.Event) -> None:
        if serial_torch and torch.get_num_threads() > 1:
            torch.set_num_threads(1)  # OpenMP's idle threads would spin on the cores that the kernels need.
        started.set()
        while True:
            closing = self._runner.halt.is_set()
            while not self._inbox.empty() or not (closing or self._unfinished()):
                self._scheduler.waiting += self._inbox.get()
                closing = self._runner.halt.is_set()
            try:
                for sequence in self._unfinished():
                    if closing or sequence.job.cancelled:
                        self._finish(sequence, "cancelled")
                self._step()
            except Halted:
                continue
            except BaseException as error:
                failed, self._scheduler = self._unfinished(), self._new_scheduler()
                for sequence in failed:
                    sequence.job.settle(error)
            if closing and self._inbox.empty():
                return

    def _step(self) -> None:
        chunks = self._scheduler.schedule()
        if not chunks:
            return
        logits = self._runner.run(chunks)
        turns: list[_Turn] = []
        row = 0
        for chunk in chunks:
            self._scheduler.advance(chunk)
            if chunk.sequence.recording is None:
                if chunk.predicting:
                    turns += [
                        _Turn(sequence, row, chunk.guess) for sequence in (chunk.sequence, *chunk.twins)
                    ]
            elif chunk.stop == chunk.sequence.limit:
                self._finish(chunk.sequence, "length")
            row += chunk.predicting
        while turns:
            turns = self._draw(logits, turns)

    def _draw(self, logits: Tensor, turns: list[_Turn]) -> list[_Turn]:
        """Draw a token for each turn, as if nothing had been guessed. A right guess earns another turn."""
        rows = [turn.row for turn in turns]
        draws = sample(
            logits if rows == list(range(len(logits))) else logits[rows],
            [turn.sequence.request.sampling for turn in turns],
            [turn.sequence.stream for turn in turns],
        )
        for on_token, count in Counter(turn.sequence.on_token for turn in turns).items():
            if on_token is not None:
                on_token(count)
        lineages: dict[Hashable, object] = {}
        further = []
        for (sequence, row, guess), (token, logprob) in zip(turns, draws, strict=True):
            sequence.lineage = lineages.setdefault((sequence.lineage, token), object())
            if self._append(sequence, token, logprob) and guess[:1] == (token,):
                sequence.fed += 1
                further.append(_Turn(sequence, row + 1, guess[1:]))
        return further

    def _append(self, sequence: Sequence, token: int, logprob: float) -> bool:
        """Whether the sequence goes on."""
        sequence.tokens.append(token)
        sequence.logprob += logprob
        if isnan(logprob):
            self._scheduler.remove(sequence)
            sequence.job.settle(
                ModelError("the model's output is not a number; lower the profile's strength")
            )
        elif token in self._end_tokens and not sequence.request.sampling.steady:
            self._finish(sequence, "eos")
        elif self._has_stopped(sequence):
            self._finish(sequence, "stop")
        elif sequence.request.sampling.stop_loops and sequence.loops():
            self._finish(sequence, "loop")
        elif sequence.fed == sequence.limit:
            self._finish(sequence, "length")
        else:
            return True
        return False

    def _text(self, sequence: Sequence, start: int, stop: int | None = None) -> str:
        return self._tokenizer.decode(
            sequence.tokens[start:stop], sequence.tokens[max(0, start - _CONTEXT) : start]
        )

    def _has_stopped(self, sequence: Sequence) -> bool:
        stops = sequence.request.sampling.stop
        if not stops:
            return False
        # A token is at least a byte, so a stop string that has just ended lies within this many.
        reach = max(len(stop.encode()) for stop in stops) + _CONTEXT
        tail = self._text(sequence, max(sequence.prompt_length, len(sequence.tokens) - reach))
        return any(stop in tail for stop in stops)

    def _finish(self, sequence: Sequence, finish: Finish) -> None:
        text = self._text(sequence, sequence.prompt_length, -1 if finish == "eos" else None)
        text = text[: min((text.index(s) for s in sequence.request.sampling.stop if s in text), default=None)]
        prompt_tokens = min(sequence.fed, sequence.prompt_length) - sequence.reused
        self._scheduler.remove(sequence)
        sequence.job.settle(Completion(text, finish, prompt_tokens, len(sequence.answer), sequence.logprob))
