"""`cassrtl verify`."""

from pathlib import Path
from typing import Annotated

import typer

import cassrtl
from cass_verify.verdict import CannotJudge, Result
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
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Write JUnit XML there, for CI.")] = None,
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
    if junit:
        _write_junit(result, junit)
    if output:
        footer = f"The evidence is in {output}."
    else:
        footer = "Add -o DIR for the log, the waveform and a report." if result.failure else ""
    conclude(result, as_json, footer)


def _write_junit(result: Result, path: Path) -> None:
    from cass_verify.junit import junit

    try:
        # `--junit *.sv` would otherwise cost the user a source file.
        if path.is_file() and path.stat().st_size and b"<testsuite" not in path.read_bytes()[:4096]:
            raise CannotJudge(f"{path} exists and is not a JUnit report; name another file with --junit")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(junit(result), encoding="utf-8")
    except OSError as error:
        raise CannotJudge(f"cannot write {path}: {error.strerror}; name another file with --junit") from None
