"""A run's folder: its settings, and a journal of finished problems that a kill cannot spoil."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout

from cass_bench.benchmark import Caveat, Score
from cass_verify.verdict import CannotJudge

__all__ = ["FORMAT", "Entry", "Journal", "Sample", "replace_file"]

FORMAT = "cassrtl-bench"
_VERSION = 1
_LOCK, _SETTINGS = ".lock", "run.json"


@dataclass(frozen=True)
class Sample:
    score: Score
    answer: str = field(default="", repr=False)
    finish: str = ""
    """Why the model stopped or, for the agent, its own verdict."""
    attempts: Sequence[Mapping[str, Any]] = field(default=(), repr=False)
    """The agent's prompts, answers and outcomes."""
    tabled: bool = False
    """The spec has a complete table, or the agent's design was written from a table or a waveform."""


@dataclass(frozen=True)
class Entry:
    """All that one method did on one problem."""

    method: str
    problem: str
    samples: Sequence[Sample]
    prompt: str = field(default="", repr=False)
    tokens: int = 0
    seconds: float = 0.0
    """Time since the entry before it. Problems run together, so only the sum over a method means much."""


class Journal:
    """Open it with `with`. One process at a time may."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.settings: dict[str, Any] = {}
        """What all its methods share."""
        self.methods: dict[str, dict[str, Any]] = {}
        """Each method's own settings."""
        self.entries: dict[tuple[str, str], Entry] = {}
        """By method and problem."""
        self.caveats: dict[str, Caveat | None] = {}
        self._lock = FileLock(folder / _LOCK, blocking=False)

    def __enter__(self) -> Self:
        try:
            self._read_settings()  # before the lock, so that nothing is left in a folder that is not ours
            self.folder.mkdir(parents=True, exist_ok=True)
            self._lock.acquire()
        except Timeout:
            raise CannotJudge(f"another run is using {self.folder}; wait for it, or change -o") from None
        except OSError as error:
            raise CannotJudge(f"cannot write to {self.folder}: {error.strerror}; change -o") from None
        try:
            self._read_settings()
            self._read_journals()
        except BaseException:
            self._lock.release()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        self._lock.release()

    def begin(self, settings: Mapping[str, Any], methods: Mapping[str, Mapping[str, Any]]) -> None:
        """Record the settings. One that differs from what the folder's results were made with is refused."""
        started = {method for method, _ in self.entries}
        self.methods = {name: kept for name, kept in self.methods.items() if name in started}
        if not self.entries:  # a run that failed to start binds nothing
            if any(self.settings.get(key) != value for key, value in settings.items()):
                (self.folder / "caveats.jsonl").unlink(missing_ok=True)
                self.caveats = {}
            self.settings = {}
        self._refuse_changes(self.settings, settings)
        for name, wanted in methods.items():
            self._refuse_changes(self.methods.get(name, {}), wanted, f" for {name}")
        self.settings |= settings
        self.methods |= {name: dict(wanted) for name, wanted in methods.items()}
        stored = {"format": FORMAT, "version": _VERSION, "settings": self.settings, "methods": self.methods}
        replace_file(self.folder / _SETTINGS, json.dumps(stored, indent=2) + "\n")

    def add(self, entry: Entry) -> None:
        self._append("results.jsonl", asdict(entry))
        self.entries[entry.method, entry.problem] = entry

    def add_caveat(self, problem: str, caveat: Caveat | None) -> None:
        self._append("caveats.jsonl", {"problem": problem, "caveat": asdict(caveat) if caveat else None})
        self.caveats[problem] = caveat

    def _refuse_changes(self, old: Mapping[str, Any], new: Mapping[str, Any], whose: str = "") -> None:
        for key, value in new.items():
            if old.get(key, value) != value:
                change = f"other {key}" if isinstance(value, list) else f"{key} {old[key]}, not {value}"
                raise CannotJudge(f"{self.folder} was run with {change}{whose}; restore that, or change -o")

    def _read_settings(self) -> None:
        path = self.folder / _SETTINGS
        if not self.folder.exists() or {p.name for p in self.folder.iterdir()} <= {
            _LOCK,
            f".{_SETTINGS}.new",
        }:
            return
        try:
            stored = json.loads(path.read_bytes())
        except (OSError, ValueError):
            stored = None
        if not isinstance(stored, dict) or stored.get("format") != FORMAT:
            raise CannotJudge(f"{self.folder} holds files that are not a benchmark run; pass -o a new folder")
        if stored.get("version") != _VERSION:
            raise CannotJudge(
                f"{path} has version {stored.get('version')}, not {_VERSION}; pass -o a new folder"
            )
        self.settings, self.methods = stored["settings"], stored["methods"]

    def _read_journals(self) -> None:
        try:
            for row in self._rows("results.jsonl"):
                row["samples"] = [
                    Sample(**each | {"score": Score(**each["score"])}) for each in row["samples"]
                ]
                self.entries[row["method"], row["problem"]] = Entry(**row)
            for row in self._rows("caveats.jsonl"):
                self.caveats[row["problem"]] = row["caveat"] and Caveat(**row["caveat"])
        except (ValueError, KeyError, TypeError):
            raise CannotJudge(
                f"a .jsonl file in {self.folder} was edited; restore it, or change -o"
            ) from None

    def _rows(self, name: str) -> Iterator[dict[str, Any]]:
        path = self.folder / name
        if not path.exists():
            return
        with path.open("r+b") as file:
            for line in file:
                if line.endswith(b"\n"):
                    yield json.loads(line)
                else:  # the process died while writing it; the next line must not be joined to it
                    file.truncate(file.tell() - len(line))

    def _append(self, name: str, row: Mapping[str, Any]) -> None:
        with (self.folder / name).open("a", encoding="ascii") as file:
            file.write(json.dumps(row) + "\n")


def replace_file(path: Path, text: str) -> None:
    """Write a file so that a reader finds the old text or the new, never part of one."""
    new = path.with_name(f".{path.name}.new")
    with new.open("w", encoding="utf-8", errors="replace") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    new.replace(path)
