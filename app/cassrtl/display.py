"""A result on the terminal."""

import os
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NoReturn

import typer

from cass_verify.verdict import Result, Verdict
from cassrtl.options import fail, print_json

if TYPE_CHECKING:
    from cass_bench.report import Table as TextTable

__all__ = ["COLOURS", "conclude", "echo", "printable", "show_tables"]

COLOURS = {"verified": "green", "pass": "green", "failed": "red", "fail": "red", "unverified": "yellow"}


def printable(text: str) -> str:
    """Text from a model or a testbench, without what a terminal would act on."""
    return "".join(c if c.isprintable() or c in "\n\t" else "?" for c in text)


def echo(text: str) -> None:
    """Its colours are kept only on a terminal, and not under NO_COLOR."""
    typer.echo(text, color=False if os.environ.get("NO_COLOR") else None)


def conclude(result: Result, as_json: bool, footer: str = "", code: int | None = None) -> NoReturn:
    """Show the verdict, what it rests on and `footer`, and exit with the verdict's status or `code`."""
    status = result.verdict.exit_code if code is None else code
    if as_json:
        print_json(result.to_json())
    elif result.verdict == Verdict.ERROR:
        fail(result.reason, as_json, status)
    else:
        # In one write, so that `| head -1` cannot break the pipe and change the exit status.
        echo("\n".join([*_lines(result), *(["", printable(footer)] if footer else [])]))
    raise typer.Exit(status)


def _lines(result: Result) -> Iterator[str]:
    verdict = typer.style(result.verdict.value, fg=COLOURS[result.verdict], bold=True)
    yield f"{verdict}: {printable(result.reason)}"
    for check in result.checks:
        status = typer.style(f"{check.status:4}", fg=COLOURS.get(check.status))
        detail = "" if check.detail == result.reason else check.detail
        yield f"  {status}  {check.name:10} {printable(detail)}".rstrip()
        notes = [f"warning: {warning}" for warning in check.warnings]
        notes += [f"skipped: {note}" for note in check.data.get("skipped", ())]
        if check.mismatch and check.mismatch.outputs:
            for label, values in (("inputs", check.mismatch.inputs), ("outputs", check.mismatch.outputs)):
                notes.append(f"{label}: " + ", ".join(f"{name}={value}" for name, value in values.items()))
        for note in [*notes, *check.data.get("table", "").splitlines()]:
            yield f"        {printable(note)}"
    yield from (f"note: {printable(note)}" for note in result.notes)


def show_tables(title: str, tables: Iterable["TextTable"], footer: str = "") -> None:
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 200
    if title:
        console.print(printable(title), style="bold")
    for table in tables:
        grid = Table(
            *(Column(Text(h), overflow="fold") for h in table.headings), box=None, header_style="dim"
        )
        for row in table.rows:
            grid.add_row(*(Text(printable(cell)) for cell in row))
        console.print(f"\n{table.title}", style="bold")
        console.print(grid)
        if table.note:
            console.print(f" {table.note}", style="dim")
    if footer:
        console.print(f"\n{printable(footer)}", soft_wrap=True)
