"""When a refit is due, and which specs it takes. None of this needs a model."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from cass_agent.profiles import Profiles
from cass_agent.samples import StoredSpec
from cass_agent.store import Store

__all__ = ["DUE", "MAX_FITTED", "MAX_TRIED", "Selection", "is_due", "select"]

DUE = 12
"""Newly solved specs, not counting those that are held out."""
MAX_FITTED = MAX_TRIED = 64


@dataclass(frozen=True)
class Selection:
    new: int
    fitted: Sequence[StoredSpec]
    tried: Sequence[StoredSpec]
    through: int


def select(store: Store, model: str, learned: Collection[str] = (), force: bool = False) -> Selection:
    """The new specs, and at most as many older ones that the active profile has not `learned`.

    So a refit costs in step with what is new, and a challenger that lost still passes on some of its specs.
    """
    since = next((decision.through for decision in reversed(Profiles(store.home).decisions(model))), 0)
    specs = store.samples.specs()
    unlearned = [spec for spec in specs if spec.digest not in learned]
    solved = [spec for spec in unlearned if spec.solved_at and not spec.held_out]
    new = [spec for spec in solved if (spec.solved_at or 0) > since]
    older = [spec for spec in solved if (spec.solved_at or 0) <= since]
    fitted = [*new, *older[: max(len(new), DUE)]][:MAX_FITTED]
    if force and not fitted:
        fitted = sorted(unlearned or specs, key=lambda spec: spec.solved_at is None)[:1]
    tried = [spec for spec in unlearned if spec.held_out and spec not in fitted][:MAX_TRIED]
    return Selection(len(new), fitted, tried, max([since, *(spec.solved_at or 0 for spec in specs)]))


def is_due(store: Store, model: str) -> bool:
    return select(store, model).new >= DUE
