"""A search from near misses, one small edit at a time, for a design that the oracles accept."""

import itertools
import math
import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from cass_agent.fixing.draft import hunks
from cass_agent.fixing.variations import variations
from cass_agent.plan import Plan
from cass_verify.verdict import Result, Verdict

__all__ = ["MAX_EDITS", "Found", "search"]

MAX_EDITS = 3
"""More edits are more ways to fit a weak oracle and not the spec."""

_AT_ONCE = 8
_SECONDS_A_TRY = 0.1  # on average, so that a slow oracle gets fewer tries
# In units of the log of the share of checks failed: halving that share earns a design 35 more tries.
_TRY_COST, _EDIT_COST = 0.02, 0.1
# One for all runs, so that simulations are never more than the cores, and their times mean something.
_SIMULATORS = ThreadPoolExecutor(min(os.cpu_count() or 1, _AT_ONCE))


@dataclass(frozen=True)
class Found:
    start: str
    code: str


@dataclass
class _Lead:
    start: str
    edits: int
    promise: float
    untried: Iterator[str]
    tried: int = 0


def _promise(result: Result) -> float:
    return -math.log(1.0001 - result.failure.progress) if result.failure and result.misbehaves else -math.inf


def search(
    starts: Mapping[str, Result],
    others: Sequence[str],
    plan: Plan,
    judge: Callable[[str], Result],
    goal: Verdict,
    tries: int,
    seen: set[str],
    stopped: Callable[[], bool] = lambda: False,
) -> Found | None:
    """Best first, from the designs in `starts`, for one with the verdict `goal` or better.

    `others` are candidates to take parts from. `seen` holds what has been simulated, and is added to.
    """

    def is_new(code: str) -> bool:
        count = len(seen)
        seen.add("".join(code.split()))
        return len(seen) > count

    def lead(start: str, code: str, result: Result, edits: int) -> _Lead:
        mismatch = result.failure.mismatch if result.failure else None
        near = variations(
            code, plan, [o for o in others if o != start], mismatch.signal if mismatch else None
        )
        return _Lead(start, edits, _promise(result), filter(is_new, near))

    def timed(code: str) -> tuple[Result, float]:
        began = time.monotonic()
        return judge(code), time.monotonic() - began

    seen.update("".join(code.split()) for code in (*starts, *others))
    leads = [lead(code, code, result, 0) for code, result in starts.items()]
    seconds = tries * _SECONDS_A_TRY
    while leads and tries > 0 and seconds > 0 and not stopped():
        best = max(leads, key=lambda each: each.promise - _TRY_COST * each.tried - _EDIT_COST * each.edits)
        if not (codes := list(itertools.islice(best.untried, min(tries, _AT_ONCE)))):
            leads.remove(best)
        best.tried, tries = best.tried + len(codes), tries - len(codes)
        for code, (result, took) in zip(codes, list(_SIMULATORS.map(timed, codes)), strict=True):
            seconds -= took
            if result.verdict in (Verdict.VERIFIED, goal):
                return Found(best.start, _fewest_edits(best.start, code, judge) if best.edits else code)
            if best.edits + 1 < MAX_EDITS and _promise(result) > best.promise:
                leads.append(lead(best.start, code, result, best.edits + 1))
    return None


def _fewest_edits(start: str, code: str, judge: Callable[[str], Result]) -> str:
    """An edit that only seemed to help is undone."""
    verdict = judge(code).verdict
    for index, old, new in reversed(list(hunks(start, code))):
        lines = code.splitlines(keepends=True)
        lines[index : index + len(new)] = old
        if (undone := "".join(lines)) != start and judge(undone).verdict == verdict:
            code = undone
    return code
