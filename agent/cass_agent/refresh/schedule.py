"""When a refit is due, and which specs it takes. None of this needs a model in memory."""

from collections.abc import Sequence
from dataclasses import dataclass

from cass_agent.profiles import Profiles
from cass_agent.samples import StoredSpec
from cass_agent.store import Store

__all__ = ["DUE", "MAX_FITTED", "MAX_TRIED", "Schedule", "Selection"]

DUE = 12
"""Newly solved specs, not counting those that are held out."""
MAX_FITTED = MAX_TRIED = 64


@dataclass(frozen=True)
class Selection:
    new: int
    fitted: Sequence[StoredSpec]
    tried: Sequence[StoredSpec]
    through: int


class Schedule:
    """For the profile that is active when it is made."""

    def __init__(self, store: Store, model: str) -> None:
        self._store, self._model, self._profiles = store, model, Profiles(store.home)
        self.active = self._profiles.active(model)
        self.learned = self._profiles.learned(self.active.id) if self.active else {}

    def is_tainted(self) -> bool:
        """Whether the profile was fitted on a run that has been deleted."""
        return not self._store.has_all(set(self.learned.values()))

    def is_due(self) -> bool:
        return self.is_tainted() or self.select().new >= DUE

    def select(self, force: bool = False) -> Selection:
        """The new specs, and at most as many older ones that the profile has not learned.

        So a refit costs in step with what is new, and a challenger that lost passes on some of its specs.
        """
        since = next((decision.through for decision in reversed(self._profiles.decisions(self._model))), 0)
        specs = self._store.samples.specs()
        unlearned = [spec for spec in specs if spec.digest not in self.learned]
        solved = [spec for spec in unlearned if spec.solved_at and not spec.held_out]
        new = [spec for spec in solved if (spec.solved_at or 0) > since]
        older = [spec for spec in solved if (spec.solved_at or 0) <= since]
        fitted = [*new, *older[: max(len(new), DUE)]][:MAX_FITTED]
        if force and not fitted:
            fitted = sorted(unlearned or specs, key=lambda spec: spec.solved_at is None)[:1]
        tried = [spec for spec in unlearned if spec.held_out and spec not in fitted][:MAX_TRIED]
        return Selection(len(new), fitted, tried, max([since, *(spec.solved_at or 0 for spec in specs)]))
