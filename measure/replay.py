"""Stream designs that the shipped profile never saw through `generate`, and refit in the pauses.

python measure/replay.py run FOLDER [SPECS [BURST [MODEL]]]   a refit, if due, after each burst of specs
python measure/replay.py curve FOLDER [MODEL]                 score the first profile and each challenger
python measure/replay.py shuffled FOLDER [MODEL]              try a challenger whose labels are shuffled

FOLDER becomes CASSRTL_HOME, and `run` goes on from what is there.
"""

import itertools
import json
import os
import random
import sys
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

import cassrtl
from cass_agent.curriculum import Curriculum
from cass_agent.lessons import Lesson, lesson
from cass_agent.library import templates
from cass_agent.profiles import Profiles
from cass_agent.prompts import STOP
from cass_agent.refresh.arena import Arena
from cass_agent.refresh.cases import Case
from cass_agent.refresh.challengers import continued
from cass_agent.refresh.trial import against, threshold
from cass_agent.samples import StoredSpec
from cass_steering.fitting import Group, quiet
from cass_verify import sandbox
from cassrtl import places
from cassrtl.config import DEFAULT_MODEL, Config
from cassrtl.models import load_engine, load_profile
from cassrtl.refreshing import refit_for

DRAWS, LIBRARY_TASKS = 2, 64
FIRST_SEED = 1 << 24  # Scored tasks are drawn with seeds below it.
AT_ONCE = 8
SHUFFLED_SPECS = 16


def generate(number: int, model: str) -> dict[str, object]:
    kept_out = templates("kept-out")
    exercise = kept_out[number % len(kept_out)].draw(FIRST_SEED + number)
    with sandbox.scratch() as folder:
        (reference := folder / "reference.sv").write_text(exercise.designs[0])
        result = cassrtl.generate(
            exercise.spec, reference=reference, model=model, candidates=4, rounds=1, edits=100, progress=False
        )
    if result.interrupted or result.verdict == "error":
        raise RuntimeError(f"spec {number} was not judged: {result.reason}")
    facts = {key: getattr(result, key) for key in ("verdict", "origin", "profile", "tokens")}
    return {"number": number, "template": exercise.template, **facts}


def run(specs: str = "300", burst: str = "150", model: str = DEFAULT_MODEL) -> None:
    log, refit = places.home() / "streamed.jsonl", refit_for(Config(model), quiet)
    log.parent.mkdir(parents=True, exist_ok=True)
    log.touch()
    done = {json.loads(line)["number"] for line in log.read_text().splitlines()}
    for first in range(0, int(specs), int(burst)):
        numbers = range(first, min(first + int(burst), int(specs)))
        with ThreadPoolExecutor(AT_ONCE) as pool, log.open("a", buffering=1) as file:
            for job in as_completed([pool.submit(generate, n, model) for n in numbers if n not in done]):
                print(json.dumps(job.result()), file=file)
        if max(done, default=0) < numbers.stop and refit.is_due():
            began, decision = time.monotonic(), refit.run()
            took = f"{time.monotonic() - began:.0f} s"
            print(f"{numbers.stop} specs: {decision.outcome} in {took}: {decision.reason}", flush=True)


def curve(model: str = DEFAULT_MODEL) -> None:
    """One greedy answer to other draws of the streamed templates, and to held-out tasks of the library."""
    config, store = Config(model), Profiles(places.home())
    engine, decisions = load_engine(config), [each for each in store.decisions(model) if each.challenger]
    ids = [decisions[0].incumbent, *(each.challenger for each in decisions)]
    profiles = [store.load(store.entry(name)) if name else None for name in ids]
    curriculum, own = Curriculum(engine, config.settings(), 1, quiet), list[Lesson]()
    for template in templates("kept-out"):
        drawn = (lesson(template.draw(seed), engine) for seed in itertools.count())
        own += itertools.islice((each for each in drawn if each.stop == STOP), DRAWS)  # the workflow's prompt
    for name, lessons in (("kept-out", own), ("library", curriculum.course(LIBRARY_TASKS, "validation"))):
        first, *later = curriculum.score(lessons, profiles)
        for decision, results in zip(decisions, later, strict=True):
            print(name, decision.challenger, decision.outcome, against(first, results), flush=True)


def shuffled(model: str = DEFAULT_MODEL) -> None:
    """A refit checks every label again, so this goes round it. Nothing is stored."""
    config, store, rng = Config(model), places.store(), random.Random(0)
    engine, settings, specs = load_engine(config), config.settings(), store.samples.specs()
    decisions = Profiles(store.home).decisions(model)
    first = load_profile(Config(model, profile=Path(name))) if (name := decisions[0].incumbent) else None
    with sandbox.scratch() as folder:

        def cases(chosen: Iterable[StoredSpec]) -> Iterator[tuple[str, Case]]:
            for name, each in store.samples.labelled(chosen).items():
                yield name, Case(each, folder / name, settings, engine)

        mislabelled = (
            Group(case.prompt, (rng.choice(answers),))
            for _, case in cases(spec for spec in specs if not spec.held_out)
            if (answers := case.answers([*case.labelled.right, *case.labelled.wrong]))
        )
        groups = list(itertools.islice(mislabelled, SHUFFLED_SPECS))
        challenger = continued(engine, first, groups, settings, folder, 0, quiet)
        tried = dict(cases(spec for spec in specs if spec.held_out and spec.solved_at))
        limit = threshold([], len(tried))
        assert limit, "too few held-out specs are solved"
        decision = Arena(engine, settings, quiet).trial(first, challenger, tried, limit)
    print(f"{decision.outcome}: {decision.reason}")


if __name__ == "__main__":
    os.environ["CASSRTL_HOME"] = str(Path(sys.argv[2]).absolute())
    {"run": run, "curve": curve, "shuffled": shuffled}[sys.argv[1]](*sys.argv[3:])  # type: ignore[operator]
