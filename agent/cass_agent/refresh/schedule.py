"""When a refit is due, and which specs it takes. None of this needs a model in memory."""

from collections.abc import Sequence
from dataclasses import dataclass

from cass_agent.profiles import Entry, Profiles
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
        self._store, self._profiles = store, Profiles(store.home)
        self._decisions = self._profiles.decisions(model)
        self.active = self._profiles.active(model)
        self.start = self._contender() or self.active
        """What tuning goes on from."""
        self.learned = self._profiles.learned(self.start.id) if self.start else {}

    def _contender(self) -> Entry | None:
        """The last challenger, if it was neither promoted nor behind. One refit is seldom enough to win."""
        last = self._decisions[-1] if self._decisions else None
        if not last or not last.challenger or last.outcome != "kept" or last.evidence.get("behind"):
            return None
        entry = self._profiles.entry(last.challenger)
        same_rival = last.incumbent == (self.active and self.active.id)
        return entry if same_rival and entry.method == "tuned" and not self._knows_deleted(entry) else None

    def _knows_deleted(self, entry: Entry) -> bool:
        return not self._store.has_all(set(self._profiles.learned(entry.id).values()))

    def is_tainted(self) -> bool:
        """Whether the active profile was fitted on a run that has been deleted."""
        return self.active is not None and self._knows_deleted(self.active)

    def is_due(self) -> bool:
        return self.is_tainted() or self.select().new >= DUE

    def select(self, force: bool = False) -> Selection:
        """The new specs, and at most as many older ones that `start` has not learned.

        So a refit costs in step with what is new, and a challenger that fell behind passes on some specs.
        A trial takes only solved specs: on the others the active profile has nothing to lose.
        """
        since = self._decisions[-1].through if self._decisions else 0
        specs = self._store.samples.specs()
        unlearned = [spec for spec in specs if spec.digest not in self.learned]
        solved = [spec for spec in unlearned if spec.solved_at and not spec.held_out]
        new = [spec for spec in solved if (spec.solved_at or 0) > since]
        older = [spec for spec in solved if (spec.solved_at or 0) <= since]
        fitted = [*new, *older[: max(len(new), DUE)]][:MAX_FITTED]
        if force and not fitted:
            fitted = sorted(unlearned or specs, key=lambda spec: spec.solved_at is None)[:1]
        tried = [spec for spec in unlearned if spec.held_out and spec.solved_at and spec not in fitted]
        through = max([since, *(spec.solved_at or 0 for spec in specs)])
        return Selection(len(new), fitted, tried[:MAX_TRIED], through)
