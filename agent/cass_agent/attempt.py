"""One candidate and what became of it."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal

from cass_verify.verdict import EARLY_CHECKS, Result

__all__ = ["DOUBT", "VERDICTS", "Attempt", "Kind", "ranked"]

Kind = Literal["sample", "repair", "table", "search"]

VERDICTS = ("verified", "unverified", "failed")
"""That a candidate can have, best first."""

DOUBT = 4
"""A design with a mark against it needs this many times the votes of one with none."""


@dataclass(frozen=True)
class Attempt:
    """Plain data, so that it can stand in a checkpoint."""

    number: int
    round: int
    kind: Kind
    parent: int | None
    """The number of the attempt that it repairs, or that the search began from."""
    prompt: str = ""
    answer: str = ""
    tokens: int = 0
    answer_tokens: int = 0
    code: str = ""
    verdict: str | None = None
    """None if it was dropped unfinished because another had been verified."""
    reason: str = ""
    failed_check: str | None = None
    progress: float = 0.0
    warnings: int = 0
    mends: list[str] = field(default_factory=list)
    """What was put right in the answer, of the faults that lint can name."""
    edits: list[str] = field(default_factory=list)
    """How the search changed its parent."""
    logprob: float = 0.0
    model: str | None = None

    def judged(self, result: Result) -> "Attempt":
        failure = result.failure
        return replace(
            self,
            verdict=result.verdict.value,
            reason=result.reason,
            failed_check=failure.name if failure else None,
            progress=failure.progress if failure else 0.0,
            warnings=len(result.warnings),
        )

    @property
    def misbehaves(self) -> bool:
        """It compiles, and an oracle rejected it."""
        return self.failed_check not in (None, *EARLY_CHECKS)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def ranked(attempts: Iterable[Attempt], support: Mapping[str, float] | None = None) -> list[Attempt]:
    """Those that were judged, best first. `support` is, by code, how far other candidates agree with one."""

    def shortfall(attempt: Attempt) -> tuple[float, ...]:
        # A design that fails a later check has passed the earlier ones.
        stage = EARLY_CHECKS.index(attempt.failed_check) if attempt.failed_check in EARLY_CHECKS else -1
        verdict = VERDICTS.index(attempt.verdict or "failed")
        agreement = (support or {}).get(attempt.code, 0) / (DOUBT if attempt.warnings else 1)
        costs = attempt.warnings, len(attempt.edits), -attempt.logprob, attempt.answer_tokens
        return verdict, stage, -attempt.progress, -agreement, *costs, attempt.number

    return sorted((attempt for attempt in attempts if attempt.verdict), key=shortfall)
