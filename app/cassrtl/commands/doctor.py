"""`cassrtl doctor`."""

from typing import Annotated

import typer

from cassrtl.config import Config
from cassrtl.display import echo
from cassrtl.models import load_engine
from cassrtl.options import MODEL, SIMULATION, Json, configured, print_json

__all__ = ["doctor"]


@configured([option for option in (*MODEL, *SIMULATION) if option.name in ("model", "device", "icarus")])
def doctor(
    config: Config,
    fetch: Annotated[bool, typer.Option("--fetch", help="Get all that working offline needs.")] = False,
    as_json: Json = False,
) -> None:
    """Show what is installed, what is missing, and how to get it."""
    from cassrtl.health import findings

    if fetch:
        toolchain = config.settings().toolchain
        toolchain.iverilog()
        toolchain.yosys()
        load_engine(config)
    found = list(findings(config))
    if as_json:
        print_json({"ok": all(item.ok for item in found), "checks": [vars(item) for item in found]})
        return
    for item in found:
        status = typer.style("ok     ", fg="green") if item.ok else typer.style("missing", fg="yellow")
        echo(f"{status}  {item.name:8} {item.detail}")
