"""What a spec says of its clock edge and of its reset."""

import re
from collections.abc import Mapping, Sequence
from typing import Literal

from cass_verify.interface import Clocking, Port
from cass_verify.spec.declarations import CLOCK, RESET
from cass_verify.spec.document import Document

__all__ = ["read_clocking"]

_RISING = r"\b(rising|positive)[- ](clock[- ])?edge|\bposedge\b"
_FALLING = r"\b(falling|negative)[- ](clock[- ])?edge|\bnegedge\b"
_ASYNCHRONOUS = r"\basync(hronous(ly)?)?\b"
_SYNCHRONOUS = r"\bsync(hronous(ly)?)?\b(?! (operations?|design|logic|circuit|fifo|counter|state|fsm))"
_NEGATED = (
    r"\b(not|never|no|non)[- ](be )?(an? )?(a?sync|active)|de-?assert\w* sync|(a?sync\w*) (de-?assert"
    r"|release)"
)


def read_clocking(document: Document, inputs: Sequence[Port], notes: Mapping[str, str]) -> Clocking:
    """`notes` holds what a port list says beside each name."""
    clock = _only(inputs, CLOCK, notes, r"\W*(the |system |main )?clock( signal| input)?\b(?! enable)")
    reset = _only(inputs, RESET, notes, r"\W*((an?|the|a?sync\w*|active[- ]\w+),? )*reset\b")
    if reset is None and not any(RESET.fullmatch(port.name) for port in inputs):
        reset = _called_reset(document, inputs)
    resets = sum(bool(RESET.fullmatch(port.name)) for port in inputs)
    clocks = sum(bool(CLOCK.fullmatch(port.name)) for port in inputs)
    edge = _edge(document, clock, inputs, notes.get(clock or "", "")) if clocks < 2 else None
    if resets > 1 or (inputs and not reset):
        return Clocking(clock, edge)
    others = {port.name for port in inputs} - {reset, clock}
    own = notes.get(reset or "", "")
    said = [own, *_clauses(document, reset, others)]
    asynchronous = _either([own], _ASYNCHRONOUS, _SYNCHRONOUS)
    asynchronous = _either(said, _ASYNCHRONOUS, _SYNCHRONOUS) if asynchronous is None else asynchronous
    low, high = (_level(reset, word, digit) for word, digit in (("low", 0), ("high", 1)))
    active_low = _either([own], low, high)
    active_low = _either(said, low, high) if active_low is None else active_low
    if active_low is None and reset and re.search(r"_ni?$|(rst|reset)n$|^n_?r", reset, re.I):
        active_low = None if any(re.search(high, text, re.I) for text in said) else True
    return Clocking(clock, edge, reset, asynchronous, active_low)


def _only(inputs: Sequence[Port], shape: re.Pattern[str], notes: Mapping[str, str], noted: str) -> str | None:
    narrow = [port.name for port in inputs if port.width in (1, None) and not port.range]
    names = [name for name in narrow if shape.fullmatch(name)]
    names = names or [name for name in narrow if re.match(noted, notes.get(name, "")[:80], re.I)]
    return names[0] if len(names) == 1 else None


def _called_reset(document: Document, inputs: Sequence[Port]) -> str | None:
    """As in "an asynchronous reset `clr`"."""
    called = re.findall(r"(?i:synchronous reset)(?: input| signal)? [(\"']?(\w+)", document.prose)
    names = {port.name for port in inputs if port.width == 1 and port.name in called} - {"a", "in"}
    return names.pop() if len(names) == 1 else None


def _edge(
    document: Document, clock: str | None, inputs: Sequence[Port], note: str
) -> Literal["posedge", "negedge"] | None:
    """The edge, if the spec speaks of only one. An edge of another signal does not count."""
    if (noted := _either([note], _RISING, _FALLING)) is not None:
        return "posedge" if noted else "negedge"
    others = {port.name for port in inputs} - {clock}
    said = []
    for _, sentence in document.sentences:
        for match in re.finditer(f"{_RISING}|{_FALLING}", sentence, re.I):
            after = sentence[match.end() : match.end() + 60]
            owner = re.match(r"s? (?:of|on|in) (?:the |an? |each )?(\w+)", after)
            foreign = re.match(r"s?[- ](detect|(triggered )?(a?sync\w* )?reset)", after, re.I)
            subject = re.match(r"\w*", sentence)
            if foreign or (owner and owner[1] in others) or (subject and subject[0] in others and not owner):
                continue
            if clock or re.search(r"clock|clk", sentence, re.I):
                said.append(match[0])
    if document.says(r"\b(both|either|dual)[- ](clock )?edge"):
        return None
    rising = _either(said, _RISING, _FALLING)
    if rising is False and not document.says(
        rf"({_FALLING})[- ](triggered|of (the )?(clock|{clock}))|on the ({_FALLING})"
    ):
        return None
    return None if rising is None else "posedge" if rising else "negedge"


def _clauses(document: Document, reset: str | None, others: set[str]) -> list[str]:
    """The stretches of prose that are about the reset, cut where another input comes up."""
    found = []
    for _, sentence in document.sentences:
        if not re.search(rf"\breset|\b{reset or 'rst'}\b", sentence, re.I):
            continue
        start, about = 0, True
        for word in re.finditer(r"\w+|;|$", sentence):
            is_other = word[0] in others and (document.is_code(word[0]) or word[0] not in ("a", "in"))
            is_control = word[0].lower() in ("enable", "load", "clear", "set")
            if is_other or is_control or word[0] in (";", ""):
                clause = sentence[start : word.start()]
                mention = re.search(rf"\breset|\b{reset or 'rst'}\b", clause, re.I)
                if mention and not about:
                    clause = (
                        re.split(r"[,)] | and ", clause[: mention.start()])[-1] + clause[mention.start() :]
                    )
                if mention and (is_other or is_control):
                    last = max(m.end() for m in re.finditer(rf"(?i)\breset|\b{reset or 'rst'}\b", clause))
                    clause = clause[:last] + re.sub(r"(,| and| with)[^,()]*$", "", clause[last:])
                if mention:
                    found.append(clause)
                start, about = word.end(), word[0] == ";"
    return found


def _level(reset: str | None, word: str, digit: int) -> str:
    return (
        rf"\bactive[- ]{word}\b|\basync\w*, {word}\b|\b(asserted|active) (when )?{word}\b"
        rf"|\b{word}[- ]active\b|^\W*(when|while|if) {reset} (is |==? ?)({word}"
        rf"|{digit}),? [^.]{{0,30}}\b(reset|clear)s?\b"
    )


def _either(texts: Sequence[str], first: str, second: str) -> bool | None:
    """True if the texts say only the first, False if only the second."""
    if any(re.search(_NEGATED, text, re.I) for text in texts) and "sync" in first:
        return None
    has_first, has_second = (any(re.search(p, text, re.I) for text in texts) for p in (first, second))
    return has_first if has_first != has_second else None
