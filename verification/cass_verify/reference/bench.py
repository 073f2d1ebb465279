"""Runs one design under a stimulus. Each design runs alone, so none can see or disturb another."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from cass_verify.reference.pins import WRAPPER
from cass_verify.reference.plan import Plan
from cass_verify.reference.stimulus import Stimulus
from cass_verify.settings import Settings
from cass_verify.simulator import Simulation, staged
from cass_verify.source import Source

__all__ = ["Bench", "Stopped", "Trace", "bench"]

_TOP = "cassrtl_bench"


class Stopped(Exception):
    """The design did not compile, or did not run to the end. The message goes after its name."""


@dataclass(frozen=True)
class Trace:
    words: Sequence[str]
    """The observed word at the end of each step, in binary with x and z."""
    seconds: float


@dataclass(frozen=True)
class Bench:
    simulation: Simulation
    plan: Plan

    def run(self, stimulus: Stimulus) -> Trace:
        folder = self.simulation.folder
        (folder / "cassrtl_steps.txt").write_text("".join(f"{word:x}\n" for word in stimulus.steps))
        (folder / "cassrtl_trace.txt").unlink(missing_ok=True)
        outcome = self.simulation.run()
        words = self.simulation.read("cassrtl_trace.txt").split()
        if outcome.exceeded == "time":
            raise Stopped(
                f"did not finish {len(stimulus.steps)} steps in {self.simulation.limits.seconds:g} s; "
                "look for a combinational loop or a loop that never ends, or raise --timeout"
            )
        if outcome.exceeded:
            raise Stopped(f"ran past the limit on {outcome.exceeded}; look for a loop that never ends")
        if len(words) != len(stimulus.steps):
            raise Stopped(
                f"ended the simulation at {len(words) * self.plan.step_ns} ns; remove its $finish or $stop"
            )
        return Trace(words, outcome.seconds)


@contextlib.contextmanager
def bench(sources: Sequence[Source], plan: Plan, settings: Settings) -> Iterator[Bench]:
    """`sources`, which must define the wrapper module, compiled and ready to run."""
    with staged([*sources, _driver(plan)], settings) as simulation:
        outcome = simulation.compile(_TOP)
        if not outcome.ok:
            lines = outcome.output.splitlines() or [f"the compiler ran out of {outcome.exceeded}"]
            cause = next((line for line in lines if "error" in line or "sorry" in line), lines[0])
            raise Stopped(f"does not compile ({cause.strip()}); correct it")
        yield Bench(simulation, plan)


def _driver(plan: Plan) -> Source:
    pins = plan.pins
    names = [f"i{number}" for number in range(len(pins.driven))]
    # Clocks start low, without an edge. The rest start as x, so that the first step wakes every `always @*`.
    registers = "\n".join(
        f"reg [{pin.width - 1}:0] {name}{' = 0' if pin.mask & plan.clocks else ''};"
        for name, pin in zip(names, pins.driven, strict=True)
    )
    text = f"""`timescale 1ns/1ps
module {_TOP};
{registers}
reg [{pins.driven_width}:0] word;
wire [{pins.observed_width - 1}:0] observed;
integer steps, trace;
{WRAPPER} pins ({"".join(f".{name}({name}), " for name in names)}.observed(observed));
initial begin
  steps = $fopen("cassrtl_steps.txt", "r");
  trace = $fopen("cassrtl_trace.txt", "w");
  #0 while ($fscanf(steps, "%h", word) == 1) begin
    {f"{{{', '.join(reversed(names))}}} = word;" if names else ""}
    #{plan.step_ns} $fdisplayb(trace, observed);
  end
  $fclose(trace);
  $finish(0);
end
endmodule
"""
    return Source(Path(_TOP), text)
