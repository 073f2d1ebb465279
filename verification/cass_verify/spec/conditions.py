"""The conditions and output values that label a transition, such as `go && !stop` or `y=1, z=0`."""

import itertools
import re
from collections.abc import Sequence

from cass_verify.interface import Port
from cass_verify.spec.behaviour import Unmatched, Unreadable
from cass_verify.spec.columns import Column, Vocabulary, assemble, is_value

__all__ = ["OTHERWISE", "read_condition", "read_outputs"]

OTHERWISE = re.compile(r"else|otherwise|default|others?", re.I)

_ALWAYS = re.compile(r"|[-*x]|always|any( input)?|unconditional(ly)?|\(?none\)?|true", re.I)
_TERM = re.compile(
    r"(?P<negation>[!~]|not )? ?(?P<name>[\w\[\]:]+)(?P<prime>')?(?:(?: ?(?P<relation>==?|!=) ?| is "
    r"| )(?P<value>[\w'?-]+))?",
    re.I,
)


def read_condition(text: str, vocabulary: Vocabulary, inputs: Sequence[Port]) -> list[dict[str, str]]:
    """The input patterns of which one must match. A bare value is that of the only input."""
    text = re.sub(r"^(if|when|on|while) ", "", text.strip(" ."), flags=re.I)
    if _ALWAYS.fullmatch(text) and not vocabulary.port(text):
        return [{}]
    if is_value(text) and not vocabulary.port(text) and "'" not in text[-1:]:
        return [_bare(text, vocabulary, inputs)]
    if re.fullmatch(r"\([^()]*\)", text):
        text = text[1:-1]
    alternatives = re.split(r" ?\|\|? ?| or ", text)
    if len(alternatives) > 16:
        raise Unreadable("a condition has more than 16 alternatives")
    return [_conjunction(part, vocabulary, "input") for part in alternatives]


def read_outputs(text: str, vocabulary: Vocabulary) -> dict[str, str]:
    outputs = [port for port in vocabulary.ports if port.direction == "output"]
    if "=" in text:
        return _conjunction(text, vocabulary, "output")
    others = [port for port in outputs if not re.fullmatch(r"(next_)?state", port.name)]
    return _bare(text.strip(), vocabulary, others or outputs)


def _bare(text: str, vocabulary: Vocabulary, ports: Sequence[Port]) -> dict[str, str]:
    """Values without names: that of the only port, or those of ports that the prose lists as a tuple."""
    if len(ports) == 1:
        column = vocabulary.column(ports[0].name)
    else:
        tuples = re.findall(r"[({]((?:\w{1,128}, ?){1,16}\w{1,128})[)}]", vocabulary.document.prose)
        columns = {vocabulary.column(names) for names in itertools.islice(dict.fromkeys(tuples), 50)}
        fitting = [c for c in columns if c and ports and c.direction == ports[0].direction]
        column, text = fitting[0] if len(fitting) == 1 else None, re.sub("[, ]", "", text)
    if column is None:
        raise Unmatched(f"it is not said which port {text[:30]!r} is the value of")
    return assemble([(column, vocabulary.pattern(column, text))])


def _conjunction(text: str, vocabulary: Vocabulary, direction: str) -> dict[str, str]:
    parts: list[tuple[Column, str]] = []
    for part in re.split(r" ?&&? ?| and |[,;] ?|(?<=\d) (?=\w+ ?=)", text.strip()):
        term = _TERM.fullmatch(part[1:-1] if re.fullmatch(r"\([^()]*\)", part) else part)
        column = vocabulary.column(term["name"], joined=bool(term["relation"])) if term else None
        if not term or not column or column.direction != direction:
            raise Unmatched(f"{text[:40]!r} is not about the {direction}s alone")
        value = vocabulary.pattern(column, term["value"] or "1")
        inverted = bool(term["negation"] or term["prime"]) != (term["relation"] == "!=")
        # A bare `stop_n` may mean high, or asserted.
        unsure = not term["value"] and not inverted and re.search(r"_n$", term["name"])
        if unsure or (len(value) > 1 and (inverted or not term["value"])):
            raise Unreadable(f"{text[:40]!r} can be read in more than one way")
        parts.append((column, {"0": "1", "1": "0"}.get(value, value) if inverted else value))
    bits = [bit for column, _ in parts for bit in column.bits]
    if len(set(bits)) < len(bits):
        raise Unreadable(f"{text[:40]!r} can be read in more than one way")
    return assemble(parts)
