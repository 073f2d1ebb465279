"""One refit: fit challengers, try them against the active profile, and keep the decision."""

from __future__ import annotations

import contextlib
import itertools
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import FileLock, Timeout

from cass_agent.profiles import Decision, Entry, Profiles
from cass_agent.refresh.schedule import DUE, Selection, select
from cass_agent.refresh.trial import against, threshold
from cass_agent.samples import StoredSpec
from cass_agent.store import Store
from cass_steering.checkpoint import fingerprint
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
        return self._is_tainted() or select(self.store, self.model, self._learned()).new >= DUE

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

    def _active(self) -> Entry | None:
        return next(
            (e for e in self._profiles.of_model(self.model, fingerprint(self.model)) if e.active), None
        )

    def _learned(self) -> dict[str, str]:
        return self._profiles.learned(active.id) if (active := self._active()) else {}

    def _is_tainted(self) -> bool:
        return not self.store.has_all(set(self._learned().values()))

    def _run(self, force: bool) -> Decision:
        preface = ""
        if self._is_tainted() and (active := self._active()):
            preface = f"{active.id} was fitted on a run that has been deleted, so it is no longer active"
            self._profiles.decide(self.model, Decision("restarted", None, preface, active.id), ())
        selection = select(self.store, self.model, self._learned(), force)
        if selection.fitted and (force or selection.new >= DUE):
            with sandbox.scratch() as folder:
                decision = self._contest(self.load(), selection, folder)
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

    def _contest(self, engine: Engine, selection: Selection, folder: Path) -> Decision:
        from cass_agent.refresh.challengers import closed_form, continued

        entry, cache, inherited = self._active(), self.store.cache, self._learned()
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
        now = self._active()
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
        rival, *results = self._score(engine, cases, [active, *challengers])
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

    def _score(
        self, engine: Engine, cases: dict[str, Case], profiles: Sequence[Profile | None]
    ) -> list[Results]:
        """Greedy answers, with all the profiles in one batch."""
        results: list[dict[str, list[bool]]] = [{} for _ in profiles]
        digests = list(cases)
        for start in range(0, len(digests), _AT_ONCE):
            self.progress("trial", start, len(digests))
            pairs = list(itertools.product(digests[start : start + _AT_ONCE], range(len(profiles))))
            answers = engine.generate([cases[digest].request(profiles[n]) for digest, n in pairs])
            for (digest, n), answer in zip(pairs, answers, strict=True):
                if answer.finish == "cancelled":
                    raise CannotJudge("the model was closed during the trial; run the refit again")
                results[n][digest] = [cases[digest].passes(answer.text)]
        return list(results)

    def _on_library(self, engine: Engine, profiles: Sequence[Profile | None]) -> list[Results]:
        from cass_agent.curriculum import Curriculum
        from cass_steering.fitting import quiet

        curriculum = Curriculum(engine, self.settings, 0, quiet)
        lessons = curriculum.lessons("validation", _LIBRARY_TASKS)
        results: list[dict[str, Sequence[bool]]] = [{} for _ in profiles]
        for start in range(0, len(lessons), _AT_ONCE):
            self.progress("trial on the library", start, len(lessons))
            for whole, part in zip(
                results, curriculum.score(lessons[start : start + _AT_ONCE], profiles), strict=True
            ):
                whole.update(part)
        return list(results)
