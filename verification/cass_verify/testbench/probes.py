"""What is added to a design to watch its outputs, or to hold them still."""

import itertools
import re
import secrets
from collections.abc import Iterator
from dataclasses import dataclass

from pyslang.syntax import SyntaxKind

from cass_verify.design import Design
from cass_verify.source import Edit, find, spelled
from cass_verify.tracing import escaped

__all__ = ["MARK", "Observation", "mark", "observe", "stub", "watched"]

# Probes report in line with the testbench's own output. The key keeps that output from posing as a probe.
_KEY = secrets.token_hex(4)
MARK = re.compile(rf"<{_KEY} (\w+) ([^<>\n]*)>")
_MAX_ELEMENTS = 1024


def mark(kind: str, template: str = "", *values: str) -> str:
    """A statement that prints a mark, for `MARK` to find."""
    arguments = "".join(f", {value}" for value in values)
    return f'$write("<{_KEY} {kind} {template}>"{arguments});'


@dataclass(frozen=True)
class Observation:
    """What the design's outputs did in one simulation."""

    never_known: tuple[str, ...]
    """Outputs with a bit that was always x or z."""
    lapsed: tuple[str, ...]
    """Outputs with a bit that went back to x or z."""
    levels: frozenset[str]
    """Which of "0" and "1" some bit was ever at."""
    parameters: tuple[str, ...]
    """The values in each instance, as `A=1, B=2`."""


def _outputs(design: Design) -> Iterator[tuple[str, str]]:
    """Each output, an array's elements apart: its name, and the expression for it."""
    ports = design.interface.outputs or [p for p in design.interface.ports if p.direction == "inout"]
    for port in ports:
        bounds = [sorted(map(int, pair)) for pair in re.findall(r"(-?\d+):(-?\d+)", port.unpacked)]
        elements = itertools.product(*(range(low, high + 1) for low, high in bounds))
        for element in itertools.islice(elements, _MAX_ELEMENTS) if port.width else ():
            index = "".join(f"[{i}]" for i in element)
            yield port.name + index, escaped(port.name) + index


def stub(design: Design, level: str) -> Design:
    """The design with its outputs held at all 0 or all 1. Its parameters and inner signals stay."""
    arrays = {port.name for port in design.interface.outputs if port.unpacked}
    holds = "".join(
        f"{'assign' if name.partition('[')[0] in arrays else 'initial force'} {signal} = '{level}; "
        for name, signal in _outputs(design)
    )
    # Icarus cannot force a word of an array, so the design's own logic is made to drive a copy.
    edits = [Edit.before(design.module.endmodule, f" {holds}")]
    for port in find(design.module.header, SyntaxKind.ImplicitAnsiPort):
        if port.declarator.name.valueText in arrays:
            packed = "".join(map(spelled, find(port.header, SyntaxKind.VariableDimension)))
            edits.append(
                Edit.after(design.module.header, f" logic {packed} cassrtl_{spelled(port.declarator)};")
            )
    for use in (
        find(design.module, SyntaxKind.IdentifierName, SyntaxKind.IdentifierSelectName) if arrays else ()
    ):
        if use.identifier.valueText in arrays:
            edits.append(Edit.before(use, "cassrtl_"))
    return design.edited(design.home, edits)


def watched(design: Design) -> Design:
    """The design with probes that report, when the simulation ends, for `observe`."""
    items, reports = [], []
    # Icarus gets $bits wrong in a declaration, so the probes are wide enough for any likely parameter value.
    room = max([256, *(4 * (port.width or 0) for port in design.interface.ports)])
    for index, (_, signal) in enumerate(_outputs(design)):
        zero, one, known, lapsed = (f"cassrtl_{what}{index}" for what in ("zero", "one", "known", "lapsed"))
        # Assigning to a two-state variable turns x and z into 0.
        items.append(
            f"bit [{room - 1}:0] {zero}, {one}, {known}; bit {lapsed}; "
            f"initial forever begin {known} = {{~({signal} ^ {signal})}}; "
            f"if (({zero} | {one}) & ~{known}) {lapsed} = 1; "
            f"{zero} = {zero} | {{~{signal}}}; {one} = {one} | {{{signal}}}; @({signal}); end"
        )
        every_bit = f"({room}'d1 << $bits({signal})) - 1"
        values = (f"({zero} | {one}) == {every_bit}", lapsed, f"|{zero}", f"|{one}")
        reports.append(mark("output", f"{index} %b %b %b %b", *values))
    parameters = design.interface.parameters
    template = ", ".join(f"{p.name}={_format(p.default or '')}" for p in parameters)
    reports.append(mark("parameters", template, *(escaped(p.name) for p in parameters)))
    return design.extended(f"{' '.join(items)} final begin {' '.join(reports)} end")


def _format(value: str) -> str:
    return "%0s" if value.startswith('"') else "%g" if "." in value else "%0d"


def observe(design: Design, output: str) -> Observation | None:
    """What the probes of `watched(design)` printed; None if the design was not in the simulation."""
    names = [name for name, _ in _outputs(design)]
    known: set[str] = set()
    lapsed: set[str] = set()
    levels: set[str] = set()
    parameters = []
    for kind, text in MARK.findall(output):
        if kind == "parameters":
            parameters.append(text)
        elif kind == "output":
            index, *flags = text.split()
            name = names[int(index)]
            for flag, group, item in zip(
                flags, (known, lapsed, levels, levels), (name, name, "0", "1"), strict=True
            ):
                if flag == "1":
                    group.add(item)
    if not parameters:
        return None
    return Observation(
        never_known=tuple(name for name in names if name not in known),
        lapsed=tuple(name for name in names if name in lapsed),
        levels=frozenset(levels),
        parameters=tuple(dict.fromkeys(filter(None, parameters))),
    )
