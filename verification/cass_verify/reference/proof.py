"""Equivalence from reset, by Yosys and ABC.

Each signal becomes two, its value and whether it is x. A miter joins both designs, and raises its
output when they differ; ABC shows that it never does, or gives the inputs that make it.
"""

import enum
import time
from collections.abc import Sequence
from dataclasses import dataclass

from cass_verify.reference.netlist import Netlist, NoProof
from cass_verify.reference.pins import WRAPPER
from cass_verify.reference.plan import RESET_CYCLES, Plan
from cass_verify.reference.stimulus import Stimulus
from cass_verify.sandbox import Limits
from cass_verify.settings import Settings
from cass_verify.simulator import staged
from cass_verify.synthesis import complaint

__all__ = ["Difference", "Miter"]

# One step of the model is one cycle, and a clock input says whether that clock ticks in it. Steps
# without a tick are what tell an asynchronous reset from a synchronous one.
_TICKS = r"""
module \$dff (CLK, D, Q);
  parameter WIDTH = 1, CLK_POLARITY = 1;
  input CLK; input [WIDTH-1:0] D; output [WIDTH-1:0] Q;
  wire [WIDTH-1:0] next = CLK ? D : Q;
  \$ff #(.WIDTH(WIDTH)) _TECHMAP_REPLACE_ (.D(next), .Q(Q));
endmodule
"""


class Difference(enum.Enum):
    """What the miter looks for. Only the absence of ANY is a proof; the others just find counterexamples."""

    ANY = "~gold_x & (gate_x | gold_d ^ gate_d)"
    KNOWN = "~gold_x & ~gate_x & (gold_d ^ gate_d)"
    X_AS_ZERO = "gold_d ^ gate_d"


@dataclass(frozen=True)
class Miter:
    gold: Netlist
    gate: Netlist
    plan: Plan

    @property
    def stateful(self) -> bool:
        return self.gold.stateful or self.gate.stateful

    @property
    def _by_cycle(self) -> bool:
        """Whether one edge clocks everything. If not, clocks are modelled as levels, two steps to a cycle."""
        gold, gate = self.gold.edges, self.gate.edges
        return gold is not None and gate is not None and len(gold | gate) < 2

    @property
    def _prelude(self) -> list[tuple[int, int]]:
        """For each first step, the inputs that are forced and their values."""
        clocks, resets, in_reset = self.plan.clocks, self.plan.resets, self.plan.in_reset
        if self._by_cycle:
            return [(clocks | resets, clocks | in_reset)] * (RESET_CYCLES if resets else 0)
        levels = [0, *[clocks, 0] * (RESET_CYCLES if resets else 0)]
        return [(clocks | resets, level | in_reset) for level in levels]

    def search(self, difference: Difference, settings: Settings, deadline: float) -> Stimulus | None:
        """Inputs that show the difference, or None if there provably are none. Raises `NoProof`."""
        files = {
            "gold.il": self.gold.rtlil,
            "gate.il": self.gate.rtlil,
            "ticks.v": _TICKS,
            "miter.v": self._verilog(difference),
        }
        # PDR gives no answer where signal correspondence has left nothing of the miter; SAT then does.
        sequential = "lcorr; scorr; dc2; pdr; write_cex -a cex.txt; iprove"
        engine = sequential if self.stateful or self._prelude else "iprove; write_cex -s -a cex.txt"
        yosys = settings.toolchain.yosys()
        with staged([], settings) as simulation:
            for name, text in files.items():
                (simulation.folder / name).write_text(text, encoding="utf-8")
            for command in (
                [str(yosys), "-q", "-p", self._script(difference)],
                [str(yosys.with_name("yosys-abc")), "-s", "-q", f"read miter.aig; {engine}"],
            ):
                outcome = simulation.tool(command, Limits(max(deadline - time.monotonic(), 0.001)))
                if outcome.exceeded == "time":
                    raise NoProof(f"no proof within {settings.proof_timeout:g} s")
                if not outcome.ok:
                    raise NoProof(f"no proof, because {complaint(outcome)}")
            witness = simulation.read("cex.txt")
        if witness:
            return self._stimulus([line.partition("#")[0] for line in witness.splitlines()[1:]])
        if "Property proved" in outcome.output or "UNSATISFIABLE" in outcome.output:
            return None
        raise NoProof("no proof, because ABC gave up")

    def _script(self, difference: Difference) -> str:
        clocking = "async2sync; dffunmap; techmap -map ticks.v" if self._by_cycle else "clk2fflogic"
        zeroed = "setundef -zero -init; " * (difference is Difference.X_AS_ZERO)
        return (
            f"read_rtlil gold.il; rename {WRAPPER} gold; read_rtlil gate.il; rename {WRAPPER} gate; "
            f"{clocking}; opt_clean; {zeroed}xprop -split-outputs -assume-def-inputs -required; "
            "chformal -remove; read_verilog miter.v; hierarchy -top miter; proc; flatten; "
            "opt_expr -fine; opt_clean; wreduce; "
            "techmap; setundef -undriven -zero; aigmap; "
            "write_aiger -zinit miter.aig"
        )

    def _verilog(self, difference: Difference) -> str:
        pins, prelude = self.plan.pins, self._prelude
        width = pins.driven_width + 1  # a spare bit, so that a design without inputs is no special case
        driven, age = "free", ""
        for step, (mask, value) in reversed(list(enumerate(prelude))):
            driven = f"!age[{step}] ? free & ~{width}'h{mask:x} | {width}'h{value:x} : {driven}"
        if prelude:
            age = f"reg [{len(prelude) - 1}:0] age = 0; always @($global_clock) age <= {{age, 1'b1}};"
        start = self._start
        return f"""
module miter (input [{width - 1}:0] free, output differ);
  {age}
  wire [{width - 1}:0] driven = {driven};
  wire [{pins.observed_width - 1}:0] gold_d, gold_x, gate_d, gate_x;
  gold gold ({pins.connections("driven")}.observed_d(gold_d), .observed_x(gold_x));
  gate gate ({pins.connections("driven")}.observed_d(gate_d), .observed_x(gate_x));
  assign differ = {f"age[{start - 1}] &&" if start else ""} |({difference.value});
endmodule
"""

    @property
    def _start(self) -> int:
        """The first step of the model that is compared."""
        return len(self._prelude) - (not self._by_cycle)

    def _stimulus(self, frames: Sequence[str]) -> Stimulus:
        """ABC's inputs, lowest bit first, as steps that a simulator can take without a race."""
        clocks, everything = self.plan.clocks, (1 << self.plan.pins.driven_width) - 1
        words = [int(frame[::-1], 2) & everything for frame in frames if frame]
        for index, (mask, value) in enumerate(self._prelude[: len(words)]):
            words[index] = words[index] & ~mask | value
        steps: list[int] = []
        start = 0
        for index, word in enumerate(words):
            if self._by_cycle:
                first, *rest = [word & ~clocks] + [word, word & ~clocks] * bool(word & clocks)
                steps.append(first)
            else:
                # In the model, an edge samples the data of the step before.
                steps += [steps[-1] & ~clocks | word & clocks, word] if steps else [word]
                rest = []
            if index == self._start:
                start = len(steps) - 1
            steps += rest
        return Stimulus(steps, start)
