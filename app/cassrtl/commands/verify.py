"""`cassrtl verify`."""

from pathlib import Path
from typing import Annotated

import typer

import cassrtl
from cassrtl.config import Config
from cassrtl.display import conclude
from cassrtl.options import SIMULATION, Json, Output, Reference, Testbenches, Top, configured

__all__ = ["verify"]


@configured(SIMULATION)
def verify(
    config: Config,
    design: Annotated[list[Path] | None, typer.Argument(metavar="DESIGN...", help="In any order.")] = None,
    spec: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Its ports and tables are checked.")
    ] = None,
    testbench: Testbenches = None,
    reference: Reference = None,
    top: Top = None,
    mutants: Annotated[int, typer.Option(metavar="N", help="Try the oracles on N small edits of it.")] = 0,
    output: Output = None,
    as_json: Json = False,
) -> None:
    """Check RTL from anywhere. No model is loaded."""
    result = cassrtl.verify(
        design or (),
        spec=spec,
        testbench=testbench,
        reference=reference,
        top=top,
        mutants=mutants,
        output=output,
        **vars(config),
    )
    if output:
        footer = f"The evidence is in {output}."
    else:
        footer = "Add -o DIR for the log, the waveform and a report." if result.failure else ""
    conclude(result, as_json, footer)
