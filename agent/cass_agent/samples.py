"""What can be learned from the user's runs: candidates that the user's own oracles have labelled."""

import hashlib
import json
import sqlite3
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass

from cass_agent.attempt import Attempt
from cass_agent.retrieval import Example
from cass_agent.snapshot import Snapshot

__all__ = ["SCHEMA", "Labelled", "Samples", "StoredSpec"]

SCHEMA = """
CREATE TABLE IF NOT EXISTS snapshots (
    run TEXT PRIMARY KEY REFERENCES runs ON DELETE CASCADE, spec TEXT NOT NULL, layout TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS files (
    run TEXT NOT NULL REFERENCES snapshots ON DELETE CASCADE, path TEXT NOT NULL, content BLOB NOT NULL,
    PRIMARY KEY (run, path));
CREATE TABLE IF NOT EXISTS samples (
    id INTEGER PRIMARY KEY AUTOINCREMENT, run TEXT NOT NULL REFERENCES snapshots ON DELETE CASCADE,
    number INTEGER NOT NULL, spec TEXT NOT NULL, design TEXT NOT NULL, passed INTEGER NOT NULL,
    UNIQUE (run, design));
CREATE INDEX IF NOT EXISTS samples_by_spec ON samples (spec, passed, design);
"""

_HELD_OUT = 3  # one spec in so many
_EACH_SIDE = 2  # designs of one spec, right and wrong
_EXAMPLES = 500
_CODE = "SELECT json_extract(attempt, '$.code') FROM samples JOIN candidates USING (run, number)"


def _digest(text: str) -> str:
    return hashlib.sha256("".join(text.split()).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class StoredSpec:
    """One spec, however many runs it has had."""

    digest: str
    solved_at: int | None
    """The id of its first right sample."""

    @property
    def held_out(self) -> bool:
        """For trials. It follows from the text, so a spec never changes sides."""
        return int(self.digest, 16) % _HELD_OUT == 0


@dataclass(frozen=True)
class Labelled:
    run: str
    snapshot: Snapshot
    right: list[str]
    wrong: list[str]


class Samples:
    def __init__(self, transaction: Callable[[], AbstractContextManager[sqlite3.Connection]]) -> None:
        self._transaction = transaction

    def keep_oracles(self, run: str, snapshot: Snapshot) -> None:
        """Only a run whose oracles are kept gives samples."""
        with self._transaction() as database:
            values = (run, _digest(snapshot.spec), json.dumps(snapshot.layout))
            database.execute("INSERT OR IGNORE INTO snapshots VALUES (?, ?, ?)", values)
            rows = [(run, *file) for file in snapshot.files.items()]
            database.executemany("INSERT OR REPLACE INTO files VALUES (?, ?, ?)", rows)

    @staticmethod
    def label(database: sqlite3.Connection, run: str, attempt: Attempt) -> None:
        """Within the transaction that stores the attempt."""
        # A run that is resumed may write another candidate under the same number.
        design = _digest(attempt.code)
        stale = "DELETE FROM samples WHERE run = ? AND number = ? AND design != ?"
        database.execute(stale, (run, attempt.number, design))
        if attempt.kind != "table" and (attempt.verdict == "verified" or attempt.misbehaves):
            database.execute(
                "INSERT OR IGNORE INTO samples SELECT NULL, run, ?, spec, ?, ? FROM snapshots WHERE run = ?",
                (attempt.number, design, attempt.verdict == "verified", run),
            )

    def count(self) -> int:
        """A design counts once for a spec, however many runs wrote it."""
        with self._transaction() as database:
            query = "SELECT COUNT(*) FROM (SELECT DISTINCT spec, design FROM samples)"
            return int(database.execute(query).fetchone()[0])

    def specs(self) -> list[StoredSpec]:
        """Newest first."""
        with self._transaction() as database:
            query = "SELECT spec, MIN(IIF(passed, id, NULL)) FROM samples GROUP BY spec ORDER BY MAX(id) DESC"
            return [StoredSpec(*row) for row in database.execute(query)]

    def labelled(self, specs: Iterable[StoredSpec]) -> dict[str, Labelled]:
        """By digest, from each spec's latest run that solved it, or else from its latest."""
        found = {}
        with self._transaction() as database:
            database.execute("BEGIN")  # so that a run that is being deleted is seen whole or not at all
            for spec in specs:
                row = database.execute(
                    "SELECT run, runs.spec, layout FROM samples JOIN snapshots USING (run) "
                    "JOIN runs ON runs.id = run WHERE samples.spec = ? "
                    "ORDER BY passed DESC, samples.id DESC LIMIT 1",
                    (spec.digest,),
                ).fetchone()
                if row is None:
                    continue
                run, text, layout = row
                files = dict(
                    map(tuple, database.execute("SELECT path, content FROM files WHERE run = ?", (run,)))
                )
                query = f"{_CODE} WHERE run = ? AND +passed = ? ORDER BY number LIMIT {_EACH_SIDE}"
                right, wrong = ([code for (code,) in database.execute(query, (run, side))] for side in (1, 0))
                found[spec.digest] = Labelled(run, Snapshot(text, json.loads(layout), files), right, wrong)
        return found

    def examples(self) -> list[Example]:
        """The latest verified designs, with their specs."""
        with self._transaction() as database:
            query = (
                "SELECT runs.spec, json_extract(attempt, '$.code') FROM samples "
                "JOIN candidates USING (run, number) JOIN runs ON runs.id = run "
                f"WHERE passed ORDER BY samples.id DESC LIMIT {_EXAMPLES}"
            )
            return [Example(*row) for row in database.execute(query)]
