"""Reading all of a spec's tables, maps, diagrams and waveforms against a list of ports."""

import functools
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from cass_verify.interface import Clocking, Interface
from cass_verify.spec.behaviour import MAX_ROWS, Behaviour, Unmatched, Unreadable
from cass_verify.spec.columns import Vocabulary, is_value
from cass_verify.spec.declarations import CLOCK
from cass_verify.spec.document import NAME, Document
from cass_verify.spec.grids import Grid
from cass_verify.spec.karnaugh import Karnaugh, find_maps, read_map
from cass_verify.spec.machines import read_machine
from cass_verify.spec.naming import SUBMODULE, modules_named
from cass_verify.spec.transitions import find_arrows, is_state_table
from cass_verify.spec.truth_tables import read_truth_table
from cass_verify.spec.waveforms import find_wavedrom, is_waveform, read_waveform, wavedrom_grid
from cass_verify.verdict import CannotJudge

__all__ = ["MAX_TABLES", "Tables", "read_tables"]

MAX_TABLES = 32

_NOT_WANTED = re.compile(
    r"\b(bug\w*|wrong(ly)?|incorrect(ly)?|faulty|currently|observed|old|legacy|obsolete|superseded)\b"
    r"|\b(inverse|complement|opposite) of (the|this|that) (table|map|function|following)",
    re.I,
)


@dataclass(frozen=True)
class Tables:
    behaviours: tuple[Behaviour, ...] = ()
    skipped: tuple[str, ...] = ()
    unmatched: tuple[str, ...] = ()
    """Those skipped that other ports might fit."""


def read_tables(
    document: Document, grids: Sequence[Grid], interface: Interface, clocking: Clocking
) -> Tables:
    """Raises `CannotJudge` for rows that contradict each other."""
    reader = _Reader(document, interface, clocking)
    behaviours, skipped, unmatched = [], [], []
    for count, (line, what, read) in enumerate(sorted(reader.candidates(grids), key=lambda found: found[0])):
        if count == MAX_TABLES:
            skipped.append(f"line {line}: skipped the tables from here on: only {MAX_TABLES} are read")
            break
        try:
            reader.require_own(line)
            behaviour = read()
            behaviour.require_testable()
            if behaviour.other_inputs and SUBMODULE.search(document.prose):
                raise Unreadable("it may describe a submodule")
            behaviours.append(behaviour)
        except Unreadable as error:
            skipped.append(f"line {line}: skipped the {what}: {error}")
            unmatched += skipped[-1:] if isinstance(error, Unmatched) else []
    return Tables(tuple(_joined(behaviours, skipped)), tuple(skipped), tuple(unmatched))


class _Reader:
    def __init__(self, document: Document, interface: Interface, clocking: Clocking) -> None:
        self.document, self.interface, self.clocking = document, interface, clocking
        self.vocabulary = Vocabulary(document, interface.ports)

    def candidates(self, grids: Sequence[Grid]) -> Iterator[tuple[int, str, Callable[[], Behaviour]]]:
        """The line of each thing that looks like behaviour, what to call it, and how to read it."""
        maps = list(find_maps(self.document))
        arrows = find_arrows(self.document)
        taken = {number for found in maps for number in found.lines} | {arrow.number for arrow in arrows}
        state_tables = []
        for found in maps:
            yield found.lines.start, "Karnaugh map", functools.partial(self._map, found)
        for line, text in find_wavedrom(self.document):
            yield line, "WaveDrom diagram", functools.partial(self._wavedrom, line, text)
        for grid in grids:
            if not grid.rows or grid.rows[0].line in taken:
                continue
            if is_state_table(grid) and not self._is_input(grid.headings[0], grid):
                state_tables.append(grid)
            elif self._holds_values(grid):
                yield grid.line, "table", functools.partial(self._table, grid)
        if lines := [grid.line for grid in state_tables] + [arrow.number for arrow in arrows]:
            read = functools.partial(read_machine, state_tables, arrows, self.vocabulary, self.clocking)
            yield min(lines), "state machine", read

    def _is_input(self, heading: str, grid: Grid) -> bool:
        """Whether a column called "state" is a port like any other, in a plain truth table."""
        port = self.vocabulary.port(heading)
        return bool(port and port.direction == "input") and all(is_value(row.cells[0]) for row in grid.rows)

    def _holds_values(self, grid: Grid) -> bool:
        if any(re.match(r"dir|default|param|(bit.?)?width$|bits$|i/o", h, re.I) for h in grid.headings):
            return all(self.vocabulary.port(heading) for heading in grid.headings)
        cells = [cell for row in grid.rows[:50] for cell in row.cells]
        named = sum(bool(self.vocabulary.port(word)) for word in re.findall(NAME, " ".join(grid.headings)))
        values = sum(map(is_value, cells))
        is_piped = "|" in self.document.lines[grid.line - 1].raw
        return values * 2 >= len(cells) or (is_piped and named > 1)

    def require_own(self, line: int) -> None:
        """A table may show another module, the faulty behaviour, or other parameter values."""
        lead_in = re.split(r"[.?] ", self.document.lead_in(line))[-1]
        others = {*modules_named(lead_in), *re.findall(r"\b[Mm]odule ([A-Z])\b", lead_in)} - {
            self.interface.name
        }
        if SUBMODULE.search(lead_in) or (
            others and (self.interface.name or self.document.says(SUBMODULE.pattern))
        ):
            raise Unreadable("it may describe another module")
        if _NOT_WANTED.search(lead_in):
            raise Unreadable("it may not show the behaviour that is wanted")
        for parameter in self.interface.parameters:
            given = re.search(rf"\b{parameter.name} ?(?:=|is|of|set to) ?(\w+)", lead_in)
            if given and given[1] != parameter.default:
                raise Unreadable(f"it is for another value of {parameter.name}")

    def _require_unclocked(self) -> None:
        if self.clocking.clock or any(CLOCK.fullmatch(port.name) for port in self.interface.inputs):
            raise Unreadable("the module has a clock, and the table does not say when its outputs change")

    def _map(self, found: Karnaugh) -> Behaviour:
        self._require_unclocked()
        table = read_map(found, self.vocabulary)
        if conflict := table.conflict():
            raise CannotJudge(str(conflict))
        return table

    def _wavedrom(self, line: int, text: str) -> Behaviour:
        return read_waveform(wavedrom_grid(line, text, self.vocabulary), self.vocabulary, self.clocking)

    def _table(self, grid: Grid) -> Behaviour:
        """The table in the first layout that its headings fit."""
        if len(grid.rows) > MAX_ROWS:
            raise Unreadable(f"it has more than {MAX_ROWS:,} rows")
        layouts = [
            grid,
            grid.by_words(),
            grid.below_title(),
            grid.below_title().by_words(),
            grid.transposed(),
        ]
        if grid.headings[0].lower() in ("signal", "port", ""):
            turned = layouts[-1]
            layouts.append(replace(turned, headings=("time", *turned.headings[1:])))
        if self.vocabulary.column(grid.rows[0].cells[0]) and self.vocabulary.column(grid.rows[-1].cells[0]):
            layouts.reverse()
        reasons: list[Unreadable] = []
        for layout in layouts:
            try:
                if is_waveform(layout, self.vocabulary):
                    return read_waveform(layout, self.vocabulary, self.clocking)
                self._require_unclocked()
                return read_truth_table(layout, self.vocabulary)
            except Unreadable as error:
                reasons.append(error)
        raise reasons[0]


def _joined(behaviours: Sequence[Behaviour], skipped: list[str]) -> Iterator[Behaviour]:
    """The behaviours, with a map for each output, or a table in parts, made one."""
    groups: dict[int, list[Behaviour]] = {}
    for behaviour in behaviours:
        timeless = behaviour.kind != "waveform" and not behaviour.initial and not behaviour.other_inputs
        groups.setdefault(0 if timeless else behaviour.line, []).append(behaviour)
    for first, *rest in groups.values():
        if not rest:
            yield first
            continue
        parts = [first, *rest]
        whole = replace(
            first,
            rows=sum(part.rows for part in parts),
            rules=tuple(rule for part in parts for rule in part.rules),
            unread=tuple(note for part in parts for note in part.unread),
        )
        try:
            # Unlike the rows of one table, two tables may be meant for different cases.
            if conflict := whole.conflict():
                raise Unreadable(f"lines {conflict.first.line} and {conflict.second.line} disagree")
            yield whole
        except Unreadable as error:
            skipped.append(f"line {first.line}: skipped the tables: {error}")
