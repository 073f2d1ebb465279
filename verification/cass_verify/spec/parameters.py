"""Parameters that a spec gives in a table, a list or a sentence."""

import re
from collections.abc import Iterator, Sequence

from cass_verify.interface import Parameter
from cass_verify.spec.document import MAX_LINE, NAME, Document, Line
from cass_verify.spec.grids import Grid
from cass_verify.spec.widths import is_constant, names_in

__all__ = ["read_parameters"]

_VALUE = (
    r"(-?\d{0,4}'[sS]?[bodhBODH][0-9a-fA-F_]+|0x[0-9a-fA-F]+|-?\d{1,10})(?![\w']|[.,]\d| ?[-+*/^] ?\w"
    r"| [kMG]?Hz)"
)
_DEFAULT = re.compile(
    rf"\bdefault(?:s| value)?(?: is set to| is| of| to)? ?[:=]? ?(?:\w{{1,64}} ?= ?)?{_VALUE}", re.I
)
_CAPITALS = r"[A-Z][A-Z0-9_]{0,60}"
_LABEL = re.compile(r"(\d[\d.]* )?(\w+ )?parameters?( \w+)? ?:?", re.I)


def read_parameters(document: Document, grids: Sequence[Grid], code: set[int]) -> tuple[Parameter, ...]:
    """A parameter that is given two different defaults has none."""
    defaults: dict[str, set[str]] = {}
    for name, default in (*_tabled(grids), *_listed(document), *_in_sentences(document, code)):
        defaults.setdefault(name, set()).update([re.sub("^0x", "'h", default)] if default else [])
    parameters: dict[str, Parameter] = {}
    for name, values in defaults.items():
        default = values.pop() if len(values) == 1 else None
        usable = default and is_constant(default) and names_in(default) <= parameters.keys()
        parameters[name] = Parameter(name, default if usable else None)
    return tuple(parameters.values())


def _tabled(grids: Sequence[Grid]) -> Iterator[tuple[str, str | None]]:
    for grid in grids:
        headings = [heading.lower() for heading in grid.headings]
        default = next((i for i, heading in enumerate(headings) if heading.startswith("default")), None)
        named = [i for i, h in enumerate(headings) if re.fullmatch(r"(param(eter)?|generic)( name)?", h)]
        is_register_map = any(re.search(r"addr|offset|access|dir|bits|field|width", h) for h in headings)
        if not named and default is not None and "name" in headings and not is_register_map:
            named = [headings.index("name")]
        for row in grid.rows if named else ():
            name = row.cells[named[0]] if len(row.cells) == len(headings) else ""
            if re.fullmatch(NAME, name) and (default is not None or not name.istitle()):
                yield name, None if default is None else row.cells[default]


def _listed(document: Document) -> Iterator[tuple[str, str | None]]:
    label: Line | None = None
    indent: int | None = None
    for line in document.lines:
        if _LABEL.fullmatch(line.text) and not re.search("example|test|local", line.text, re.I):
            in_example = re.search("example", document.lead_in(line.number), re.I) and line.level
            label, indent = None if in_example else line, None
        elif label and line.text.strip("-=") and len(line.text) <= MAX_LINE:
            if line.level or (line.indent <= label.indent and _ends_list(label, line)):
                label = None
            elif indent is None or line.indent <= indent:
                indent = line.indent
                item = re.match(
                    rf"(?:parameter )?({NAME}) *?(?:(?:=| {{2}}) *{_VALUE}|[:(,\u2013\u2014-]| {{2}}|$)",
                    line.text,
                )
                if item and (item[1].isupper() or "_" in item[1]):
                    stated = _DEFAULT.search(line.text)
                    yield item[1], stated[1] if stated else item[2]


def _ends_list(label: Line, line: Line) -> bool:
    return label.bullet or not (line.bullet or re.match(rf"{_CAPITALS}( ?[=:(]| {{2}})(?!$)", line.text))


def _in_sentences(document: Document, code: set[int]) -> Iterator[tuple[str, str | None]]:
    for number, sentence in document.sentences:
        opening = re.search(r"(?<!local )\bparameters?\b", sentence, re.I)
        if not opening or number in code or re.search(r"\b(example|e\.g|if|when)\b", sentence, re.I):
            continue
        if inverted := re.search(rf"\b({_CAPITALS}) \(parameter\b([^()]*)\)", sentence):
            stated = _DEFAULT.search(inverted[2])
            yield inverted[1], stated[1] if stated else None
            continue
        rest = sentence[opening.end() :]
        items = list(re.finditer(rf"(?:^:? +|, | and )({_CAPITALS})\b(?= ?[(=,]| default| and |\.?$)", rest))
        for item, following in zip(items, [*items[1:], None], strict=False):
            about = rest[item.end() : following.start() if following else None]
            stated = _DEFAULT.search(about) or re.match(rf" ?= ?{_VALUE}", about)
            if stated and items[0].start() == 0:
                yield item[1], stated[1]
