"""Karnaugh maps."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from cass_verify.spec.behaviour import Behaviour, Rule, Unmatched, Unreadable
from cass_verify.spec.columns import Column, Vocabulary, assemble
from cass_verify.spec.document import MAX_LINE, NAME, Document, Line
from cass_verify.spec.grids import is_rule

__all__ = ["Karnaugh", "find_maps", "read_map"]

_LABEL = re.compile(r"(?:(\S+)=)?([01]{1,4})")
_CELLS = {"0": "0", "1": "1"} | dict.fromkeys(("d", "x", "-", "?", "*", "dc"), "-")


@dataclass(frozen=True)
class Karnaugh:
    lines: range
    across: str
    """The variables of the columns, as written."""
    down: str
    title: str
    labels: tuple[str, ...]
    rows: tuple[tuple[int, str, tuple[str, ...]], ...]
    """Each row's line, label and cells."""


def find_maps(document: Document) -> Iterator[Karnaugh]:
    lines = [line for line in document.lines if not is_rule(line) and len(line.text) <= MAX_LINE]
    split = [_words(line) for line in lines]
    for index, words in enumerate(split):
        size = len(label[2]) if words and (label := _LABEL.fullmatch(words[-1])) else 0
        labels = [_LABEL.fullmatch(word) for word in words[-(1 << size) :]]
        if not size or len({label[2] for label in labels if label and len(label[2]) == size}) != 1 << size:
            continue
        corner = " ".join(words[: -(1 << size)])
        rows, down = [], ""
        for line, cells in zip(lines[index + 1 : index + 17], split[index + 1 : index + 17], strict=True):
            # Some put the rows' variables in the margin of one row.
            margin = cells[0] if len(cells) == len(labels) + 2 and not corner else ""
            row = (
                _LABEL.fullmatch(cells[bool(margin)])
                if len(cells) == len(labels) + 1 + bool(margin)
                else None
            )
            if not row:
                break
            rows.append((line.number, row[2], tuple(cells[-len(labels) :])))
            down = down or row[1] or margin
        across = next((label[1] for label in labels if label and label[1]), "")
        start, title = lines[index].number, corner
        if len(sides := re.split(r" ?[\\/]+ ?", corner)) == 2:
            down, across, title = down or sides[0], across or sides[1], ""
        elif not across and index and lines[index - 1].text:
            down, across, title = down or corner, " ".join(split[index - 1]), ""
            start = lines[index - 1].number
        elif not down:
            down, title = corner, ""
        is_named = all(re.match(r"\{?[A-Za-z]", side) for side in (across, down))
        if is_named and len(rows) > 1 and len(rows) <= 1 << len(rows[0][1]):
            names = tuple(label[2] for label in labels if label)
            yield Karnaugh(range(start, rows[-1][0] + 1), across, down, title, names, tuple(rows))


def _words(line: Line) -> list[str]:
    return re.sub(r" ?= ?", "=", line.text.replace("|", " ")).split()


def read_map(found: Karnaugh, vocabulary: Vocabulary) -> Behaviour:
    across, down = (_variables(side, vocabulary) for side in (found.across, found.down))
    bits = [*across.bits, *down.bits]
    sizes = {len(label) for _, label, _ in found.rows}
    if len(set(bits)) < len(bits) or len(across.bits) != len(found.labels[0]) or sizes != {len(down.bits)}:
        raise Unmatched("its labels do not fit its variables")
    if any((port, place) not in bits for port, _ in bits for place in range(port.width or 1)):
        raise Unreadable("it has only some bits of an input")
    output = _output(found, vocabulary)
    rules = []
    for line, label, cells in found.rows:
        for column_label, cell in zip(found.labels, cells, strict=True):
            if cell.lower() not in _CELLS:
                raise Unreadable(f"{cell[:30]!r} on line {line} is not 0, 1 or a don't-care")
            when = assemble([(across, column_label), (down, label)])
            rules.append(Rule(line, when, {output: _CELLS[cell.lower()]}))
    return Behaviour("Karnaugh map", found.lines.start, len(rules), vocabulary.ports, tuple(rules))


def _variables(text: str, vocabulary: Vocabulary) -> Column:
    column = vocabulary.column(text, joined=True)
    if not column or column.direction != "input":
        raise Unmatched(f"its variables {text[:30]!r} are not inputs")
    return column


def _output(found: Karnaugh, vocabulary: Vocabulary) -> str:
    """The only output, or the one that the corner or the sentence before the map names."""
    outputs = [port for port in vocabulary.ports if port.direction == "output"]
    lead_in = re.split(r"[.?] ", vocabulary.document.lead_in(found.lines.start))[-1]
    named: Sequence[str] = re.findall(NAME, found.title or lead_in)
    if len(outputs) > 1:
        outputs = [port for port in outputs if port.name in named]
    if len(outputs) != 1 or (outputs[0].width or 1) != 1:
        raise Unmatched("it is not said which one-bit output it gives")
    return outputs[0].name
