"""A run's progress, on stderr: a line for each candidate and, on a terminal, a live status."""

import time

from rich.console import Console
from rich.live import Live
from rich.text import Text

from cass_agent import Attempt, Budget
from cass_agent.rounds import Order
from cass_agent.workshop import Observer
from cassrtl.display import COLOURS, printable

__all__ = ["Progress"]


class Progress(Observer):
    def __init__(self, budget: Budget, show: bool) -> None:
        self._budget = budget
        self._console = Console(stderr=True, quiet=not show, highlight=False)
        self._round = self._ordered = self._judged = self._tokens = 0
        self._started = time.monotonic()
        self._live = Live(console=self._console, get_renderable=self._status, transient=True)

    def began(self) -> None:
        self._tokens, self._started = 0, time.monotonic()
        if self._console.is_terminal:
            self._live.start()

    def ended(self) -> None:
        self._live.stop()

    def searching(self) -> None:
        self._console.print(f"round {self._round}: trying small edits of the nearest misses", style="dim")

    def ordered(self, order: Order) -> None:
        self._round, self._ordered = order.round, order.number

    def decoded(self, tokens: int) -> None:
        self._tokens += tokens

    def judged(self, attempt: Attempt) -> None:
        self._judged = min(self._judged + 1, self._ordered)
        if attempt.verdict:
            label = f"round {attempt.round}, {attempt.kind} {attempt.number}, {self._rate()}"
            line = Text(f"{label if attempt.round else 'from the table'}: ", "dim")
            line.append(attempt.verdict, f"not dim {COLOURS[attempt.verdict]}")
            if attempt.verdict != "verified":
                line.append(f": {printable(attempt.reason)}")
            if self._console.is_terminal:
                line.truncate(self._console.width, overflow="ellipsis")
            self._console.print(line, soft_wrap=True)

    def _rate(self) -> str:
        return f"{self._tokens / (time.monotonic() - self._started or 1):.0f} tokens/s"

    def _status(self) -> Text:
        return Text(
            f"round {self._round} of {self._budget.rounds}: "
            f"{self._judged} of {self._ordered} candidates checked, "
            f"{self._tokens:,} tokens written, {self._rate()}"
        )
