"""Ports that a spec gives as a table, a list, aligned columns or an "Inputs:" block."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from cass_verify.interface import Direction
from cass_verify.spec.declarations import CLOCK, DIRECTION, RESET, STATED, Entry, direction_of, parse_run
from cass_verify.spec.document import MAX_LINE, Document, Line
from cass_verify.spec.grids import Grid, is_rule
from cass_verify.spec.naming import SUBMODULE, TOP, modules_named
from cass_verify.spec.port_tables import port_columns, read_port_row
from cass_verify.spec.widths import ONE_BIT, noted

__all__ = ["PortList", "read_port_lists"]

_NUMBERING = r"(?:\d[\d.]{0,8} +)?"
_BLOCK = re.compile(
    rf"{_NUMBERING}(?:(?:the|module|data|control|status|primary) )?(?P<direction>{DIRECTION})"
    r"(?: (?:port|signal|pin)s?)?(?: are)?(?: ?\([^()]*\)|, [^:]*)? *(?::(?P<rest>.*))?",
    re.I,
)
_ABOUT_PORTS = re.compile(r"\b(ports?|interface|pins?|pinout|i/o|signals|inputs?|outputs?)\b", re.I)
_NOT_PORTS = re.compile(r"\b(examples?|internal|test\w*|scenarios?|parameters?|registers|local)\b", re.I)
_DESCRIPTION = re.compile(r"[,;.]? *$|[,;]? *//| *(?::|[\u2013\u2014]|--? )| {2}|\. ")
_PORT_LIKE = re.compile(
    r"(?!(?i:param|module|note|each |reset:))(\S+(,? \S+){0,4}?( ?[:(\[]| {2}| - )|\w+$|.{0,40}\b(in"
    r"|out)put\b)"
)
_TITLED = re.compile(r"\b(\w{1,64})(?:'s)? (?:ports|interface)\b")


@dataclass
class PortList:
    """The ports listed for one module."""

    title: str = ""
    """The line that introduces the module."""
    entries: list[Entry] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)


def read_port_lists(document: Document, grids: Sequence[Grid], code: set[int]) -> list[PortList]:
    """One list for each module that the spec describes. Lines in `code` are Verilog, and not read."""
    reader = _Reader(document)
    tables = {grid.line: grid for grid in grids}
    taken = set(code)
    for line in document.lines:
        if line.number in taken or not line.text or is_rule(line):
            continue
        grid = tables.get(line.number)
        if grid and (reader.table(grid) or line.raw.count("|") > 1):
            taken |= {row.line for row in grid.rows}
        elif len(line.text) <= MAX_LINE:
            reader.line(line)
    reader.doubt_neighbours()
    return [found for found in reader.lists if found.entries or found.doubts]


class _Reader:
    def __init__(self, document: Document) -> None:
        self.document = document
        self.lists = [PortList()]
        self.block: tuple[Line, Direction] | None = None
        self.last: tuple[Line, list[Entry]] | None = None
        """The latest list item, whose description may go on over deeper lines."""
        self.group: tuple[int, list[str]] | None = None
        """The indent of an item that only groups ports, and the width that it gives them."""
        self.about_ports = False
        self.read: dict[int, Line] = {}
        self.unread: list[tuple[Line, PortList]] = []
        titled = set(re.findall(_TITLED, document.prose))
        self.titles_modules = not titled.isdisjoint(modules_named(document.source))
        """Whether labels such as "`adder` ports" name modules, and not buses."""
        self.last_prose: Line | None = None
        self.aside: Line | None = None
        """The label of the example or other section whose names are not ports."""
        self.mid_sentence = set(re.findall(r"(?<=[a-z,] )[A-Z][a-z]+\b", document.prose))

    def doubt(self, number: int, text: str, why: str) -> None:
        self.lists[-1].doubts.append(f"line {number}: skipped {text[:40]!r}: {why}")

    def doubt_neighbours(self) -> None:
        """An item that was not read, in one list with ports that were, may well be a port too."""
        runs = list(itertools.accumulate(not line.text for line in self.document.lines))
        lists = {(runs[number - 1], line.indent, line.bullet) for number, line in self.read.items()}
        for line, found in self.unread:
            if (runs[line.number - 1], line.indent, line.bullet) in lists and not line.text.endswith(":"):
                found.doubts.append(
                    f"line {line.number}: skipped {line.text[:40]!r}: it does not read as a port"
                )

    def line(self, line: Line) -> None:
        self._leave_scopes(line)
        if self.last and self._continues(line, *self.last):
            return
        if self._is_wrapped(line):
            self._prose(line)
        elif (block := _BLOCK.fullmatch(line.text)) and (direction := self._labelled(block)):
            if not self.aside:
                self._open_block(line, direction, (block["rest"] or "").strip())
        elif self.aside or line.level or not self._item(line):
            self._prose(line)

    def _labelled(self, label: re.Match[str]) -> Direction | None:
        """The direction that a label gives. `in` and `out` are also common names of ports."""
        if label["direction"].lower() in ("in", "out"):
            names, _ = parse_run((label["rest"] or "").strip(), 1)
            lists_names = len(names) > 1 or any(self.document.is_code(entry.name) for entry in names)
            if self.block or not (lists_names or label["rest"] == ""):
                return None
        return direction_of(label["direction"])

    def _is_wrapped(self, line: Line) -> bool:
        """Whether the line only carries on the sentence above it, which may break just before "input"."""
        above = self.document.lines[line.number - 2] if line.number > 1 else None
        if above is None or above is not self.last_prose or line.bullet or line.level or "  " in line.text:
            return False
        return (
            len(above.text) > 40 and not above.level and above.text[-1] not in ":." and line.text[0].islower()
        )

    def _leave_scopes(self, line: Line) -> None:
        if self.aside and _closes(self.aside, line):
            self.aside = None
        if self.block and (line.level or (self.block[0].bullet and _closes(self.block[0], line))):
            self.block = None
        if self.group and line.indent <= self.group[0]:
            self.group = None

    def _continues(self, line: Line, item: Line, entries: list[Entry]) -> bool:
        deeper = line.indent > item.indent + (line.bullet and not item.bullet)
        wrapped = item.bullet and not line.bullet and line.number == item.number + 1
        if line.level or not (deeper or (wrapped and not _BLOCK.fullmatch(line.text))):
            self.last = None
            return False
        for entry in entries:
            if re.match(r"(width|size) *:", line.text, re.I):
                entry.ranges += noted(line.text)
            entry.notes += " " + line.text[: max(0, 1000 - len(entry.notes))]
        return True

    def _open_block(self, line: Line, direction: Direction, rest: str) -> None:
        self.about_ports = True
        self.block = None if rest else (line, direction)
        for later in self.document.lines[line.number : line.number + 20]:
            if not rest.endswith((",", ";", " and")) or not later.text or _BLOCK.fullmatch(later.text):
                break
            rest += " " + later.text[:MAX_LINE]
        first, *others = re.split(r"[.;]? +([Oo]utputs?|[Ii]nputs?): *", rest)
        if first:
            self._run(line, direction, first)
        for label, names in zip(others[::2], others[1::2], strict=True):
            self._run(line, direction_of(label) or direction, names)

    def _run(self, line: Line, direction: Direction, text: str) -> None:
        """Read the names that follow a label on its own line."""
        entries, tail = parse_run(text, line.number)
        if not entries or not _DESCRIPTION.match(tail):
            entries = entries[:-1] if len(entries) > 2 else []
            is_sentence = not entries and len(text) >= 60 and not re.match(r"\w*_", text)
            if not is_sentence and not re.fullmatch(r"none\.?", text, re.I):
                self.doubt(line.number, text, "it does not read as a list of names")
        elif len(entries) == 1:
            entries[0].describe(_DESCRIPTION.sub("", tail, count=1).strip())
        self._add(line, entries, direction)

    def _item(self, line: Line) -> bool:
        """Read a line that declares ports. False if it is something else."""
        text, shared = line.text, self.group[1] if self.group else []
        if self.block and (prefix := re.match(r"(\w+-bit) *: *", text)):
            text, shared = text[prefix.end() :], noted(prefix[1])
        elif self.block and (alias := re.match(r"[\w -]{1,40}\((\w+_\w+) ?\)(?= *:)", text)):
            text = alias[1] + text[alias.end() :] if alias[1] in self.document.quoted else text
        elif self.about_ports and line.bullet:
            text = re.sub(r"^[\w ]{1,30}: +(?=(in|out) \w+[\[,;_])", "", text)
        entries, tail = parse_run(text, line.number, raw=line.raw)
        stated = STATED.fullmatch(re.sub(r"^ *([:,\u2013\u2014]|- )? *", "", tail))
        if not entries or not (stated or _DESCRIPTION.match(tail) or (entries[-1].notes and tail[0] == ",")):
            return False
        is_formal = entries[0].ranges or tail.startswith("  ") or re.match(r"(in|out)put ", text)
        if not (is_formal or self._are_names(entries) or (stated and re.match(r"$|,", stated["rest"]))):
            return False
        if re.match(r"(in|out) ", text) and not self._are_names(entries) and not self.about_ports:
            return False
        is_sentence = tail.startswith(".") or (
            not line.bullet and not line.indent and not line.fenced and tail == ","
        )
        if (
            is_sentence
            and not self.block
            and not any(self.document.is_code(e.name) or e.ranges for e in entries)
        ):
            return False
        description = _DESCRIPTION.sub("", tail, count=1).strip()
        is_statement = re.fullmatch(r"; *(//.*)?|", tail)
        direction = self.block[1] if self.block else None
        if stated and not entries[0].direction:
            direction = direction_of(stated["direction"])
            column = re.split(r" {2,}|[,;:.]", stated["rest"].strip(" ,(:"))[0].rstrip(")")
            aligned = stated["rest"].startswith("  ") and bool(re.fullmatch(r"[A-Z_\d$()*+/ -]+", column))
            shared = noted(column, bare=aligned) or shared
        elif not entries[0].direction:
            if not (self.block or self.about_ports):
                return False
            if self.block and not line.bullet and not line.indent and not tail and len(entries) == 1:
                is_name = self.document.is_code(entries[0].name) or entries[0].name.islower()
                return (is_name or len(entries[0].name) < 4) and self._add(line, entries, direction)
            direction = direction or self._implied(entries[0])
            if not direction:
                if self.document.is_code(entries[0].name) and (line.bullet or line.indent):
                    self.doubt(line.number, entries[0].name, "its direction is not given")
                return False
        elif not (
            line.bullet or line.indent or line.fenced or self.about_ports or entries[0].ranges or is_statement
        ):
            return False
        for entry in entries:
            entry.ranges += shared
            entry.describe(description)
            if stated and re.match(r" +signed\b", stated["rest"]):
                entry.signed = True
            if entry.direction and re.match(r"(in|out)put ", text) and not entry.ranges and not line.bullet:
                entry.ranges = [] if entry.vague else [ONE_BIT]
        return self._add(line, entries, direction)

    def _are_names(self, entries: Sequence[Entry]) -> bool:
        """Whether the words are identifiers, and not an English label such as `Clock` or `Behaviour`."""
        return all(
            not re.fullmatch(r"[A-Z][a-z]{3,}", entry.name)
            or (entry.name in self.mid_sentence and not self.document.quoted)
            or f"`{entry.name}" in self.document.lines[entry.line - 1].raw
            for entry in entries
        )

    def _implied(self, entry: Entry) -> Direction | None:
        if CLOCK.fullmatch(entry.name) or RESET.fullmatch(entry.name):
            return "input" if not re.match(r"o_", entry.name) else "output"
        affix = re.match(r"([io])_", entry.name) or re.search(r"_([io])$", entry.name)
        return direction_of(affix[1]) if affix else None

    def _add(self, line: Line, entries: list[Entry], direction: Direction | None) -> bool:
        for entry in entries:
            entry.direction = entry.direction or direction
        self.lists[-1].entries += entries
        self.last = line, entries
        self.read[line.number] = line
        return True

    def _prose(self, line: Line) -> None:
        self.last_prose = line
        if not self.block and not self.aside and not line.level and _PORT_LIKE.match(line.text):
            self.unread.append((line, self.lists[-1]))
        if self.block and line.bullet:
            following = self.document.lines[line.number : line.number + 1]
            if line.is_label and following and following[0].indent > line.indent:
                note = re.search(r"\(([^()]*(each|1-bit))\)", line.text)
                self.group = line.indent, noted(note[1]) if note else []
            else:
                self.last = line, []
                self.doubt(line.number, line.text, "it does not open with a port's name")
            return
        if self.block and line.indent > self.block[0].indent:
            self.doubt(line.number, line.text, "it does not open with a port's name")
            return
        if self.about_ports and line.bullet and re.match(r"(in|out)put \w", line.text):
            self.doubt(line.number, line.text, "it does not read as a port")
        self.block = None
        introduces = line.is_label or line.text.endswith(":")
        if introduces:
            sentence = self.document.lead_in(line.number + 1) if not line.level else line.text
            opens_module = SUBMODULE.search(sentence) or TOP.search(sentence) or modules_named(line.raw)
            if opens_module or (self.titles_modules and _TITLED.search(line.text)):
                self.lists.append(PortList(sentence))
            self.about_ports = bool(_ABOUT_PORTS.search(sentence) or opens_module)
        if line.is_label and not self.aside and _NOT_PORTS.search(line.text):
            self.aside = None if re.search(r"\b(ports|interface)\b", line.text, re.I) else line

    def table(self, grid: Grid) -> bool:
        """Read a table of ports. False if it is another kind of table."""
        self._leave_scopes(self.document.lines[grid.line - 1])
        columns = port_columns(grid.headings)
        if "name" not in columns or self.aside:
            return False
        titled = direction_of(grid.headings[columns["name"]].split()[0])
        default = titled or (self.block[1] if self.block else None)
        rows = [(row, read_port_row(row.line, row.cells, columns, default)) for row in grid.rows]
        if sum(bool(entries) for _, entries in rows) * 2 < len(rows):
            if not titled and (default or "direction" in columns or "width" in columns) and self.about_ports:
                self.doubt(grid.line, " | ".join(grid.headings), "its rows give no name and direction")
            return False
        if titled and not ("width" in columns or "direction" in columns):
            return False
        for row, entries in rows:
            self.lists[-1].entries += entries
            if not entries and sum(map(bool, row.cells)) > 1:
                self.doubt(row.line, " | ".join(row.cells), "it gives no plain name and direction")
        self.last = None
        return True


def _closes(opening: Line, line: Line) -> bool:
    """Whether `line` ends the section that `opening` began."""
    holds_values = re.search(r"example|test|scenario", opening.text, re.I)
    if line.level:
        return not opening.level or line.level <= opening.level or "aram" in opening.text
    if opening.level:
        return False
    if opening.bullet:
        return line.indent <= opening.indent
    labelled = line.is_label or (not line.bullet and bool(_BLOCK.fullmatch(line.text)))
    return line.indent <= opening.indent and labelled and not (holds_values and _BLOCK.fullmatch(line.text))
