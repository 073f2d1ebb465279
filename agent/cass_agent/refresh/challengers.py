"""Profiles fitted on the user's samples, with library tasks mixed in so that nothing is forgotten."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from cass_agent.curriculum import Curriculum
from cass_steering import Engine, Profile
from cass_steering.fitting import Group, Progress, Reading, Recipe, fit_cass, read_group, tune
from cass_verify.settings import Settings

__all__ = ["closed_form", "continued"]

# No focus: the tokens that the model found unlikely are the ones that a mend or a search put right.
_RECIPE = Recipe(batch=2, passes=2, rate=0.5, focus=0)
_LIBRARY_GROUPS = 16  # for the closed form: a run stops at one right design, and scoring heads takes two
_READINGS_KEPT = 200


def continued(
    engine: Engine,
    start: Profile | None,
    groups: Sequence[Group],
    settings: Settings,
    cache: Path,
    seed: int,
    progress: Progress,
) -> Profile:
    """The tuned edit, from where `start` stands. A third of its tasks are the library's."""
    curriculum = Curriculum(engine, settings, seed, progress)
    rehearsed = curriculum.groups(curriculum.course(max(2, len(groups) // 2)))
    start = None if start is None or start.coupled else start
    return tune(
        engine, [*groups, *rehearsed], _RECIPE, saves=cache / "tuning", progress=progress, start=start
    ).profile


def closed_form(
    engine: Engine, groups: Sequence[Group], settings: Settings, cache: Path, progress: Progress
) -> Profile:
    """The paper's heads, means and subspace. Only groups that are not in `cache` go through the model."""
    curriculum = Curriculum(engine, settings, 0, progress)
    library = curriculum.groups(curriculum.lessons("train", _LIBRARY_GROUPS), mutants=1)
    usable = [group for group in (*library, *groups) if group.wrong]
    folder = cache / "readings"
    readings: list[Reading] = []
    folder.mkdir(exist_ok=True)
    for group in usable:
        progress("reading heads", len(readings), len(usable))
        readings.append(_reading(engine, group, folder))
    for path in sorted(folder.iterdir(), key=lambda path: path.stat().st_mtime)[:-_READINGS_KEPT]:
        path.unlink()
    return fit_cass(engine.card, readings)


def _reading(engine: Engine, group: Group, folder: Path) -> Reading:
    key = hashlib.sha256(repr((engine.card.fingerprint, engine.precision, group)).encode()).hexdigest()[:24]
    path = folder / f"v1-{key}.npz"
    if not path.exists():
        draft = folder / "draft.npz"
        np.savez(draft, **vars(read_group(engine, group)))
        draft.replace(path)
    path.touch()
    with np.load(path) as arrays:
        return Reading(**arrays)
