"""One candidate and what became of it."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any, Literal

__all__ = ["Attempt", "ranked"]

_VERDICTS = ("verified", "unverified", "failed")
# A design that fails a later check has passed the earlier ones.
_EARLY_CHECKS = ("interface", "lint", "safety")


@dataclass(frozen=True)
class Attempt:
    """Plain data, so that it can stand in a checkpoint."""

    number: int
    round: int
    kind: Literal["sample", "repair"]
    parent: int | None
    """The number of the attempt that it repairs."""
    prompt: str
    answer: str
    tokens: int
    answer_tokens: int
    code: str = ""
    verdict: str | None = None
    """None if it was dropped unfinished because another had been verified."""
    reason: str = ""
    failed_check: str | None = None
    progress: float = 0.0
    warnings: int = 0

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def ranked(attempts: Iterable[Attempt]) -> list[Attempt]:
    """Those that were judged, best first."""

    def shortfall(attempt: Attempt) -> tuple[float, ...]:
        stage = _EARLY_CHECKS.index(attempt.failed_check) if attempt.failed_check in _EARLY_CHECKS else -1
        verdict = _VERDICTS.index(attempt.verdict or "failed")
        return verdict, stage, -attempt.progress, attempt.warnings, attempt.answer_tokens, attempt.number

    return sorted((attempt for attempt in attempts if attempt.verdict), key=shortfall)
