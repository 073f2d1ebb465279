"""A stored spec with its stored oracles, as one model meets it."""

import functools
import zlib
from collections.abc import Sequence
from pathlib import Path

from cass_agent.assessor import Assessor
from cass_agent.fixing.draft import Draft
from cass_agent.generator import Generator
from cass_agent.prompts import STOP, Prompts
from cass_agent.questions import Question
from cass_agent.rounds import TEMPERATURE, sampling
from cass_agent.samples import Labelled
from cass_agent.task import Budget
from cass_steering.fitting import Group
from cass_verify.settings import Settings
from cass_verify.source import Edit
from cass_verify.verdict import CannotJudge, Verdict

__all__ = ["Case"]

_LONGEST = 2048  # tokens of a prompt, and of an answer


class Case:
    """Raises `CannotJudge` if its oracles no longer run, or it is too long."""

    def __init__(self, labelled: Labelled, folder: Path, settings: Settings, generator: Generator) -> None:
        task, settings = labelled.snapshot.restore(folder, settings)
        self.labelled, self._generator = labelled, generator
        self._assessor = Assessor(task, Budget(), settings)
        self._prompts = Prompts(task.spec, self._assessor.plan, generator)
        self.prompt = self._prompts.sample()
        if generator.count_tokens(self.prompt) > min(_LONGEST, generator.context_length // 2):
            raise CannotJudge("the spec is too long to learn from")

    def question(self, name: str, answers: int) -> Question:
        """As in a round of the workflow, the first answer is greedy and the others are sampled."""
        samplings = [
            sampling(TEMPERATURE if n else 0.0, self._longest, zlib.crc32(f"{name} {n}".encode()))
            for n in range(answers)
        ]
        return Question(name, self.prompt, samplings, self.passes)

    def passes(self, answer: str) -> bool:
        try:
            return self._assessor.judge(self._prompts.code(answer)).verdict == Verdict.VERIFIED
        except CannotJudge:
            return False

    @functools.cached_property
    def group(self) -> Group | None:
        """Its designs as answers. A label that the stored oracles do not bear out is dropped."""
        right = tuple(filter(self.passes, self.answers(self.labelled.right)))
        wrong = tuple(answer for answer in self.answers(self.labelled.wrong) if not self.passes(answer))
        return Group(self.prompt, right, wrong) if right else None

    @functools.cached_property
    def _longest(self) -> int:
        seen = max(map(self._generator.count_tokens, (*self.labelled.right, *self.labelled.wrong)))
        return min(2 * seen + 64, _LONGEST)

    def answers(self, designs: Sequence[str]) -> list[str]:
        plan, answers = self._prompts.plan, []
        for code in designs:
            draft = Draft(code, plan.top)  # It owns the tree, so it must outlive the nodes.
            if module := draft.module:
                given = Edit.after(module.header if plan.header else module.header.name, "").end
                answers.append(code.encode()[given:].decode() + STOP[0])
        return [answer for answer in answers if self._generator.count_tokens(answer) <= _LONGEST]
