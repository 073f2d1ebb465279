"""A spec, as far as it can be read with certainty."""

from dataclasses import dataclass, field

from cass_verify.interface import Clocking, Interface
from cass_verify.spec.clocking import read_clocking
from cass_verify.spec.document import Document
from cass_verify.spec.grids import find_grids
from cass_verify.spec.interfaces import read_interface

__all__ = ["Spec", "read_spec"]


@dataclass(frozen=True)
class Spec:
    interface: Interface
    complete: bool
    """The ports are surely all of them, so a design may have no others."""
    header: str | None
    """The header of the module to write, as the spec pastes it."""
    clocking: Clocking
    skipped: tuple[str, ...]
    """A line for each thing that looked like ports or a table, and why it was not read."""
    text: str = field(repr=False)


def read_spec(text: str) -> Spec:
    """Raises `CannotJudge` for rows that contradict each other, and past the limits on size."""
    document = Document(text)
    reading = read_interface(document, find_grids(document))
    clocking = read_clocking(document, reading.interface.inputs, reading.notes)
    return Spec(reading.interface, reading.complete, reading.header, clocking, reading.skipped, text)
