"""What a check finds, and how findings add up to a verdict."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Literal

__all__ = ["EARLY_CHECKS", "CannotJudge", "Check", "Mismatch", "Result", "Verdict", "conclude"]

EARLY_CHECKS = ("interface", "lint", "safety")
"""Those that need no oracle."""


class CannotJudge(Exception):
    """The job cannot be judged. The message is one line: the cause, then the fix."""


class Verdict(StrEnum):
    VERIFIED = "verified"
    FAILED = "failed"
    ERROR = "error"
    UNVERIFIED = "unverified"

    @property
    def exit_code(self) -> int:
        return list(Verdict).index(self)


@dataclass(frozen=True)
class Mismatch:
    """The first point at which an oracle disagreed. A testbench may give no more than the time."""

    time_ns: float
    signal: str | None = None
    expected: str | None = None
    actual: str | None = None
    inputs: Mapping[str, str] = field(default_factory=dict)
    outputs: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Check:
    name: str
    status: Literal["pass", "fail", "skip"]
    detail: str = ""
    warnings: tuple[str, ...] = ()
    vouches: bool = False
    """It passed, and it is an oracle that was shown able to fail."""
    mismatch: Mismatch | None = None
    progress: float = 0.0
    """On a failure, from 0 to 1: how close the design came. It ranks candidates, and nothing else."""
    log: str = field(default="", repr=False)
    vcd: str = field(default="", repr=False)
    """The design's ports around a failure. A signal named `<port>_expected` is the oracle's value."""
    files: Mapping[str, str] = field(default_factory=dict, repr=False)
    """Files for the user to keep, by name."""
    data: Mapping[str, Any] = field(default_factory=dict, repr=False)
    """Further keys for this check's JSON."""

    def to_json(self) -> dict[str, Any]:
        fields: dict[str, Any] = {"name": self.name, "status": self.status, "detail": self.detail}
        if self.warnings:
            fields["warnings"] = list(self.warnings)
        if self.mismatch:
            fields["mismatch"] = dict(vars(self.mismatch))
        return fields | dict(self.data)


@dataclass(frozen=True)
class Result:
    verdict: Verdict
    reason: str
    top: str | None = None
    design: str | None = None
    """The design's path, where it is in a file."""
    checks: tuple[Check, ...] = ()
    code: str = field(default="", repr=False)
    notes: tuple[str, ...] = ()
    """What the user should know of how the design came about. None of it bears on the verdict."""

    @property
    def warnings(self) -> tuple[str, ...]:
        return tuple(warning for check in self.checks for warning in check.warnings)

    @property
    def failure(self) -> Check | None:
        return next((check for check in self.checks if check.status == "fail"), None)

    @property
    def misbehaves(self) -> bool:
        """It compiles, and an oracle rejected it."""
        return self.failure is not None and self.failure.name not in EARLY_CHECKS

    def to_json(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict.value,
            "top": self.top,
            "design": self.design,
            "reason": self.reason,
            "checks": [check.to_json() for check in self.checks],
        }


def conclude(checks: Sequence[Check], oracles: Sequence[Check]) -> tuple[Verdict, str]:
    """The verdict and its reason, from the checks on the design alone and those by oracles."""
    for check in (*checks, *oracles):
        if check.status == "fail":
            return Verdict.FAILED, check.detail
    if vouching := [check.detail for check in oracles if check.vouches]:
        return Verdict.VERIFIED, "; ".join(vouching)
    if oracles:
        return Verdict.UNVERIFIED, "; ".join(check.detail for check in oracles)
    return (
        Verdict.UNVERIFIED,
        "it compiles, but no oracle checked it; give a testbench, a reference or a complete table",
    )
