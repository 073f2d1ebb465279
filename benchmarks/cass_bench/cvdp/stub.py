"""A design that does nothing, with every name that a harness looks for."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from cass_bench.cvdp.compose import toplevel
from cass_bench.cvdp.dataset import Task
from cass_verify.interface import Interface

__all__ = ["stub"]

_EDGES = {"Clock", "ClockCycles", "FallingEdge", "RisingEdge"}
_ANY_WIDTH = 1024
_ANY_PARAMETER = "8"


@dataclass
class _Uses:
    """What the harness's Python does with the members of `dut`."""

    named: set[str] = field(default_factory=set)
    driven: set[str] = field(default_factory=set)
    clocks: set[str] = field(default_factory=set)
    toggled: set[str] = field(default_factory=set)
    arrays: set[str] = field(default_factory=set)
    overridden: set[str] = field(default_factory=set)


def stub(task: Task, interface: Interface, level: int, restless: bool = False) -> str:
    """The harness's top module with its outputs held at all `level`. `interface` is read from the prompt.

    With `restless`, their lowest bits flip every 16 cycles, which ends a wait for `done` or for not `busy`.
    Ports are plain variables, which cocotb cannot tell from ports.
    """
    uses = _uses(task)
    defaults = {parameter.name: parameter.default for parameter in interface.parameters}
    ports = {port.name: port for port in interface.ports}
    constants = {name for name in uses.named - uses.driven - uses.clocks if name.isupper() and len(name) > 1}
    parameters = (uses.overridden | constants | defaults.keys()) - ports.keys() - uses.driven
    lines = [f"module {toplevel(task) or interface.name or 'stub'};"]
    for name in sorted(parameters):
        default = defaults.get(name) or ""
        literal = re.fullmatch(r"\d+|\d*'[bdh][\da-f_]+", default, re.I)
        lines.append(f"  parameter \\{name} = {default if literal else _ANY_PARAMETER};")
    flips = []  # last, since Icarus 13 wants the clock declared before it is used
    for name in sorted((uses.named | ports.keys()) - parameters):
        port = ports.get(name)
        driven = name in uses.driven or (port is not None and port.direction == "input")
        width = port.width if port and not _varies(port.range) else None
        if name in uses.clocks or (not width and (name in uses.toggled or "clk" in name.split("_"))):
            width = 1
        # A signal of unknown width has to hold whatever is written to it, and may be a flag compared with 1.
        value = "0" if driven else f"'{level}" if width else str(level)
        width = width or _ANY_WIDTH
        declared = "  logic " + (f"[{width - 1}:0] " if width > 1 else "") + f"\\{name} "
        if name in uses.arrays:
            lines.append(f"{declared}[0:255];\n  initial foreach (\\{name} [i]) \\{name} [i] = {value};")
        else:
            lines.append(f"{declared}= {value};")
            if restless and uses.clocks and not driven and name not in uses.clocks:
                wait = f"repeat (16) @(posedge \\{min(uses.clocks)} );"
                flips.append(f"  always begin {wait} \\{name} <= \\{name} ^ 1'b1; end")
    return "\n".join([*lines, *flips, "endmodule", ""])


def _varies(packed: str) -> bool:
    return any(character.isalpha() for character in packed)


def _uses(task: Task) -> _Uses:
    uses = _Uses()
    for tree in _trees(task):
        builds = any(isinstance(node, ast.keyword) and node.arg == "parameters" for node in ast.walk(tree))
        for node in ast.walk(tree):
            uses.named.update(_members(node))
            match node:
                case ast.Attribute(ast.Subscript(value=array), "value", context) if _members(array):
                    uses.arrays.update(_members(array))
                    uses.driven.update(_members(array) if isinstance(context, ast.Store) else ())
                case ast.Attribute(signal, "value", ast.Store()):
                    uses.driven.update(_members(signal))
                case ast.UnaryOp(ast.Invert() | ast.Not(), ast.Attribute(signal, "value")):
                    uses.toggled.update(_members(signal))
                case ast.Call(ast.Name(name) | ast.Attribute(attr=name), [signal, *_]) if name in _EDGES:
                    uses.clocks.update(_members(signal))
                case ast.Constant(str(key)) if builds and key.isidentifier() and key.isupper():
                    uses.overridden.add(key)
                case ast.Dict(keys) if builds:
                    names = (key.value for key in keys if isinstance(key, ast.Constant))
                    uses.overridden.update(n for n in names if isinstance(n, str) and n.isidentifier())
    return uses


def _members(node: ast.AST) -> list[str]:
    """The member that `dut.name`, `self.dut.name` or `dut["name"]` stands for, if the node is one."""
    match node:
        case ast.Attribute(owner, name) | ast.Subscript(owner, ast.Constant(str(name))):
            is_dut = getattr(owner, "id", getattr(owner, "attr", None)) == "dut"
            return [name] if is_dut and not name.startswith("_") else []
    return []


def _trees(task: Task) -> Iterator[ast.AST]:
    for name, text in task.harness.items():
        if name.endswith(".py"):
            try:
                yield ast.parse(text)
            except SyntaxError:
                continue  # the run shows whether anything imports it
