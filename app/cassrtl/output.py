"""The folder that `-o` names. A file in it is replaced only if we wrote it and it has not changed since."""

import hashlib
import itertools
import json
import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from cass_verify.verdict import CannotJudge

__all__ = ["OutputFolder"]

RESULT = "result.json"
_LEDGER = ".cassrtl.json"
_FORMAT = 1


class OutputFolder:
    def __init__(self, path: Path, inputs: Collection[Path] = ()) -> None:
        """`inputs` are the files of this job, which stay as they are even if an earlier one wrote them."""
        self.path = path
        self._inputs = {os.path.realpath(file) for file in inputs}

    def claim(self, *names: str) -> None:
        """Refuse now, before any work is done, if these could not be written."""
        existing = next(folder for folder in (self.path, *self.path.absolute().parents) if folder.exists())
        if not existing.is_dir() or not os.access(existing, os.W_OK):
            raise CannotJudge(f"cannot write to {self.path}; name another folder with -o")
        ours = self._ours()
        for name in (*names, RESULT):
            if os.path.lexists(self.path / name) and name not in ours:
                raise CannotJudge(
                    f"{self.path / name} is not ours to overwrite; move it, or name another folder with -o"
                )

    def write(
        self, result: Mapping[str, Any], files: Mapping[str, str], design: str | None = None
    ) -> dict[str, Any]:
        """Write `files` and the result, whose `design` becomes the path of the file of that name.

        A name that something else has taken gets a number. An earlier job's evidence is removed, since it
        would be taken for this one's; its design is not.
        """
        ours, result = self._ours(), dict(result)
        names = {name: self._free(name, ours) for name in (*files, RESULT)}
        if design:
            result["design"] = str(self.path / names[design])
        contents = {names[name]: text for name, text in files.items()}
        contents[names[RESULT]] = json.dumps(result, indent=2) + "\n"
        ledger = {name: digest for name, digest in self._written().items() if name.endswith(".sv")}
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            for name in ours - ledger.keys() - contents.keys():
                (self.path / name).unlink()
            for name, text in contents.items():
                self._replace(name, text)
                ledger[name] = _digest(self.path / name)
            self._replace(_LEDGER, json.dumps({"format": _FORMAT, "sha256": ledger}))
        except OSError as error:
            raise CannotJudge(f"cannot write to {self.path}: {error.strerror}; name another folder") from None
        return result

    def _replace(self, name: str, text: str) -> None:
        partial = self.path / f".{name}.{os.getpid()}"
        partial.write_text(text, encoding="utf-8", errors="replace")
        partial.replace(self.path / name)

    def _free(self, name: str, ours: Collection[str]) -> str:
        stem, suffix = Path(name).stem, Path(name).suffix
        choices = itertools.chain([Path(name).name], (f"{stem}_{n}{suffix}" for n in itertools.count(2)))
        return next(choice for choice in choices if choice in ours or not os.path.lexists(self.path / choice))

    def _ours(self) -> set[str]:
        return {name for name in self._written() if os.path.realpath(self.path / name) not in self._inputs}

    def _written(self) -> dict[str, str]:
        """The files that are still as we wrote them, with their digests."""
        try:
            written = dict(json.loads((self.path / _LEDGER).read_bytes())["sha256"])
        except (OSError, ValueError, KeyError, TypeError):
            return {}
        return {
            file.name: written[file.name]
            for file in self.path.iterdir()
            if file.name in written and file.is_file() and not file.is_symlink()
            if _digest(file) == written[file.name]
        }


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
