"""`cassrtl bench`."""

import functools
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cass_verify.verdict import CannotJudge
from cassrtl import places
from cassrtl.commands.speed import speed
from cassrtl.config import Config, is_remote
from cassrtl.display import show_tables
from cassrtl.models import load_generator, load_profile
from cassrtl.options import MODEL, SIMULATION, Json, Output, configured, print_json
from cassrtl.stages import stage_bars

if TYPE_CHECKING:
    from cass_bench.benchmark import Benchmark
    from cass_bench.methods import Method
    from cass_steering import Profile

__all__ = ["app"]

app = typer.Typer(help="Run a benchmark, or only score answers to it.")

_METHODS = ("base", "three-shot", "iti", "cass", "steered", "random", "agent-blind", "agent")
_TASKS = ("spec-to-rtl", "code-complete", "v1-human", "v1-machine")
_MAX_SAMPLES = 1000


def _verilogeval(config: Config, data: Path | None, task: str | None) -> "Benchmark":
    from cass_bench.verilogeval import VerilogEval

    return VerilogEval(data, task) if data else VerilogEval.fetch(task, places.cache())


def _cvdp(config: Config, data: Path | None, task: str | None) -> "Benchmark":
    from cass_bench.cvdp import Cvdp

    return Cvdp(data, config.timeout) if data else Cvdp.fetch(places.cache(), config.timeout)


def _folder(config: Config, data: Path | None, task: str | None) -> "Benchmark":
    from cass_bench.folder import Folder

    return Folder() if data is None or (str(data) == "working-specs" and not data.exists()) else Folder(data)


def _command(
    context: typer.Context,
    config: Config,
    data: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="Default: the public set, or for folder working-specs."),
    ] = None,
    task: Annotated[
        str | None, typer.Option("--task", metavar="TASK", help=f"VerilogEval only: {', '.join(_TASKS)}.")
    ] = None,
    method: Annotated[
        list[str] | None, typer.Option(metavar="M", help=f"{', '.join(_METHODS)}. Repeatable. Default: base.")
    ] = None,
    samples: Annotated[
        int, typer.Option(metavar="N", min=1, max=_MAX_SAMPLES, help="For each problem. One is greedy.")
    ] = 1,
    problems: Annotated[
        list[str] | None, typer.Option(metavar="GLOB", help="Only these ids. Repeatable.")
    ] = None,
    solutions: Annotated[
        str | None, typer.Option(metavar="PATH", help="Score these answers, or `reference`, with no model.")
    ] = None,
    ray: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Spread problems over this Ray cluster.")
    ] = None,
    workers: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="With --ray. Default: one for each GPU or machine.")
    ] = None,
    output: Output = None,
    as_json: Json = False,
) -> None:
    from cass_bench.cluster import Cluster
    from cass_bench.methods import Method
    from cass_bench.report import tables, title
    from cass_bench.runner import run
    from cass_bench.solutions import read_solutions
    from cass_bench.worker import Plan, Worker

    name = context.info_name or ""
    if task is not None and (name != "verilogeval" or task not in _TASKS):
        raise CannotJudge(f"{name} has no task {task}; verilogeval has {', '.join(_TASKS)}")
    if workers and ray is None:
        raise CannotJudge("--workers counts the workers of a cluster; add --ray ADDRESS")
    names = [each for each in dict.fromkeys(method or ()) if not (each == "solutions" and solutions)]
    methods = [_method(each, samples, config) for each in names or ([] if solutions else ["base"])]
    model = _describe_model(config) if methods else {}
    benchmark = _BENCHMARKS[name][0](config, data, task)
    if solutions:
        methods.append(Method("solutions", answers=read_solutions(solutions, benchmark)))
    plan = Plan(benchmark, methods, config.settings(), functools.partial(load_generator, config))
    pool = Worker if ray is None else functools.partial(Cluster, address=ray, count=workers)
    folder = output or _new_folder(name)
    with stage_bars(f"Writing to {folder}. To resume a run that stops, give that folder to -o.") as progress:
        report = run(plan, folder, problems or (), model, pool, progress)
    if as_json:
        print_json(report)
    else:
        show_tables(title(report), tables(report), f"Code and logs: {Path(report['folder'], 'report.html')}")


_BENCHMARKS: dict[str, tuple[Callable[[Config, Path | None, str | None], "Benchmark"], str]] = {
    "verilogeval": (_verilogeval, "VerilogEval v2 or v1, by its official rules."),
    "cvdp": (_cvdp, "CVDP's non-agentic problems, each with its own harness."),
    "folder": (_folder, "Your own tasks: a sub-folder each, with spec.md and a testbench or a reference."),
}
for _name, (_, _help) in _BENCHMARKS.items():
    app.command(_name, help=_help)(configured(MODEL, SIMULATION)(_command))
app.command()(speed)


def _method(name: str, samples: int, config: Config) -> "Method":
    from cass_bench.methods import AGENTS, Method, random_like

    if name not in _METHODS:
        raise CannotJudge(f"there is no method {name}; the methods are {', '.join(_METHODS)}")
    seed = config.seed or 0
    if name in AGENTS:
        return Method(name, samples, seed, load_profile(config), config.budget())
    profile = None if name in ("base", "three-shot") else _profile_for(name, config)
    return Method(
        name, samples, seed, random_like(profile, seed) if profile and name == "random" else profile
    )


def _profile_for(method: str, config: Config) -> "Profile":
    """`cass` and `iti` need a profile that was fitted that way; `steered` and `random` take any."""
    fitted = method in ("cass", "iti")
    profile = load_profile(config, method if fitted else None)
    if profile is None or (fitted and profile.method != method):
        kind, how = (f"{method} profile", f" --method {method}") if fitted else ("profile", "")
        raise CannotJudge(
            f"the method {method} needs a {kind} for {config.model}; "
            f"name one with --profile, or run `cassrtl calibrate{how}`"
        )
    return profile


def _describe_model(config: Config) -> dict[str, Any]:
    from cass_steering.checkpoint import fingerprint

    described = {"model": config.to_json()["model"], "device": config.device or "the fastest"}
    if is_remote(config.model):
        return {"model": config.model, "server": config.base_url}
    if config.thinking:
        described["thinking"] = config.thinking
    # A folder of weights can be trained further and keep its name.
    if weights := fingerprint(config.model):
        described["weights"] = weights
    return described


def _new_folder(benchmark: str) -> Path:
    return places.cache() / "bench" / f"{benchmark}-{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}"
