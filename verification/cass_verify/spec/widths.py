"""How specs word a width, and what it comes to at given parameter values."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from cass_verify.design import Design
from cass_verify.interface import Parameter, Port
from cass_verify.source import Source
from cass_verify.spec.document import NAME

__all__ = ["ONE_BIT", "RANGE", "counted", "described", "is_constant", "names_in", "noted", "ranged", "sized"]

ONE_BIT = ""
"""The range of a single bit. An unknown range is None."""
RANGE = r"\[[^\[\]]{1,100}\]"

_WORDS = {"single": "1", "a single": "1", "one": "1", "two": "2", "three": "3", "four": "4", "eight": "8"}
_QUALIFIERS = r"\b(an?(?= +\w)|each|both|all|wide|(un)?signed|logic|wire|reg|vector|bus)\b"
_BITS = r"(.{1,80}?)[- ]?bits?"
_DATA = r"(input|output|signal|bus|data|value|vector|word|wide|address|number|integer)"


def names_in(expression: str) -> set[str]:
    return set(re.findall(rf"(?<![\w$']){NAME}", expression))


def is_constant(expression: str) -> bool:
    """Whether it has the shape of a constant expression. Nothing else is ever put into Verilog."""
    shape = re.sub(r"\$clog2(?=\()", "", expression)
    shape = re.sub(rf"\d{{0,4}}'[sS]?[bodhBODH][0-9a-fA-F_]+|\d{{1,10}}|{NAME}", "v", shape).replace(" ", "")
    if len(shape) > 100:
        return False
    while (shorter := re.sub(r"\(-?v\)|v(\*\*|<<|>>|[-+*/%])v", "v", shape)) != shape:
        shape = shorter
    return shape in ("v", "-v")


def ranged(text: str) -> str | None:
    """`[7 : 0]` as `[7:0]`; None if it is not one range."""
    bounds = text.strip()[1:-1].split(":")
    if re.fullmatch(RANGE, text.strip()) and len(bounds) == 2 and all(map(is_constant, bounds)):
        return "".join(text.split())
    return None


def counted(text: str) -> str | None:
    """The range for a number of bits, such as `8`, `one` or `N*W`."""
    count = _WORDS.get(text.strip().lower(), text.strip())
    if not is_constant(count) or "'" in count:
        return None
    count = count.replace(" ", "")
    if count.isdigit():
        return None if int(count) == 0 else ONE_BIT if int(count) == 1 else f"[{int(count) - 1}:0]"
    if count.endswith("+1") and not re.search("[<>]", count):
        return f"[{count[:-2]}:0]"
    return f"[({count})-1:0]" if re.search("[<>]", count) else f"[{count}-1:0]"


def noted(note: str, bare: bool = False) -> list[str]:
    """The ranges that a note or a width cell states, such as `input, 8 bits` or `4-bit each, [3:0]`.

    With `bare`, a parameter expression counts without the word "bits".
    """
    found = []
    for part in re.split("[,;]", note):
        part = re.sub(r"\b(in|out)put\b|^ *(width|size) *[:=]", "", part, flags=re.I)
        part = re.sub(_QUALIFIERS, "", part).replace("()", "").strip()
        if len(ranges := re.findall(RANGE, part)) == 1 and not re.match(rf"{NAME} ?\[", part):
            found.append(ranged(ranges[0]))
        elif bits := re.fullmatch(_BITS + r"(?: \([^()]*\))?", part, re.I):
            found.append(counted(bits[1]))
        elif part.lower() == "bit" or (bare and not part and re.search("logic|wire|reg", note)):
            found.append(ONE_BIT)
        elif bare and ":" in part:
            found.append(ranged(f"[{part}]"))
        elif part.isdigit() or (bare and part == note.strip()):
            found.append(counted(part))
    return [item for item in found if item is not None]


def described(description: str) -> str | None:
    """The width that opens a description, as in `A 4-bit input`, if it is surely the port's."""
    opening = re.match(r"(?:(?:an?|the) +)?([\w$()*+-]{1,60}?)[- ]bits?\b(.{0,60})", description, re.I)
    if not opening or (width := counted(opening[1])) is None:
        return None
    rest = opening[2]
    about_port = re.match(rf" *($|[,.;(])| +([\w-]+ +)?{_DATA}\b", rest, re.I)
    about_other = re.match(r"( +\w+){0,2} +(enable|valid|strobe|flag|mode|ready|select|is)\b", rest, re.I)
    return width if width == ONE_BIT or (about_port and not about_other) else None


def sized(
    ports: Sequence[Port], parameters: Sequence[Parameter], values: Mapping[str, str] | None = None
) -> tuple[Port, ...]:
    """The ports, each that has a range with its width at the parameters' defaults or at `values`."""
    settings = {parameter.name: parameter.default for parameter in parameters} | dict(values or {})
    known = ", ".join(f"parameter {name} = {value}" for name, value in settings.items() if value)
    ranges = list(dict.fromkeys(port.range for port in ports if port.range))
    if not ranges:
        return tuple(ports)
    probes = ", ".join(f"input {packed} cassrtl_{index}" for index, packed in enumerate(ranges))
    design = Design((Source(Path("spec"), f"module probe #({known}) ({probes}); endmodule"),), "probe")
    probed = {probe.name: probe.width for probe in design.interface.ports}
    unset = {name for name, value in settings.items() if not value}
    widths = {
        packed: None if names_in(packed) & unset else probed.get(f"cassrtl_{index}")
        for index, packed in enumerate(ranges)
    }
    return tuple(replace(port, width=widths[port.range]) if port.range else port for port in ports)
