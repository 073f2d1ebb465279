"""A task's oracles as they were, so that later answers to it can be judged without the user's files."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from cass_agent.task import Task
from cass_verify.job import Oracles
from cass_verify.settings import Settings

__all__ = ["MAX_BYTES", "Snapshot"]

MAX_BYTES = 8 << 20
_KEPT = ("defines", "parameters", "timeout", "proof_timeout", "pass_pattern", "fail_pattern")


def _absolute(path: Path) -> str:
    return os.path.abspath(path)  # noqa: PTH100 (`resolve` would part a link from its neighbours)


@dataclass(frozen=True)
class Snapshot:
    spec: str
    layout: Mapping[str, Any]
    """As JSON: which file is which, and how they are simulated."""
    files: Mapping[str, bytes]
    """By absolute path."""

    @staticmethod
    def take(task: Task, top: str, settings: Settings, paths: set[Path]) -> "Snapshot | None":
        """None if the files are more than `MAX_BYTES`."""
        if sum(path.stat().st_size for path in paths) > MAX_BYTES:
            return None
        lists = {
            "testbenches": task.oracles.testbenches,
            "reference": filter(None, [task.oracles.reference]),
            "given": task.given,
            "include_dirs": (*settings.include_dirs, Path()),
            "python": filter(None, [settings.python]),
        }
        layout: dict[str, Any] = {key: list(map(_absolute, value)) for key, value in lists.items()}
        layout |= {"top": top, "settings": {key: getattr(settings, key) for key in _KEPT}}
        return Snapshot(task.spec, layout, {_absolute(path): path.read_bytes() for path in paths})

    def restore(self, folder: Path, settings: Settings) -> tuple[Task, Settings]:
        """The files go under `folder`, each at its old path, so that they find each other as they did."""

        def moved(key: str) -> tuple[Path, ...]:
            return tuple(folder / name.lstrip("/") for name in self.layout[key])

        for name, content in self.files.items():
            path = folder / name.lstrip("/")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        oracles = Oracles(None, moved("testbenches"), next(iter(moved("reference")), None))
        settings = replace(
            settings,
            include_dirs=tuple(filter(Path.is_dir, moved("include_dirs"))),
            python=next(map(Path, self.layout["python"]), None),
            **self.layout["settings"],
        )
        return Task(self.spec, oracles, moved("given"), self.layout["top"]), settings
