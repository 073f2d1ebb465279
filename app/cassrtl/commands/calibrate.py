"""`cassrtl calibrate` and `cassrtl analyze`."""

import functools
import math
import time
from pathlib import Path
from typing import Annotated

import typer

from cass_verify.verdict import CannotJudge
from cassrtl import places
from cassrtl.commands.profile import describe, show_profiles
from cassrtl.config import Config
from cassrtl.display import printable
from cassrtl.models import load_engine
from cassrtl.options import ENGINE, SEED, HeldOut, Json, Output, configured, print_json
from cassrtl.stages import stage_bars

__all__ = ["analyze", "calibrate"]

_METHODS = ("cass", "iti", "tuned")
_MAX_TASKS = 100_000

Labelled = Annotated[
    int,
    typer.Option(metavar="N", min=2, max=2000, help="Tasks with right and wrong answers, to find heads on."),
]


@configured(ENGINE, SEED)
def calibrate(
    config: Config,
    method: Annotated[
        list[str] | None,
        typer.Option(metavar="M", help="cass, iti or tuned. Repeatable. Default: cass and tuned."),
    ] = None,
    labelled: Labelled = 120,
    tasks: Annotated[int, typer.Option(metavar="N", min=1, max=_MAX_TASKS, help="Tasks to tune on.")] = 560,
    held_out: HeldOut = 100,
    minutes: Annotated[float | None, typer.Option(metavar="N", min=0.001, help="Tune for no longer.")] = None,
    rank: Annotated[int, typer.Option(metavar="N", min=1, max=256, help="Of the tuned edit.")] = 8,
    focus: Annotated[
        float, typer.Option(metavar="Q", min=0, max=1, help="How little an unlikely token teaches.")
    ] = 0.4,
    contrast: Annotated[
        float, typer.Option(metavar="W", min=0, help="The weight of right against wrong.")
    ] = 0,
    best_heads: Annotated[bool, typer.Option("--best-heads", help="Tune only the paper's 30 heads.")] = False,
    as_json: Json = False,
) -> None:
    """Fit steering profiles on the library, and use the one that does best on held-out tasks."""
    if unknown := [name for name in method or () if name not in _METHODS]:
        raise CannotJudge(f"there is no method {unknown[0]}; the methods are {', '.join(_METHODS)}")
    from cass_agent.calibration import Syllabus, calibrate
    from cass_agent.profiles import Profiles
    from cass_steering.fitting import Recipe

    recipe = Recipe(rank, focus=focus, contrast=contrast, seed=config.seed or 0)
    store, settings, engine = Profiles(places.home()), config.settings(), load_engine(config)
    methods, limit = method or ("cass", "tuned"), minutes or math.inf
    syllabus = Syllabus(methods, labelled, tasks, held_out, limit, recipe, best_heads)
    with stage_bars() as progress:
        outcome = calibrate(engine, settings, syllabus, store, places.cache() / "tuning", progress)
    kept = store.active(config.model)
    entries = [store.entry(fit.profile.id) for fit in outcome.fits]
    if as_json:
        print_json(
            {"model": config.model, "active": kept and kept.id, "profiles": list(map(describe, entries))}
        )
    elif outcome.best in outcome.fits:
        show_profiles(
            entries, f"{config.model} now uses {kept and kept.id}. `cassrtl profile rollback` undoes that."
        )
    else:
        rival = "no steering"
        if best := outcome.best:
            rival = f"the active profile, {best.profile.id}, which solved {best.evidence['solved']}"
        show_profiles(entries, f"None did better than {rival}, so nothing has changed.")


@configured(ENGINE, SEED)
def analyze(
    config: Config,
    labelled: Labelled = 120,
    held_out: HeldOut = 20,
    samples: Annotated[int, typer.Option(metavar="N", min=1, max=100, help="Of each task, for pass@k.")] = 10,
    output: Output = None,
    as_json: Json = False,
) -> None:
    """Draw the paper's evidence for a model: one page, with PNG and CSV files."""
    folder = output or places.cache() / "analysis" / time.strftime("%Y%m%d-%H%M%S")
    _claim(folder)
    from cass_agent.curriculum import Curriculum
    from cass_steering.analysis import analyse, write_page

    settings, engine = config.settings(), load_engine(config)
    with stage_bars() as progress:
        curriculum = Curriculum(engine, settings, config.seed or 0, progress)
        seen, unseen = curriculum.lessons("train", labelled), curriculum.lessons("validation", held_out)
        groups = curriculum.labelled_groups(seen), curriculum.labelled_groups(unseen)
        figures = analyse(engine, *groups, functools.partial(curriculum.score, unseen), samples, progress)
    page = write_page(f"Heads and steering in {config.model}", figures, folder)
    if as_json:
        print_json(
            {"model": config.model, "page": str(page), "figures": {f.name: f.caption for f in figures}}
        )
    else:
        print(printable("\n".join([*(f"{f.title}. {f.caption}" for f in figures), f"\nWrote {page}"])))


def _claim(folder: Path) -> None:
    """Now, and not after an hour's work."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise CannotJudge(
            f"cannot write to {folder}: {error.strerror}; name another folder with -o"
        ) from None
    if any(folder.iterdir()):
        raise CannotJudge(f"{folder} is not empty; name a new folder with -o")
