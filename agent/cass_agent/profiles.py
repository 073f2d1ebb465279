"""The user's profiles, and which one each model uses."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cass_agent.database import transaction
from cass_verify.verdict import CannotJudge

if TYPE_CHECKING:
    from cass_steering import Profile

__all__ = ["Entry", "Profiles"]

FORMAT = 1

# A model's active profile is its last choice.
_SCHEMA = """
CREATE TABLE IF NOT EXISTS profiles (
    id TEXT PRIMARY KEY, model TEXT NOT NULL, weights TEXT NOT NULL, method TEXT NOT NULL,
    samples INTEGER NOT NULL, fitted TEXT NOT NULL, evidence TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS choices (weights TEXT NOT NULL, profile TEXT NOT NULL REFERENCES profiles);
"""
_ACTIVE = "SELECT profile FROM choices WHERE rowid IN (SELECT MAX(rowid) FROM choices GROUP BY weights)"


@dataclass(frozen=True)
class Entry:
    id: str
    model: str
    weights: str
    """The model's fingerprint."""
    method: str
    samples: int
    fitted: str
    evidence: Mapping[str, Any]
    active: bool


class Profiles:
    def __init__(self, home: Path) -> None:
        self.folder = home / "profiles"
        self._file = self.folder / "profiles.db"

    def entries(self) -> list[Entry]:
        """Newest first. Reading creates nothing."""
        if not self._file.exists():
            return []
        with self._transaction() as database:
            active = {profile for (profile,) in database.execute(_ACTIVE)}
            rows = [dict(row) for row in database.execute("SELECT * FROM profiles ORDER BY rowid DESC")]
        return [
            Entry(**row | {"evidence": json.loads(row["evidence"])}, active=row["id"] in active)
            for row in rows
        ]

    def latest_choice(self) -> str | None:
        """Of the profiles that are active, each for its own model, the one chosen last."""
        if not self._file.exists():
            return None
        with self._transaction() as database:
            chosen = database.execute(f"{_ACTIVE} ORDER BY rowid DESC").fetchone()
        return chosen[0] if chosen else None

    def entry(self, profile_id: str) -> Entry:
        for entry in self.entries():
            if entry.id == profile_id:
                return entry
        raise CannotJudge(f"there is no profile {profile_id}; see `cassrtl profile list`")

    def path(self, entry: Entry) -> Path:
        return self.folder / f"{entry.id}.safetensors"

    def add(self, profile: Profile, samples: int, evidence: Mapping[str, Any]) -> None:
        now = datetime.now(UTC).isoformat(timespec="seconds")
        with self._transaction() as database:
            profile.save(self.folder / f"{profile.id}.safetensors")  # first, so that every entry has its file
            values = (
                profile.id,
                profile.model,
                profile.fingerprint,
                profile.method,
                samples,
                now,
                json.dumps(evidence),
            )
            database.execute("INSERT OR IGNORE INTO profiles VALUES (?, ?, ?, ?, ?, ?, ?)", values)

    def use(self, entry: Entry) -> None:
        if not entry.active:
            with self._transaction() as database:
                database.execute("INSERT INTO choices VALUES (?, ?)", (entry.weights, entry.id))

    def roll_back(self) -> Entry | None:
        """Undo the last choice. Returns what its model then uses."""
        with self._transaction() as database:
            query = "DELETE FROM choices WHERE rowid = (SELECT MAX(rowid) FROM choices) RETURNING weights"
            undone = database.execute(query).fetchall()
        if not undone:
            raise CannotJudge("no profile has been made active, so there is nothing to undo")
        return next(
            (entry for entry in self.entries() if entry.active and entry.weights == undone[0][0]), None
        )

    def _transaction(self) -> AbstractContextManager[sqlite3.Connection]:
        return transaction(self._file, "profiles", FORMAT, _SCHEMA)
