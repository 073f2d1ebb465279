"""Fitting profiles on the library, and judging them on its held-out templates."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cass_agent.curriculum import Curriculum
from cass_agent.profiles import Profiles
from cass_steering import Engine, Profile
from cass_steering.fitting import Progress, Recipe, average, best_heads, fit_cass, fit_iti, read_groups, tune
from cass_steering.scores import Results, compare
from cass_verify.settings import Settings

__all__ = ["Calibration", "Fit", "Syllabus", "calibrate"]

_MAX_MEAN_RANK = 64  # A mean's rank is the sum of its parts', and each token pays for it.


@dataclass(frozen=True)
class Syllabus:
    methods: Sequence[str]
    labelled: int
    """Tasks with right and wrong answers, for the closed forms."""
    tasks: int
    """For tuning."""
    held_out: int
    minutes: float
    """For tuning."""
    recipe: Recipe
    only_best_heads: bool
    """Tuning edits only the heads that the paper's method picks."""


@dataclass(frozen=True)
class Fit:
    profile: Profile
    samples: int
    """The answers that it was fitted on."""
    evidence: dict[str, Any]
    """As JSON."""

    @property
    def gain(self) -> int:
        return int(self.evidence["solved"] - self.evidence["solved_unsteered"])


@dataclass(frozen=True)
class Calibration:
    fits: Sequence[Fit]
    rival: Fit | None
    """The active profile, judged on the same tasks."""

    @property
    def best(self) -> Fit | None:
        """None if none beats no steering. A tie goes to the active profile."""
        gainers = (fit for fit in (self.rival, *self.fits) if fit and fit.gain > 0)
        return max(gainers, key=lambda fit: fit.gain, default=None)


def calibrate(
    engine: Engine, settings: Settings, syllabus: Syllabus, store: Profiles, saves: Path, progress: Progress
) -> Calibration:
    """Every fit goes into `store`, and the best becomes active.

    Tuning keeps its state in `saves`, and goes on from there if it is asked for the same again.
    """
    entry = store.active(engine.name)
    active = entry and store.load(entry)
    recipe = syllabus.recipe
    curriculum = Curriculum(engine, settings, recipe.seed, progress)
    fitted: list[tuple[Profile, int, dict[str, Any]]] = []
    closed_forms = [fit for name, fit in (("cass", fit_cass), ("iti", fit_iti)) if name in syllabus.methods]
    if closed_forms or syllabus.only_best_heads:
        groups = curriculum.labelled_groups(curriculum.lessons("train", syllabus.labelled))
        readings = read_groups(engine, groups, progress)
        answers = sum(len(reading.right) + len(reading.wrong) for reading in readings)
        fitted += [(fit(engine.card, readings), answers, {"tasks": len(readings)}) for fit in closed_forms]
        if syllabus.only_best_heads:
            recipe = dataclasses.replace(recipe, heads=tuple(best_heads(readings)))
    if "tuned" in syllabus.methods:
        groups = curriculum.groups(curriculum.course(syllabus.tasks), mutants=int(recipe.contrast > 0))
        tuned = tune(engine, groups, recipe, 60 * syllabus.minutes, saves, progress)
        facts = {"tasks": tuned.groups, "tokens": tuned.tokens, "recipe": dataclasses.asdict(recipe)}
        fitted.append((tuned.profile, tuned.groups, facts))
        # A mean with a refit's profile would keep something of the user's runs after they are deleted.
        if entry and active and active.method == "tuned" and not store.learned(entry.id):
            both, parts = (active, tuned.profile), {"mean_of": [active.id, tuned.profile.id]}
            if active != tuned.profile and active.rank + tuned.profile.rank <= _MAX_MEAN_RANK:
                fitted.append((average(both), entry.samples + tuned.groups, parts))
    judged = [*fitted, *([(active, 0, {})] if active else [])]
    held_out = curriculum.course(syllabus.held_out, "validation")
    plain, *steered = curriculum.score(held_out, [None, *(profile for profile, _, _ in judged)])
    fits = [
        Fit(profile, samples, facts | _against(plain, results))
        for (profile, samples, facts), results in zip(judged, steered, strict=True)
    ]
    outcome = Calibration(fits[: len(fitted)], fits[-1] if active else None)
    for fit in outcome.fits:
        store.add(fit.profile, fit.samples, fit.evidence)
    if outcome.best:
        store.use(store.entry(outcome.best.profile.id))
    return outcome


def _against(plain: Results, steered: Results) -> dict[str, Any]:
    comparison = compare(plain, steered)
    return {
        "held_out": comparison.problems,
        "solved": sum(map(any, steered.values())),
        "solved_unsteered": sum(map(any, plain.values())),
        "fixed": len(comparison.fixed),
        "broken": len(comparison.broken),
        "p_value": comparison.p_value,
    }
