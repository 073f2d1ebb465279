"""The server's jobs. Each is a run in the store, so a restart finds it there."""

import contextlib
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from cass_agent import Attempt, Generator, Task
from cass_agent.rounds import Order
from cass_agent.store import Record, Store
from cass_agent.workshop import Observer
from cass_steering import ModelError
from cass_verify.job import Oracles
from cass_verify.sandbox import Stopped
from cass_verify.text import decode
from cass_verify.verdict import CannotJudge, Verdict
from cassrtl.config import Config
from cassrtl.generation import Generated, Generation
from cassrtl.models import load_profile
from cassrtl.web.shapes import Candidate, JobView, Submission, Upload

__all__ = ["AT_ONCE", "MAX_JOBS", "Full", "Jobs"]

AT_ONCE = 8
MAX_JOBS = 64
"""Running and waiting together."""
_OPTIONS = {"seed", "candidates", "rounds", "max_tokens"}


class Full(Exception):
    pass


class _Job(Observer):
    def __init__(self, record: Record) -> None:
        self.record, self.stop = record, threading.Event()
        self.started = self.cancelled = self.is_searching = False
        self.tokens = 0
        self.unjudged: dict[int, Candidate] = {}

    def ordered(self, order: Order) -> None:
        self.is_searching = False
        self.unjudged[order.number] = Candidate(**vars(order), stage="writing")

    def decoded(self, tokens: int) -> None:
        self.tokens += tokens

    def written(self, attempt: Attempt) -> None:
        self.unjudged[attempt.number].stage = "checking"

    def judged(self, attempt: Attempt) -> None:
        self.unjudged.pop(attempt.number, None)

    def searching(self) -> None:
        self.is_searching = True


class Jobs:
    def __init__(self, config: Config, store: Store, generator: Generator | None = None) -> None:
        self.config, self.store, self._generator = config, store, generator
        self._live: dict[str, _Job] = {}
        self._lock = threading.RLock()
        self._pool = ThreadPoolExecutor(AT_ONCE)

    def submit(self, submission: Submission) -> str:
        config = replace(self.config, **submission.model_dump(include=_OPTIONS, exclude_none=True))
        config.budget()
        spec = decode(submission.spec.encode(errors="replace"), "the spec")
        profile = None if self._generator else load_profile(config)
        with self._lock:
            if len(self._live) >= MAX_JOBS:
                raise Full(f"{MAX_JOBS} jobs are running or waiting; try again when one has ended")
            record = self.store.reserve()
            folder = record.folder / "inputs"
            folder.mkdir()
            for upload in submission.uploads:
                (folder / upload.name).write_bytes(upload.text.encode(errors="replace"))

            def paths(uploads: list[Upload]) -> tuple[Path, ...]:
                return tuple(folder / upload.name for upload in uploads)

            reference = folder / submission.reference.name if submission.reference else None
            task = Task(
                spec, Oracles(None, paths(submission.testbenches), reference), paths(submission.with_files)
            )
            request = {**Generation(task, config).request(), "served": True}
            record.begin(submission.top or "", config.model, profile.id if profile else None, spec, request)
            self._queue(record)
        return record.id

    def recover(self) -> None:
        """Take up the jobs that a server of this model left unfinished."""
        for run in reversed(self.store.runs(unfinished=True)):
            with contextlib.suppress(CannotJudge):  # another process has it
                record = self.store.record(run.id)
                if run.model == self.config.model and record.read()["request"].get("served"):
                    record.hold()
                    self._queue(record)

    def cancel(self, run_id: str) -> bool:
        """It ends with its best candidate so far. False if it is not one that this server has in hand."""
        with self._lock:
            if job := self._live.get(run_id):
                job.cancelled = True
                job.stop.set()
                if not job.started:
                    self._end(job, Generated(Verdict.ERROR, "it was cancelled before it began"))
            return job is not None

    def view(self, run_id: str) -> JobView:
        job = self._live.get(run_id)
        unjudged = dict(job.unjudged) if job else {}
        record = self.store.record(run_id)
        run = record.read()
        candidates = unjudged | {c["number"]: Candidate(**c) for c in run["candidates"]}
        waiting = job is not None and not job.started
        return JobView(
            id=run_id,
            state="done" if run["result"] else "queued" if waiting else "running" if job else run["state"],
            top=run["top"],
            spec=run["spec"],
            searching=bool(job and job.is_searching and not run["result"]),
            tokens=(run["result"] or {}).get("tokens", job.tokens if job else 0),
            candidates=[candidates[number] for number in sorted(candidates)],
            result=run["result"],
            files=sorted(record.outputs()) if run["result"] else [],
        )

    def close(self) -> None:
        """Jobs stop where they are, and stay in the store for the next start."""
        with self._lock:
            for job in self._live.values():
                job.stop.set()
        self._pool.shutdown()

    def _queue(self, record: Record) -> None:
        self._live[record.id] = job = _Job(record)
        self._pool.submit(self._work, job)

    def _work(self, job: _Job) -> None:
        with self._lock:
            if job.stop.is_set():
                return job.record.close()
            job.started = True
        try:
            generation = Generation.stored(job.record, generator=self._generator)
            own = self.config
            generation.config = replace(generation.config, device=own.device, memory_gb=own.memory_gb)
            result = generation.conduct(job, job.stop)
        except Stopped:
            return None
        except (CannotJudge, ModelError) as error:
            result = Generated(Verdict.ERROR, str(error).replace(f"{job.record.folder}/inputs/", ""))
        except Exception as error:
            result = Generated(Verdict.ERROR, f"cassrtl itself failed with {error!r}")
        return self._end(job, result) if job.cancelled or not result.interrupted else None

    def _end(self, job: _Job, result: Generated) -> None:
        try:
            job.record.finish(replace(result, run=job.record.id).to_record())
        finally:
            job.record.close()
            with self._lock:
                del self._live[job.record.id]
