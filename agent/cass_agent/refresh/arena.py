"""Where challengers meet each other and the active profile."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from cass_agent.curriculum import Curriculum
from cass_agent.profiles import Decision
from cass_agent.questions import Question, score
from cass_agent.refresh.cases import Case
from cass_agent.refresh.trial import against, is_behind
from cass_steering import Engine, Profile
from cass_steering.fitting import Progress
from cass_steering.scores import Results
from cass_verify.settings import Settings

__all__ = ["Arena"]

_ANSWERS = 4  # to each spec of a trial: with the greedy one alone, few specs tell two profiles apart
_HEAT_SPECS = 12
_LIBRARY_TASKS = 48
_AT_ONCE = 8  # specs in the engine, so that a refit can give way between them


@dataclass(frozen=True)
class Arena:
    engine: Engine
    settings: Settings
    progress: Progress

    def heat(self, challengers: Sequence[Profile], fitted: Mapping[str, Case]) -> Profile:
        """The one that solves most of the specs that it was fitted on. A tie goes to the earlier.

        Choosing on those leaves the trial all of its risk to spend on one challenger.
        """
        if len(challengers) == 1:
            return challengers[0]
        questions = [case.question(digest, 1) for digest, case in fitted.items()][:_HEAT_SPECS]
        solved = [sum(map(any, each.values())) for each in self._score("heat", questions, challengers)]
        return challengers[solved.index(max(solved))]

    def trial(
        self, active: Profile | None, challenger: Profile, cases: Mapping[str, Case], limit: float
    ) -> Decision:
        """`limit` is the p-value to reach."""
        questions = [case.question(digest, _ANSWERS) for digest, case in cases.items()]
        own = against(*self._score("trial", questions, [active, challenger]))
        evidence: dict[str, Any] = {"challengers": {challenger.id: own}, "threshold": limit}
        reason = (
            "on {tasks} held-out specs, {right} of its {answers} answers were right, against "
            "{right_by_rival} (p = {p_value:.2g}, and {limit:.2g} is needed); its greedy answers solved "
            "{solved}, against {solved_by_rival}"
        ).format(limit=limit, **own)
        significant, behind = own["p_value"] <= limit, is_behind(own)
        if significant and not behind:
            evidence["library"] = library = against(*self._on_library([active, challenger]))
            reason += ", and {solved} of the library's {tasks}, against {solved_by_rival}".format(**library)
            behind = is_behind(library)
        evidence["behind"] = behind
        won = significant and not behind
        return Decision("promoted" if won else "kept", challenger.id, reason, evidence=evidence)

    def _on_library(self, profiles: Sequence[Profile | None]) -> list[Results]:
        curriculum = Curriculum(self.engine, self.settings, 0, self.progress)
        questions = curriculum.questions(curriculum.course(_LIBRARY_TASKS, "validation"))
        return self._score("trial on the library", questions, profiles)

    def _score(
        self, stage: str, questions: Sequence[Question], profiles: Sequence[Profile | None]
    ) -> list[Results]:
        results: list[dict[str, Sequence[bool]]] = [{} for _ in profiles]
        for start in range(0, len(questions), _AT_ONCE):
            self.progress(stage, start, len(questions))
            parts = score(self.engine, questions[start : start + _AT_ONCE], profiles, lambda *_: None)
            for whole, part in zip(results, parts, strict=True):
                whole.update(part)
        return list(results)
