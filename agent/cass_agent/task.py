"""What the workflow is given, and what it returns."""

from dataclasses import dataclass, field
from pathlib import Path

from cass_agent.attempt import Attempt
from cass_verify.job import Oracles
from cass_verify.verdict import CannotJudge, Result

__all__ = ["MAX_CANDIDATES", "Budget", "Solution", "Task"]

MAX_CANDIDATES = 256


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

    def __post_init__(self) -> None:
        if not 1 <= self.candidates <= MAX_CANDIDATES:
            raise CannotJudge(f"--candidates is {self.candidates}; give 1 to {MAX_CANDIDATES}")
        for option, value in (("--rounds", self.rounds), ("--max-tokens", self.max_tokens)):
            if value < 1:
                raise CannotJudge(f"{option} is {value}; give 1 or more")


@dataclass(frozen=True)
class Solution:
    code: str | None
    """The best candidate, whatever its verdict."""
    result: Result
    candidates: int
    tokens: int
    seconds: float
    attempts: tuple[Attempt, ...] = field(default=(), repr=False)
