"""`cassrtl bench speed`."""

import functools
import sys
from pathlib import Path
from typing import Annotated

import typer

from cassrtl import places
from cassrtl.config import Config
from cassrtl.display import show_tables
from cassrtl.models import load_engine
from cassrtl.options import ENGINE, Json, configured, print_json

__all__ = ["speed"]


@configured(ENGINE)
def speed(
    config: Config,
    llama_cpp: Annotated[
        Path | None, typer.Option(metavar="DIR", help="llama.cpp's source folder, to time it too.")
    ] = None,
    prompt_tokens: Annotated[
        list[int] | None, typer.Option(metavar="N", min=8, help="Repeatable. Default: 256 and 2000.")
    ] = None,
    batch: Annotated[
        list[int] | None,
        typer.Option(metavar="N", min=1, max=128, help="Repeatable. Default: 1, 8, 32, 128."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Time the engine, steered, beside transformers, llama.cpp and the matmul limit."""
    from cass_bench.speed import Workload, compare, speed_tables

    chosen = {"prompts": prompt_tokens, "batches": batch}
    workload = Workload(**{name: tuple(sorted(set(sizes))) for name, sizes in chosen.items() if sizes})
    load, status = functools.partial(load_engine, config), functools.partial(print, file=sys.stderr)
    report = {"model": config.model, **compare(load, workload, places.cache(), llama_cpp, status)}
    if as_json:
        print_json(report)
    else:
        show_tables(
            "{model} in {precision} on {device}, {threads} threads".format(**report), speed_tables(report)
        )
