"""From an answer's files to its score."""

from collections.abc import Mapping
from dataclasses import replace

from cass_bench.benchmark import Score
from cass_bench.cvdp.compose import CannotRun, services
from cass_bench.cvdp.dataset import Task
from cass_bench.cvdp.harness import run_harness
from cass_bench.cvdp.screening import screen
from cass_verify.settings import Settings

__all__ = ["judge"]

MAX_ANSWER_CHARACTERS = 1 << 20


def judge(task: Task, files: Mapping[str, str], settings: Settings, seconds: float) -> Score:
    code = "\n".join(text if len(files) == 1 else f"// {name}\n{text}" for name, text in files.items())
    try:
        services(task)
        if not any(text.strip() for text in files.values()):
            return Score(False, "no-code", f"the answer gives no text for {', '.join(task.outputs)}")
        if len(code) > MAX_ANSWER_CHARACTERS:
            return Score(False, "limit", f"the answer is longer than {MAX_ANSWER_CHARACTERS:,} characters")
        score = screen(task, files, settings) or run_harness(task, files, settings.toolchain, seconds)
    except CannotRun as error:
        score = Score(False, "cannot-run", str(error))
    return replace(score, code=code)
