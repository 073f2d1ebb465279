"""Refusing an answer that could act on the machine or on the harness, before the harness sees it."""

import re
from collections.abc import Mapping
from pathlib import Path

from cass_bench.benchmark import Score
from cass_bench.cvdp.dataset import Task, is_verilog
from cass_verify import sandbox
from cass_verify.design import Design
from cass_verify.preprocess import File, preprocess
from cass_verify.safety import unsafe
from cass_verify.settings import Settings
from cass_verify.toolchain import ICARUS_13
from cass_verify.verdict import CannotJudge

__all__ = ["screen"]

_ENDINGS = re.compile(r"\$(fatal|finish|stop)\b")


def screen(task: Task, files: Mapping[str, str], settings: Settings) -> Score | None:
    """The failing score of an answer that may not be run. Unlike the agent's code, an answer may print."""
    names = [name for name in files if is_verilog(name)]
    if not names:
        return None
    with sandbox.scratch() as folder:
        known = {name: text for name, text in {**task.context, **files}.items() if is_verilog(name)}
        for name, text in known.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text, "utf-8", errors="replace")
        # The harness gets the answer as it was written, so it is Icarus that must say what it holds.
        iverilog = settings.toolchain.bin(ICARUS_13) / "iverilog"
        options = ["-E", "-g2012", "-grelative-include", "-Minclude=included", "-o", "expanded"]
        limits = sandbox.Limits(cpu_seconds=5, memory_bytes=256 << 20, file_bytes=16 << 20)
        outcome = sandbox.run([iverilog, *options, *(f"./{name}" for name in names)], folder, limits)
        if not outcome.ok:
            cause = outcome.output.strip().partition("\n")[0][:300] or "its macros expand without end"
            return Score(False, "compile", cause, log=outcome.output[:10_000])
        included = (folder / "included").read_text(errors="replace").splitlines()
        if not {(folder / name).resolve() for name in included} <= {folder / name for name in known}:
            return Score(False, "unsafe", "it includes a file that is not the problem's")
        expanded = (folder / "expanded").read_text(errors="replace")
    # Specs ask for checks that end in $fatal, and cocotb fails a simulation that ends early.
    # A Verilog testbench might take it for success.
    if not any(map(is_verilog, task.harness)):
        expanded = _ENDINGS.sub("$error", expanded)
    given = [File(Path(name), text, trusted=False) for name, text in known.items() if name not in files]
    try:
        sources = preprocess([File(Path(names[0]), expanded, trusted=False), *given], settings)
    except CannotJudge as error:
        return Score(False, "compile", str(error))
    breaches = [line for line in unsafe(Design(sources, top="")) if line.startswith(f"{names[0]}:")]
    if breaches and sources[0].syntax_errors:
        return Score(False, "compile", sources[0].syntax_errors[0], log="\n".join(breaches))
    return Score(False, "unsafe", breaches[0], log="\n".join(breaches)) if breaches else None
