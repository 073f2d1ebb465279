"""One refit: fit challengers, try them against the active profile, and keep the decision."""

from __future__ import annotations

import contextlib
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import FileLock, Timeout

from cass_agent.profiles import Decision, Profiles
from cass_agent.questions import Question, score
from cass_agent.refresh.schedule import DUE, Schedule, Selection
from cass_agent.refresh.trial import against, threshold
from cass_agent.samples import StoredSpec
from cass_agent.store import Store
from cass_verify import sandbox
from cass_verify.settings import Settings
from cass_verify.verdict import CannotJudge

if TYPE_CHECKING:
    from cass_agent.refresh.cases import Case
    from cass_steering import Engine, Profile
    from cass_steering.fitting import Progress
    from cass_steering.scores import Results

__all__ = ["Refit"]

_LIBRARY_TASKS = 48
_AT_ONCE = 8  # specs in the engine, so that a refit can give way between them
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
        from cass_agent.refresh.challengers import closed_form, continued

        entry, cache, inherited = schedule.active, self.store.cache, schedule.learned
        active = self._profiles.load(entry) if entry else None
        cases = self._cases(selection.fitted, engine, folder / "fitted")
        groups = [case.group for case in cases.values() if case.group]
        learned = inherited | {digest: case.labelled.run for digest, case in cases.items() if case.group}
        tuned = continued(engine, active, groups, self.settings, cache, selection.through, self.progress)
        fits = [(tuned, len(groups))]
        if len(paired := [group for group in groups if group.wrong]) >= _CLOSED_FORM:
            answers = sum(len(group.right) + len(group.wrong) for group in paired)
            fits.append((closed_form(engine, paired, self.settings, cache, self.progress), answers))
        tried = self._cases(selection.tried, engine, folder / "tried")
        decision = self._trial(engine, active, [profile for profile, _ in fits], tried)
        decision = replace(decision, incumbent=active.id if active else None, through=selection.through)
        now = self._profiles.active(self.model)
        if decision.outcome == "promoted" and (now and now.id) != decision.incumbent:
            decision = replace(
                decision, outcome="kept", reason="the active profile was changed during the trial"
            )
        self._profiles.decide(self.model, decision, [(profile, count, learned) for profile, count in fits])
        shutil.rmtree(cache / "tuning", ignore_errors=True)
        return decision

    def _trial(
        self, engine: Engine, active: Profile | None, challengers: Sequence[Profile], cases: dict[str, Case]
    ) -> Decision:
        trials: dict[str, dict[str, Any]] = {challenger.id: {} for challenger in challengers}
        evidence: dict[str, Any] = {"challengers": trials}
        limit = threshold(self._profiles.decisions(self.model), len(challengers), len(cases))
        if limit is None:
            reason = (
                f"{len(cases)} held-out specs are too few to show that a challenger is better; run more specs"
            )
            return Decision("kept", challengers[0].id, reason, evidence=evidence)
        questions = [case.question(digest) for digest, case in cases.items()]
        rival, *results = self._score("trial", engine, questions, [active, *challengers])
        trials |= {each.id: against(rival, own) for each, own in zip(challengers, results, strict=True)}
        best = min(challengers, key=lambda each: (trials[each.id]["p_value"], -trials[each.id]["solved"]))
        trial, evidence["threshold"] = trials[best.id], limit
        reason = "it solved {solved} of {tasks} held-out specs, against {solved_by_rival}".format(**trial)
        reason += f" (p = {trial['p_value']:.2g}, and {limit:.2g} is needed)"
        if trial["p_value"] > limit:
            return Decision("kept", best.id, reason, evidence=evidence)
        evidence["library"] = library = against(*self._on_library(engine, [active, best]))
        reason += ", and {solved} of the library's {tasks}, against {solved_by_rival}".format(**library)
        worse = library["solved"] < library["solved_by_rival"]
        return Decision("kept" if worse else "promoted", best.id, reason, evidence=evidence)

    def _on_library(self, engine: Engine, profiles: Sequence[Profile | None]) -> list[Results]:
        from cass_agent.curriculum import Curriculum

        curriculum = Curriculum(engine, self.settings, 0, self.progress)
        questions = curriculum.questions(curriculum.lessons("validation", _LIBRARY_TASKS))
        return self._score("trial on the library", engine, questions, profiles)

    def _score(
        self, stage: str, engine: Engine, questions: Sequence[Question], profiles: Sequence[Profile | None]
    ) -> list[Results]:
        results: list[dict[str, Sequence[bool]]] = [{} for _ in profiles]
        for start in range(0, len(questions), _AT_ONCE):
            self.progress(stage, start, len(questions))
            parts = score(engine, questions[start : start + _AT_ONCE], profiles, lambda _done, _total: None)
            for whole, part in zip(results, parts, strict=True):
                whole.update(part)
        return list(results)
