"""The library as one model meets it: groups to fit on, and held-out tasks to be scored on."""

import bisect
import functools
import itertools
import random
from collections import defaultdict
from collections.abc import Sequence

from cass_agent.generator import Generator
from cass_agent.lessons import Lesson, lesson
from cass_agent.library import Examiner, Exercise, Split, templates
from cass_agent.questions import Question, answer, score
from cass_steering import Profile
from cass_steering.fitting import Group, Progress
from cass_steering.scores import Results
from cass_verify.settings import Settings
from cass_verify.verdict import Result

__all__ = ["Curriculum"]

_REPAIR = 12  # one lesson in so many
_EXAMINERS = 128  # kept, each with its reference's waveforms: as many as the engine has sequences


class Curriculum:
    def __init__(self, generator: Generator, settings: Settings, seed: int, progress: Progress) -> None:
        self._generator, self._seed, self._progress = generator, seed, progress

        self._examiner = examiner = functools.lru_cache(_EXAMINERS)(
            functools.partial(Examiner, settings=settings)
        )
        self._passes = functools.cache(lambda exercise, code: examiner(exercise).passes(code))

    def lessons(self, split: Split, count: int) -> list[Lesson]:
        """Every template comes once before any comes again."""
        rng, every = random.Random(f"{self._seed} {split}"), list(templates(split))
        shuffled = (template for _ in itertools.count() for template in rng.sample(every, len(every)))
        drawn = (template.draw(rng.getrandbits(24)) for template in itertools.islice(shuffled, count))
        return [lesson(exercise, self._generator) for exercise in drawn]

    def course(self, count: int, split: Split = "train") -> list[Lesson]:
        """Lessons in which the families have equal shares. Some training ones are to repair a mutant.

        Within a family, a template half as long comes four times as often. A long one costs more, and a small
        model fails it under every profile.
        """
        rng, every, shares = random.Random(f"{self._seed} course"), templates(split), _shares(split)
        # Evenly spaced, so that no template has more than its share by luck.
        offset = rng.random()
        chosen = [every[bisect.bisect(shares, shares[-1] * (n + offset) / count)] for n in range(count)]
        drawn = (template.draw(rng.getrandbits(24)) for template in rng.sample(chosen, count))
        repairs = range(_REPAIR, count + 1, _REPAIR) if split == "train" else ()
        return [
            lesson(exercise, self._generator, self._faulty(exercise) if n in repairs else None)
            for n, exercise in enumerate(drawn, 1)
        ]

    def _faulty(self, exercise: Exercise) -> Result | None:
        examiner = self._examiner(exercise)
        return next(map(examiner.judge, examiner.wrong(1)), None)

    def groups(self, lessons: Sequence[Lesson], mutants: int = 0) -> list[Group]:
        """Both designs, and so many mutants that simulation shows to be wrong."""
        groups = []
        for each in lessons:
            wrong = self._examiner(each.exercise).wrong(mutants) if mutants else []
            groups.append(Group(each.prompt, each.answers(each.exercise.designs), each.answers(wrong)))
            if mutants:
                self._progress("making wrong designs", len(groups), len(lessons))
        return groups

    def labelled_groups(self, lessons: Sequence[Lesson]) -> list[Group]:
        """With a mutant each, and the model's own greedy answer on the side that simulation puts it."""
        tally = functools.partial(self._progress, "sampling")
        [answers] = answer(self._generator, self.questions(lessons), [None], tally)
        groups = []
        for each, group in zip(lessons, self.groups(lessons, 1), strict=True):
            text, passed = answers[each.exercise.id][0]
            own = (text + "".join(each.stop),)
            right, wrong = (group.right + own, group.wrong) if passed else (group.right, group.wrong + own)
            groups.append(Group(group.prompt, tuple(dict.fromkeys(right)), wrong))
        return groups

    def score(
        self, lessons: Sequence[Lesson], profiles: Sequence[Profile | None], samples: int = 1
    ) -> list[Results]:
        tally = functools.partial(self._progress, "validating")
        return score(self._generator, self.questions(lessons, samples), profiles, tally)

    def questions(self, lessons: Sequence[Lesson], samples: int = 1) -> list[Question]:
        """One sample is greedy."""
        numbers = [None] if samples == 1 else range(samples)
        return [
            Question(
                each.exercise.id,
                each.prompt,
                [each.sampling(number) for number in numbers],
                functools.partial(self._is_right, each),
            )
            for each in lessons
        ]

    def _is_right(self, asked: Lesson, text: str) -> bool:
        return self._passes(asked.exercise, asked.code(text))


@functools.cache
def _shares(split: Split) -> list[float]:
    """Of a course, summed over the templates in their order."""
    drawn = [template.draw(0) for template in templates(split)]
    weights = [(each.family, (len(each.spec) + len(each.designs[0])) ** -2) for each in drawn]
    totals: dict[str, float] = defaultdict(float)
    for family, weight in weights:
        totals[family] += weight
    return list(itertools.accumulate(weight / totals[family] for family, weight in weights))
