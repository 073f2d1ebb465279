"""What is known of the module before any of it is written: name, ports, clock and reset."""

import re
from dataclasses import dataclass, replace

from pyslang.syntax import SyntaxKind

from cass_verify.clocking import find_clocking
from cass_verify.design import Design
from cass_verify.interface import Clocking, Interface, Port
from cass_verify.job import Job
from cass_verify.source import find, spelled
from cass_verify.testbench.ports import implied_interface
from cass_verify.verdict import CannotJudge

__all__ = ["Plan", "make_plan"]


@dataclass(frozen=True)
class Plan:
    top: str
    interface: Interface
    header: str | None
    """None where the model has to work out some of it."""
    clocking: Clocking
    given: frozenset[str]
    """The names of the user's modules."""
    library: tuple[str, ...]
    """The user's packages, and the headers of their modules."""


def make_plan(job: Job) -> Plan:
    """The spec is believed first, then the reference, then the testbench."""
    assert job.spec
    top = job.wanted_top or _named_by_tests(job) or "top"
    if top in job.given_modules:
        raise CannotJudge(
            f"a file given by --with already defines {top}; leave it out, or name another --top"
        )
    reference = job.reference(top)
    others = [*([_as_written(reference)] if reference else []), implied_interface(job.kit, top)]
    connected = any(port.width for other in others for port in other.ports)
    interface = replace(job.spec.interface, name=top)
    if connected and not (job.spec.binding and interface.outputs):
        interface = replace(interface, ports=())  # only picked out of sentences, or plainly mistaken
    for other in others:
        interface = _filled_in(interface, other, may_add=not job.spec.complete)
    # A header that lacks a port would make every candidate wrong.
    sized = (job.spec.complete or connected) and all(port.width or port.range for port in interface.ports)
    # A pasted header may use types and constants that a list of ports cannot express.
    pasted = job.spec.header or ""
    if job.spec_name == top and re.search(r"\b(import|localparam|type)\b|::|`|_t\b|\]\s*\[", pasted):
        header: str | None = pasted
    else:
        header = interface.header() if sized else None
    clocking = job.spec.clocking_for(interface)
    if reference and (clocking.edge, clocking.asynchronous, clocking.active_low) == (None, None, None):
        clocking = next(iter(find_clocking(reference)), clocking)
    return Plan(top, interface, header, clocking, frozenset(job.given_modules), _library(job))


def _named_by_tests(job: Job) -> str | None:
    stems = (re.sub(r"^(test|tb)_|_(test|tb)$", "", module.file.path.stem) for module in job.kit.cocotb)
    return next((stem for stem in stems if stem.isidentifier() and stem not in ("test", "tb")), None)


def _filled_in(known: Interface, other: Interface, may_add: bool) -> Interface:
    def sized(port: Port) -> Port:
        match = other.port(port.name)
        unknown = not port.width and not port.range
        return replace(match, direction=port.direction) if match and unknown else port

    # What cocotb tests touch may be inner signals, so ports of unknown width only fill an empty list.
    extra = [p for p in other.ports if may_add and not known.port(p.name) and (p.width or not known.ports)]
    defaults = {parameter.name: parameter.default for parameter in other.parameters}
    parameters = [replace(p, default=p.default or defaults.get(p.name)) for p in known.parameters]
    parameters += [p for p in other.parameters if p.name not in {own.name for own in known.parameters}]
    return Interface(known.name, (*map(sized, known.ports), *extra), tuple(parameters))


def _as_written(design: Design) -> Interface:
    """The design's interface, with ranges in terms of its parameters wherever it has them so."""
    names = {parameter.name for parameter in design.interface.parameters}
    ranges: dict[str, str] = {}
    for port in find(design.module, SyntaxKind.ImplicitAnsiPort, SyntaxKind.PortDeclaration):
        packed = "".join(map(spelled, find(port.header, SyntaxKind.VariableDimension)))
        used = {name.identifier.valueText for name in find(port.header, SyntaxKind.IdentifierName)}
        if used and used <= names:
            ranges |= {declarator.name.valueText: packed for declarator in find(port, SyntaxKind.Declarator)}
    ports = tuple(replace(port, range=ranges.get(port.name, port.range)) for port in design.interface.ports)
    return replace(design.interface, ports=ports)


def _library(job: Job) -> tuple[str, ...]:
    entries = []
    for source in job.given:
        entries += [source.quote(package) for package in find(source.root, SyntaxKind.PackageDeclaration)]
        entries += [_as_written(Design(job.given, name)).header() for name in source.modules]
    return tuple(entries)
