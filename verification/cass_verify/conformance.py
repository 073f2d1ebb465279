"""Holding a design against what its spec says of ports, clock and reset."""

from collections.abc import Iterator

from cass_verify.clocking import find_clocking
from cass_verify.design import Design
from cass_verify.interface import Clocking
from cass_verify.settings import Settings
from cass_verify.spec import Spec, interface_faults
from cass_verify.verdict import Check

__all__ = ["conformance"]


def conformance(design: Design, spec: Spec, settings: Settings) -> Check:
    """Ports are binding. Clock and reset are said in prose, so a difference there is only a warning."""
    data = {"skipped": list(spec.skipped)} if spec.skipped else {}
    if faults := interface_faults(spec, design, settings.parameters):
        return Check(
            "interface", "fail", faults[0], progress=1 / (1 + len(faults)), log="\n".join(faults), data=data
        )
    where = design.home.where(design.module)
    warnings = tuple(f"{where}: {text}" for text in _differences(spec.clocking, design))
    if not spec.interface.ports:
        return Check(
            "interface",
            "skip",
            "the spec gives no ports that can be read with certainty",
            warnings,
            data=data,
        )
    return Check(
        "interface", "pass", f"the {len(spec.interface.ports)} ports of the spec", warnings, data=data
    )


def _differences(said: Clocking, design: Design) -> Iterator[str]:
    if said == Clocking():
        return
    built = find_clocking(design)
    edges = {c.edge for c in built if c.edge and said.clock in (None, c.clock)}
    if said.edge and edges and said.edge not in edges:
        yield f"the spec says {said.edge}, but the design is clocked on {edges.pop()}; use {said.edge}"
    resets = [c for c in built if c.reset and said.reset in (None, c.reset)]
    kinds = {True: "asynchronous", False: "synchronous"}
    if said.asynchronous is not None and (
        wrong := [c for c in resets if c.asynchronous == (not said.asynchronous)]
    ):
        fix = "add it to" if said.asynchronous else "take it out of"
        yield (
            f"the spec says that {wrong[0].reset} is {kinds[said.asynchronous]}, but in the design it is "
            f"{kinds[not said.asynchronous]}; {fix} the always block's event list"
        )
    levels = {True: "low", False: "high"}
    if said.active_low is not None and (
        wrong := [c for c in resets if c.active_low == (not said.active_low)]
    ):
        yield (
            f"the spec says that {wrong[0].reset} is active {levels[said.active_low]}, "
            f"but in the design it is active {levels[not said.active_low]}; invert the test"
        )
