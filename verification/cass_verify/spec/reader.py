"""A spec, as far as it can be read with certainty."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from cass_verify.interface import Clocking, Interface
from cass_verify.spec.behaviour import Behaviour
from cass_verify.spec.clocking import read_clocking
from cass_verify.spec.document import Document
from cass_verify.spec.grids import find_grids
from cass_verify.spec.interfaces import read_interface
from cass_verify.spec.tables import Tables, read_tables

__all__ = ["Spec", "read_spec"]


@dataclass(frozen=True)
class Spec:
    text: str = field(repr=False)
    interface: Interface
    complete: bool
    """The ports are surely all of them, so a design may have no others."""
    binding: bool
    """False where the ports were only picked out of sentences, and so may not fail a design."""
    header: str | None
    """The header of the module to write, as the spec pastes it."""
    clocking: Clocking
    skipped: tuple[str, ...]
    """A line for each thing that looked like ports or a table, and why it was not read."""
    behaviours: tuple[Behaviour, ...] = field(compare=False)
    """Its tables, read against its own ports. A port whose width is not given counts as one bit."""
    awaits_ports: bool
    """It has a table that only a design's ports can settle."""
    notes: Mapping[str, str] = field(compare=False, repr=False)
    """What it says beside each port's name."""

    def clocking_for(self, interface: Interface) -> Clocking:
        """What it says of the clock and the reset among a design's ports."""
        return read_clocking(Document(self.text), interface.inputs, self.notes)

    def tables_for(self, interface: Interface) -> Tables:
        """Its tables, read against a design's ports."""
        document = Document(self.text)
        clocking = read_clocking(document, interface.inputs, self.notes)
        return read_tables(document, find_grids(document), interface, clocking)


def read_spec(text: str) -> Spec:
    """Raises `CannotJudge` for rows that contradict each other, and past the limits on size."""
    document = Document(text)
    grids = find_grids(document)
    reading = read_interface(document, grids)
    interface = reading.interface
    clocking = read_clocking(document, interface.inputs, reading.notes)
    tables = read_tables(document, grids, interface, clocking)
    settled = reading.complete and all(port.width for port in interface.ports)
    awaiting = () if settled else tables.unmatched
    return Spec(
        text,
        interface,
        reading.complete,
        reading.binding,
        reading.header,
        clocking,
        skipped=(*reading.skipped, *(line for line in tables.skipped if line not in awaiting)),
        behaviours=tables.behaviours,
        awaits_ports=bool(awaiting),
        notes=reading.notes,
    )
