"""From an answer to the files that it writes, by CVDP's own rule."""

import json
import re
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import Any

from cass_bench.cvdp.dataset import Task, is_verilog
from cass_bench.jsonl import read_rows
from cass_verify.verdict import CannotJudge

__all__ = ["as_answer", "design_files", "parse_answer", "read_official"]

_FENCE = "```"
_LANGUAGE = re.compile(r"\w+\n")
_CONTROL = dict.fromkeys([*range(0x20), 0x7F])


def parse_answer(task: Task, answer: str) -> dict[str, str]:
    """The answer's files. Any that the problem neither asks for nor gives as Verilog are dropped."""
    if len(task.outputs) == 1:
        block = _first_block(answer)
        return dict.fromkeys(task.outputs, answer.strip() if block is None else block)
    flat = answer.translate(_CONTROL)
    try:
        entries = json.loads(flat[flat.find("{") : flat.rfind("}") + 1])["code"]
        named = {str(PurePosixPath(name)): text for entry in entries for name, text in entry.items()}
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return {}
    return {
        name: text if (block := _first_block(text)) is None else block
        for name, text in named.items()
        if isinstance(text, str) and (name in task.outputs or (name in task.context and is_verilog(name)))
    }


def as_answer(task: Task, files: Mapping[str, str]) -> str:
    """An answer that writes these files."""
    if len(task.outputs) == 1:
        return f"{_FENCE}systemverilog\n{files.get(next(iter(task.outputs)), '')}{_FENCE}"
    return json.dumps({"code": [{name: text} for name, text in files.items()]})


def design_files(task: Task, code: str) -> dict[str, str]:
    """One text of whole modules as the problem's files: all in the first, and the others empty."""
    names = [name for name in task.outputs if is_verilog(name)]
    return dict.fromkeys(names, "") | dict.fromkeys(names[:1], code)


def read_official(path: Path, tasks: Mapping[str, Task]) -> dict[str, list[str]] | None:
    """Answers from lines of `{ID: {"output": {FILE: TEXT}}}`, or None if the file holds something else."""
    if not path.is_file():
        return None
    answers: dict[str, list[str]] = {}
    for record in read_rows(path):
        if not _is_official(record):
            if answers:
                shape = '{ID: {"output": {FILE: TEXT}}}'
                raise CannotJudge(f"{path} mixes two formats; write every line as {shape}")
            return None
        for name, entry in record.items():
            # An unknown id is kept, for the caller to report.
            answer = as_answer(tasks[name], entry["output"]) if name in tasks else ""
            answers.setdefault(name, []).append(answer)
    return answers or None


def _is_official(record: Any) -> bool:
    try:
        return all(isinstance(text, str) for entry in record.values() for text in entry["output"].values())
    except (AttributeError, LookupError, TypeError):
        return False


def _first_block(text: str) -> str | None:
    block, closed, _ = text.partition(_FENCE)[2].partition(_FENCE)
    if not closed:
        return None
    language = _LANGUAGE.match(block)
    return block[language.end() :] if language else block
