"""Running a problem's own harness on some files, and telling whose fault a failure is."""

import re
from collections.abc import Mapping
from pathlib import Path

from cass_bench.benchmark import Score
from cass_bench.cvdp.compose import CannotRun, services
from cass_bench.cvdp.dataset import Task
from cass_bench.cvdp.workspace import Workspace
from cass_verify import sandbox
from cass_verify.toolchain import Toolchain

__all__ = ["FAILURES", "OFFICIAL_SECONDS", "run_harness"]

OFFICIAL_SECONDS = 600.0

FAILURES = {
    "no-code": "the answer holds none of the files asked for",
    "unsafe": "the design writes files, runs commands or reaches into the harness",
    "compile": "the design does not compile",
    "interface": "the design lacks a module, parameter or signal that the harness names",
    "test": "a test, lint or synthesis check of the harness fails",
    "limit": "the harness ran out of time, memory or output",
    "cannot-run": "the harness cannot run here; the design is not at fault",
}

_KEPT_CHARACTERS = 40_000
_PYTEST_BROKEN = {3: "pytest failed in itself", 4: "pytest refused its options", 5: "pytest found no test"}
# Python's and the shell's words for what is missing from the machine, and never from a design.
_LACKING = re.compile(
    r"^(?:E|\s)\s*((?:ModuleNotFound|Import)Error: .*)|^((?:ModuleNotFound|Import)Error: .*)"
    r"|^\S*sh: (?:\d+: |line \d+: )?(\S+: (?:command )?not found)$"
    r"|^E +(FileNotFoundError: .*: '[\w-]+')$"
    r"|(Unable to find libpython|Read-only file system|No space left on device|^bwrap: .*)"
    r"|^_+ (ERROR collecting \S+)",
    re.M,
)
_EVIDENCE = {
    "interface": r"(Unable to find the root module .*|parameter `\w+` not found in .*"
    r"|\S+ contains no child object named .*)",
    "compile": r"^(\S+:\d+: (?:syntax error|error|sorry).*)",
    "test": r"^(%(?:Warning|Error).*)|^ *(\w+(?:Error|Failure|Exception)\b(?::.*|$))",
}


def run_harness(
    task: Task,
    files: Mapping[str, str],
    toolchain: Toolchain,
    seconds: float,
    cpu_seconds: float | None = None,
) -> Score:
    """A pass if every service exits 0 within `seconds`. Raises `CannotRun` if the files are not to blame.

    `cpu_seconds` limits each process, such as one simulation.
    """
    log = ""
    for service in services(task):
        with sandbox.scratch() as root:
            workspace = Workspace(root, service)
            workspace.fill(task, files, toolchain)
            outcome = workspace.run(sandbox.Limits(seconds, cpu_seconds))
            output = _shortened(outcome.output) + ("" if outcome.ok else _tool_logs(workspace.rundir))
            output = output.replace(f"{workspace.code}/", "")
        log += f"== service {service.name}: exit {outcome.code} ==\n{output}\n"
        if not outcome.ok:
            return Score(False, *_failure(outcome, output, seconds), log=log)
    return Score(True, detail="every service of the harness exited 0", log=log)


def _failure(outcome: sandbox.Outcome, output: str, seconds: float) -> tuple[str, str]:
    if outcome.exceeded == "time":
        official = "" if seconds == OFFICIAL_SECONDS else f" (CVDP allows {OFFICIAL_SECONDS:g} s)"
        return "limit", f"the harness did not end within {seconds:g} s{official}"
    if outcome.exceeded:
        return "limit", f"the harness exceeded its limit on {outcome.exceeded}"
    if lacking := _LACKING.search(output):
        raise CannotRun(f"its harness does not work here: {_line(lacking)}")
    if outcome.code in _PYTEST_BROKEN and "pytest" in output:
        raise CannotRun(f"its harness does not work here: {_PYTEST_BROKEN[outcome.code]}")
    # As cocotb's runner reports a death by SIGXCPU or SIGXFSZ.
    if re.search(r"died with <Signals\.SIGX(CPU|FSZ)|failed: -2[45]\b", output):
        return "limit", "a simulation exceeded its limit on time or file size"
    for failure, pattern in _EVIDENCE.items():
        if evidence := re.search(pattern, output, re.M):
            return failure, _line(evidence)
    summary = re.search(r"^E +(\S.*)", output, re.M)
    failure = "compile" if "Command '['iverilog'" in output else "test"
    return failure, _line(summary) if summary else f"the harness exited {outcome.code}"


def _line(found: re.Match[str]) -> str:
    return found[found.lastindex or 0].strip()[:300]


def _tool_logs(rundir: Path) -> str:
    """Most harnesses send the compiler's messages to a file."""
    logs = [path for path in sorted(rundir.rglob("*.log")) if path.is_file() and not path.is_symlink()]
    return "".join(f"\n== {p.name} ==\n{_shortened(p.read_text(errors='replace'))}" for p in logs[:8])


def _shortened(text: str) -> str:
    half = _KEPT_CHARACTERS // 2
    return text if len(text) <= _KEPT_CHARACTERS else f"{text[:half]}\n[...]\n{text[-half:]}"
