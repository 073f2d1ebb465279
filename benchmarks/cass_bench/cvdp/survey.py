"""Finding out what a harness is worth, by running it on stubs. The finding is cached."""

import contextlib
import json
import re
from dataclasses import asdict, dataclass

from cass_bench.benchmark import Score
from cass_bench.cvdp.answers import design_files
from cass_bench.cvdp.dataset import Task
from cass_bench.cvdp.harness import OFFICIAL_SECONDS, run_harness
from cass_bench.cvdp.prompts import stated_interface
from cass_bench.cvdp.stub import stub
from cass_verify.toolchain import Toolchain

__all__ = ["Survey", "survey"]

_VERSION = 1
_STUBS = ("are held at 0", "are held at 1", "only flip every 16 cycles")
# For one simulation. A harness that waits for ever on a stub rejects it, and need not take 600 s to do so.
_CPU_SECONDS = 5.0
# One that asserts nothing may be merely long, and is the likeliest to pass.
_PATIENT_CPU_SECONDS = 120.0
_ASSERTS = re.compile(r"^\s*(assert|raise)\b", re.M)
# What Python raises when a signal has another shape than the harness expects.
_MISFIT = re.compile(r"(Attribute|Index|Key|Overflow|Runtime|Type|UnboundLocal|Value)Error")


@dataclass(frozen=True)
class Survey:
    failures: list[str]
    """The class of failure for each stub that was run. An empty one is a pass, and ends the list."""
    details: list[str]

    @property
    def passed(self) -> str | None:
        """What the outputs do in the stub that passed, if one did."""
        return _STUBS[self.failures.index("")] if "" in self.failures else None

    @property
    def rejects_all(self) -> bool:
        """A stub that does not fit the harness shows nothing about it."""
        fits = not any(map(_MISFIT.match, self.details))
        return fits and all(failure in ("test", "limit") for failure in self.failures)


def survey(task: Task, toolchain: Toolchain) -> Survey:
    """Raises `CannotRun`, which is never cached, since the cause may be this machine's."""
    path = toolchain.cache / "benchmarks" / f"cvdp-stubs-v{_VERSION}" / f"{task.digest}.json"
    with contextlib.suppress(OSError, ValueError, TypeError):
        return Survey(**json.loads(path.read_text()))
    interface = stated_interface(task)

    def run(code: str, cpu_seconds: float = _CPU_SECONDS) -> Score:
        return run_harness(task, design_files(task, code), toolchain, OFFICIAL_SECONDS, cpu_seconds)

    scores = [run(stub(task, interface, 0))]
    if not scores[-1].passed:
        scores.append(run(stub(task, interface, 1)))
    if not scores[-1].passed and any(score.failure == "limit" for score in scores):
        # Outputs that move end most waits, so the harness gets as far as its checks.
        asserts = any(map(_ASSERTS.search, task.harness.values()))
        limit = _CPU_SECONDS if asserts else _PATIENT_CPU_SECONDS
        scores.append(run(stub(task, interface, 0, restless=True), limit))
    found = Survey([score.failure for score in scores], [score.detail for score in scores])
    # A cache that cannot be written costs only time.
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(asdict(found)))
    return found
