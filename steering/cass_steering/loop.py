"""The one decode loop, on its own thread: schedule, run, sample, finish."""

import queue
import threading
from collections import Counter
from math import isnan

import torch

from .errors import ModelError
from .request import Completion, Finish
from .runner import Halted, Runner
from .sampler import sample
from .scheduler import Scheduler
from .sequence import Sequence
from .tokenizer import Tokenizer

_CONTEXT = 4  # tokens decoded ahead of an answer, to get its first characters right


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
        return Scheduler(self._runner.store.keys.shape[1], self._runner.store.begin_page)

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
        drawing = {}
        for chunk, logits in zip(chunks, self._runner.run(chunks), strict=True):
            self._scheduler.advance(chunk)
            if chunk.sequence.recording is None:
                if chunk.predicting:
                    drawing[chunk.sequence] = logits
            elif chunk.stop == chunk.sequence.limit:
                self._finish(chunk.sequence, "length")
        if not drawing:
            return
        settings, streams = [s.request.sampling for s in drawing], [s.stream for s in drawing]
        draws = sample(torch.cat(list(drawing.values())), settings, streams)
        for on_token, count in Counter(sequence.on_token for sequence in drawing).items():
            if on_token is not None:
                on_token(count)
        for sequence, (token, logprob) in zip(drawing, draws, strict=True):
            self._append(sequence, token, logprob)

    def _append(self, sequence: Sequence, token: int, logprob: float) -> None:
        sequence.tokens.append(token)
        sequence.logprob += logprob
        if isnan(logprob):
            self._scheduler.remove(sequence)
            sequence.job.settle(
                ModelError("the model's output is not a number; lower the profile's strength")
            )
        elif token in self._end_tokens:
            self._finish(sequence, "eos")
        elif self._has_stopped(sequence):
            self._finish(sequence, "stop")
        elif sequence.fed == sequence.limit:
            self._finish(sequence, "length")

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
