"""Truth tables."""

import functools
import itertools
import re
from collections.abc import Sequence
from dataclasses import replace

from cass_verify.spec.behaviour import MAX_ROWS, Behaviour, Rule, Unmatched, Unreadable
from cass_verify.spec.columns import LABEL, Column, Vocabulary, assemble, is_value
from cass_verify.spec.grids import Grid
from cass_verify.verdict import CannotJudge

__all__ = ["has_bare_hex", "match_columns", "read_truth_table"]

_OTHERWISE = re.compile(
    r"default|(all )?others?( values| codes)?|otherwise|(anything |everything )?else|rest", re.I
)
_IN_ORDER = (
    r"first (row that )?match|top to bottom|(earlier|higher|upper) rows?|priority order|order of priority"
)


def has_bare_hex(grid: Grid) -> bool:
    return any(
        re.fullmatch(r"(?=.*\d)(?=.*[a-f])(?!0b)[0-9a-f]+", c, re.I) for row in grid.rows for c in row.cells
    )


def match_columns(grid: Grid, vocabulary: Vocabulary) -> dict[int, Column]:
    """The columns that are ports, by position. A column of values that is no port could be a condition."""
    columns = {}
    for index, heading in enumerate(grid.headings):
        cells = [row.cells[index] for row in grid.rows if index < len(row.cells)]
        column = vocabulary.column(heading)
        if not column and not LABEL.fullmatch(heading):
            column = vocabulary.column(heading, joined=True) if any(map(is_value, cells)) else None
            if not column and ("_" in heading or sum(map(is_value, cells)) * 2 >= len(cells)):
                raise Unmatched(f"the column {heading[:30]!r} is not a port")
        if column:
            columns[index] = column
    bits = [bit for column in columns.values() for bit in column.bits]
    if len(set(bits)) < len(bits):
        raise Unmatched("two of its columns are the same port")
    return columns


def read_truth_table(grid: Grid, vocabulary: Vocabulary) -> Behaviour:
    columns = match_columns(grid, vocabulary)
    inputs = [index for index, column in columns.items() if column.direction == "input"]
    outputs = [index for index in columns if index not in inputs]
    if not inputs or not outputs:
        raise Unmatched(f"none of its columns is an {'output' if inputs else 'input'}")
    rows = [row for row in grid.rows if len(row.cells) == len(grid.headings)]
    unread = [
        f"line {row.line} could not be read" for row in grid.rows if len(row.cells) != len(grid.headings)
    ]
    values = {
        index: vocabulary.values(column, [row.cells[index] for row in rows], has_bare_hex(grid))
        for index, column in columns.items()
    }
    rules: list[Rule] = []
    fallbacks: list[Rule] = []
    for place, row in enumerate(rows):
        then = assemble((columns[i], values[i][place][0]) for i in outputs if values[i][place])
        given = [row.cells[i] for i in inputs if row.cells[i].strip("-")]
        is_fallback = bool(given) and all(map(_OTHERWISE.fullmatch, given))
        if bad := [row.cells[i] for i in (outputs if is_fallback else columns) if not values[i][place]]:
            unread.append(f"{bad[0][:30]!r} on line {row.line} could not be read")
        if is_fallback:
            fallbacks.append(Rule(row.line, {}, then))
        for choice in itertools.islice(itertools.product(*(values[i][place] for i in inputs)), MAX_ROWS + 1):
            rules.append(
                Rule(row.line, assemble(zip((columns[i] for i in inputs), choice, strict=True)), then)
            )
        if len(rules) > MAX_ROWS:
            raise Unreadable(f"it has more than {MAX_ROWS:,} rows")
    if not any(rule.then for rule in rules):
        raise Unmatched(unread[0] if unread else "it has no rows")
    covered = {bit for index in outputs for bit in columns[index].bits}
    for port in dict.fromkeys(port for port, _ in covered):
        if any((port, place) not in covered for place in range(port.width or 1)):
            unread.append(f"it gives only some bits of {port.name}")
    table = Behaviour(
        "truth table", grid.line, len(rows), vocabulary.ports, tuple(rules), unread=tuple(unread[:3])
    )
    _require_whole_inputs([columns[index] for index in inputs])
    if conflict := table.conflict():
        dropped = [heading for index, heading in enumerate(grid.headings) if index not in columns]
        if unread or not all(map(LABEL.fullmatch, dropped)) or (dropped and table.other_inputs):
            raise Unreadable(
                f"lines {conflict.first.line} and {conflict.second.line} differ in what was not read"
            )
        if not vocabulary.document.says(_IN_ORDER):
            raise CannotJudge(str(conflict))
        table, fallbacks = replace(table, rules=table.rules[:1]), [*rules[1:], *fallbacks]
    # A row that was not read may hold for some of the inputs that `default` would get.
    return table if unread else functools.reduce(Behaviour.with_fallback, fallbacks, table)


def _require_whole_inputs(columns: Sequence[Column]) -> None:
    """Bits of an input that have no column may matter in ways that the table does not show."""
    bits = {bit for column in columns for bit in column.bits}
    for port in dict.fromkeys(port for port, _ in bits):
        if any((port, place) not in bits for place in range(port.width or 1)):
            raise Unreadable(f"it has only some bits of {port.name}")
