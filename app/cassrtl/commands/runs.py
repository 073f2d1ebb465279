"""`cassrtl runs`."""

from typing import Annotated

import typer

from cassrtl import places
from cassrtl.commands.generate import conclude_run
from cassrtl.display import printable
from cassrtl.options import Json, Output, print_json

__all__ = ["app"]

app = typer.Typer(help="Past and interrupted runs.")
RunId = Annotated[str, typer.Argument(metavar="ID")]


@app.command("list")
def list_runs(as_json: Json = False) -> None:
    """Every run, newest first."""
    runs = places.store().runs()
    if as_json:
        print_json({"runs": [vars(run) for run in runs]})
        return
    lines = [f"{run.id}  {run.started}  {run.verdict or run.state:11}  {run.top}" for run in runs]
    print(printable("\n".join(lines)) or "No runs yet.")


@app.command()
def show(run_id: RunId, as_json: Json = False) -> None:
    """A run's candidates and their outcomes. With --json, their prompts and code too."""
    run = places.store().record(run_id).read()
    if as_json:
        print_json(run)
        return
    lines = [f"{run['id']}  {run['started']}  {run['verdict'] or run['state']}  {run['top']}  {run['model']}"]
    for c in run["candidates"]:
        lines.append(
            f"  round {c['round']}, {c['kind']} {c['number']}: {c['verdict'] or 'dropped'}  {c['reason']}"
        )
    if run["result"]:
        lines.append(run["result"]["design"] or run["result"]["reason"])
    print(printable("\n".join(lines)))


@app.command()
def resume(run_id: RunId, output: Output = None, as_json: Json = False) -> None:
    """Go on with an interrupted run."""
    from cassrtl import generation

    conclude_run(generation.resume(run_id, output), as_json)


@app.command()
def delete(run_id: RunId, as_json: Json = False) -> None:
    """Remove a run, with its spec, candidates and samples. What it wrote to -o stays."""
    places.store().record(run_id).delete()
    if as_json:
        print_json({"deleted": run_id})
    else:
        print(f"Deleted run {run_id}.")
