"""The seam between a benchmark and whatever runs it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Protocol

from cass_verify.settings import Settings

if TYPE_CHECKING:
    from cass_verify.checker import Oracles

__all__ = ["Benchmark", "Caveat", "Half", "Problem", "Score", "half_of"]

Half = Literal["odd", "even"]


def half_of(number: int) -> Half:
    """The half for a problem's own number or, where it has none, its 1-based position in the whole set."""
    return "odd" if number % 2 else "even"


@dataclass(frozen=True)
class Problem:
    """All that a model may see of a problem. Its testbench and reference stay with the benchmark."""

    id: str
    half: Half
    system: str = field(repr=False)
    prompt: str = field(repr=False)
    """With `system`, the benchmark's own prompt, for the methods that answer once."""
    max_tokens: int
    """The longest answer to that prompt."""
    spec: str = field(repr=False)
    """The problem as a user would hand it to the agent, with nothing about the form of the answer."""
    top: str | None = None
    given: Mapping[str, str] = field(default_factory=dict, repr=False)
    """Verilog that comes with the problem and that the agent's design may use, by file name."""


@dataclass(frozen=True)
class Score:
    """What the benchmark's own rule makes of one answer."""

    passed: bool
    failure: str = ""
    """The class of failure, a key of `Benchmark.failures`. Empty for a pass."""
    detail: str = ""
    """One line on why."""
    code: str = field(default="", repr=False)
    """What was taken from the answer and run."""
    log: str = field(default="", repr=False)


@dataclass(frozen=True)
class Caveat:
    """Something wrong with a problem itself. Reports list it by name; the problem stays in the total."""

    kind: Literal["cannot-run", "passes-a-stub", "flawed"]
    """`cannot-run` is never put to a model and never passes. A second score leaves out `passes-a-stub`."""
    reason: str


class Benchmark(Protocol):
    """Problems and the rule that scores them.

    It holds its data in memory and can be pickled, since Ray's workers may be on other machines.
    Methods that take `Settings` are called from several threads at once. They raise `CannotJudge` only
    where the run has to stop, as for a missing tool: a bad answer is a `Score`.
    """

    @property
    def name(self) -> str:
        """`verilogeval`, `cvdp` or `folder`."""
        ...

    @property
    def variant(self) -> str:
        """Which task, file or suite of it, for the report's title."""
        ...

    @property
    def digest(self) -> str:
        """A hash of all its data, so that a run is not resumed on other data."""
        ...

    @property
    def problems(self) -> Sequence[Problem]: ...

    @property
    def failures(self) -> Mapping[str, str]:
        """Each class of failure, with a few words on what it means."""
        ...

    def prepare(self, settings: Settings) -> Sequence[str]:
        """Fetch the tools that scoring needs. Returns lines for the report: versions, containment."""
        ...

    def caveat(self, problem: Problem, settings: Settings) -> Caveat | None:
        """It may simulate. A run asks once for each problem, and keeps the answer."""
        ...

    def score(self, problem: Problem, answer: str, settings: Settings) -> Score:
        """Score a raw answer to `problem.prompt`. Bare and fenced code are answers too."""
        ...

    def score_design(self, problem: Problem, code: str, settings: Settings) -> Score:
        """Score the agent's design: whole modules, with nothing around them."""
        ...

    def reference(self, problem: Problem) -> str | None:
        """The published solution, as an answer for `score`, if there is one."""
        ...

    def read_answers(self, path: Path) -> Mapping[str, Sequence[str]] | None:
        """Answers in the benchmark's own format, by problem id, or None if `path` is not in that format."""
        ...

    def oracles(self, problem: Problem, folder: Path, settings: Settings) -> "Oracles":
        """The problem's testbench as a user's oracle, with any files written to the empty `folder`.

        Only the method `agent` asks for it. The spec is added by the caller.
        """
        ...
