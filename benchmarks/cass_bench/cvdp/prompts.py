"""A task as a model sees it. Nothing here reads the harness or the solution."""

import functools
import tomllib
from importlib import resources
from pathlib import PurePosixPath
from typing import Any

from cass_bench.benchmark import Problem, half_of
from cass_bench.cvdp.dataset import Task, is_verilog
from cass_verify.interface import Interface
from cass_verify.verdict import CannotJudge

__all__ = ["pose", "stated_interface"]

# CVDP sets no limit. An answer that rewrites given files gets room for them on top.
_ANSWER_TOKENS = 2048
_CHARACTERS_PER_TOKEN = 3


def pose(task: Task, position: int) -> Problem:
    words = _official()
    system = words["system"].format(guidance=words["guidance"].get(str(task.category), ""))
    prompt = "".join(words["context"].format(name=name, text=text) for name, text in task.context.items())
    prompt += words["request"].format(prompt=task.prompt)
    if len(task.outputs) == 1:
        prompt += words["one_file"].format(name=next(iter(task.outputs)))
    else:
        system += words["schema"]
        prompt += words["several_files"].format(names=list(task.outputs))
    given = {n: text for n, text in task.context.items() if is_verilog(n) and n not in task.outputs}
    quoted = (
        f"\n\nThe file `{n}`:\n\n```\n{text}\n```" for n, text in task.context.items() if n not in given
    )
    rewritten = sum(len(task.context.get(name, "")) for name in task.outputs)
    max_tokens = _ANSWER_TOKENS + rewritten // _CHARACTERS_PER_TOKEN
    spec = task.prompt + "".join(quoted)
    return Problem(task.id, half_of(position), system, prompt, max_tokens, spec, _top(task), given)


def stated_interface(task: Task) -> Interface:
    from cass_verify.spec import read_spec

    try:
        return read_spec(task.prompt).interface
    except CannotJudge:
        return Interface()


def _top(task: Task) -> str | None:
    """The module that the prompt names or, failing that, the first output file's name."""
    stem = next((PurePosixPath(name).stem for name in task.outputs if is_verilog(name)), "")
    return stated_interface(task).name or (stem if stem.isidentifier() else None)


@functools.cache
def _official() -> dict[str, Any]:
    return tomllib.loads(resources.files("cass_bench.cvdp").joinpath("prompts.toml").read_text())
