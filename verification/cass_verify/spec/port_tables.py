"""The columns and rows of a table of ports."""

import re
from collections.abc import Sequence

from cass_verify.interface import Direction
from cass_verify.spec.declarations import STATED, Entry, direction_of, parse_run
from cass_verify.spec.widths import noted

__all__ = ["port_columns", "read_port_row"]

_COLUMNS = {
    "direction": r"dir(ection)?\.?|i/?o|in/out|input/output|mode",
    "width": r"(bit[- ]?|port |signal )?(width|size)( ?\(bits?\))?|bits?|# ?bits|range|w",
    "name": r"(port|signal|pin|input|output)s?( name)?|name",
    "type": r"(data )?type",
}


def port_columns(headings: Sequence[str]) -> dict[str, int]:
    """The position of the name, direction, width and type, for those that have a column."""
    columns = {}
    for role, pattern in _COLUMNS.items():
        matching = [i for i, heading in enumerate(headings) if re.fullmatch(pattern, heading, re.I)]
        if len(matching) == 1 or (matching and role != "name"):
            columns[role] = matching[0]
    return columns


def read_port_row(
    number: int, cells: Sequence[str], columns: dict[str, int], default: Direction | None
) -> list[Entry]:
    """The ports in a row; none unless its names and their direction are plain."""
    cell = {role: cells[index] for role, index in columns.items() if index < len(cells)}
    name = cell.get("name", "")
    entries, tail = parse_run(name, number, raw=f"`{name}`" if name.isidentifier() and name.islower() else "")
    others = [text for index, text in enumerate(cells) if index not in columns.values()]
    direction = default
    for text in (*others, cell.get("type", ""), cell.get("direction", "")):
        if stated := STATED.fullmatch(re.sub(r" (wire|reg|logic)\b", "", text)):
            direction = direction_of(stated["direction"])
    direction = direction_of(cell.get("direction", "")) or direction
    if tail.strip() or not all(entry.direction or direction for entry in entries):
        return []
    size = cell.get("width", "")
    widths = noted(size, bare=True) or noted(cell.get("type", ""))
    for entry in entries:
        entry.direction = entry.direction or direction
        entry.ranges += widths
        entry.vague |= bool(size.strip("-")) and not widths
        entry.signed |= bool(re.search(r"\bsigned\b", size + " " + cell.get("type", "")))
        entry.describe(" ".join(others))
    return entries
