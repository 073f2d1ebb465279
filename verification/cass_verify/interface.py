"""A module's name, parameters and ports, whether read from a design, a spec or a testbench."""

from dataclasses import dataclass
from typing import Literal

__all__ = ["Clocking", "Direction", "Interface", "Parameter", "Port"]

Direction = Literal["input", "output", "inout"]


@dataclass(frozen=True)
class Port:
    name: str
    direction: Direction
    width: int | None = None
    """In bits, at the parameters' values; None where the source does not say."""
    range: str = ""
    """The packed range as Verilog, such as `[WIDTH-1:0]`; empty for one bit or an unknown width."""
    signed: bool = False
    unpacked: str = ""
    """Dimensions after the name, such as `[0:3]`."""


@dataclass(frozen=True)
class Parameter:
    name: str
    default: str | None = None
    """A Verilog expression."""


@dataclass(frozen=True)
class Clocking:
    """A clock and its reset. None stands for "not known"."""

    clock: str | None = None
    edge: Literal["posedge", "negedge"] | None = None
    reset: str | None = None
    asynchronous: bool | None = None
    active_low: bool | None = None


@dataclass(frozen=True)
class Interface:
    name: str | None = None
    ports: tuple[Port, ...] = ()
    parameters: tuple[Parameter, ...] = ()

    @property
    def inputs(self) -> tuple[Port, ...]:
        return tuple(port for port in self.ports if port.direction == "input")

    @property
    def outputs(self) -> tuple[Port, ...]:
        return tuple(port for port in self.ports if port.direction == "output")

    def port(self, name: str) -> Port | None:
        return next((port for port in self.ports if port.name == name), None)

    def header(self) -> str:
        """The module header. Outputs are `logic`, so that the body may drive them either way."""
        parameters = [f"  parameter {p.name} = {p.default or 1}" for p in self.parameters]
        ports = []
        for port in self.ports:
            kind = "logic" if port.direction == "output" else "wire"
            words = [port.direction, kind, "signed" * port.signed, port.range, port.name, port.unpacked]
            ports.append("  " + " ".join(filter(None, words)))
        opening = f"module {self.name} "
        if parameters:
            opening += "#(\n" + ",\n".join(parameters) + "\n) "
        return opening + "(\n" + ",\n".join(ports) + "\n);"
