"""The progress of a long job that goes in stages, on stderr."""

import contextlib
import sys
from collections.abc import Callable, Iterator

__all__ = ["stage_bars"]


@contextlib.contextmanager
def stage_bars(opening: str = "") -> Iterator[Callable[[str, int, int], None]]:
    """A bar with the time left on a terminal; elsewhere, a line for each tenth. `opening` comes first."""
    from rich import progress as bars
    from rich.console import Console

    console = Console(stderr=True)
    columns = (
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeRemainingColumn(elapsed_when_finished=True),
    )
    # Problems end in bursts, so the rate is taken over the whole stage.
    display = bars.Progress(
        "{task.description}",
        *columns,
        console=console,
        speed_estimate_period=1e9,
        disable=not console.is_terminal,
    )
    stages: dict[str, bars.Task] = {}

    def advance(stage: str, done: int, total: int) -> None:
        if not stages:
            if opening:
                print(opening, file=sys.stderr)
            display.start()
        if stage not in stages or done < stages[stage].completed:
            display.add_task(stage, total=total, completed=done)
            stages[stage] = display.tasks[-1]
        bar = stages[stage]
        tenth = done * 10 // total > bar.completed * 10 // total
        display.update(bar.id, completed=done)
        if tenth and display.disable:
            left = f", about {bar.time_remaining:.0f} s left" if bar.time_remaining else ""
            print(f"{stage}: {done} of {total}{left}", file=sys.stderr)

    try:
        yield advance
    finally:
        if stages and not display.disable:
            display.stop()
