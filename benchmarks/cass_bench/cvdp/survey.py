"""Finding out what a harness is worth, by running it on stubs. The finding is cached."""

import contextlib
import hashlib
import json
import re
from dataclasses import asdict, dataclass

from cass_bench.cvdp.answers import design_files
from cass_bench.cvdp.dataset import Task
from cass_bench.cvdp.harness import OFFICIAL_SECONDS, run_harness
from cass_bench.cvdp.prompts import stated_interface
from cass_bench.cvdp.stub import stub
from cass_verify.toolchain import Toolchain

__all__ = ["Survey", "survey"]

_VERSION = 1
# For one simulation. A harness that waits for ever on a stub rejects it, and need not take 600 s to do so.
_CPU_SECONDS = 5.0
# One that asserts nothing may be merely long, and is the likeliest to pass, so it gets a second try.
_PATIENT_CPU_SECONDS = 120.0
_ASSERTS = re.compile(r"^\s*(assert|raise)\b", re.M)
# What Python raises when a signal has another shape than the harness expects.
_MISFIT = re.compile(r"(Attribute|Index|Key|Overflow|Runtime|Type|Value)Error")


@dataclass(frozen=True)
class Survey:
    failures: list[str]
    """The class of failure for the stub at 0, then at 1. An empty one is a pass, and ends the list."""
    details: list[str]

    @property
    def passed_level(self) -> int | None:
        return self.failures.index("") if "" in self.failures else None

    @property
    def rejects_both(self) -> bool:
        """A stub that does not fit the harness shows nothing about it."""
        fits = not any(map(_MISFIT.match, self.details))
        return fits and all(failure in ("test", "limit") for failure in self.failures)


def survey(task: Task, toolchain: Toolchain) -> Survey:
    """Raises `CannotRun`, which is never cached, since the cause may be this machine's."""
    interface = stated_interface(task)
    stubs = [stub(task, interface, level) for level in (0, 1)]
    key = hashlib.sha256(json.dumps([task.digest, stubs]).encode()).hexdigest()
    path = toolchain.cache / "benchmarks" / f"cvdp-stubs-v{_VERSION}" / f"{key}.json"
    with contextlib.suppress(OSError, ValueError, TypeError):
        return Survey(**json.loads(path.read_text()))
    found = _run(task, stubs, toolchain, _CPU_SECONDS)
    hung = found.passed_level is None and "limit" in found.failures
    if hung and not any(map(_ASSERTS.search, task.harness.values())):
        found = _run(task, stubs, toolchain, _PATIENT_CPU_SECONDS)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(asdict(found)))
    return found


def _run(task: Task, stubs: list[str], toolchain: Toolchain, cpu_seconds: float) -> Survey:
    scores = []
    for code in stubs:
        scores.append(run_harness(task, design_files(task, code), toolchain, OFFICIAL_SECONDS, cpu_seconds))
        if scores[-1].passed:
            break
    return Survey([score.failure for score in scores], [score.detail for score in scores])
