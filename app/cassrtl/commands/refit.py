"""`cassrtl refit`."""

import gc
import os
import sys
import threading
from typing import TYPE_CHECKING, Annotated

import typer

from cass_verify.verdict import CannotJudge
from cassrtl.config import Config, is_remote
from cassrtl.display import printable
from cassrtl.models import unload
from cassrtl.options import ENGINE, Json, configured, print_json
from cassrtl.stages import stage_bars

if TYPE_CHECKING:
    from cass_agent.profiles import Decision

__all__ = ["refit", "told"]


def told(decision: "Decision") -> str:
    challenger = f" (challenger {decision.challenger})" if decision.challenger else ""
    return printable(f"{decision.outcome}{challenger}: {decision.reason}")


@configured(ENGINE)
def refit(
    config: Config,
    watch: Annotated[
        bool, typer.Option("--watch", help="Stay, and refit in idle time whenever one is due.")
    ] = False,
    force: Annotated[
        bool, typer.Option("--force", help="Fit a challenger from however few samples.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Fit a challenger on your own runs, and promote it if it wins a trial against the active profile."""
    from cass_agent.profiles import Decision
    from cassrtl import refreshing

    if is_remote(config.model):
        raise CannotJudge(f"{config.model} is a server's model, which cannot be steered; name a local one")
    decisions = [Decision("too-few-samples", None, "no refit became due")]

    def decided(decision: Decision) -> None:
        decisions.append(decision)
        print(told(decision), file=sys.stderr)
        unload()  # The next may be days away.
        gc.collect()

    with stage_bars() as progress:
        if force or not watch:
            decisions.append(refreshing.refit_for(config, progress).run(force))
        if watch:
            os.nice(19)
            print("Watching for newly solved specs. Ctrl-C stops.", file=sys.stderr)
            try:
                refreshing.watch(config, threading.Event(), decided, progress)
            except KeyboardInterrupt:
                print("Stopped watching.", file=sys.stderr)
    if as_json:
        print_json(vars(decisions[-1]))
    else:
        print(told(decisions[-1]))
