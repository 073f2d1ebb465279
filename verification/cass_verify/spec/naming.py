"""Which module a spec asks for, among those that it mentions."""

import re
from collections.abc import Collection

from cass_verify.spec.document import NAME, Document

__all__ = ["SUBMODULE", "TOP", "module_name", "modules_named"]

SUBMODULE = re.compile(
    r"\bsub-? ?(module|block)|\bhelper\b|\binstantiat|\b(child|inner|existing|provided"
    r"|library) (module|block|cell)"
    r"|\b(given|provided with) (\S+ ){1,4}modules?\b|\b(module|block|cell)s? (\S+ )?(is"
    r"|are) (already )?(provided|supplied|available)"
    r"|\balready exists?\b|\bwe (already )?have (an? |the |this )?(\S+ )?module",
    re.I,
)
TOP = re.compile(r"\btop[- ](level|module)\b", re.I)

_MARKS = r"[`*\"']{0,4}"
_DECLARED = re.compile(
    rf"\b(?:module|block|design|top(?:-level)?) name\b[\s:*#`\"']{{1,16}}(?:is +{_MARKS})?({NAME})"
    rf"|^[\W_]{{0,8}}(?:top )?module[*]{{0,2}}:[ *`]{{1,8}}({NAME})"
    rf"|\b(?:module|block)[*]{{0,2}},?\s(?:is |must be |should be |shall be )?(?:named"
    rf"|called)\s{_MARKS}({NAME})"
    rf"|\b(?:call|name) (?:it|the module)\s{_MARKS}({NAME})",
    re.I | re.M,
)
_MENTIONED = re.compile(
    rf"\b(?:[Mm]odule|called|named)[*]{{0,2}},?\s\(?[*]{{0,2}}(?:`({NAME})`"
    rf"|([A-Za-z]\w{{0,60}}_\w{{1,60}})\b)"
    rf"|`({NAME})`[*]{{0,2}}\s[Mm]odule\b"
)
_USED = re.compile(
    r"\b(uses?|using|from|by|into|to|with|feeds|drives|behind|after|before|like|replaces?|inside|parent"
    r"|(up|down)stream|test ?bench) (the |an? |our )?\W{0,3}$"
)
_BENCH = re.compile(r"^tb_|_tb$")
_ENGLISH = re.compile(r"the|an?|is|of|and|should|must|it|this|as|module|name|input|output", re.I)


def modules_named(text: str) -> list[str]:
    """The names that the text gives to modules."""
    matches = [*_DECLARED.finditer(text), *_MENTIONED.finditer(text)]
    return [name for match in matches if not _ENGLISH.fullmatch(name := match[match.lastindex or 0])]


def module_name(document: Document, taken: Collection[str]) -> str | None:
    """The name of the module to write. `taken` holds the names of its ports and parameters."""
    source = document.source
    for pattern in (_DECLARED, _MENTIONED):
        names: dict[str, str] = {}
        for match in pattern.finditer(source):
            name = match[match.lastindex or 0]
            before = re.split(r"[.\n]\s", source[max(0, match.start() - 80) : match.start()])[-1]
            is_neighbour = _USED.search(before) and not re.search(r"(?i) name\b", match[0])
            used = is_neighbour or SUBMODULE.search(before + match[0]) or _BENCH.search(name)
            if not (used or name in taken or _ENGLISH.fullmatch(name)):
                names.setdefault(name, before + match[0])
        tops = [name for name, before in names.items() if TOP.search(before)]
        asked = [
            n for n, before in names.items() if re.search(r"(?i)\b(design|implement|write|create) ", before)
        ]
        for candidates in (list(names), tops, asked):
            if len(candidates) == 1:
                return candidates[0]
        if names:
            return None
    return _titled(document, taken) if taken and not SUBMODULE.search(document.prose) else None


def _titled(document: Document, taken: Collection[str]) -> str | None:
    """The identifier that a spec opens with, where it is placed as a module's name would be."""
    opening = "\n".join(paragraph[:400] for _, paragraph in document.paragraphs[:3])
    placed = re.finditer(
        rf"(?:^|[.:?] |\b(?:[Ww]rite|[Nn]eed|want|[Ii]mplement|block) )({NAME})(?=[:?,.]| [a-z]+s\b| for |$)"
        rf"|\(({NAME})[,)]|, ({NAME})[.,]",
        opening,
        re.M,
    )
    first = next(
        (name for name in re.findall(NAME, opening) if name not in taken and _is_identifier(document, name)),
        None,
    )
    return first if first and any(first in match.groups() for match in placed) else None


def _is_identifier(document: Document, name: str) -> bool:
    return ("_" in name and name.islower()) or f"`{name}`" in document.source[:2000]
