"""The user's past runs, each with every candidate, in SQLite."""

import json
import secrets
import shutil
import sqlite3
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock, Timeout

from cass_agent.attempt import Attempt
from cass_agent.database import transaction
from cass_verify.verdict import CannotJudge

__all__ = ["FORMAT", "Record", "RunSummary", "Store"]

FORMAT = 1

_SCHEMA = """
CREATE TABLE IF NOT EXISTS runs (
    id TEXT PRIMARY KEY, started TEXT NOT NULL, top TEXT NOT NULL, model TEXT NOT NULL, profile TEXT,
    spec TEXT NOT NULL, request TEXT NOT NULL, verdict TEXT, result TEXT);
CREATE TABLE IF NOT EXISTS candidates (
    run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE, number INTEGER NOT NULL, attempt TEXT NOT NULL,
    PRIMARY KEY (run, number));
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
    def __init__(self, home: Path) -> None:
        self.home = home

    def begin(
        self, top: str, model: str, profile: str | None, spec: str, request: Mapping[str, Any]
    ) -> "Record":
        """`request` is whatever the caller needs to take the run up again."""
        record = Record(self, secrets.token_hex(4))
        started = datetime.now(UTC).isoformat(timespec="seconds")
        with self.transaction() as database:
            record.hold()
            values = (record.id, started, top, model, profile, spec, json.dumps(request))
            database.execute("INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, NULL, NULL)", values)
        return record

    def runs(self) -> list[RunSummary]:
        """Newest first."""
        with self.transaction() as database:
            query = "SELECT id, started, top, model, profile, verdict FROM runs ORDER BY rowid DESC"
            rows = database.execute(query).fetchall()
        return [RunSummary(**row, state=Record(self, row["id"]).state(row["verdict"])) for row in rows]

    def record(self, run_id: str) -> "Record":
        with self.transaction() as database:
            if not database.execute("SELECT 1 FROM runs WHERE id = ?", (run_id,)).fetchone():
                raise CannotJudge(f"there is no run {run_id}; see `cassrtl runs list`")
        return Record(self, run_id)

    def transaction(self) -> AbstractContextManager[sqlite3.Connection]:
        return transaction(self.home / "runs" / "runs.db", "runs", FORMAT, _SCHEMA)


class Record:
    """One run in the store. The process that works on it holds a lock, which even `kill -9` releases."""

    def __init__(self, store: Store, run_id: str) -> None:
        self.store, self.id = store, run_id
        self.folder = store.home / "runs" / run_id
        self.checkpoints = self.folder / "checkpoints.db"
        self._lock = FileLock(self.folder / "lock", timeout=0.2, thread_local=False)

    def hold(self) -> None:
        self.folder.mkdir(exist_ok=True)
        try:
            self._lock.acquire()
        except Timeout:
            raise CannotJudge(f"run {self.id} is still running; wait for it, or interrupt it") from None

    def close(self) -> None:
        self._lock.release(force=True)

    def state(self, verdict: str | None) -> Literal["running", "interrupted", "done"]:
        if verdict:
            return "done"
        try:
            with self._lock.acquire(timeout=0):
                return "interrupted"
        except Timeout:
            return "running"

    def add(self, attempt: Attempt) -> None:
        with self.store.transaction() as database:
            values = (self.id, attempt.number, json.dumps(attempt.to_json()))
            database.execute("INSERT OR REPLACE INTO candidates VALUES (?, ?, ?)", values)

    def finish(self, result: Mapping[str, Any]) -> None:
        with self.store.transaction() as database:
            values = (result["verdict"], json.dumps(result), self.id)
            database.execute("UPDATE runs SET verdict = ?, result = ? WHERE id = ?", values)
        for path in self.folder.glob("checkpoints.db*"):
            path.unlink()

    def read(self) -> dict[str, Any]:
        """All that is stored of it, as JSON."""
        with self.store.transaction() as database:
            run = dict(database.execute("SELECT * FROM runs WHERE id = ?", (self.id,)).fetchone())
            rows = database.execute(
                "SELECT attempt FROM candidates WHERE run = ? ORDER BY number", (self.id,)
            )
            candidates = [json.loads(attempt) for (attempt,) in rows]
        parsed = {key: json.loads(run[key] or "null") for key in ("request", "result")}
        return run | parsed | {"state": self.state(run["verdict"]), "candidates": candidates}

    def delete(self) -> None:
        self.hold()
        with self.store.transaction() as database:
            database.execute("DELETE FROM runs WHERE id = ?", (self.id,))
        self.close()
        shutil.rmtree(self.folder)
