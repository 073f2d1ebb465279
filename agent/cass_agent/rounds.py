"""Sharing out the budget: how many candidates a round gets, and how long each may be."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from cass_agent.attempt import Attempt, ranked
from cass_agent.generator import Generator
from cass_agent.prompts import STOP
from cass_agent.task import Budget
from cass_steering import Sampling

__all__ = ["MIN_ANSWER", "TEMPERATURE", "Order", "next_round", "orders", "repairs_pay", "sampling", "seed_of"]

MIN_ANSWER = 32
_USUAL_ANSWER = (160, 640)
_MAX_ANSWER = 4096
TEMPERATURE, _TOP_P = 0.8, 0.95


@dataclass(frozen=True)
class Order:
    """One candidate to be written."""

    number: int
    round: int
    kind: Literal["sample", "repair"]
    parent: int | None
    prompt: str
    max_tokens: int
    temperature: float
    seed: int


def sampling(temperature: float, max_tokens: int, seed: int) -> Sampling:
    return Sampling(temperature, _TOP_P, max_tokens, STOP, seed, stop_loops=True)


def seed_of(run_seed: int, number: int) -> int:
    return int.from_bytes(hashlib.sha256(f"{run_seed} {number}".encode()).digest()[:7])


def next_round(attempts: Sequence[Attempt]) -> int:
    return 1 + max((attempt.round for attempt in attempts), default=0)


def repairs_pay(attempts: Sequence[Attempt], model: str) -> bool:
    """Until this model's repairs mostly copy what was tried, or lose two rounds more than they win."""
    lead, copies = 0, []
    for number in {attempt.round for attempt in attempts if attempt.kind == "repair"}:
        tried = {attempt.code for attempt in attempts if attempt.round < number}
        if own := [attempt for attempt in attempts if attempt.round == number and attempt.model == model]:
            copies += [attempt.code in tried for attempt in own if attempt.kind == "repair"]
            new = [attempt for attempt in own if attempt.code not in tried]
            lead += 1 if any(best.kind == "repair" for best in ranked(new)[:1]) else -1
    return lead > -2 and 2 * sum(copies) <= len(copies)


def orders(
    budget: Budget,
    attempts: Sequence[Attempt],
    generator: Generator,
    sample: str,
    repair: tuple[int, str] | None,
) -> list[Order]:
    """The next round, sized so that it cannot overspend; empty if nothing more fits.

    `repair` is the number of an attempt and the prompt to repair it. It gets half of the round.
    """
    round_number = next_round(attempts)
    size = generator.count_tokens(sample)
    own = [attempt for attempt in attempts if attempt.model == generator.name]
    lengths = sorted(attempt.answer_tokens for attempt in own if attempt.verdict)
    # Until answers have been seen, a longer spec is the only sign of a longer design.
    usual = lengths[len(lengths) // 2] * 3 // 2 if lengths else min(size // 2, _USUAL_ANSWER[1])
    usual = max(usual, _USUAL_ANSWER[0]) + (0 if lengths else budget.thinking)
    left = budget.max_tokens - sum(attempt.tokens for attempt in attempts) - size
    longest = size
    if repair:
        cost = generator.count_tokens(repair[1])
        if cost + usual > min(left - usual, generator.context_length):
            repair = None
        else:
            left, longest = left - cost, cost
    room = min(left, generator.context_length - longest)
    if left < (usual if own else MIN_ANSWER) or room < MIN_ANSWER:
        return []
    count = max(1, min(budget.candidates, left // usual))
    limit = min(left // count, 3 * usual, _MAX_ANSWER + budget.thinking, generator.context_length - longest)
    repairs = (count + (round_number + 1) % 2) // 2 if repair else 0
    made = []
    for index in range(count):
        number = len(attempts) + index + 1
        parent, prompt = repair if repair and index < repairs else (None, sample)
        temperature = 0.0 if not own and index == repairs else TEMPERATURE
        seed = seed_of(budget.seed, number)
        kind: Literal["sample", "repair"] = "sample" if parent is None else "repair"
        made.append(Order(number, round_number, kind, parent, prompt, limit, temperature, seed))
    return made
