"""Finding the tables in a spec, whether Markdown, ruled or in plain columns."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from cass_verify.spec.document import MAX_LINE, Document, Line, plain

__all__ = ["Grid", "Row", "find_grids", "is_rule", "words"]


@dataclass(frozen=True)
class Row:
    line: int
    cells: tuple[str, ...]


@dataclass(frozen=True)
class Grid:
    line: int
    headings: tuple[str, ...]
    rows: tuple[Row, ...]

    def by_words(self) -> "Grid":
        """The table with a column for each word, for those that rule off only groups of columns."""
        rows = tuple(Row(row.line, words(" ".join(row.cells))) for row in self.rows)
        return Grid(self.line, words(" ".join(self.headings)), rows)

    def below_title(self) -> "Grid":
        """The table with its first row as the headings, for those that group columns under a title."""
        return Grid(self.line, self.rows[0].cells, self.rows[1:]) if self.rows else self

    def transposed(self) -> "Grid":
        table = [self.headings, *(row.cells for row in self.rows)]
        if len({len(cells) for cells in table}) > 1:
            return self
        first, *rest = zip(*table, strict=True)
        return Grid(self.line, first, tuple(Row(self.line, cells) for cells in rest))


def is_rule(line: Line) -> bool:
    return bool(re.fullmatch(r"[-=+|: ]+", line.raw)) and bool(re.search(r"--|==|-\||:-|-:", line.raw))


def words(text: str) -> tuple[str, ...]:
    return tuple(word for word in re.split(r"[ ,|]+", text) if word not in ("", "->", "=>", ":"))


def find_grids(document: Document) -> list[Grid]:
    lines = [line for line in document.lines if not is_rule(line)]
    grids: list[Grid] = []
    tables: list[list[Row]] = []
    open_rows: list[Row] = []
    for piped, group in itertools.groupby(lines, _is_piped):
        run = list(group)
        if not piped:
            grids += _plain_grids(run)
            open_rows = open_rows if not any(line.raw for line in run) else []
            continue
        rows = [Row(line.number, _piped_cells(line, run[0])) for line in run]
        # A blank line between groups of rows does not end a table.
        if open_rows and all(re.match(r"[\dxX?-]", cell) for cell in rows[0].cells[:2]):
            open_rows += rows
        else:
            tables.append(open_rows := rows)
    return sorted([*grids, *(_grid(rows) for rows in tables if len(rows) > 1)], key=lambda grid: grid.line)


def _is_piped(line: Line) -> bool:
    return "|" in line.raw and len(line.raw) <= MAX_LINE and not line.level


def _piped_cells(line: Line, first: Line) -> tuple[str, ...]:
    cells = re.split(r"(?<!\\)\|+", re.sub(r"\|\|(?=[^ ])|(?<=[^ ])\|\|", "| |", line.raw.strip()))
    if not cells[0] and first.raw.lstrip().startswith("|"):
        cells.pop(0)
    if cells and not cells[-1] and (first.raw.endswith("|") or len(cells) > first.raw.count("|") + 1):
        cells.pop()
    return tuple(" ".join(plain(cell).replace("\\|", "|").split()) for cell in cells)


def _plain_grids(lines: Sequence[Line]) -> Iterator[Grid]:
    """Runs of lines that fall into the same number of columns."""
    rows = [Row(line.number, _plain_cells(line)) for line in lines]
    by_number = {line.number: line for line in lines}
    for count, group in itertools.groupby(rows, lambda row: len(row.cells)):
        run = list(group)
        # Two headings with one space between them look like a phrase, until the rows show otherwise.
        above = by_number.get(run[0].line - 1)
        if above and count and run[0].cells[0][0].isdigit() and len(words(above.text)) == count:
            run.insert(0, Row(above.number, words(above.text)))
        if count > 1 and len(run) > 2:
            yield _grid(run)


def _plain_cells(line: Line) -> tuple[str, ...]:
    if (
        line.raw.startswith("#")
        or len(line.raw) > MAX_LINE
        or (line.bullet and not line.raw.lstrip().startswith("-  "))
    ):
        return ()
    text = plain(line.raw)
    spaced = tuple(re.split(r" {2,}", text))
    if len(spaced) == 1 and re.search(r"\b(the|of|is|and|with|that)\b", text):
        return ()
    is_phrase = any(re.search(r"[A-Za-z]{4} [A-Za-z(]|[A-Za-z] [A-Za-z]{4}", cell) for cell in spaced)
    return spaced if is_phrase and len(spaced) > 1 else words(text) if len(text) < 160 else ()


def _grid(rows: Sequence[Row]) -> Grid:
    return Grid(rows[0].line, rows[0].cells, tuple(row for row in rows[1:] if any(row.cells)))
