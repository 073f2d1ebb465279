"""`cassrtl.generate`."""

import asyncio
import contextlib
import threading
from collections.abc import Coroutine, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from cass_agent import Generator, Run, Task
from cass_agent.store import Record, Store
from cass_steering import ModelError
from cass_verify.job import Oracles
from cass_verify.preprocess import File
from cass_verify.report import evidence
from cass_verify.sandbox import Stopped, stop_all
from cass_verify.verdict import CannotJudge, Result, Verdict
from cassrtl import places
from cassrtl.config import Config
from cassrtl.inputs import Paths, Text, as_file, as_paths
from cassrtl.models import load_engine, load_profile
from cassrtl.output import OutputFolder
from cassrtl.progress import Progress

__all__ = ["Generated", "generate", "resume"]


@dataclass(frozen=True)
class Generated(Result):
    run: str | None = None
    model: str | None = None
    profile: str | None = None
    candidates: int = 0
    tokens: int = 0
    seconds: float = 0.0
    interrupted: bool = False

    def to_json(self) -> dict[str, Any]:
        keys = ("run", "model", "profile", "candidates", "tokens", "seconds", "interrupted")
        return super().to_json() | {key: getattr(self, key) for key in keys}


def generate(
    spec: Text | File,
    *,
    testbench: Paths = None,
    reference: Text | None = None,
    with_files: Paths = None,
    top: str | None = None,
    output: Text | None = None,
    progress: bool = True,
    generator: Generator | None = None,
    **options: Any,
) -> Generated:
    """Write RTL for `spec`, a path or the text itself, and check it by its oracles.

    `options` are the command's, such as `seed=3` or `model="..."`; a `generator` stands in for the model.
    Without `output` the files go to the run's own folder. Ctrl-C returns the best candidate so far.
    A job that cannot be judged is a result with the verdict `error`, not an exception.
    """
    try:
        config = Config.load(**options)
        file = as_file(spec, "spec.md")
        oracles = Oracles(file, as_paths(testbench), None if reference is None else Path(reference))
        task = Task(file.text, oracles, as_paths(with_files), top)
        return _generate(task, config, None if output is None else Path(output), progress, generator, None)
    except (CannotJudge, ModelError) as error:
        return Generated(Verdict.ERROR, str(error))


def resume(run_id: str, output: Path | None = None, generator: Generator | None = None) -> Generated:
    """Go on with an interrupted run, from its last checkpoint and with the options that it had."""
    record = Store(places.home()).record(run_id)
    stored = record.read()
    if stored["state"] == "done":
        raise CannotJudge(f"run {run_id} is finished; see `cassrtl runs show {run_id}`")
    request = stored["request"]
    oracles = Oracles(
        None, as_paths(request["testbenches"]), next(iter(as_paths(request["reference"])), None)
    )
    task = Task(stored["spec"], oracles, as_paths(request["with"]), stored["top"])
    folder = output or next(iter(as_paths(request["output"])), None)
    config = Config.load(**request["options"])
    # The active profile may have changed since.
    profile = stored["profile"] and (config.profile or Path(stored["profile"]))
    config = replace(config, profile=profile, no_steer=profile is None)
    return _generate(task, config, folder, True, generator, record)


def _generate(
    task: Task,
    config: Config,
    output: Path | None,
    show: bool,
    generator: Generator | None,
    record: Record | None,
) -> Generated:
    given = (*task.given, *config.listed().files)
    run = Run(replace(task, given=given), config.budget(), config.settings())
    name = f"{run.plan.top}.sv"
    inputs = [*given, *task.oracles.testbenches, *as_paths(task.oracles.reference)]
    if output:
        OutputFolder(output, inputs).claim(name)
    profile = load_profile(config)
    profile_id = profile.id if profile else None
    model = generator or load_engine(config)
    if record is None:
        request = _request(task, config, output)
        record = Store(places.home()).begin(run.plan.top, model.name, profile_id, task.spec, request)
    with contextlib.closing(record):
        record.hold()
        with Progress(run.budget, show) as watcher:
            try:
                finished = _wait(run.solve(model, profile, record, watcher))
            except (CannotJudge, ModelError) as error:
                record.finish(Generated(Verdict.ERROR, str(error), run=record.id).to_json())
                raise
        best = run.best_so_far()
        result = Generated(
            **vars(best.result),
            run=record.id,
            model=model.name,
            profile=profile_id,
            candidates=best.candidates,
            tokens=best.tokens,
            seconds=round(best.seconds, 1),
            interrupted=not finished,
        )
        if best.code:
            files = {name: best.code, **evidence(result)}
            written = OutputFolder(output or record.folder, inputs).write(
                result.to_json(), files, design=name
            )
            result = replace(result, design=written["design"])
        if finished:
            record.finish(result.to_json())
    return result


def _request(task: Task, config: Config, output: Path | None) -> Mapping[str, Any]:
    oracles = task.oracles
    paths = {
        "testbenches": oracles.testbenches,
        "reference": oracles.reference,
        "with": task.given,
        "output": output,
    }
    absolute = {key: [str(path.absolute()) for path in as_paths(value)] for key, value in paths.items()}
    return absolute | {"options": config.to_json()}


def _wait(work: Coroutine[Any, Any, object]) -> bool:
    """Run `work` to its end, or until Ctrl-C, which gives False.

    It gets a thread and an event loop of its own, since a notebook's thread has one running already.
    """
    loop = asyncio.new_event_loop()
    task = loop.create_task(work)
    ended = threading.Event()
    task.add_done_callback(lambda _: ended.set())
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    try:
        ended.wait()
        task.result()
    except (KeyboardInterrupt, Stopped):
        loop.call_soon_threadsafe(task.cancel)
        stop_all()
        ended.wait(timeout=10)
        return False
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()
    return True
