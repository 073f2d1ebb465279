"""A profile folded into a checkpoint, and how far that is from the model with the profile hooked on."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray

from cass_agent.curriculum import Curriculum
from cass_steering import Engine, Profile
from cass_steering.fitting import Progress
from cass_verify.settings import Settings

__all__ = ["Distance", "export"]

_COMPARED = 5  # tasks whose logits are kept


@dataclass(frozen=True)
class Distance:
    """On the library's held-out tasks. The logits are over the right answers to the first few."""

    tasks: int
    solved_hooked: int
    solved_folded: int
    logit_difference: float
    """The mean absolute difference."""
    kl: float
    same_token: float


def export(
    model: str,
    profile: Profile,
    folder: Path,
    load: Callable[[str, Path | None], Engine],
    settings: Settings,
    tasks: int,
    progress: Progress,
) -> Distance:
    """`load` takes a model, and a cache folder if not the usual one. One model is in memory at a time."""

    def trial(engine: Engine, edit: Profile | None) -> tuple[int, NDArray[np.float32]]:
        curriculum = Curriculum(engine, settings, 0, progress)
        lessons = curriculum.lessons("validation", tasks)
        [results] = curriculum.score(lessons, [edit])
        groups = curriculum.groups(lessons[:_COMPARED])
        logits = [engine.capture(group.prompt, group.right[0], edit).logits for group in groups]
        return sum(map(any, results.values())), np.concatenate(logits)

    from cass_steering.folding import fold

    fold(model, profile, folder)
    with load(model, None) as engine:
        hooked, expected = trial(engine, profile)
        engine.cache.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=engine.cache) as cache, load(str(folder), Path(cache)) as engine:
        folded, found = trial(engine, None)
    p, q = (logits - np.logaddexp.reduce(logits, axis=-1, keepdims=True) for logits in (expected, found))
    return Distance(
        tasks,
        hooked,
        folded,
        float(abs(expected - found).mean()),
        float((np.exp(p) * (p - q)).sum(-1).mean()),
        float((p.argmax(-1) == q.argmax(-1)).mean()),
    )
