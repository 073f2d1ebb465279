"""The transitions of a state machine, from a state table or a list of arrows."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from cass_verify.interface import Port
from cass_verify.spec.behaviour import MAX_ROWS, Rule, Unmatched, Unreadable
from cass_verify.spec.columns import LABEL, Column, Vocabulary, assemble
from cass_verify.spec.conditions import OTHERWISE, read_condition, read_outputs
from cass_verify.spec.document import Document, Line
from cass_verify.spec.grids import Grid, Row

__all__ = ["ANY_STATE", "Transitions", "find_arrows", "is_state_table"]

ANY_STATE = "*"

_STATE = r"[\w']{1,64}"
_ARROW = re.compile(
    rf"(?P<source>{_STATE}|\[\*\])(?: ?\((?P<moore>[^()]*)\))? ?(?:-+ ?(?P<label>[^> -][^>]*?) ?)??-+> ?"
    rf"(?P<target>{_STATE})(?: ?\((?P<arrived>[^()]*)\))?(?:[ ,]?(?::|(?=if |when |on |else|otherwise"
    rf"|always)) ?(?P<after>.+?))?[.;]?"
)
_PRESENT = re.compile(r"((present|current|from)[ _]?)?state( name)?( \S+)?|present|current|from|ps|cs", re.I)
_NEXT = re.compile(r"(?:next(?:[ _]?state)?|to(?: state)?|ns|goes to)\b(?: \w+\[\d+:\d+\])?[ ,:]*(.*)", re.I)
_CONDITION = re.compile(r"inputs?|conditions?|event|when|trigger|guard|input condition", re.I)
_STAYS = re.compile(r"stays?|same|hold|no change|unchanged", re.I)


def find_arrows(document: Document) -> list[Line]:
    """The lines that draw a transition, if the spec is about states and there are enough for a machine."""
    if not document.says(r"\b(states?|fsm|moore|mealy|statediagram)\b|--[^-\n>]{1,40}-->"):
        return []
    lines = [
        line
        for line in document.lines
        if re.match(rf"({_STATE}|\[\*\]) *(\([^()]*\) *)?-[^>]*>", line.text[:300])
    ]
    return lines if len(lines) > 1 else []


def is_state_table(grid: Grid) -> bool:
    return any(map(_PRESENT.fullmatch, grid.headings[:2]))


@dataclass
class Transitions:
    """The rules of one machine, gathered from all the places that give some."""

    vocabulary: Vocabulary
    inputs: Sequence[Port]
    """All but the clock and the reset."""
    rules: list[Rule] = field(default_factory=list)
    fallbacks: list[Rule] = field(default_factory=list)
    """Rules for the inputs that no other rule of their state takes."""
    marked_initial: set[str] = field(default_factory=set)
    codes: dict[str, str] = field(default_factory=dict)
    rows: int = 0

    def add_arrow(self, line: Line) -> None:
        arrow = _ARROW.fullmatch(" ".join(line.text.split())) if len(line.text) < 300 else None
        if not arrow or (arrow["label"] and arrow["after"]):
            raise Unreadable(f"line {line.number} does not read as a transition")
        source, target = arrow["source"], arrow["target"]
        source = ANY_STATE if source.lower() == "any" else source
        if source == "[*]" or (source.lower() in ("reset", "rst") and not source.isupper()):
            self.marked_initial.add(target)
            return
        label, arrived = arrow["label"] or arrow["after"] or "", arrow["arrived"]
        if arrived and not label:
            label, arrived = arrived, None
        for state, outputs in ((source, arrow["moore"]), (target, arrived)):
            if outputs:
                self.rules.append(Rule(line.number, {}, read_outputs(outputs, self.vocabulary), state))
        condition, outputs = self._split_label(label)
        self._add(line.number, source, condition, {}, outputs, target)
        self.rows += 1

    def _split_label(self, label: str) -> tuple[str, dict[str, str]]:
        """A label's condition, and the outputs after its slash or in its parentheses."""
        label = label[1:-1] if re.fullmatch(r"\([^()]*\)|\[[^\[\]]*\]", label) else label
        parts = re.fullmatch(r"([^/]*?) ?/ ?(.+)", label) or re.fullmatch(r"([^()]*\w) ?\(([^()]+)\)", label)
        if parts and not re.search(r"\b(and|or|not|if|when)$", parts[1]):
            return parts[1], read_outputs(parts[2], self.vocabulary)
        return label, {}

    def _add(
        self, line: int, state: str, condition: str, when: dict[str, str], then: dict[str, str], target: str
    ) -> None:
        if OTHERWISE.fullmatch(condition):
            self.fallbacks.append(Rule(line, when, then, state, target))
            return
        for alternative in read_condition(condition, self.vocabulary, self.inputs):
            if alternative.keys() & when.keys():
                raise Unreadable(f"line {line} gives an input twice")
            self.rules.append(Rule(line, when | alternative, then, state, target))
        if len(self.rules) > MAX_ROWS:
            raise Unreadable(f"it has more than {MAX_ROWS:,} rows")

    def add_table(self, grid: Grid) -> None:
        grid = _unfolded(grid)
        if ragged := [row.line for row in grid.rows if len(row.cells) != len(grid.headings)]:
            raise Unreadable(f"line {ragged[0]} does not have a cell for each heading")
        present = next(index for index, heading in enumerate(grid.headings) if _PRESENT.fullmatch(heading))
        roles = {i: self._role(heading) for i, heading in enumerate(grid.headings) if i != present}
        values = {
            index: self.vocabulary.values(column, [row.cells[index] for row in grid.rows])
            for index, (_, _, column) in roles.items()
            if column
        }
        state = ""
        for place, row in enumerate(grid.rows):
            state = self._state(row.cells[present], row.line) if row.cells[present] or not state else state
            if bad := [row.cells[index] for index in values if len(values[index][place]) != 1]:
                raise Unmatched(f"{bad[0][:30]!r} on line {row.line} could not be read")
            self._add_row(row, state, roles, {index: found[place][0] for index, found in values.items()})
        self.rows += len(grid.rows)

    def _add_row(
        self, row: Row, state: str, roles: dict[int, tuple[str, str, Column | None]], values: dict[int, str]
    ) -> None:
        parts = [(role, given, c, values[i]) for i, (role, given, c) in roles.items() if c]
        when = assemble((column, value) for role, _, column, value in parts if role == "input")
        stated = [row.cells[i] for i, (role, _, _) in roles.items() if role == "condition"]
        condition = stated[0] if stated else ""
        outputs: dict[str, list[tuple[Column, str]]] = {}
        for role, given, column, value in parts:
            if role == "output":
                outputs.setdefault(given, []).append((column, value))
        for given, shown in outputs.items():
            self._add(row.line, state, given or condition, when, assemble(shown), "")
        for index, (role, given, _) in roles.items():
            cell = row.cells[index]
            if role == "code":
                self.codes[state] = cell
            elif role == "outputs":
                self._add(row.line, state, given or condition, when, read_outputs(cell, self.vocabulary), "")
            elif role == "next" and cell.strip("-\u2013\u2014"):
                target, *shown_too = re.split(r" ?[/,] ?", cell, maxsplit=1)
                then = read_outputs(shown_too[0], self.vocabulary) if shown_too else {}
                target = (
                    state if _STAYS.fullmatch(target) and target.islower() else self._state(target, row.line)
                )
                self._add(
                    row.line, state, given or condition, when, then, "" if target == ANY_STATE else target
                )

    def _role(self, heading: str) -> tuple[str, str, Column | None]:
        """What a column holds, the condition in its heading, and its bits if it is a port's."""
        if following := _NEXT.fullmatch(heading):
            given = re.sub(r" ?/ ?\w+", "", following[1]).strip("() ")
            is_bare = re.fullmatch(r"\w*", given) and not given.isdigit() and not self._is_input(given)
            return "next", "" if is_bare else given, None
        if column := self.vocabulary.column(heading):
            return column.direction, "", column
        if _CONDITION.fullmatch(heading):
            return "condition", "", None
        if re.fullmatch(r"(state )?(code|encoding)", heading, re.I):
            return "code", "", None
        if LABEL.fullmatch(heading) and not re.match(r"action|op", heading, re.I):
            return "label", "", None
        split = re.fullmatch(r"(.*?)[ ,(]*(?:(?:if|when) )?((?:\w+ ?==? ?\w+[, &]*){1,8})\)?", heading[:100])
        subject, given = (split[1], split[2]) if split else (heading, "")
        if not subject:
            return "next", given, None
        if re.fullmatch(r"outputs?", subject, re.I):
            return "outputs", given, None
        column = self.vocabulary.column(subject, joined=True)
        if column and (column.direction == "output" or not given):
            return column.direction, given, column
        raise Unmatched(f"the column {heading[:30]!r} is not a port")

    def _is_input(self, name: str) -> bool:
        return self.vocabulary.port(name) in self.inputs

    def _state(self, cell: str, line: int) -> str:
        if re.fullmatch(r"any( state)?|\*|-|x|\(any\)", cell):
            return ANY_STATE
        named = re.fullmatch(rf"({_STATE})(?: ?\(([^()]*)\))?", cell)
        if not named or (named[2] and not re.fullmatch(r"[\w' ]+", named[2])):
            raise Unreadable(f"{cell[:30]!r} on line {line} is not the name of a state")
        if re.fullmatch(r"(reset|initial|start)( state)?", named[2] or "", re.I):
            self.marked_initial.add(named[1])
        elif re.fullmatch(r"\d[\w']*", named[2] or ""):
            self.codes[named[1]] = named[2]
        elif named[2] and re.search(r"\b(if|when|after|unless)\b", named[2]):
            raise Unreadable(f"{cell[:30]!r} on line {line} is not the name of a state")
        return named[1]


def _unfolded(grid: Grid) -> Grid:
    """The table with one line of headings and one value in each cell."""
    first = grid.rows[0].cells if grid.rows else ()
    if len(first) == len(grid.headings) and not first[0] and any("=" in cell for cell in first):
        titles = list(grid.headings)
        for index in range(1, len(titles)):
            titles[index] = titles[index] or titles[index - 1]
        grid = Grid(
            grid.line, tuple(f"{a} {b}".strip() for a, b in zip(titles, first, strict=True)), grid.rows[1:]
        )
    folded = {
        index
        for index, heading in enumerate(grid.headings)
        if "," in heading
        and all(
            index < len(row.cells) and row.cells[index].count(",") == heading.count(",") for row in grid.rows
        )
        and "(" not in heading
    }

    def unfold(cells: Sequence[str]) -> tuple[str, ...]:
        return tuple(
            part.strip() for i, c in enumerate(cells) for part in (c.split(",") if i in folded else [c])
        )

    return Grid(
        grid.line, unfold(grid.headings), tuple(Row(row.line, unfold(row.cells)) for row in grid.rows)
    )
