"""The ways to answer a problem, and the seeds that they share."""

import functools
import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from cass_bench.provenance import digest_of
from cass_steering import Sampling

if TYPE_CHECKING:
    from cass_agent import Budget
    from cass_steering import Profile

__all__ = ["AGENTS", "KINDS", "Method", "random_like", "seed_for", "worked_examples"]

AGENTS = ("agent-blind", "agent")
KINDS = {
    **dict.fromkeys(("base", "three-shot", "iti", "cass", "steered", "random"), "one answer, no feedback"),
    "agent-blind": "best of many, testbench unseen",
    "agent": "best of many, testbench in the loop",
    "solutions": "answers from elsewhere",
}
"""What one sample of each method is. A report says it beside every score."""

# VerilogEval's setting for more than one sample, used for every benchmark.
_TEMPERATURE, _TOP_P = 0.85, 0.95


def seed_for(seed: int, problem: str, sample: int) -> int:
    """The same for every method, in any order and on any worker."""
    return int.from_bytes(hashlib.sha256(repr((seed, problem, sample)).encode()).digest()[:4]) >> 1


@functools.cache
def worked_examples() -> str:
    """What `three-shot` puts before each prompt: the first task of three library families, solved."""
    from cass_agent.library import templates

    families = ("combinational", "memory", "control")
    drawn = [next(t for t in templates("train") if t.family == family).draw(0) for family in families]
    shots = "".join(f"Example task:\n{each.spec}\nIts solution:\n{each.designs[0]}\n" for each in drawn)
    return f"{shots}Now your own task.\n"


@dataclass(frozen=True)
class Method:
    name: str
    samples: int = 1
    seed: int = 0
    profile: "Profile | None" = None
    budget: "Budget | None" = None
    """For the agents. Its seed is replaced for each sample."""
    answers: Mapping[str, Sequence[str]] | None = field(default=None, repr=False)
    """For `solutions`, by problem id."""

    def sampling(self, problem: str, sample: int, max_tokens: int) -> Sampling:
        temperature, top_p = (0.0, 1.0) if self.samples == 1 else (_TEMPERATURE, _TOP_P)
        return Sampling(temperature, top_p, max_tokens, seed=seed_for(self.seed, problem, sample))

    def settings(self) -> dict[str, Any]:
        """Its own settings, as a run records them."""
        if self.answers is not None:
            return {"answers": digest_of(self.answers)}
        own: dict[str, Any] = {"samples": self.samples, "profile": self.profile.id if self.profile else None}
        if self.budget:
            return own | {key: value for key, value in vars(self.budget).items() if key != "seed"}
        sampling = self.sampling("", 0, 1)
        return own | {"temperature": sampling.temperature, "top_p": sampling.top_p}


def random_like(profile: "Profile", seed: int) -> "Profile":
    """The control for a profile: it reads the same, and writes as much, in random directions.

    Shuffling and negating the coordinates keeps the length of every token's edit exactly.
    """
    import numpy as np

    rng = np.random.default_rng(seed_for(seed, "random", 0))
    order = rng.permuted(np.indices(profile.bias.shape)[1], axis=1)
    signs = rng.choice(np.array([-1, 1], np.float32), profile.bias.shape)
    return replace(
        profile,
        method="random",
        bias=np.take_along_axis(profile.bias, order, 1) * signs,
        write=np.take_along_axis(profile.write, order[:, None], 2) * signs[:, None],
    )
