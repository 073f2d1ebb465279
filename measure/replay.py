"""Stream designs that the shipped profile never saw through `generate`, and refit whenever one is due.

python measure/replay.py FOLDER [SPECS [MODEL]]

FOLDER becomes CASSRTL_HOME, and the same command goes on from it. `curve.jsonl` there gets a line at the
start and after each refit: one-sample pass@1 on other draws of the same templates, and on the library's
held-out tasks.
"""

import json
import os
import sys
from pathlib import Path

import cassrtl
from cass_agent.curriculum import Curriculum
from cass_agent.library import Split, templates
from cass_steering.fitting import quiet
from cassrtl import places
from cassrtl.config import DEFAULT_MODEL, Config
from cassrtl.models import load_engine, load_profile
from cassrtl.refreshing import refit_for

SCORED: dict[Split, int] = {"kept-out": 76, "validation": 64}
FIRST_SEED = 1 << 24  # Scored tasks are drawn with seeds below it.


def score(config: Config, streamed: int, curve: Path) -> None:
    profile = load_profile(config)
    point: dict[str, object] = {"specs": streamed, "profile": profile and profile.id}
    earlier = map(json.loads, curve.read_text().splitlines() if curve.exists() else ())
    if same := next((each for each in earlier if each["profile"] == point["profile"]), None):
        point = same | point
    else:
        curriculum = Curriculum(load_engine(config), config.settings(), 1, quiet)
        for split, count in SCORED.items():
            [results] = curriculum.score(curriculum.lessons(split, count), [profile])
            point[split] = sum(map(any, results.values())) / count
    with curve.open("a") as file:
        print(json.dumps(point), file=file)
    print(point, flush=True)


def replay(folder: str, specs: str = "200", model: str = DEFAULT_MODEL) -> None:
    home, config, kept_out = Path(folder).absolute(), Config(model), templates("kept-out")
    os.environ["CASSRTL_HOME"] = str(home)
    done = sum(run.state == "done" for run in places.store().runs())
    refit, curve, reference = refit_for(config, quiet), home / "curve.jsonl", home / "reference.sv"
    if not curve.exists():
        score(config, 0, curve)
    for number in range(done, int(specs)):
        exercise = kept_out[number % len(kept_out)].draw(FIRST_SEED + number)
        reference.write_text(exercise.designs[0])
        result = cassrtl.generate(exercise.spec, reference=reference, model=model, rounds=1, progress=False)
        print(number + 1, exercise.template, result.verdict, flush=True)
        if refit.is_due():
            print(refit.run().reason, flush=True)
            score(config, number + 1, curve)


if __name__ == "__main__":
    replay(*sys.argv[1:])
