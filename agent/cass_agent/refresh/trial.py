"""The rule by which a challenger is promoted."""

from collections.abc import Mapping, Sequence
from typing import Any

from cass_agent.profiles import Decision
from cass_steering.scores import Results, compare

__all__ = ["RISK", "against", "is_behind", "threshold"]

RISK = 0.05
"""That challengers no better than the active profile ever replace it, however many try."""


def threshold(history: Sequence[Decision], specs: int) -> float | None:
    """The p-value to reach, or None if winning half of so few specs could not reach it. That is no look.

    The k-th look since the last promotion spends RISK / (k (k + 1)). Those sum to RISK, so the bound holds
    though the looks share specs.
    """
    look = 1
    for decision in history:
        look = look + ("threshold" in decision.evidence) if decision.outcome == "kept" else 1
    spent = RISK / (look * (look + 1))
    return spent if 0.5 ** (specs // 2) <= spent else None


def against(active: Results, challenger: Results) -> dict[str, Any]:
    """As JSON. `solved` counts each spec's first answer, which is greedy, and `right` counts all.

    `p_value` is one-sided: the chance of so many more right answers without being better.
    """
    comparison = compare(active, challenger)
    return {
        "tasks": comparison.problems,
        "solved": sum(answers[0] for answers in challenger.values()),
        "solved_by_rival": sum(answers[0] for answers in active.values()),
        "answers": sum(map(len, challenger.values())),
        "right": sum(map(sum, challenger.values())),
        "right_by_rival": sum(map(sum, active.values())),
        "p_value": comparison.p_value / 2 if comparison.difference > 0 else 1.0,
    }


def is_behind(score: Mapping[str, Any]) -> bool:
    """Of what `against` returns."""
    return bool(score["solved"] < score["solved_by_rival"] or score["right"] < score["right_by_rival"])
