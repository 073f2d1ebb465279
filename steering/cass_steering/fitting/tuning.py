"""Choosing an edit by gradient descent on the likelihood of right answers. This is training."""

import hashlib
import math
import random
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..engine import Engine
from ..errors import ModelError
from ..profile import Profile
from .groups import Group, Progress, quiet
from .readings import Head

if TYPE_CHECKING:
    from torch import Tensor

    from .student import Student

_VERSION = 1  # of the saved state
_RATES = {"bias": 0.008, "write": 0.004, "read": 0.0005}
_MEASURED = 8  # answers, for the size of each head's output
_SAVE_SECONDS = 30


@dataclass(frozen=True)
class Recipe:
    rank: int = 8
    batch: int = 4
    passes: int = 1
    rate: float = 1.0
    """A factor on the learning rates."""
    focus: float = 0.4
    """A token counts by its probability to this power, so that 0 is plain likelihood.

    What the model could not have foreseen, such as a name that an answer makes up, then teaches it little.
    """
    contrast: float = 0.0
    """The weight of softplus(log p(wrong) - log p(right)), for a group's first wrong answer."""
    heads: tuple[Head, ...] | None = None
    """Only these are read and edited. None is all."""
    seed: int = 0

    def __post_init__(self) -> None:
        positive = min(self.rank, self.batch, self.passes) >= 1 and self.rate > 0
        if not (positive and self.focus >= 0 and self.contrast >= 0):
            raise ValueError(
                "rank, batch, passes and rate must be above 0, and focus and contrast at least 0"
            )


@dataclass(frozen=True)
class Tuned:
    profile: Profile
    losses: tuple[float, ...]
    """Each step's negative log likelihood for a token, before it learned from that batch."""
    groups: int
    tokens: int
    """Of the right answers."""


def tune(
    engine: Engine,
    groups: Sequence[Group],
    recipe: Recipe = Recipe(),
    seconds: float = math.inf,
    saves: Path | None = None,
    progress: Progress = quiet,
    start: Profile | None = None,
) -> Tuned:
    """It ends after its passes or its `seconds`, and the rates fall to zero over the second half of either.

    With a folder for `saves`, a call with the same model, groups and recipe goes on where one was stopped.
    It begins as no edit, or as `start`, which may not be a coupled profile.
    """
    import torch

    from .student import Student, TunedEdit

    if not groups:
        raise ModelError("there are no groups to tune on; give at least one")
    rng = random.Random(recipe.seed)
    order = [group for _ in range(recipe.passes) for group in rng.sample(groups, len(groups))]
    batches = [order[n : n + recipe.batch] for n in range(0, len(order), recipe.batch)]
    if start:
        start.check(engine.card)
    edit = TunedEdit(engine.card, max(recipe.rank, start.rank if start else 0), recipe.heads, recipe.seed)
    student = Student(engine, edit)
    optimiser = torch.optim.Adam([{"params": [getattr(edit, name)]} for name in _RATES])
    name = hashlib.sha256(repr((engine.card.fingerprint, recipe, list(groups), start)).encode()).hexdigest()[
        :16
    ]
    path = saves and saves / f"tuning-v{_VERSION}-{name}.pt"
    state: dict[str, Any] = {"losses": [], "tokens": 0, "seconds": 0.0}
    if path and path.is_file():
        state = torch.load(path, engine.device, weights_only=True)
        edit.load_state_dict(state["edit"])
        optimiser.load_state_dict(state["optimiser"])
    else:
        edit.measure(torch.stack([student.squares(g.prompt, g.right[0]) for g in order[:_MEASURED]]).mean(0))
        if start:
            edit.become(start)

    def save() -> None:
        if path:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            draft = path.with_suffix(".new")
            with draft.open("wb") as file:
                torch.save(state | {"edit": edit.state_dict(), "optimiser": optimiser.state_dict()}, file)
            draft.replace(path)

    losses, saved = state["losses"], -math.inf
    while (done := max(len(losses) / len(batches), state["seconds"] / seconds)) < 1:
        progress("tuning", int(100 * done), 100)
        began = time.monotonic()
        for parameters, rate in zip(optimiser.param_groups, _RATES.values(), strict=True):
            parameters["lr"] = rate * recipe.rate * min(1, 2 * (1 - done))
        optimiser.zero_grad()
        logprobs = torch.cat([_backward(student, group, recipe) for group in batches[len(losses)]])
        for parameter in edit.parameters():
            assert parameter.grad is not None
            parameter.grad /= len(logprobs)
        if not torch.nn.utils.clip_grad_norm_(edit.parameters(), 1.0).isfinite():
            raise ModelError("tuning met a gradient that is not a number; lower the rate")
        optimiser.step()
        losses.append(-float(logprobs.mean()))
        state["tokens"] += len(logprobs)
        state["seconds"] += time.monotonic() - began
        if time.monotonic() - saved > _SAVE_SECONDS:
            save()
            saved = time.monotonic()
    save()
    progress("tuning", 100, 100)
    return Tuned(edit.profile(), tuple(losses), min(len(losses) * recipe.batch, len(groups)), state["tokens"])


def _backward(student: "Student", group: Group, recipe: Recipe) -> "Tensor":
    """Returns the log probability of each token of the right answer."""
    push = 0.0
    if recipe.contrast and group.wrong:
        right, wrong = (student.logprobs(group.prompt, side[0]).sum() for side in (group.right, group.wrong))
        push = recipe.contrast * float((wrong - right).sigmoid())  # the slope of softplus
        student.learn(group.prompt, group.wrong[0], lambda _: -push)
    return student.learn(group.prompt, group.right[0], lambda chance: chance**recipe.focus + push)
