"""The reference's ports as two flat words, one driven and one observed, so that every tool sees the same."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from cass_verify.interface import Interface, Port
from cass_verify.source import Source
from cass_verify.verdict import CannotJudge

__all__ = ["WRAPPER", "Pin", "Pins", "port_faults"]

WRAPPER = "cassrtl_pins"


@dataclass(frozen=True)
class Pin:
    """A port, or one element of a port that is an array."""

    port: Port
    index: str
    width: int
    offset: int

    @property
    def name(self) -> str:
        return self.port.name + self.index

    @property
    def mask(self) -> int:
        return ((1 << self.width) - 1) << self.offset

    def bits(self, word: str) -> str:
        """Its part of a word written in binary."""
        return word[len(word) - self.offset - self.width : len(word) - self.offset]


class Pins:
    def __init__(self, interface: Interface) -> None:
        self.ports = interface.ports
        for port in self.ports:
            if not port.width:
                raise CannotJudge(
                    f"the reference's port {port.name} is not made of bits; judge it with a testbench"
                )
        self.driven = _laid_out([port for port in self.ports if port.direction != "output"])
        self.observed = _laid_out([port for port in self.ports if port.direction != "input"])
        if not self.observed:
            raise CannotJudge(
                f"the reference {interface.name} has no outputs; give a design, not a testbench"
            )
        self.driven_width = sum(pin.width for pin in self.driven)
        self.observed_width = sum(pin.width for pin in self.observed)

    def wrapper(self, top: str) -> Source:
        """A module around `top` with an input `i<n>` for each driven pin, and one output, `observed`."""
        net = {port.name: f"p{number}" for number, port in enumerate(self.ports)}
        inputs = [f"input wire [{pin.width - 1}:0] i{number}" for number, pin in enumerate(self.driven)]
        header = ", ".join([*inputs, f"output wire [{self.observed_width - 1}:0] observed"])
        lines = [f"wire [{(p.width or 1) - 1}:0] {net[p.name]} {p.unpacked};" for p in self.ports]
        for number, pin in enumerate(self.driven):
            # A weak driver gives way to the design's, so an inout shows who drives it.
            strength = "(weak0, weak1)" * (pin.port.direction == "inout")
            lines.append(f"assign {strength} {net[pin.port.name]}{pin.index} = i{number};")
        connections = ", ".join(f".\\{name} ({wire})" for name, wire in net.items())
        outputs = ", ".join(net[pin.port.name] + pin.index for pin in reversed(self.observed))
        lines += [f"\\{top} dut ({connections});", f"assign observed = {{{outputs}}};"]
        body = "\n".join(lines)
        return Source(Path(WRAPPER), f"`timescale 1ns/1ps\nmodule {WRAPPER} ({header});\n{body}\nendmodule\n")

    def connections(self, word: str) -> str:
        """The wrapper's inputs, connected to the parts of `word`, each followed by a comma."""
        return "".join(f".i{n}({word}[{pin.offset} +: {pin.width}]), " for n, pin in enumerate(self.driven))


def _indices(port: Port) -> list[str]:
    bounds = [sorted(map(int, pair)) for pair in re.findall(r"(-?\d+):(-?\d+)", port.unpacked)]
    ranges = ([f"[{index}]" for index in range(low, high + 1)] for low, high in bounds)
    return ["".join(parts) for parts in itertools.product(*ranges)]


def _laid_out(ports: Sequence[Port]) -> tuple[Pin, ...]:
    pins, offset = [], 0
    for port in ports:
        for index in _indices(port):
            pins.append(Pin(port, index, port.width or 1, offset))
            offset += pins[-1].width
    return tuple(pins)


def port_faults(reference: Interface, design: Interface) -> Iterator[str]:
    """How the design's ports differ from the reference's, each with its fix."""
    extra = [port for port in design.ports if not reference.port(port.name)]
    for wanted in reference.ports:
        port, name = design.port(wanted.name), wanted.name
        declared = " ".join(filter(None, (wanted.direction, wanted.range, name, wanted.unpacked)))
        if port is None:
            alike = [p for p in extra if (p.direction, p.width) == (wanted.direction, wanted.width)]
            if len(alike) == 1:
                extra.remove(alike[0])
                yield f"the reference's port {name} is missing; rename {alike[0].name} to {name}"
            else:
                yield f"the reference's port {name} is missing; add `{declared}`"
        elif port.direction != wanted.direction:
            theirs = f"an {wanted.direction} of the reference"
            yield f"{name} is an {port.direction}, but {theirs}; write `{declared}`"
        elif port.width != wanted.width:
            yield f"{name} has width {port.width}, but {wanted.width} in the reference; write `{declared}`"
        elif len(_indices(port)) != len(_indices(wanted)):
            yield f"{name} has other dimensions than in the reference; write `{declared}`"
    for port in extra:
        yield f"the reference has no port {port.name}; remove it"
