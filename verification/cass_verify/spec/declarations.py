"""The grammar of a run of port names, such as `input [7:0] a, b` or `clk, rst (sync), cost[1:0]`."""

import re
from dataclasses import dataclass, field

from cass_verify.interface import Direction
from cass_verify.spec.document import NAME
from cass_verify.spec.widths import RANGE, counted, described, noted, ranged

__all__ = ["CLOCK", "DIRECTION", "RESET", "STATED", "UNREADABLE", "Entry", "direction_of", "parse_run"]

DIRECTION = r"(?:inputs?|outputs?|inouts?|in|out|bidir(?:ectional)?)"
CLOCK = re.compile(r"((\w+_)?[aphs]?(clk|clock)|ck)(_?(i|in|ref|sys|core))?", re.I)
RESET = re.compile(r"(\w+_)?[aphsn]?(rst|reset)_?(\w+_)?[nbl]?_?(i|in)?", re.I)
STATED = re.compile(
    r"(?:an? +)?(?:[\w*+]{1,40}[- ]bits?,? +)?(?P<direction>" + DIRECTION + r")\b(?: +(?:port|signal))?"
    r"(?: +(?:to|from|of) the (?:design|module|block))?(?P<rest> *$| *[,.;:(].*| {2}.*| +[\d\[].*)",
    re.I,
)
"""A description that opens with the direction, as in `input, 8 bits`."""
UNREADABLE = "?"
"""Stands for a range that was given, but not in a form that is understood."""

_MAX_SHARED = 64
_NOTE = r"\((?:[^()]|\([^()]{0,100}\)){0,300}\)"
_ITEM = re.compile(
    rf" *(?:(?:an?|the) +(?=\w+-bit\b))?(?:(?P<count>\w{{1,40}})-bit +(?:(?:flags?|signals?) +)?)?"
    rf"(?:(?P<direction>(?i:input|output|inout)s?|(?:in|out)(?= [\w\[]))\b:? *(?=[\w\[]))?"
    rf"(?P<type>(?:(?:wire|reg|logic|signed|unsigned)\b *){{0,3}})(?P<before>(?:{RANGE} *){{0,3}})"
    rf"(?P<name>{NAME})\b(?P<after>(?: {{0,8}}{RANGE}){{0,3}})(?P<notes>(?: {{0,8}}{_NOTE}){{0,3}})"
)
_SEPARATOR = re.compile(r" *(?:[,;] *(?:and +|plus +(?:the +)?)?|and +|/ *|& +)")
_NEVER_NAMES = re.compile(
    r"input|output|inout|wire|reg|logic|signed|unsigned|parameter|module|and|or|else|if|none"
)
_ENGLISH = re.compile(
    r"inputs?|outputs?|parameters?|module|the|all|each|both|none|notes?|description|example|etc|with"
    r"|which|are|is"
    r"|these|this|that|it|bits?|ports?|signals?|tbd|active|a?synchronous|registered|combinational|unchanged|optional|plus",
    re.I,
)


@dataclass
class Entry:
    """What one place in a spec says of one port."""

    name: str
    line: int
    direction: Direction | None = None
    ranges: list[str] = field(default_factory=list)
    """Each width that is stated for it."""
    vague: bool = False
    """Something hints at a width that could not be read, so "one bit unless stated" does not apply."""
    signed: bool = False
    notes: str = ""

    def describe(self, description: str) -> None:
        """Take in the free text that follows the name."""
        self.notes += " " + description
        self.signed |= bool(re.match(r"(\S+ +){0,2}(signed|two's complement)\b *($|[,.;])", description))
        if not self.ranges and (width := described(description)) is not None:
            self.ranges.append(width)
        self.vague |= not self.ranges and bool(
            re.search(rf"[\dA-Z][- ]bits?\b|\bbits\b|\bbytes?\b|\bbus\b|^ ?{RANGE}|per\b", description)
        )


def direction_of(word: str) -> Direction | None:
    word = word.strip(" .").lower()
    if re.fullmatch(r"i|in|inputs?", word):
        return "input"
    if re.fullmatch(r"o|out|outputs?", word):
        return "output"
    return "inout" if re.fullmatch(r"i/?o|inouts?|in/out|bidir(ectional)?", word) else None


def parse_run(text: str, line: int, position: int = 0, raw: str = "") -> tuple[list[Entry], str]:
    """The ports named from `position` on, and the text after the last of them.

    Where `raw`, the text with its markup, sets the first name as code, a bare word ends the run.
    """
    entries: list[Entry] = []
    waiting: list[Entry] = []
    previous: Entry | None = None
    inherited: list[str] = []
    end = position
    quoted = set(re.findall(NAME, " ".join(raw.split("`")[1::2])))
    while item := _ITEM.match(text, position):
        if _NEVER_NAMES.fullmatch(item["name"]) or (
            _ENGLISH.fullmatch(item["name"]) and item["name"] not in quoted
        ):
            break
        if entries and f"`{entries[0].name}`" in raw and item["name"] not in quoted:
            break
        entry = _entry(item, line)
        if item["count"] or item["direction"] or item["before"]:
            inherited = list(entry.ranges) if item["count"] or item["before"] else []
            waiting = []
        elif inherited and not entry.ranges:
            # `input [7:0] a, b` sizes both, but `8-bit data, valid` may not.
            shared = inherited == [""] or bool(entries and re.match(r" *(in|out)put", text))
            entry.ranges, entry.vague = (list(inherited), False) if shared else ([], True)
        if previous and not entry.direction and not item["notes"].count("put"):
            entry.direction = previous.direction
        if item["notes"]:
            _share(entry, waiting)
        waiting = [] if entry.ranges else [*waiting[-_MAX_SHARED:], entry]
        entries.append(entry)
        previous = entry if item["direction"] or (previous and not item["notes"].count("put")) else None
        end = item.end()
        if not (separator := _SEPARATOR.match(text, end)):
            break
        if ";" in separator[0]:
            waiting, inherited = [], []
        position = separator.end()
    return entries, text[end:]


def _entry(item: re.Match[str], line: int) -> Entry:
    entry = Entry(item["name"], line, direction_of(item["direction"] or ""), notes=item["notes"])
    brackets = re.findall(RANGE, item["before"] + item["after"])
    stated = [ranged(bracket) for bracket in brackets] + ([counted(item["count"])] if item["count"] else [])
    if len(brackets) > 1 or None in stated:
        entry.vague = True
        entry.ranges = [UNREADABLE]
        return entry
    entry.ranges = [width for width in stated if width is not None]
    for note in re.findall(_NOTE, item["notes"]):
        entry.ranges += noted(note[1:-1])
        for part in re.split("[,;]", note[1:-1]):
            entry.direction = entry.direction or direction_of(re.sub(r"^.*bits? |\b(reg|wire)\b", "", part))
    if item["direction"] and item["type"] and not entry.ranges:
        entry.ranges = [""]
    entry.signed = bool(re.search(r"\bsigned\b|two's complement", item["type"] + item["notes"]))
    entry.vague = not entry.ranges and bool(re.search(r"bits?\b|wid|\[|^ *\([A-Z_]+\)", item["notes"]))
    return entry


def _share(last: Entry, earlier: list[Entry]) -> None:
    """Give the names before a note what it says, where it surely speaks of them too."""
    for entry in earlier:
        entry.direction = entry.direction or last.direction
    if not last.ranges or not noted(last.notes.strip()[1:-1]):
        return
    stems = {re.sub(r"^.*_(?=\w{3})|\d+$|_[a-z]$", "", entry.name) for entry in (*earlier, last)}
    has_clock = any(CLOCK.fullmatch(entry.name) or RESET.fullmatch(entry.name) for entry in earlier)
    said_of_all = re.search(r"\b(each|both|all)\b", last.notes) and (last.ranges == [""] or not has_clock)
    for entry in earlier:
        if said_of_all or len(stems) == 1:
            entry.ranges, entry.signed = list(last.ranges), last.signed
        elif not has_clock and last.ranges != [""]:
            entry.vague = True
