"""Matching a table's headings to ports, and its cells to bits."""

import functools
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from cass_verify.interface import Port
from cass_verify.spec.behaviour import Unmatched, Unreadable
from cass_verify.spec.document import NAME, Document

__all__ = ["LABEL", "Column", "Vocabulary", "assemble", "is_value"]

LABEL = re.compile(
    r"#|no\.?|row|case|index|minterm|m|dec(imal)?( value)?|hex|digit|char(acter)?|glyph|display(s"
    r"|ed)?|symbol|name"
    r"|label|mnemonic|op(eration)?|function|action|meaning|description|notes?|comments?|remarks?|",
    re.I,
)
_ANY = re.compile(r"[-x?*\u2013\u2014]+|d|dc|d/c|any|either|don'?t[- ]care", re.I)
_PREFIXED = re.compile(r"(?:\d{0,4}'s?([bodh])|0([xb])(?=[0-9a-f]))([0-9a-fxz?]{1,300})", re.I)
_RADIX = {"b": 2, "o": 8, "d": 10, "h": 16, "x": 16}
_LEVELS = {"l": "0", "low": "0", "false": "0", "h": "1", "high": "1", "true": "1"}
_MAX_WIDTH = 1024


def is_value(cell: str) -> bool:
    return bool(re.fullmatch(r"-?\d[\w' ?-]{0,80}|[01xX?-]+|'\w+|[HLZzd]", cell))


@dataclass(frozen=True)
class Column:
    bits: tuple[tuple[Port, int], ...]
    """Each bit's port and place in that port's pattern, left to right."""
    radix: int | None = None

    @property
    def direction(self) -> str:
        return self.bits[0][0].direction

    @property
    def ports(self) -> list[Port]:
        return list(dict.fromkeys(port for port, _ in self.bits))


def assemble(parts: Iterable[tuple[Column, str]]) -> dict[str, str]:
    """The pattern for each port, from the patterns of some columns."""
    patterns: dict[str, list[str]] = {}
    for column, pattern in parts:
        if pattern.startswith("="):
            patterns[column.ports[0].name] = [pattern]
            continue
        for (port, place), bit in zip(column.bits, pattern, strict=True):
            patterns.setdefault(port.name, ["-"] * (port.width or 1))[place] = bit
    return {name: "".join(bits) for name, bits in patterns.items()}


class Vocabulary:
    """The ports and the named constants that a spec's tables can speak of."""

    def __init__(self, document: Document, ports: Sequence[Port]) -> None:
        self.document, self.ports = document, tuple(ports)
        usable = [port for port in ports if (port.width or 1) <= _MAX_WIDTH and not port.unpacked]
        folded: dict[str, list[Port]] = {}
        for port in usable:
            folded.setdefault(port.name.lower(), []).append(port)
        self._exact = {port.name: port for port in usable}
        self._folded = {name: same[0] for name, same in folded.items() if len(same) == 1}

    def port(self, name: str) -> Port | None:
        return self._exact.get(name) or self._folded.get(name.lower())

    @functools.cached_property
    def constants(self) -> Mapping[str, str]:
        """Names that the prose gives one value, as in `IDLE = 2'b00`."""
        values: dict[str, set[str]] = {}
        for name, value in re.findall(rf"\b({NAME}) ?= ?(\d[\w']{{0,70}})", self.document.prose):
            values.setdefault(name, set()).add(value)
        return {
            name: found.pop() for name, found in values.items() if len(found) == 1 and not self.port(name)
        }

    def column(self, heading: str, joined: bool = False) -> Column | None:
        """The bits under a heading. With `joined`, names may run together, as in `ab`."""
        if len(heading) > 200:
            return None
        note = re.fullmatch(r"(.+?) ?\(([^()]*)\)", heading)
        text, remark = (note[1], note[2]) if note else (heading, "")
        bare = re.sub(r"^(in|out)puts?:? +| (in|out)put$", "", text, flags=re.I)
        bits = self._bits(text, joined) or self._bits(bare, joined)
        if not bits and remark:
            bits, remark = self._bits(remark, joined), ""
        if not bits or len({port.direction for port, _ in bits}) > 1 or bits[0][0].direction == "inout":
            return None
        if re.search(r"\b[tn] ?[-+]|next|prev|before|after|invert|=", remark, re.I):
            return None
        letters = re.sub(r"[ ,.]", "", remark).lower()
        lists_bits = (
            len(bits) > 1 and len(letters) == len(bits) and letters not in ("hex", "dec", "bin", "binary")
        )
        rises = re.fullmatch(r"a ?(\.\.+|-|to) ?[b-z]|.*lsb.*", remark, re.I)
        if (lists_bits and "bit" not in letters and list(letters) != sorted(letters, reverse=True)) or rises:
            raise Unreadable(f"the order of the bits under {heading!r} is not certain")
        radix = re.match(r"(?:in )?(hex|dec|bin)", remark, re.I)
        return Column(tuple(bits), _RADIX[radix[1][0].lower()] if radix else None)

    def _bits(self, text: str, joined: bool) -> list[tuple[Port, int]]:
        bits: list[tuple[Port, int]] = []
        rest = text.strip("{} ")
        while rest:
            word = re.match(NAME, rest)
            lengths = range(word.end(), 0, -1) if word and joined else [word.end()] if word else []
            found = next((found for n in lengths if (found := self._select(rest[:n], rest[n:]))), None)
            if not found:
                return []
            bits += found[0]
            rest = found[1].lstrip(", ")
        return bits if len(set(bits)) == len(bits) else []

    def _select(self, name: str, rest: str) -> tuple[list[tuple[Port, int]], str] | None:
        """The bits of `a`, `a[3:2]` or `a3`, and the text after them."""
        port, chosen = self.port(name), None
        if port and (select := re.match(r" ?\[ ?(\d{1,4}) ?(?:: ?(\d{1,4}) ?)?\]", rest)):
            chosen, rest = _span(int(select[1]), int(select[2] or select[1])), rest[select.end() :]
        elif not port and (numbered := re.fullmatch(r"(\w*?[A-Za-z])_?(\d{1,4})", name)):
            port, chosen = self.port(numbered[1]), [int(numbered[2])]
            if port and (port.width or 1) == 1:
                return None
        if not port:
            return None
        bounds = re.fullmatch(r"\[(\d+):(\d+)\]", port.range) if port.width else None
        indices = _span(int(bounds[1]), int(bounds[2])) if bounds else _span((port.width or 1) - 1, 0)
        if not set(chosen or ()) <= set(indices):
            return None
        return [(port, indices.index(index)) for index in chosen or indices], rest

    def values(self, column: Column, cells: Sequence[str], hex_nearby: bool = False) -> list[tuple[str, ...]]:
        """For each cell, the patterns that it stands for: several for `4-7`, none if it cannot be read."""
        width = len(column.bits)
        cells = [re.sub(r"(?<=\w) ?\([^()]*\)$", "", cell) for cell in cells]
        cells = [self.constants.get(cell, cell) for cell in cells]
        whole = len(column.ports) == 1 and width == (column.ports[0].width or 1)
        copied = {
            cell: copy for cell in cells if column.direction == "output" and (copy := self._copy(cell, width))
        }
        # `d` and `x` are names of ports as often as they are don't-cares; hex digits are too.
        others = [cell for cell in cells if cell not in copied]
        if width > 3 and any(re.fullmatch(r"[a-fA-F]", cell) for cell in others):
            copied = {cell: copy for cell, copy in copied.items() if not re.fullmatch(r"[a-fA-F]", cell)}
        names_ports = any(not _ANY.fullmatch(cell) for cell in copied)
        radix = column.radix or self._radix([cell for cell in cells if cell not in copied], width, hex_nearby)
        found: list[tuple[str, ...]] = []
        for cell in cells:
            if cell in copied and (names_ports or not self.document.says(r"don'?t[- ]care")):
                found.append((copied[cell],) if whole and names_ports else ())
            else:
                patterns = _patterns(cell, width, radix)
                is_output = column.direction == "output"
                found.append(
                    () if (len(patterns) > 1 if is_output else "z" in "".join(patterns)) else patterns
                )
        return found

    def _copy(self, cell: str, width: int) -> str | None:
        port = self.port(cell)
        return f"={port.name}" if port and port.direction == "input" and (port.width or 1) == width else None

    def _radix(self, cells: Sequence[str], width: int, hex_nearby: bool) -> int | None:
        """How the column's bare numbers are written; None if that is not certain."""
        bare = [
            _squeezed(cell) for cell in cells if not _ANY.fullmatch(cell) and not _PREFIXED.fullmatch(cell)
        ]
        bare = [cell for cell in bare if re.fullmatch(r"[0-9a-fx?-]+", cell)]
        binary = [cell for cell in bare if len(cell) == width and re.fullmatch(r"[01x?-]+", cell)]
        if width == 1 or len(binary) * 2 > len(bare):
            return 2
        digits = -(-width // 4)
        if self.document.says(r"\b(values|numbers|entries) (are )?(given |shown |written )?in hex"):
            return 16
        if any(re.fullmatch(rf"(?=.*[a-f])[0-9a-f]{{1,{digits}}}", cell) for cell in bare):
            return 16 if width > 3 else None
        long = [cell for cell in bare if re.fullmatch(r"\d{2,300}", cell)]
        looks_binary = long and all(re.fullmatch("[01]+", cell) for cell in bare)
        if looks_binary or any(cell[0] == "0" for cell in long):
            return None
        may_be_hex = hex_nearby or self.document.says(r"\bhex(adecimal)?\b")
        return None if may_be_hex and long and all(int(cell, 16) >> width == 0 for cell in long) else 10

    def pattern(self, column: Column, text: str) -> str:
        """The one value in a condition or a label."""
        [patterns] = self.values(column, [text])
        if len(patterns) != 1:
            raise Unmatched(f"{text[:30]!r} is not a value of {column.ports[0].name}")
        return patterns[0]


def _span(first: int, last: int) -> list[int]:
    return list(range(first, last + 1) if first <= last else range(first, last - 1, -1))


def _squeezed(cell: str) -> str:
    return re.sub(r"(?<=[01xX?-]) (?=[01xX?-])|_", "", cell).lower()


def _patterns(cell: str, width: int, radix: int | None) -> tuple[str, ...]:
    text = _squeezed(cell)
    if _ANY.fullmatch(text) and not (radix == 16 and text in ("d", "dc")):
        return ("-" * width,)
    if re.fullmatch(r"z+|hi(gh)?-?z", text):
        return ("z" * width,)
    if width == 1 and text in _LEVELS:
        return (_LEVELS[text],)
    if one := _pattern(text, width, radix):
        return (one,)
    span = re.fullmatch(r"([\w']+) ?(?:\.\.\.?|-|\u2013| to ) ?([\w']+)", cell.lower())
    if span and width > 1:
        first, last = (_pattern(end, width, radix) or "-" for end in span.groups())
        if (first + last).isdigit() and 0 < int(last, 2) - int(first, 2) < 256:
            return tuple(f"{value:0{width}b}" for value in range(int(first, 2), int(last, 2) + 1))
    listed = [_pattern(part, width, radix) or "" for part in re.split(r", ?| or ", cell.lower())]
    return tuple(listed) if all(listed) and width > 1 else ()


def _pattern(text: str, width: int, radix: int | None) -> str | None:
    is_bits = radix == 2 and len(text) == width and re.fullmatch(r"[01xz?-]+", text)
    prefixed = (
        None if is_bits or (radix == 16 and len(text) == 3 and text[1] == "b") else _PREFIXED.fullmatch(text)
    )
    if prefixed:
        text, radix = prefixed[3], _RADIX[prefixed[1] or prefixed[2]]
        text = text.rjust(width, text[0] if text[0] in "xz?" else "0") if radix == 2 else text
    elif re.fullmatch(r"[0-9a-f]{1,256}h", text):
        text, radix = text[:-1], 16
    elif text == "0" or (len(text) == 1 and text.isdigit() and radix != 2):
        radix = 10
    if radix == 2:
        return re.sub("[x?]", "-", text) if len(text) == width and re.fullmatch(r"[01xz?-]+", text) else None
    digits = {8: "[0-7]", 10: "[0-9]", 16: "[0-9a-f]"}.get(radix or 0)
    if not digits or not re.fullmatch(rf"{'-?' * (radix == 10)}{digits}{{1,300}}", text):
        return None
    value = int(text, radix or 10)
    return f"{value % (1 << width):0{width}b}" if -(1 << width - 1) <= value < 1 << width else None
