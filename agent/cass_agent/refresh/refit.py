"""One refit: fit challengers, try them against the active profile, and keep the decision."""

from __future__ import annotations

import contextlib
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from cass_agent.profiles import Decision, Profiles
from cass_agent.refresh.schedule import DUE, Schedule, Selection
from cass_agent.refresh.trial import threshold
from cass_agent.samples import StoredSpec
from cass_agent.store import Store
from cass_verify import sandbox
from cass_verify.settings import Settings
from cass_verify.verdict import CannotJudge

if TYPE_CHECKING:
    from cass_agent.refresh.cases import Case
    from cass_steering import Engine
    from cass_steering.fitting import Progress

__all__ = ["Refit"]

_CLOSED_FORM = 4  # specs with a right and a wrong design, below which it would only be the library's


@dataclass(frozen=True)
class Refit:
    model: str
    load: Callable[[], Engine]
    """It is called only if there is something to fit."""
    store: Store
    settings: Settings
    progress: Progress

    @property
    def _profiles(self) -> Profiles:
        return Profiles(self.store.home)

    def is_due(self) -> bool:
        return Schedule(self.store, self.model).is_due()

    def run(self, force: bool = False) -> Decision:
        try:
            self.store.cache.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._profiles.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with FileLock(self._profiles.folder / "refit.lock", blocking=False):
                return self._run(force)
        except Timeout:
            raise CannotJudge("another refit is running; wait for it to end") from None
        except OSError as error:
            raise CannotJudge(
                f"the refit could not write its files ({error}); free some disk space"
            ) from None

    def _run(self, force: bool) -> Decision:
        preface, schedule = "", Schedule(self.store, self.model)
        if (active := schedule.active) and schedule.is_tainted():
            preface = f"{active.id} was fitted on a run that has been deleted, so it is no longer active"
            self._profiles.decide(self.model, Decision("restarted", None, preface, active.id), ())
            schedule = Schedule(self.store, self.model)
        selection = schedule.select(force)
        if selection.fitted and (force or selection.new >= DUE):
            with sandbox.scratch() as folder:
                decision = self._contest(self.load(), schedule, selection, folder)
        else:
            reason = f"{selection.new} newly solved specs are stored, and a refit takes {DUE}; "
            reason += (
                "--force takes fewer"
                if selection.fitted
                else "run `generate` with a testbench or a reference"
            )
            decision = Decision("too-few-samples", None, reason)
        return replace(decision, reason="; ".join(filter(None, (preface, decision.reason))))

    def _cases(self, specs: Sequence[StoredSpec], engine: Engine, folder: Path) -> dict[str, Case]:
        from cass_agent.refresh.cases import Case

        cases: dict[str, Case] = {}
        for digest, labelled in self.store.samples.labelled(specs).items():
            self.progress("reading stored runs", len(cases), len(specs))
            with contextlib.suppress(CannotJudge):
                cases[digest] = Case(labelled, folder / digest, self.settings, engine)
        return cases

    def _contest(self, engine: Engine, schedule: Schedule, selection: Selection, folder: Path) -> Decision:
        from cass_agent.refresh.arena import Arena
        from cass_agent.refresh.challengers import closed_form, continued

        active, start = (self._profiles.load(e) if e else None for e in (schedule.active, schedule.start))
        cache, cases = self.store.cache, self._cases(selection.fitted, engine, folder / "fitted")
        groups = [case.group for case in cases.values() if case.group]
        learned = schedule.learned | {name: case.labelled.run for name, case in cases.items() if case.group}
        tuned = continued(engine, start, groups, self.settings, cache, selection.through, self.progress)
        fits = [(tuned, len(learned))]
        if len(paired := [group for group in groups if group.wrong]) >= _CLOSED_FORM:
            answers = sum(len(group.right) + len(group.wrong) for group in paired)
            fits.append((closed_form(engine, paired, self.settings, cache, self.progress), answers))
        tried = self._cases(selection.tried, engine, folder / "tried")
        if limit := threshold(self._profiles.decisions(self.model), len(tried)):
            arena = Arena(engine, self.settings, self.progress)
            decision = arena.trial(active, arena.heat([profile for profile, _ in fits], cases), tried, limit)
        else:
            reason = f"{len(tried)} solved specs are held out, too few to show that a challenger is better"
            decision = Decision("kept", tuned.id, f"{reason}; run more specs")
        decision = replace(decision, incumbent=active.id if active else None, through=selection.through)
        now = self._profiles.active(self.model)
        if decision.outcome == "promoted" and (now and now.id) != decision.incumbent:
            decision = replace(
                decision, outcome="kept", reason="the active profile was changed during the trial"
            )
        self._profiles.decide(self.model, decision, [(profile, count, learned) for profile, count in fits])
        shutil.rmtree(cache / "tuning", ignore_errors=True)
        return decision
