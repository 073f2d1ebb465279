"""Module headers that a spec pastes as Verilog."""

import itertools
import re
from dataclasses import dataclass, replace
from pathlib import Path

from pyslang import SourceManager
from pyslang.syntax import SyntaxKind, SyntaxTree

from cass_verify.design import Design
from cass_verify.interface import Interface, Parameter
from cass_verify.source import Node, Source, find, tokens
from cass_verify.spec.document import NAME, Document
from cass_verify.spec.widths import names_in

__all__ = ["Header", "read_headers"]

MAX_HEADERS = 200
_MAX_CHARACTERS = 60_000
_OPENING = re.compile(
    rf"(?:^[ \t]{{0,40}}|`)(module\s{{1,40}}{NAME})\s{{0,200}}(?://.{{0,200}}\s{{1,200}})?(?:[(#]|import\b)",
    re.M,
)
_DECLARATIONS = (SyntaxKind.PortDeclaration, SyntaxKind.ParameterDeclarationStatement)


@dataclass(frozen=True)
class Header:
    lines: range
    name: str
    interface: Interface | None
    """None where it is not valid Verilog."""
    text: str = ""
    has_body: bool = False


def read_headers(document: Document) -> list[Header]:
    source = document.source
    openings = list(itertools.islice(_OPENING.finditer(source), MAX_HEADERS))
    headers = []
    for opening, following in itertools.zip_longest(openings, openings[1:]):
        start = opening.start(1)
        stop = min(following.start() if following else len(source), start + _MAX_CHARACTERS)
        code = re.split(r"```|~~~" if opening[0][0] != "`" else "`", source[start:stop])[0]
        body, closed, _ = code.partition("endmodule")
        headers.append(_header(body, bool(closed), source.count("\n", 0, start) + 1, opening[1].split()[1]))
    return headers


def _header(code: str, closed: bool, line: int, name: str) -> Header:
    whole = range(line, line + code.count("\n") + 1)
    # No directive may reach the parser: an include would read the user's files.
    code = code.replace("`", "?")
    try:
        tree = SyntaxTree.fromText(code + "\n;endmodule" if _is_shallow(code) else "", SourceManager())
    except RuntimeError:  # how the parser reports statements that nest too deep
        return Header(whole, name, None)
    modules = find(tree.root, SyntaxKind.ModuleDeclaration)
    if not modules or modules[0].header.ports is None:
        return Header(whole if closed else range(line, line + 1), name, None)
    module = modules[0]
    declarations = list(itertools.takewhile(lambda member: member.kind in _DECLARATIONS, module.members))
    last = declarations[-1] if declarations else module.header
    text = code.encode()[: last.sourceRange.end.offset].decode(errors="ignore").rstrip()
    if module.header.semi.isMissing or not text.endswith(";"):
        text = code.encode()[: module.header.ports.sourceRange.end.offset].decode(errors="ignore") + ";"
    rest = [m for m in list(module.members)[len(declarations) :] if m.kind != SyntaxKind.EmptyMember]
    lines = whole if closed else range(line, line + text.count("\n") + 1)
    return Header(lines, name, _interface(text, name), text, closed and bool(rest))


def _is_shallow(code: str) -> bool:
    """Whether its nesting and its chains of operators are short enough not to overflow the stack."""
    marks = re.findall(r"[(\[{]|\bbegin\b|([)\]}]|\bend\b)", code)
    depths = itertools.accumulate((-1 if closing else 1 for closing in marks), lambda a, b: max(0, a + b))
    chains = (len(re.findall(r"[-+*/%&|^<>?.~!]|\bif\b", part)) for part in re.split(r"[;,]|//.*", code))
    return max(depths, default=0) < 100 and max(chains) < 200 and code.count("else") < 300


def _interface(text: str, name: str) -> Interface | None:
    source = Source(Path("spec"), text + "\nendmodule")
    if any(error.isError() for error in SyntaxTree.fromText(source.text, SourceManager()).diagnostics):
        return None
    design = Design((source,), name)
    elaborated = design.interface
    declarators = {d.name.valueText: d for d in find(design.module, SyntaxKind.Declarator)}
    parameters = tuple(
        Parameter(p.name, _spelled(declarators[p.name].initializer.expr, " "))
        if declarators[p.name].initializer
        else Parameter(p.name)
        for p in elaborated.parameters
    )
    known = {parameter.name for parameter in parameters}
    ports = []
    for port in elaborated.ports:
        declarator = declarators.get(port.name)
        if declarator is None:
            return None
        dimensions = _packed(declarator)
        symbols = names_in(" ".join(dimensions))
        if len(dimensions) == 1 and symbols and symbols <= known and ":" in dimensions[0]:
            port = replace(port, range=dimensions[0])
        ports.append(port)
    return Interface(name, tuple(ports), parameters) if ports else None


def _packed(declarator: Node) -> list[str]:
    """The packed dimensions as written. A name with no type of its own has that of the name before it."""
    port = declarator.parent
    if port.kind == SyntaxKind.ImplicitAnsiPort and not _spelled(port.header):
        earlier = [p for p in find(port.parent, SyntaxKind.ImplicitAnsiPort) if _spelled(p.header)]
        offset = port.sourceRange.start.offset
        port = next((p for p in reversed(earlier) if p.sourceRange.start.offset < offset), port)
    header = getattr(port, "header", None)
    return [_spelled(d) for d in find(header, SyntaxKind.VariableDimension)] if header else []


def _spelled(node: Node, gap: str = "") -> str:
    """The node's text without its comments."""
    return "".join(gap * bool(token.trivia) + token.rawText for token in tokens(node)).strip()
