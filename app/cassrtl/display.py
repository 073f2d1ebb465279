"""A result on the terminal."""

from typing import NoReturn

import typer

from cass_verify.verdict import Result, Verdict
from cassrtl.options import fail, print_json

__all__ = ["COLOURS", "conclude", "printable"]

COLOURS = {"verified": "green", "pass": "green", "failed": "red", "fail": "red", "unverified": "yellow"}


def printable(text: str) -> str:
    """Text from a model or a testbench, without what a terminal would act on."""
    return "".join(c if c.isprintable() or c in "\n\t" else "?" for c in text)


def conclude(result: Result, as_json: bool, footer: str = "", code: int | None = None) -> NoReturn:
    """Show the verdict, what it rests on and `footer`, and exit with the verdict's status or `code`."""
    status = result.verdict.exit_code if code is None else code
    if as_json:
        print_json(result.to_json())
    elif result.verdict == Verdict.ERROR:
        fail(result.reason, as_json, status)
    else:
        _show(result)
        if footer:
            typer.echo(f"\n{printable(footer)}")
    raise typer.Exit(status)


def _show(result: Result) -> None:
    verdict = typer.style(result.verdict.value, fg=COLOURS[result.verdict], bold=True)
    typer.echo(f"{verdict}: {printable(result.reason)}")
    for check in result.checks:
        status = typer.style(f"{check.status:4}", fg=COLOURS.get(check.status))
        detail = "" if check.detail == result.reason else check.detail
        typer.echo(f"  {status}  {check.name:10} {printable(detail)}".rstrip())
        notes = [f"warning: {warning}" for warning in check.warnings]
        notes += [f"skipped: {note}" for note in check.data.get("skipped", ())]
        if check.mismatch and check.mismatch.outputs:
            for label, values in (("inputs", check.mismatch.inputs), ("outputs", check.mismatch.outputs)):
                notes.append(f"{label}: " + ", ".join(f"{name}={value}" for name, value in values.items()))
        for note in [*notes, *check.data.get("table", "").splitlines()]:
            typer.echo(f"        {printable(note)}")
