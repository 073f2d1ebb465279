"""`cassrtl generate`."""

import shlex
import sys
from pathlib import Path
from typing import Annotated, NoReturn

import typer

import cassrtl
from cass_verify.text import MAX_FILE_BYTES, decode
from cassrtl.config import Config
from cassrtl.display import conclude
from cassrtl.options import (
    INTERRUPTED,
    MODEL,
    RUN,
    SIMULATION,
    Json,
    Output,
    Reference,
    Testbenches,
    Top,
    configured,
)

__all__ = ["conclude_run", "generate"]


@configured(MODEL, RUN, SIMULATION)
def generate(
    config: Config,
    spec: Annotated[Path, typer.Argument(metavar="SPEC", help="A text or Markdown file, or - for stdin.")],
    testbench: Testbenches = None,
    reference: Reference = None,
    with_files: Annotated[
        list[Path] | None, typer.Option("--with", metavar="FILE", help="Your own modules or packages.")
    ] = None,
    top: Top = None,
    output: Output = None,
    as_json: Json = False,
) -> None:
    """Write RTL for a spec, and check it."""
    from cass_verify.preprocess import File

    piped = str(spec) == "-"
    result = cassrtl.generate(
        File(Path("stdin"), decode(sys.stdin.buffer.read(MAX_FILE_BYTES + 1), "stdin")) if piped else spec,
        testbench=testbench,
        reference=reference,
        with_files=with_files,
        top=top,
        output=output,
        **vars(config),
    )
    conclude_run(result, as_json)


def conclude_run(result: "cassrtl.Generated", as_json: bool) -> NoReturn:
    cost = f"{result.candidates} checked, {result.tokens:,} tokens, {result.seconds:.0f} s"
    footer = f"{result.code}\nWrote {result.design} ({cost}{f', run {result.run}' if result.run else ''})."
    if result.interrupted:
        footer += "\nThis is the best so far." + f" To go on: cassrtl runs resume {result.run}" * bool(
            result.run
        )
    if result.refit_due:
        footer += f"\nA refit is due: cassrtl refit --model {shlex.quote(result.model or '')}"
    conclude(result, as_json, footer, INTERRUPTED if result.interrupted else None)
