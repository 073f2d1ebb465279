"""The one way to compile and run Verilog: Icarus, in a scratch folder."""

import contextlib
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from cass_verify import sandbox
from cass_verify.datafiles import copy_data
from cass_verify.sandbox import Limits, Outcome
from cass_verify.settings import Settings
from cass_verify.source import Source

__all__ = ["Simulation", "staged"]

_PROGRAM = "cassrtl.vvp"
_STAGED = re.compile(r"(?:\./)?cassrtl_(\d+)\.sv:(\d+)")


class Simulation:
    """Sources and their data in a scratch folder. What a tool says of them names the user's files."""

    def __init__(self, sources: Sequence[Source], settings: Settings, folder: Path) -> None:
        self.sources, self.settings, self.folder = sources, settings, folder
        self.limits = Limits(settings.timeout)
        self.names = [f"cassrtl_{index}.sv" for index in range(len(sources))]
        for name, source in zip(self.names, sources, strict=True):
            copy_data(source.data, folder)
            (folder / name).write_text(source.text, encoding="utf-8")

    def tool(
        self,
        command: Sequence[str | Path],
        limits: Limits | None = None,
        env: Mapping[str, str] | None = None,
    ) -> Outcome:
        outcome = sandbox.run(command, self.folder, limits or self.limits, env)
        return replace(outcome, output=_STAGED.sub(self._origin, outcome.output))

    def compile(self, *tops: str, options: Sequence[str] = ()) -> Outcome:
        chosen = [*options, *(word for top in tops for word in ("-s", top))]
        return self.tool([self.settings.toolchain.iverilog(), "-g2012", "-o", _PROGRAM, *chosen, *self.names])

    def run(
        self, limits: Limits | None = None, options: Sequence[str] = (), env: Mapping[str, str] | None = None
    ) -> Outcome:
        # -n makes $stop a $finish; without it vvp waits for a command.
        return self.tool([self.settings.toolchain.vvp(), "-n", *options, _PROGRAM], limits, env)

    def tick_ns(self) -> float:
        """The length of one step of the compiled simulation's clock."""
        with (self.folder / _PROGRAM).open(errors="replace") as program:
            precision = re.search(r":vpi_time_precision ([+-]) (\d+)", program.read(4096))
        assert precision
        return 10.0 ** (int(precision[1] + precision[2]) + 9)

    def read(self, name: str) -> str:
        """A file that a tool wrote, or nothing if it wrote none."""
        path = self.folder / name
        return path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""

    def _origin(self, match: re.Match[str]) -> str:
        if int(match[1]) >= len(self.sources):
            return match[0]
        return "{}:{}".format(*self.sources[int(match[1])].origin(int(match[2])))


@contextlib.contextmanager
def staged(sources: Sequence[Source], settings: Settings) -> Iterator[Simulation]:
    with sandbox.scratch() as folder:
        yield Simulation(sources, settings, folder)
