"""The user's past runs, each with every candidate, in SQLite."""

import json
import secrets
import shutil
import sqlite3
from collections.abc import Collection, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock, Timeout

from cass_agent.attempt import Attempt
from cass_agent.database import transaction
from cass_agent.samples import SCHEMA, Samples
from cass_verify.verdict import CannotJudge

__all__ = ["FORMAT", "MAX_BYTES", "Record", "RunSummary", "Store"]

FORMAT = 2
MAX_BYTES = 2 << 30
"""Past this, the oldest runs lose their candidates and samples. Their results and designs stay."""

_SCHEMA = """
CREATE TABLE IF NOT EXISTS runs (
    id TEXT PRIMARY KEY, started TEXT NOT NULL, top TEXT NOT NULL, model TEXT NOT NULL, profile TEXT,
    spec TEXT NOT NULL, request TEXT NOT NULL, verdict TEXT, result TEXT);
CREATE TABLE IF NOT EXISTS candidates (
    run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE, number INTEGER NOT NULL, attempt TEXT NOT NULL,
    PRIMARY KEY (run, number));
CREATE INDEX IF NOT EXISTS unfinished ON runs (id) WHERE verdict IS NULL;
"""


@dataclass(frozen=True)
class RunSummary:
    id: str
    started: str
    top: str
    model: str
    profile: str | None
    verdict: str | None
    state: Literal["running", "interrupted", "done"]


class Store:
    def __init__(self, home: Path, cache: Path) -> None:
        """`cache` is for what a refit works out from the samples. It is emptied whenever a run is deleted."""
        self.home, self.cache = home, cache
        self.samples = Samples(self.transaction)

    def reserve(self) -> "Record":
        """A new run's id and folder. It is in the store once it is begun."""
        while self.has_all([run_id := secrets.token_hex(4)]):
            pass
        record = Record(self, run_id)
        record.hold()
        return record

    def runs(self, unfinished: bool = False, limit: int = -1) -> list[RunSummary]:
        """Newest first."""
        where = "WHERE verdict IS NULL" * unfinished
        with self.transaction() as database:
            query = f"SELECT id, started, top, model, profile, verdict FROM runs {where}"
            rows = database.execute(f"{query} ORDER BY rowid DESC LIMIT ?", (limit,)).fetchall()
        return [
            RunSummary(**row, state="done" if row["verdict"] else Record(self, row["id"]).state())
            for row in rows
        ]

    def is_busy(self) -> bool:
        return any(run.state == "running" for run in self.runs(unfinished=True))

    def has_all(self, run_ids: Collection[str]) -> bool:
        with self.transaction() as database:
            return all(
                database.execute("SELECT 1 FROM runs WHERE id = ?", (run,)).fetchone() for run in run_ids
            )

    def record(self, run_id: str) -> "Record":
        if not self.has_all([run_id]):
            raise CannotJudge(f"there is no run {run_id}; see `cassrtl runs list`")
        return Record(self, run_id)

    def transaction(self) -> AbstractContextManager[sqlite3.Connection]:
        return transaction(self.home / "runs" / "runs.db", "runs", FORMAT, _SCHEMA + SCHEMA)


class Record:
    """One run in the store. The process that works on it holds a lock, which even `kill -9` releases."""

    def __init__(self, store: Store, run_id: str) -> None:
        self.store, self.id = store, run_id
        self.folder = store.home / "runs" / run_id
        self.checkpoints = self.folder / "checkpoints.db"
        self._lock = FileLock(self.folder / "lock", timeout=0.2, thread_local=False)

    def begin(self, top: str, model: str, profile: str | None, spec: str, request: Mapping[str, Any]) -> None:
        """`request` is whatever the caller needs to take the run up again."""
        started = datetime.now(UTC).isoformat(timespec="seconds")
        with self.store.transaction() as database:
            values = (self.id, started, top, model, profile, spec, json.dumps(request))
            database.execute("INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, NULL, NULL)", values)

    def outputs(self) -> dict[str, Path]:
        """The design and its evidence, by name, unless they were written elsewhere."""
        files = filter(Path.is_file, self.folder.glob("[!.]*"))
        return {
            file.name: file for file in files if not file.match("lock") and not file.match("checkpoints.db*")
        }

    def hold(self) -> None:
        try:
            self.folder.mkdir(exist_ok=True)
            self._lock.acquire()
        except Timeout:
            raise CannotJudge(f"run {self.id} is still running; wait for it, or interrupt it") from None
        except OSError as error:
            raise CannotJudge(
                f"cannot write to {self.folder}: {error.strerror}; free some disk space"
            ) from None

    def close(self) -> None:
        self._lock.release(force=True)

    def state(self) -> Literal["running", "interrupted"]:
        """Of a run that is not done."""
        try:
            with self._lock.acquire(timeout=0):
                return "interrupted"
        except Timeout:
            return "running"

    def add(self, attempt: Attempt) -> None:
        with self.store.transaction() as database:
            values = (self.id, attempt.number, json.dumps(attempt.to_json()))
            database.execute("INSERT OR REPLACE INTO candidates VALUES (?, ?, ?)", values)
            Samples.label(database, self.id, attempt)

    def set_top(self, top: str) -> None:
        with self.store.transaction() as database:
            database.execute("UPDATE runs SET top = ? WHERE id = ?", (top, self.id))

    def finish(self, result: Mapping[str, Any]) -> None:
        with self.store.transaction() as database:
            values = (result["verdict"], json.dumps(result), self.id)
            database.execute("UPDATE runs SET verdict = ?, result = ? WHERE id = ?", values)
            _make_room(database)
        for path in self.folder.glob("checkpoints.db*"):
            path.unlink()

    def read(self) -> dict[str, Any]:
        """All that is stored of it, as JSON."""
        with self.store.transaction() as database:
            run = dict(database.execute("SELECT * FROM runs WHERE id = ?", (self.id,)).fetchone())
            [samples] = database.execute("SELECT COUNT(*) FROM samples WHERE run = ?", (self.id,)).fetchone()
            rows = database.execute(
                "SELECT attempt FROM candidates WHERE run = ? ORDER BY number", (self.id,)
            )
            candidates = [json.loads(attempt) for (attempt,) in rows]
        parsed = {key: json.loads(run[key] or "null") for key in ("request", "result")}
        return (
            run
            | parsed
            | {
                "state": "done" if run["verdict"] else self.state(),
                "samples": samples,
                "candidates": candidates,
            }
        )

    def delete(self) -> None:
        self.hold()
        with self.store.transaction() as database:
            database.execute("DELETE FROM runs WHERE id = ?", (self.id,))
        self.close()
        shutil.rmtree(self.folder)
        shutil.rmtree(self.store.cache, ignore_errors=True)


def _make_room(database: sqlite3.Connection) -> None:
    size = """SELECT (page_count - freelist_count) * page_size
        FROM pragma_page_count, pragma_freelist_count, pragma_page_size"""
    oldest = """SELECT id FROM runs
        WHERE verdict NOT NULL AND EXISTS (SELECT 1 FROM candidates WHERE run = id) ORDER BY rowid LIMIT 1"""
    while database.execute(size).fetchone()[0] > MAX_BYTES and (run := database.execute(oldest).fetchone()):
        for table in ("snapshots", "candidates"):
            database.execute(f"DELETE FROM {table} WHERE run = ?", tuple(run))
