"""One run of a testbench on one design, and what its output comes to."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from cass_verify.design import Design
from cass_verify.sandbox import Limits, Outcome
from cass_verify.source import Source
from cass_verify.testbench.messages import Setting
from cass_verify.testbench.probes import Observation
from cass_verify.verdict import CannotJudge

__all__ = ["Line", "Testbench", "Trial", "overrun", "require_data"]

_UNREAD = re.compile(r"^(?:ERROR|WARNING): (.*:\d+): \$readmem[hb]: Unable to open (.*) for reading", re.M)


class Line(NamedTuple):
    text: str
    setting: Setting = Setting.PLAIN
    time_ns: float | None = None
    severe: bool = False
    """From `$error`, a failed assertion or a logger's error level, whatever its words."""


@dataclass(frozen=True)
class Trial:
    rejection: Line | None
    compiled: bool = True
    summary: str = ""
    """How much was run, such as "1,200 ns"."""
    withheld: str = ""
    """What it prints for a design that passes, if it did not print that this time."""
    floating: tuple[str, ...] = ()
    """Its own signals that it compares, and that nothing seems to drive."""
    seconds: float = 0.0
    progress: float = 0.0
    observation: Observation | None = None
    warnings: tuple[str, ...] = ()
    log: str = field(default="", repr=False)
    vcd: str = field(default="", repr=False)


class Testbench(Protocol):
    @property
    def name(self) -> str: ...

    def run(self, design: Design, limits: Limits, trace: bool = False) -> Trial:
        """Raises `CannotJudge` where the fault is the testbench's."""
        ...

    def check_alone(self, shell: Design, beside: Sequence[Source]) -> None:
        """Raise `CannotJudge` for any fault that is the testbench's whatever the design.

        `shell` stands for the design; `beside` holds the user's packages and other modules.
        """
        ...

    def strict(self) -> "Testbench | None":
        """The same with comparisons that catch x and z, or None if it would be no different."""
        ...


def overrun(outcome: Outcome, limits: Limits) -> Line | None:
    """The rejection for a simulation that had to be stopped."""
    causes = {
        "time": f"did not end in {limits.seconds:g} s; if it is only slow, raise --timeout",
        "output": f"printed more than {limits.output_bytes >> 20} MB without ending",
        "memory": f"took more than {limits.memory_bytes >> 30} GB without ending",
    }
    return Line(f"the simulation hangs: it {causes[outcome.exceeded]}") if outcome.exceeded else None


def require_data(log: str, unopened: Sequence[tuple[str, str]] = ()) -> None:
    """A run without its data files says nothing about the design."""
    for where, name in [*_UNREAD.findall(log), *unopened]:
        raise CannotJudge(
            f"{where}: the data file {name} was not found; put it beside the file that names it"
        )
