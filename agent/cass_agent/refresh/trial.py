"""The rule by which a challenger is promoted."""

from collections.abc import Sequence
from typing import Any

from cass_agent.profiles import Decision
from cass_steering.scores import Results, compare

__all__ = ["RISK", "against", "threshold"]

RISK = 0.05
"""That challengers no better than the active profile ever replace it, however many try."""


def threshold(history: Sequence[Decision], challengers: int, specs: int) -> float | None:
    """The p-value to reach, or None if so few specs could not. A trial that cannot be won is no look.

    The k-th look since the last promotion spends RISK / (k (k + 1)). Those sum to RISK, so the bound holds
    though the looks share specs.
    """
    look = 1
    for decision in history:
        look = look + ("threshold" in decision.evidence) if decision.outcome == "kept" else 1
    spent = RISK / (look * (look + 1)) / challengers
    return spent if 0.5**specs <= spent else None


def against(active: Results, challenger: Results) -> dict[str, Any]:
    """As JSON. `p_value` is one-sided: the chance of doing this well without being better."""
    comparison = compare(active, challenger)
    return {
        "tasks": comparison.problems,
        "solved": sum(map(any, challenger.values())),
        "solved_by_rival": sum(map(any, active.values())),
        "fixed": len(comparison.fixed),
        "broken": len(comparison.broken),
        "p_value": comparison.p_value / 2 if comparison.difference > 0 else 1.0,
    }
