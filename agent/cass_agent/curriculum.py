"""The library as one model meets it: groups to fit on, and held-out tasks to be scored on."""

import bisect
import functools
import itertools
import random
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import as_completed

from cass_agent.generator import Generator
from cass_agent.lessons import Lesson, lesson
from cass_agent.library import Examiner, Exercise, Split, templates
from cass_steering import Profile, Request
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

    def course(self, count: int) -> list[Lesson]:
        """Training lessons for tuning, of which some are to repair a mutant.

        The families have equal shares. Within one, a template half as long comes four times as often: a long
        one costs more, and a small model learns from it to declare signals that it then misuses.
        """
        rng, every, shares = random.Random(f"{self._seed} course"), templates("train"), _shares()
        # Evenly spaced, so that no template has more than its share by luck.
        offset = rng.random()
        chosen = [every[bisect.bisect(shares, shares[-1] * (n + offset) / count)] for n in range(count)]
        drawn = (template.draw(rng.getrandbits(24)) for template in rng.sample(chosen, count))
        return [
            lesson(exercise, self._generator, None if n % _REPAIR else self._faulty(exercise))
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
        requests = [(each, Request(each.prompt, each.sampling())) for each in lessons]
        groups = []
        for each, group, (text, passed) in zip(
            lessons, self.groups(lessons, 1), self._attempt("sampling", requests), strict=True
        ):
            own = (text + "".join(each.stop),)
            right, wrong = (group.right + own, group.wrong) if passed else (group.right, group.wrong + own)
            groups.append(Group(group.prompt, tuple(dict.fromkeys(right)), wrong))
        return groups

    def score(
        self, lessons: Sequence[Lesson], profiles: Sequence[Profile | None], samples: int = 1
    ) -> list[Results]:
        """All in one batch, with the same seeds, so that each prompt is read once. One sample is greedy."""
        numbers = [None] if samples == 1 else range(samples)
        cases = list(itertools.product(lessons, range(len(profiles)), numbers))
        requests = [(each, Request(each.prompt, each.sampling(n), profiles[i])) for each, i, n in cases]
        results: list[dict[str, list[bool]]] = [{} for _ in profiles]
        for (each, index, _), (_, passed) in zip(cases, self._attempt("validating", requests), strict=True):
            results[index].setdefault(each.exercise.id, []).append(passed)
        return list(results)

    def _attempt(self, stage: str, requests: Sequence[tuple[Lesson, Request]]) -> list[tuple[str, bool]]:
        """Each answer, and whether it is right. Simulation overlaps generation."""
        jobs = self._generator.submit([request for _, request in requests])
        lessons = {job.future: each for job, (each, _) in zip(jobs, requests, strict=True)}
        outcomes = {}
        try:
            self._progress(stage, 0, len(jobs))
            for future in as_completed(lessons):
                each, text = lessons[future], future.result().text
                outcomes[future] = text, self._passes(each.exercise, each.code(text))
                self._progress(stage, len(outcomes), len(jobs))
        finally:
            for job in jobs:
                job.cancel()
        return [outcomes[job.future] for job in jobs]


@functools.cache
def _shares() -> list[float]:
    """Of a course, summed over the training templates in their order."""
    drawn = [template.draw(0) for template in templates("train")]
    weights = [(each.family, (len(each.spec) + len(each.designs[0])) ** -2) for each in drawn]
    totals: dict[str, float] = defaultdict(float)
    for family, weight in weights:
        totals[family] += weight
    return list(itertools.accumulate(weight / totals[family] for family, weight in weights))
