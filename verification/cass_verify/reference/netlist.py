"""A design as Yosys reads it, with x kept as a simulator would have it."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pyslang.syntax import SyntaxKind

from cass_verify.design import Design
from cass_verify.reference.pins import WRAPPER
from cass_verify.reference.plan import Plan
from cass_verify.settings import Settings
from cass_verify.simulator import staged
from cass_verify.source import Edit, Source, find
from cass_verify.synthesis import complaint, hardware, run_yosys

__all__ = ["Netlist", "NoProof", "read_netlist"]

# A simulator does not take a branch whose condition is x. `proc -ifx` is meant to model that, but it
# loses the priority among case items that overlap, so the multiplexers of `proc` are rewritten instead.
_BRANCHES = r"""
(* techmap_celltype = "$mux $pmux" *)
module branch (A, B, S, Y);
  parameter WIDTH = 1, S_WIDTH = 1;
  input [WIDTH-1:0] A; input [WIDTH*S_WIDTH-1:0] B; input [S_WIDTH-1:0] S; output [WIDTH-1:0] Y;
  wire [S_WIDTH-1:0] taken;
  genvar i;
  for (i = 0; i < S_WIDTH; i = i + 1) assign taken[i] = S[i] === 1'b1;
  if (S_WIDTH == 1) \$mux #(.WIDTH(WIDTH)) one (.A(A), .B(B), .S(taken), .Y(Y));
  else \$pmux #(.WIDTH(WIDTH), .S_WIDTH(S_WIDTH)) many (.A(A), .B(B), .S(taken), .Y(Y));
endmodule
"""
_PROC = (
    "proc_clean; proc_prune; proc_init; proc_arst; proc_mux; "
    "techmap -max_iter 1 -map branches.v c:$procmux$*; proc_dlatch; proc_dff; proc_memwr; proc_clean"
)
# Nothing here may treat x as a don't-care: that would choose a value for it.
_SCRIPT = (
    "flatten; delete t:$scopeinfo t:$print t:$check; opt_expr -keepdc; opt_reduce -fine; opt_clean; "
    "memory_collect; "
    "setundef -undriven -undef; check -assert; write_verilog -noattr netlist.v; "
    "memory_map; opt_expr -keepdc; opt_clean -purge; write_rtlil netlist.il; write_json netlist.json"
)


class NoProof(Exception):
    """A proof is out of reach. The message says why."""


@dataclass(frozen=True)
class Netlist:
    rtlil: str = field(repr=False)
    verilog: Source
    stateful: bool
    edges: frozenset[bool] | None
    """Which edges, True for rising, clock its flip-flops; None if it does anything else with time."""


def read_netlist(design: Design, plan: Plan, settings: Settings, seconds: float) -> Netlist:
    sources = [*map(_without_hints, hardware(design)), plan.pins.wrapper(design.top)]
    with staged(sources, settings) as simulation:
        (simulation.folder / "branches.v").write_text(_BRANCHES)
        outcome = run_yosys(simulation, WRAPPER, _SCRIPT, seconds, _PROC)
        if "check -assert" in outcome.output or "Driver-driver conflict" in outcome.output:
            raise NoProof("no proof, because of a combinational loop or multiple drivers")
        if not outcome.ok:
            raise NoProof(f"no proof, because {complaint(outcome)}")
        module = json.loads(simulation.read("netlist.json"))["modules"][WRAPPER]
        verilog = Source(Path("netlist.v"), simulation.read("netlist.v"))
        stateful = any("Q" in cell["connections"] for cell in module["cells"].values())
        return Netlist(simulation.read("netlist.il"), verilog, stateful, _edges(module, plan))


def _without_hints(source: Source) -> Source:
    """Without `unique`, `priority` and attributes, which let synthesis assume what simulation does not."""
    choices = find(source.root, SyntaxKind.CaseStatement, SyntaxKind.ConditionalStatement)
    hints = [choice.uniqueOrPriority for choice in choices if choice.uniqueOrPriority]
    hints += find(source.root, SyntaxKind.AttributeInstance)
    return source.edited(Edit.replacing(hint, "") for hint in hints)


def _edges(module: dict[str, Any], plan: Plan) -> frozenset[bool] | None:
    ports = module["ports"]
    clocks = {ports[f"i{n}"]["bits"][0] for n, pin in enumerate(plan.pins.driven) if pin.mask & plan.clocks}
    edges = set()
    data = set(ports["observed"]["bits"])
    for cell in module["cells"].values():
        connections = dict(cell["connections"])
        if "CLK" in connections:
            if connections.pop("CLK")[0] not in clocks:
                return None
            edges.add("1" in cell["parameters"]["CLK_POLARITY"])
        data.update(*connections.values())
    return None if data & clocks else frozenset(edges)
