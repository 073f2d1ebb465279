"""The profiles that ship and the user's own, which one each model uses, and how that was decided."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from cass_agent.database import transaction
from cass_verify.verdict import CannotJudge

if TYPE_CHECKING:
    from cass_steering import Profile

__all__ = ["SHIPPED", "Decision", "Entry", "Profiles"]

FORMAT = 2
SHIPPED = Path(__file__).with_name("shipped")

# A model's active profile is its last choice. `learned` holds the user's specs that a profile was fitted on.
_SCHEMA = """
CREATE TABLE IF NOT EXISTS profiles (
    id TEXT PRIMARY KEY, model TEXT NOT NULL, weights TEXT NOT NULL, method TEXT NOT NULL,
    samples INTEGER NOT NULL, fitted TEXT NOT NULL, evidence TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS choices (weights TEXT NOT NULL, profile TEXT NOT NULL REFERENCES profiles);
CREATE TABLE IF NOT EXISTS learned (
    profile TEXT NOT NULL REFERENCES profiles, spec TEXT NOT NULL, run TEXT NOT NULL,
    PRIMARY KEY (profile, spec));
CREATE TABLE IF NOT EXISTS decisions (model TEXT NOT NULL, decision TEXT NOT NULL);
"""
_ACTIVE = (
    "SELECT weights, profile FROM choices WHERE rowid IN (SELECT MAX(rowid) FROM choices GROUP BY weights)"
)


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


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
    active: bool = False
    shipped: bool = False


@dataclass(frozen=True)
class Decision:
    """What came of a refit."""

    outcome: Literal["promoted", "kept", "too-few-samples", "restarted"]
    challenger: str | None
    reason: str
    incumbent: str | None = None
    through: int = 0
    """Specs that were solved up to this sample's id have had their chance."""
    evidence: Mapping[str, Any] = field(default_factory=dict)
    time: str = field(default_factory=_now)


class Profiles:
    """Reading creates nothing."""

    def __init__(self, home: Path) -> None:
        self.folder = home / "profiles"
        self._file = self.folder / "profiles.db"

    def entries(self) -> list[Entry]:
        """Newest first. A model for which none was chosen uses the one that ships as active."""
        chosen = dict(map(tuple, self._read(_ACTIVE)))
        shipped = {
            e["id"]: Entry(**e, shipped=True) for e in json.loads((SHIPPED / "index.json").read_bytes())
        }
        rows = [dict(row) for row in self._read("SELECT * FROM profiles ORDER BY rowid DESC")]
        own = [
            Entry(**row | {"evidence": json.loads(row["evidence"])})
            for row in rows
            if row["id"] not in shipped
        ]
        return [
            replace(
                entry, active=chosen[entry.weights] == entry.id if entry.weights in chosen else entry.active
            )
            for entry in (*own, *shipped.values())
        ]

    def of_model(self, model: str, weights: str | None) -> list[Entry]:
        """By its name, while its weights are not on this machine."""
        return [e for e in self.entries() if (e.weights == weights if weights else e.model == model)]

    def active(self, model: str) -> Entry | None:
        from cass_steering.checkpoint import fingerprint

        return next((entry for entry in self.of_model(model, fingerprint(model)) if entry.active), None)

    def latest_choice(self) -> str | None:
        """Of the profiles that are active, each for its own model, the one chosen last."""
        chosen = [profile for _, profile in self._read(f"{_ACTIVE} ORDER BY rowid DESC")]
        return next(iter(chosen or [entry.id for entry in self.entries() if entry.active]), None)

    def entry(self, profile_id: str) -> Entry:
        for entry in self.entries():
            if entry.id == profile_id:
                return entry
        raise CannotJudge(f"there is no profile {profile_id}; see `cassrtl profile list`")

    def path(self, entry: Entry) -> Path:
        return (SHIPPED if entry.shipped else self.folder) / f"{entry.id}.safetensors"

    def load(self, entry: Entry) -> Profile:
        from cass_steering import Profile

        return Profile.load(self.path(entry))

    def add(self, profile: Profile, samples: int, evidence: Mapping[str, Any]) -> None:
        with self._transaction() as database:
            self._insert(database, profile, samples, evidence)

    def use(self, entry: Entry) -> None:
        if not entry.active:
            with self._transaction() as database:
                if entry.shipped:  # A copy, since a later release may ship another.
                    self._insert(database, self.load(entry), entry.samples, entry.evidence)
                database.execute("INSERT INTO choices VALUES (?, ?)", (entry.weights, entry.id))

    def roll_back(self, weights: str | None = None) -> Entry | None:
        """Undo the last choice, of all or for these weights. Returns what its model then uses."""
        last = "SELECT MAX(rowid) FROM choices WHERE weights = IFNULL(?, weights)"
        with self._transaction() as database:
            query = f"DELETE FROM choices WHERE rowid = ({last}) RETURNING weights"
            undone = database.execute(query, (weights,)).fetchall()
        if not undone:
            raise CannotJudge("no profile has been made active, so there is nothing to undo")
        return next((entry for entry in self.of_model("", undone[0][0]) if entry.active), None)

    def learned(self, profile_id: str) -> dict[str, str]:
        """The user's specs that it or its forebears were fitted on, each with its run."""
        return dict(map(tuple, self._read("SELECT spec, run FROM learned WHERE profile = ?", profile_id)))

    def decisions(self, model: str) -> list[Decision]:
        """Oldest first."""
        rows = self._read("SELECT decision FROM decisions WHERE model = ? ORDER BY rowid", model)
        return [Decision(**json.loads(decision)) for (decision,) in rows]

    def decide(
        self, model: str, decision: Decision, challengers: Sequence[tuple[Profile, int, Mapping[str, str]]]
    ) -> None:
        """Keep it, with each challenger, its count of samples and what it `learned`. All of that, or none."""
        with self._transaction() as database:
            for profile, samples, learned in challengers:
                trial = decision.evidence.get("challengers", {}).get(profile.id, {})
                self._insert(database, profile, samples, {"rival": decision.incumbent, **trial})
                rows = [(profile.id, *pair) for pair in learned.items()]
                database.executemany("INSERT OR IGNORE INTO learned VALUES (?, ?, ?)", rows)
                if decision.outcome == "promoted" and profile.id == decision.challenger:
                    database.execute("INSERT INTO choices VALUES (?, ?)", (profile.fingerprint, profile.id))
            if decision.outcome == "restarted":
                database.execute(
                    "DELETE FROM choices WHERE profile IN (SELECT profile FROM learned) "
                    "AND weights = (SELECT weights FROM profiles WHERE id = ?)",
                    (decision.incumbent,),
                )
            database.execute("INSERT INTO decisions VALUES (?, ?)", (model, json.dumps(vars(decision))))

    def _insert(
        self, database: sqlite3.Connection, profile: Profile, samples: int, evidence: Mapping[str, Any]
    ) -> None:
        profile.save(self.folder / f"{profile.id}.safetensors")  # first, so that every entry has its file
        values = (profile.id, profile.model, profile.fingerprint, profile.method, samples, _now())
        database.execute(
            "INSERT OR IGNORE INTO profiles VALUES (?, ?, ?, ?, ?, ?, ?)", (*values, json.dumps(evidence))
        )

    def _read(self, query: str, *values: str) -> list[sqlite3.Row]:
        if not self._file.exists():
            return []
        with self._transaction() as database:
            return database.execute(query, values).fetchall()

    def _transaction(self) -> AbstractContextManager[sqlite3.Connection]:
        return transaction(self._file, "profiles", FORMAT, _SCHEMA)
