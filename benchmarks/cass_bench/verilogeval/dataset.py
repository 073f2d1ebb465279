"""Finding and reading VerilogEval's files, in the layouts of its repository."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from cass_bench.benchmark import Problem, half_of
from cass_bench.download import fetch_archive
from cass_bench.jsonl import read_rows
from cass_bench.verilogeval import prompts
from cass_verify.text import read_text
from cass_verify.verdict import CannotJudge

__all__ = ["TASKS", "Harness", "download", "read", "task_of"]

TASKS = ("spec-to-rtl", "code-complete", "v1-human", "v1-machine")

ARCHIVES = "https://github.com/NVlabs/verilog-eval/archive"
_V1_REVISION = "b91978738f87b2fea53ca34de083556b5a7ceb7e"
_V2_REVISION = "c498220d0a52248f8e3fdffe279075215bde2da6"
_FOLDERS = {"spec-to-rtl": "dataset_spec-to-rtl", "code-complete": "dataset_code-complete-iccad2023"}


@dataclass(frozen=True)
class Harness:
    """What is kept from the model, and the header that an answer may continue."""

    test: str
    golden: str
    """v2's reference module. v1 has it inside `test`."""
    header: str
    solution: str


def download(task: str, cache: Path) -> Path:
    revision = _V2_REVISION if task in _FOLDERS else _V1_REVISION
    folder = cache / "benchmarks" / f"verilog-eval-{revision[:12]}"
    return fetch_archive(f"{ARCHIVES}/{revision}.tar.gz", folder, _advice(task))


def task_of(data: Path | None) -> str:
    """The task when none is named: that of a dataset folder, else the default."""
    return "code-complete" if data and any(data.glob("*_ifc.txt")) else "spec-to-rtl"


def read(data: Path, task: str) -> list[tuple[Problem, Harness]]:
    found = list(_read_v2(data, task) if task in _FOLDERS else _read_v1(data, task))
    if not found:
        raise CannotJudge(f"{data} holds no {task} problems of VerilogEval; {_advice(task)}")
    return found


def _advice(task: str) -> str:
    branch = "main" if task in _FOLDERS else "release/1.0.0"
    return f"pass --data with a clone of github.com/NVlabs/verilog-eval (branch {branch})"


def _read_v2(data: Path, task: str) -> Iterator[tuple[Problem, Harness]]:
    folder = data / _FOLDERS[task] if (data / _FOLDERS[task]).is_dir() else data
    paths = sorted(folder.glob("[!.]*_prompt.txt"))
    if paths and task_of(folder) != task:
        raise CannotJudge(f"{folder} holds {task_of(folder)} problems, not {task}; correct --task or --data")
    for position, path in enumerate(paths, 1):
        name, text = path.name.removesuffix("_prompt.txt"), read_text(path)
        number = re.match(r"Prob(\d+)", name)
        if task == "spec-to-rtl":
            header, (system, prompt) = "", prompts.spec_to_rtl(text)
        else:
            header, (system, prompt) = read_text(folder / f"{name}_ifc.txt"), prompts.code_complete(text)
        half = half_of(int(number[1]) if number else position)
        golden = read_text(folder / f"{name}_ref.sv")
        solution = golden.replace("RefModule", "TopModule")
        yield (
            Problem(name, half, system, prompt, prompts.MAX_TOKENS, text.strip() + "\n", "TopModule"),
            Harness(read_text(folder / f"{name}_test.sv"), golden, header, solution),
        )


def _read_v1(data: Path, task: str) -> Iterator[tuple[Problem, Harness]]:
    kind = task.removeprefix("v1-").capitalize()
    root = data if (data / "data").is_dir() else data.resolve().parent
    tests = root / "data" / f"VerilogEval_{kind}.jsonl"
    if not data.is_dir() or not tests.is_file():
        return
    rows = read_rows(
        root / "descriptions" / f"VerilogDescription_{kind}.jsonl", "task_id", "detail_description"
    )
    descriptions = {row["task_id"]: row["detail_description"] for row in rows}
    for position, row in enumerate(read_rows(tests, "task_id", "prompt", "canonical_solution", "test"), 1):
        name, header = row["task_id"], row["prompt"]
        if name not in descriptions:
            raise CannotJudge(f"{root / 'descriptions'} does not describe {name}; {_advice(task)}")
        system, prompt = prompts.v1(descriptions[name], header)
        spec = f"{descriptions[name].strip()}\n\n{header}"
        yield (
            Problem(name, half_of(position), system, prompt, prompts.MAX_TOKENS, spec, "top_module"),
            Harness(row["test"], "", header, header + row["canonical_solution"]),
        )
