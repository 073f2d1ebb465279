"""Putting prompts to a model under several profiles, and judging its answers."""

import itertools
from collections.abc import Callable, Sequence
from concurrent.futures import as_completed
from dataclasses import dataclass

from cass_agent.generator import Generator
from cass_steering import ModelError, Profile, Request, Sampling
from cass_steering.scores import Results

__all__ = ["Question", "answer", "score"]

Tally = Callable[[int, int], None]
"""Told how many of how many answers have been judged."""


@dataclass(frozen=True)
class Question:
    id: str
    prompt: str
    samplings: Sequence[Sampling]
    """One for each answer."""
    passes: Callable[[str], bool]


def answer(
    generator: Generator, questions: Sequence[Question], profiles: Sequence[Profile | None], tally: Tally
) -> list[dict[str, list[tuple[str, bool]]]]:
    """For each profile and question, the answers and whether they are right.

    All are in one batch, so that each prompt is read once, and simulation overlaps generation.
    """
    asked = [
        (question, index, Request(question.prompt, sampling, profile))
        for question, (index, profile) in itertools.product(questions, enumerate(profiles))
        for sampling in question.samplings
    ]
    jobs = generator.submit([request for _, _, request in asked])
    by_future = {job.future: question for job, (question, _, _) in zip(jobs, asked, strict=True)}
    outcomes = {}
    try:
        tally(0, len(jobs))
        for future in as_completed(by_future):
            if (completion := future.result()).finish == "cancelled":
                raise ModelError("the model was closed while it was being scored; run the command again")
            outcomes[future] = completion.text, by_future[future].passes(completion.text)
            tally(len(outcomes), len(jobs))
    finally:
        for job in jobs:
            job.cancel()
    answers: list[dict[str, list[tuple[str, bool]]]] = [{} for _ in profiles]
    for job, (question, index, _) in zip(jobs, asked, strict=True):
        answers[index].setdefault(question.id, []).append(outcomes[job.future])
    return answers


def score(
    generator: Generator, questions: Sequence[Question], profiles: Sequence[Profile | None], tally: Tally
) -> list[Results]:
    return [
        {name: [passed for _, passed in each] for name, each in answers.items()}
        for answers in answer(generator, questions, profiles, tally)
    ]
