"""What the workflow is given, and what it returns."""

from dataclasses import dataclass, field
from pathlib import Path

from cass_agent.attempt import Attempt
from cass_verify.job import Oracles
from cass_verify.verdict import CannotJudge, Result

__all__ = ["MAX_CANDIDATES", "PARTS", "Budget", "Solution", "Task", "TooLong"]

MAX_CANDIDATES = 256
PARTS = ("tables", "mending", "repair", "retrieval")
"""Of the workflow, that can be turned off."""


class TooLong(CannotJudge):
    """The spec leaves this model no room to answer."""


@dataclass(frozen=True)
class Task:
    spec: str
    oracles: Oracles = field(default_factory=Oracles)
    """The spec is always one of them, whether or not it is named here."""
    given: tuple[Path, ...] = ()
    """The user's own modules and packages."""
    top: str | None = None


@dataclass(frozen=True)
class Budget:
    candidates: int = 8
    """In one round."""
    rounds: int = 6
    max_tokens: int = 12_000
    """Prompts and answers of all candidates together."""
    seed: int = 0
    edits: int = 300
    """Small edits of near misses to simulate after each round."""
    thinking: int = 0
    """Tokens that a reasoning model may think for, in each candidate."""
    without: list[str] = field(default_factory=list)

    def uses(self, part: str) -> bool:
        return part not in self.without

    def __post_init__(self) -> None:
        if not 1 <= self.candidates <= MAX_CANDIDATES:
            raise CannotJudge(f"--candidates is {self.candidates}; give 1 to {MAX_CANDIDATES}")
        for option, value in (("--rounds", self.rounds), ("--max-tokens", self.max_tokens)):
            if value < 1:
                raise CannotJudge(f"{option} is {value}; give 1 or more")
        for option, value in (("--edits", self.edits), ("--thinking", self.thinking)):
            if value < 0:
                raise CannotJudge(f"{option} is {value}; give 0 or more")
        if unknown := [part for part in self.without if part not in PARTS]:
            raise CannotJudge(f"--without is {unknown[0]}; the parts are {', '.join(PARTS)}")


@dataclass(frozen=True)
class Solution:
    best: Attempt | None
    """Whatever its verdict."""
    result: Result
    candidates: int
    tokens: int
    seconds: float
    attempts: tuple[Attempt, ...] = field(default=(), repr=False)

    @property
    def code(self) -> str | None:
        return self.best.code if self.best else None
