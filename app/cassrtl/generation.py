"""`cassrtl.generate`."""

import contextlib
import tempfile
import threading
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cass_agent import Generator, Run, Task
from cass_agent.store import Record
from cass_agent.task import TooLong
from cass_agent.workshop import Observer
from cass_steering import ModelError
from cass_verify.job import Oracles
from cass_verify.preprocess import File
from cass_verify.report import evidence
from cass_verify.verdict import CannotJudge, Result, Verdict
from cassrtl import places
from cassrtl.config import Config, is_remote
from cassrtl.inputs import Paths, Text, as_file, as_paths
from cassrtl.models import load_generator, load_profile, with_model
from cassrtl.output import OutputFolder
from cassrtl.progress import Progress
from cassrtl.waiting import wait

if TYPE_CHECKING:
    from cass_steering import Profile

__all__ = ["Generated", "Generation", "generate", "resume"]


@dataclass(frozen=True)
class Generated(Result):
    run: str | None = None
    model: str | None = None
    profile: str | None = None
    candidates: int = 0
    tokens: int = 0
    seconds: float = 0.0
    interrupted: bool = False
    origin: str | None = None
    """`sample`, `repair`, `table` or `search`."""
    edits: tuple[str, ...] = ()
    refit_due: bool = False

    def to_json(self) -> dict[str, Any]:
        keys = (
            "run",
            "model",
            "profile",
            "candidates",
            "tokens",
            "seconds",
            "interrupted",
            "origin",
            "refit_due",
        )
        lists = {"edits": list(self.edits), "notes": list(self.notes)}
        return super().to_json() | {key: getattr(self, key) for key in keys} | lists

    def to_record(self) -> dict[str, Any]:
        return self.to_json() | {"code": self.code}


def generate(
    spec: Text | File,
    *,
    testbench: Paths = None,
    reference: Text | None = None,
    with_files: Paths = None,
    top: str | None = None,
    output: Text | None = None,
    progress: bool | Observer = True,
    generator: Generator | None = None,
    stop: threading.Event | None = None,
    **options: Any,
) -> Generated:
    """Write RTL for `spec`, a path or the text itself, and check it by its oracles.

    `options` are the command's, such as `seed=3` or `model="..."`; a `generator` stands in for the model.
    Without `output` the files go to the run's own folder. Ctrl-C or `stop` returns the best candidate so far.
    A job that cannot be judged is a result with the verdict `error`, not an exception.
    """
    try:
        config = with_model(Config.load(**options))
        file = as_file(spec, "spec.md")
        oracles = Oracles(file, as_paths(testbench), None if reference is None else Path(reference))
        task = Task(file.text, oracles, as_paths(with_files), top)
        generation = Generation(task, config, None if output is None else Path(output), generator)
        return generation.conduct(progress, stop)
    except (CannotJudge, ModelError) as error:
        return Generated(Verdict.ERROR, str(error))


def resume(run_id: str, output: Path | None = None, generator: Generator | None = None) -> Generated:
    """Go on with an interrupted run, from its last checkpoint and with the options that it had."""
    return Generation.stored(places.store().record(run_id), output, generator).conduct(True)


@dataclass
class Generation:
    """One run, from its task to its files."""

    task: Task
    config: Config
    output: Path | None = None
    generator: Generator | None = None
    record: Record | None = None
    _profiles: dict[str, str | None] = field(default_factory=dict)
    """The id of the profile that each model had."""

    @staticmethod
    def stored(
        record: Record, output: Path | None = None, generator: Generator | None = None
    ) -> "Generation":
        stored = record.read()
        if stored["state"] == "done":
            raise CannotJudge(f"run {record.id} is finished; see `cassrtl runs show {record.id}`")
        request = stored["request"]
        oracles = Oracles(
            None, as_paths(request["testbenches"]), next(iter(as_paths(request["reference"])), None)
        )
        task = Task(stored["spec"], oracles, as_paths(request["with"]), stored["top"] or None)
        config = Config.load(**request["options"])
        # The active profile may have changed since.
        profile = stored["profile"] and (config.profile or Path(stored["profile"]))
        config = replace(config, profile=profile, no_steer=profile is None)
        return Generation(
            task, config, output or next(iter(as_paths(request["output"])), None), generator, record
        )

    def request(self) -> Mapping[str, Any]:
        """What `stored` needs."""
        oracles = self.task.oracles
        paths = {
            "testbenches": oracles.testbenches,
            "reference": oracles.reference,
            "with": self.task.given,
            "output": self.output,
        }
        absolute = {key: [str(path.absolute()) for path in as_paths(value)] for key, value in paths.items()}
        return absolute | {"options": self.config.to_json()}

    def conduct(self, progress: bool | Observer, stop: threading.Event | None = None) -> Generated:
        config, given = self.config, (*self.task.given, *self.config.listed().files)
        run = Run(replace(self.task, given=given), config.budget(), config.settings())
        inputs = [*given, *self.task.oracles.testbenches, *as_paths(self.task.oracles.reference)]
        if self.output:
            OutputFolder(self.output, inputs).claim(f"{run.plan.top}.sv")
        run.observer = Progress(run.budget, progress) if isinstance(progress, bool) else progress
        with contextlib.ExitStack() as stack:
            if self.record:
                stack.callback(self.record.close)
                run.keep_in(self.record)
            profile = load_profile(config) if config.profile else None
            run.tabulate()
            model = None if run.solved else self.generator or load_generator(config)
            if model and not self.generator:
                # Only now are its weights surely there to be known.
                profile = profile or load_profile(config)
            name = model.name if model else config.model
            self._profiles[name] = profile.id if profile and model else None
            if not self.record and not config.no_record:
                self.record = stack.enter_context(contextlib.closing(places.store().reserve()))
                self.record.begin(run.plan.top, name, self._profiles[name], run.task.spec, self.request())
                run.keep_in(self.record)
            try:
                finished = not model or self._first_turn(run, model, profile, stop)
                del model  # so that the next has its memory
                if finished and config.escalate and not run.solved:
                    finished = self._escalate(run, replace(config, model=config.escalate, profile=None), stop)
            except (CannotJudge, ModelError) as error:
                raise self._broken_off(run, name, inputs, error) from None
            return self._conclude(run, name, inputs, finished)

    def _first_turn(
        self, run: Run, model: Generator, profile: "Profile | None", stop: threading.Event | None
    ) -> bool:
        if not self.config.escalate:
            return wait(run.solve(model, profile), stop)
        try:
            return wait(run.solve(model, profile, share=0.5), stop)
        except TooLong:
            return True

    def _escalate(self, run: Run, config: Config, stop: threading.Event | None) -> bool:
        model, profile = load_generator(config), load_profile(config)
        self._profiles[model.name] = profile.id if profile else None
        return wait(run.solve(model, profile), stop)

    def _broken_off(self, run: Run, model: str, inputs: list[Path], error: Exception) -> Exception:
        """A model that fails midway, as a server can, leaves the best design so far and a run to resume."""
        if isinstance(error, ModelError | TooLong) and run.best_so_far().best:
            best = self._conclude(run, model, inputs, finished=False)
            onward = f"; to go on: cassrtl runs resume {best.run}" * bool(best.run)
            error = ModelError(f"{error}. The best so far is {best.design}{onward}")
        elif self.record:
            self.record.finish(Generated(Verdict.ERROR, str(error), run=self.record.id).to_json())
        return error

    def _conclude(self, run: Run, model: str, inputs: list[Path], finished: bool) -> Generated:
        solution = run.best_so_far()
        best = solution.best
        if best:
            author = next(a for a in solution.attempts if a.number == best.parent) if best.edits else best
            model = author.model or model
        result = Generated(
            **vars(solution.result),
            run=self.record.id if self.record else None,
            model=model,
            profile=self._profiles.get(model),
            candidates=solution.candidates,
            tokens=solution.tokens,
            seconds=round(solution.seconds, 1),
            interrupted=not finished,
            origin=best.kind if best else None,
            edits=tuple(best.edits) if best else (),
            refit_due=run.refit_due and not is_remote(model),
        )
        if best:
            name = f"{run.plan.top}.sv"
            folder = self.output or (
                self.record.folder if self.record else Path(tempfile.mkdtemp(prefix="cassrtl-"))
            )
            written = OutputFolder(folder, inputs).write(
                result.to_json(), {name: best.code, **evidence(result)}, name
            )
            result = replace(result, design=written["design"])
        if finished and self.record:
            self.record.finish(result.to_record())
        return result
