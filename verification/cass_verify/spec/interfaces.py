"""Weighing a spec's headers, lists and sentences into one interface."""

import itertools
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from cass_verify.interface import Interface, Parameter, Port
from cass_verify.spec.declarations import CLOCK, RESET, UNREADABLE, Entry, direction_of, parse_run
from cass_verify.spec.document import NAME, Document
from cass_verify.spec.grids import Grid
from cass_verify.spec.headers import Header, read_headers
from cass_verify.spec.naming import SUBMODULE, TOP, module_name, modules_named
from cass_verify.spec.parameters import read_parameters
from cass_verify.spec.port_lists import PortList, read_port_lists
from cass_verify.spec.widths import ONE_BIT, counted, names_in, sized
from cass_verify.verdict import CannotJudge

__all__ = ["MAX_PORTS", "Reading", "read_interface"]

MAX_PORTS = 5000
_MAX_LABELS = 12

_TO_CHANGE = r"\b(bugs?|buggy|fix|wrong|broken|incorrect|modify|extend|change|add|rewrite|convert)\b"
_OPEN_ENDED = (
    r"\b(additional|other|extra|more|usual|standard|remaining) (\S+ )?(ports|pins|signals|inputs|outputs)\b"
    r"(?! (are|stay|remain|hold|keep|go|must|should|=))|\b(ports|inputs|outputs) include"
    r"|at least (these|the following)"
)
_ONE_BIT = r"\b(one|1|single)[- ]bits?\b"
_BY_DEFAULT = (
    r"\bunless\b|\b(without a|with no|no) (range|width)|\bunranged\b|\ball (\w+ ){0,4}(ports|signals) are"
    r"|\ball (are )?(one|1|single)[- ]bit|\bonly .* wider than|\b(others|rest|everything else) (are|is)"
)
_PLAIN_CLOCKING = re.compile(r"(i_)?[ap]?(clk|rst|reset)_?n?(_?i)?")


@dataclass(frozen=True)
class Reading:
    interface: Interface
    complete: bool = False
    header: str | None = None
    skipped: tuple[str, ...] = ()
    notes: Mapping[str, str] = field(default_factory=dict)
    """What the spec says beside each port's name."""
    binding: bool = True


def read_interface(document: Document, grids: Sequence[Grid]) -> Reading:
    headers = read_headers(document)
    code = {number for header in headers for number in header.lines}
    parameters = read_parameters(document, grids, code)
    lists = read_port_lists(document, grids, code)
    if sum(len(found.entries) for found in lists) + len(parameters) > MAX_PORTS:
        raise CannotJudge(f"the spec lists more than {MAX_PORTS:,} ports and parameters; split the module")
    spoken = _in_sentences(document, code)
    taken = {entry.name for found in (*lists, spoken) for entry in found.entries} | {
        p.name for p in parameters
    }
    name = module_name(document, taken)
    own, skipped = _own_list(lists, name)
    several = len([found for found in lists if found.entries]) > 1
    listed = {"input", "output"} <= {entry.direction for entry in own.entries}
    if is_spoken := bool(spoken.entries) and not (listed or several or headers):
        named = {entry.name for entry in own.entries}
        own = PortList("", [e for e in spoken.entries if e.name not in named] + own.entries, own.doubts)
    if any(entry.direction == "input" for entry in own.entries):
        own.entries += _clock_and_reset(document, own.entries)
    ports, notes = _merged(document, own, parameters)
    skipped += own.doubts
    header = _own_header(document, headers, name, skipped)
    if header and header.interface:
        return _from_header(header.interface, header, ports, notes, skipped)
    if several or headers or SUBMODULE.search(document.prose):
        # They may be a submodule's; those that size a port are surely this module's.
        used = names_in(" ".join(port.range for port in ports))
        used |= {symbol for p in parameters if p.name in used for symbol in names_in(p.default or "")}
        parameters = tuple(parameter for parameter in parameters if parameter.name in used)
    interface = Interface(name, ports, parameters)
    complete = not own.doubts and _is_whole(document, interface, listed)
    return Reading(interface, complete, None, tuple(skipped), notes, binding=complete or not is_spoken)


def _own_header(
    document: Document, headers: Sequence[Header], name: str | None, skipped: list[str]
) -> Header | None:
    last = max((line.number for line in document.lines if line.text), default=0)
    candidates = []
    for header in headers:
        introduced = SUBMODULE.search(document.lead_in(header.lines.start))
        is_other = introduced or (name and last not in header.lines) or (header.has_body and not name)
        if header.has_body and document.says(_TO_CHANGE):
            why = "it is code to be changed, and its ports may change too"
        elif header.name != name and is_other:
            why = "it may not be the module to write"
        elif header.interface is None:
            why = "it is not a valid Verilog header"
        else:
            candidates.append(header)
            continue
        skipped.append(f"line {header.lines.start}: skipped the header of {header.name}: {why}")
    candidates = [header for header in candidates if header.name == name] or candidates
    if len({header.interface for header in candidates}) > 1:
        skipped.append(
            f"line {candidates[1].lines.start}: skipped the headers: it is not said which to write"
        )
        return None
    return candidates[0] if candidates else None


def _from_header(
    interface: Interface, header: Header, listed: Sequence[Port], notes: Mapping[str, str], skipped: list[str]
) -> Reading:
    declared = {port.name: port for port in interface.ports}
    disputed = [
        port.name
        for port in listed
        if not (same := declared.get(port.name))
        or same.direction != port.direction
        or (port.width and same.width and port.width != same.width)
    ]
    if not disputed:
        return Reading(interface, True, header.text, tuple(skipped), notes)
    agreed = {port.name for port in listed} - set(disputed)
    skipped.append(f"line {header.lines.start}: skipped {disputed[0]}: the header and the port list disagree")
    ports = tuple(port for port in interface.ports if port.name in agreed)
    return Reading(replace(interface, ports=ports), False, None, tuple(skipped), notes)


def _own_list(lists: Sequence[PortList], name: str | None) -> tuple[PortList, list[str]]:
    """The list for the module to write, and a line for each other list."""

    def is_named(found: PortList) -> bool:
        return bool(name and re.search(rf"\b{name}\b", found.title)) and not SUBMODULE.search(found.title)

    def is_other(found: PortList) -> bool:
        return bool(SUBMODULE.search(found.title) or (name and set(modules_named(found.title)) - {name}))

    filled = [found for found in lists if found.entries]
    if not filled:
        return PortList(doubts=[doubt for found in lists for doubt in found.doubts]), []
    chosen = [found for found in filled if TOP.search(found.title) and not is_other(found)]
    chosen = chosen or [found for found in filled if is_named(found)]
    if len(chosen) != 1 or (chosen[0] is not filled[0] and not filled[0].title and name):
        unnamed = not name and len(filled) > 1 and not all(map(is_other, filled[1:]))
        chosen = [] if is_other(filled[0]) or unnamed else filled[:1]
    own = chosen[0] if chosen else PortList()
    skipped: list[str] = []
    for found in filled:
        if found is not own:
            why = f"line {found.entries[0].line}: skipped a list of ports: it may be another module's"
            surely_other = is_other(found) or bool(TOP.search(own.title))
            (skipped if surely_other else own.doubts).append(why)
    return own, skipped


def _in_sentences(document: Document, code: set[int]) -> PortList:
    """Ports named in running text, as in "inputs `a` and `b` (8 bits each), and a 1-bit output `y`"."""
    named: dict[str, Entry] = {}
    label = re.compile(r"(?:\b(\w{1,20})-bit )?\b(inputs?|outputs?)(?:, all \w+,)?(?: are| is|:)? +", re.I)
    for number, sentence in document.sentences:
        for match in itertools.islice(label.finditer(sentence), 0 if number in code else _MAX_LABELS):
            entries, tail = parse_run(sentence, number, match.end())
            if entries and _is_verb(document, entries[-1].name, sentence, tail):
                entries.pop()
            ends = bool(re.match(r"[.;]|$|,? (and )?(an? |the )?(\S+ )?(in|out)put", tail))
            sure = [e for e in entries if document.is_code(e.name) or e.ranges or CLOCK.fullmatch(e.name)]
            if not sure or re.match(r" (of|from|to|on|at)\b|[-']", tail) or (not ends and sure != entries):
                continue
            shared = counted(match[1]) if match[1] else None
            for entry in entries if match[2].lower().endswith("s") else entries[:1]:
                entry.direction = entry.direction or direction_of(match[2])
                if shared is not None and not entry.ranges:
                    entry.ranges.append(shared)
                named.setdefault(entry.name, entry)
    found = PortList(entries=list(named.values()))
    has_both = {"input", "output"} <= {entry.direction for entry in found.entries}
    return found if has_both and not SUBMODULE.search(document.prose) else PortList()


def _is_verb(document: Document, word: str, sentence: str, tail: str) -> bool:
    """As in "... and drives the output `y`", where it seems to end the list before it."""
    leads_on = re.match(r" (?!and )(an? |the )?(\S+ )?(in|out)put", tail)
    joined = sentence.removesuffix(tail).endswith(f" and {word}")
    return bool(leads_on) and joined and len(word) > 2 and not document.is_code(word)


def _clock_and_reset(document: Document, entries: Sequence[Entry]) -> list[Entry]:
    """The clock and the reset, where they are named in the text and left out of the list."""
    added = []
    for shape in (CLOCK, RESET):
        names = [n for n in document.quoted if shape.fullmatch(n) and _PLAIN_CLOCKING.fullmatch(n)]
        if len(names) == 1 and not any(shape.fullmatch(entry.name) for entry in entries):
            denied = rf"\b(no|not|without|internal\w*) (\w+ ){{0,3}}{names[0]}\b"
            if names[0] != "reset" and not document.says(denied) and not SUBMODULE.search(document.prose):
                added.append(Entry(names[0], entries[0].line, "input", [ONE_BIT]))
    return added


def _merged(
    document: Document, found: PortList, parameters: Sequence[Parameter]
) -> tuple[tuple[Port, ...], dict[str, str]]:
    """One port for each name. What two places say differently is dropped, with a doubt."""
    by_name: dict[str, list[Entry]] = {}
    repeated = False
    for entry in found.entries:
        repeated |= entry.name in by_name
        if entry.name in by_name or not repeated:
            by_name.setdefault(entry.name, []).append(entry)
        else:
            found.doubts.append(f"line {entry.line}: skipped {entry.name}: it may be another module's port")
    known = {parameter.name for parameter in parameters}
    ranges = {packed for entry in found.entries for packed in entry.ranges if names_in(packed) <= known}
    ranges = ranges - {UNREADABLE} | {ONE_BIT}
    probes = sized([Port(packed, "input", 1, packed) for packed in ranges], parameters)
    widths = {probe.name: probe.width for probe in probes}
    defaults = [
        s for _, s in document.sentences if re.search(_ONE_BIT, s, re.I) and re.search(_BY_DEFAULT, s, re.I)
    ]
    excepted = set(
        re.findall(NAME, " ".join(s for s in defaults if re.search(r"(?i)except|only|but|other|rest", s)))
    )
    indexed = set(re.findall(rf"\b({NAME})\[", document.prose))
    ports = []
    for name, entries in by_name.items():
        direction = entries[0].direction
        if direction is None or any(entry.direction != direction for entry in entries):
            found.doubts.append(f"line {entries[-1].line}: skipped {name}: its direction is not certain")
            continue
        if any(re.match(r"\W*(\w+, )*optional\b", entry.notes, re.I) for entry in entries):
            found.doubts.append(f"line {entries[0].line}: skipped {name}: it is optional")
            continue
        stated = [packed for entry in entries for packed in entry.ranges]
        plain = not any(entry.vague for entry in entries) and name not in excepted | indexed
        if not stated and plain and (defaults or CLOCK.fullmatch(name) or RESET.fullmatch(name)):
            stated = [ONE_BIT]
        port = Port(name, direction, signed=any(entry.signed for entry in entries))
        if stated and set(stated) <= ranges and len({widths[packed] for packed in stated}) == 1:
            packed = next((packed for packed in stated if names_in(packed)), stated[0])
            port = replace(port, width=widths[packed], range=packed)
        ports.append(port)
    return tuple(ports), {name: " ".join(e.notes for e in entries) for name, entries in by_name.items()}


def _is_whole(document: Document, interface: Interface, listed: bool) -> bool:
    """Whether nothing in the spec hints at a port that was not read."""
    names = {port.name for port in interface.ports}
    if not interface.outputs or document.says(_OPEN_ENDED):
        return False
    unclocked = document.says(r"\bno clock|\bcombinational\b") and not document.says(r"\bedge\b")
    for shape, word in ((CLOCK, r"\b(clock(ed)?|clk)\b"), (RESET, r"\b(reset|rst(_n)?)\b")):
        has_port = any(
            shape.search(name) or re.search(r"cl[ro]|por|ck", name, re.I) for name in names - {"clk"}
        )
        has_port |= any(shape.fullmatch(name) for name in names)
        if document.says(word) and not has_port and not unclocked and not document.says(rf"\bno {word}"):
            return False
    if not interface.inputs:
        return not document.says(r"\binputs?\b(?! and output)") or document.says(r"\bno inputs")
    names |= {parameter.name for parameter in interface.parameters} | {interface.name or ""}
    if listed:
        beside = (
            rf"\b(?:input|output|port|pin)(?: signal| port)? ({NAME})|\b({NAME}) (?:input|output|port|pin)\b"
        )
        mentioned = {a or b for a, b in re.findall(beside, document.prose)}
        return not any(
            "_" in name or f"`{name}`" in document.source
            for name in mentioned - names
            if document.is_code(name)
        )
    mentioned = set(document.quoted) | {word for word in re.findall(NAME, document.prose) if "_" in word}
    return bool(document.quoted) and mentioned <= names
