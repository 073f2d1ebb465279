"""CVDP's JSONL files, as published."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from cass_bench.download import fetch_file
from cass_bench.jsonl import read_rows
from cass_verify.verdict import CannotJudge

__all__ = ["Task", "download", "is_verilog", "locate", "read_tasks"]

_FILE = "cvdp_v1.1.0_nonagentic_code_generation_no_commercial.jsonl"
_REVISION = "5b807d945f6a99aa645f7e43a64a2115e281b4bf"
URL = f"https://huggingface.co/datasets/nvidia/cvdp-benchmark-dataset/resolve/{_REVISION}/{_FILE}"
_ADVICE = "pass --data with a JSONL file of the data set nvidia/cvdp-benchmark-dataset"


def is_verilog(name: str) -> bool:
    return name.lower().endswith((".v", ".sv", ".vh", ".svh"))


@dataclass(frozen=True)
class Task:
    """One line of the data. Each mapping holds the text of files, by their path under `/code`."""

    id: str
    category: int
    agentic: bool
    prompt: str = field(default="", repr=False)
    context: Mapping[str, str] = field(default_factory=dict, repr=False)
    outputs: Mapping[str, str] = field(default_factory=dict, repr=False)
    """The files to be written. Their text is the solution, or empty where none is published."""
    harness: Mapping[str, str] = field(default_factory=dict, repr=False)

    @property
    def digest(self) -> str:
        return hashlib.sha256(json.dumps(vars(self)).encode()).hexdigest()


def download(cache: Path) -> Path:
    return fetch_file(URL, cache / "benchmarks" / f"cvdp-{_REVISION[:7]}" / _FILE, _ADVICE)


def locate(data: Path) -> Path:
    """The file that `--data` means: itself, or the one obvious file of a folder."""
    if not data.is_dir():
        return data
    found = sorted(data.glob("*.jsonl"))
    full = [path for path in found if "_example_" not in path.name] or found
    likely = [path for path in full if "nonagentic_code_generation_no_commercial" in path.name] or full
    if len(likely) != 1:
        names = ", ".join(path.name for path in likely) or "no JSONL file"
        raise CannotJudge(f"{data} holds {names}; pass --data with one CVDP file")
    return likely[0]


def read_tasks(path: Path) -> dict[str, Task]:
    tasks: dict[str, Task] = {}
    for record in read_rows(path, "id"):
        try:
            task = _task(record)
        except (LookupError, TypeError, AttributeError, ValueError) as error:
            cause = f"it has no {error}" if isinstance(error, KeyError) else error
            raise CannotJudge(f"{record['id']} in {path} is no CVDP problem ({cause}); {_ADVICE}") from None
        if tasks.setdefault(task.id, task) is not task:
            raise CannotJudge(f"{path} repeats the id {task.id}; remove one of the two")
    if not tasks:
        raise CannotJudge(f"{path} holds no problems; {_ADVICE}")
    return tasks


def _task(record: Any) -> Task:
    name, category = record["id"], int(record["categories"][0].removeprefix("cid"))
    # A run keeps a problem's answers and logs under its id.
    if "/" in _inside(name):
        raise ValueError(f"the id {name!r} is a path")
    if "input" not in record:
        return Task(name, category, agentic=True, prompt=_text(record["prompt"]))
    asked, harness = record["input"], record.get("harness") or {}
    files = (asked.get("context"), record["output"].get("context"), harness.get("files"))
    return Task(name, category, False, _text(asked["prompt"]), *map(_files, files))


def _files(files: Any) -> dict[str, str]:
    return {_inside(name): _text(text or "") for name, text in (files or {}).items()}


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{value!r:.40} is not text")
    return value


def _inside(name: str) -> str:
    path = PurePosixPath(name)
    if path.is_absolute() or not path.parts or ".." in path.parts or "\0" in name:
        raise ValueError(f"the name {name!r} leads out of the problem's folder")
    return str(path)
