"""A candidate's code as a syntax tree, to be edited with its layout kept."""

import difflib
import functools
from collections.abc import Iterator
from pathlib import Path

from pyslang.syntax import SyntaxKind

from cass_verify.mutants import ASSIGNMENTS
from cass_verify.source import Edit, Node, Source, find, spelled

__all__ = ["PROCESSES", "Draft", "chain", "differences", "hunks", "names", "opening", "targets", "written"]

PROCESSES = (
    SyntaxKind.AlwaysBlock,
    SyntaxKind.AlwaysFFBlock,
    SyntaxKind.AlwaysCombBlock,
    SyntaxKind.AlwaysLatchBlock,
)
_ONE_BIT = ("Logic", "Reg", "Bit", "Implicit", "VariablePort", "NetPort")
_DECLARATIONS = (
    SyntaxKind.DataDeclaration,
    SyntaxKind.NetDeclaration,
    SyntaxKind.PortDeclaration,
    SyntaxKind.ParameterDeclarationStatement,
)


def names(node: Node) -> list[Node]:
    """The tokens by which it names signals and constants."""
    return [use.identifier for use in find(node, SyntaxKind.IdentifierName, SyntaxKind.IdentifierSelectName)]


def targets(left: Node) -> list[str]:
    """What an assignment's left side drives."""
    if left.kind == SyntaxKind.ConcatenationExpression:
        return [name for part in list(left.expressions)[::2] for name in targets(part)]
    return [left.getFirstToken().valueText]


def written(node: Node) -> set[str]:
    return {name for assignment in find(node, *ASSIGNMENTS) for name in targets(assignment.left)}


def opening(process: Node) -> Node:
    """A process's first statement."""
    statement = process.statement
    while True:
        if statement.kind == SyntaxKind.TimingControlStatement:
            statement = statement.statement
        elif statement.kind == SyntaxKind.SequentialBlockStatement and len(statement.items):
            statement = statement.items[0]
        else:
            return statement


def chain(conditional: Node) -> list[Node]:
    """An `if`, and each `else if` after it."""
    rest = conditional.elseClause and conditional.elseClause.clause
    return [conditional, *(chain(rest) if rest and rest.kind == SyntaxKind.ConditionalStatement else ())]


class Draft:
    def __init__(self, code: str, top: str) -> None:
        self.code, self.source = code, Source(Path(), code)
        # With macros about, the tree's offsets are not the text's.
        plain = code.count("`") == code.count("`timescale") + code.count("`default_nettype")
        self.module: Node = self.source.modules.get(top) if plain else None

    @functools.cached_property
    def ports(self) -> list[Node]:
        return find(self.module.header, SyntaxKind.ImplicitAnsiPort)

    @functools.cached_property
    def directions(self) -> dict[str, str]:
        found, last = {}, "input"
        for port in self.ports:
            found[port.declarator.name.valueText] = last = port.header.direction.valueText or last
        return found

    @functools.cached_property
    def declarations(self) -> list[Node]:
        return [member for member in self.module.members if member.kind in _DECLARATIONS]

    @functools.cached_property
    def processes(self) -> list[Node]:
        return find(self.module, *PROCESSES)

    @functools.cached_property
    def procedural(self) -> set[str]:
        """The signals that processes write."""
        return {name for process in self.processes for name in written(process)}

    @functools.cached_property
    def ranges(self) -> dict[str, str]:
        """Each signal's packed range, which is empty for one bit. Arrays and constants are left out."""
        found: dict[str, str] = {}
        size = ""
        for node in (*self.ports, *self.declarations):
            if node.kind == SyntaxKind.ParameterDeclarationStatement:
                continue
            kind = node.header if hasattr(node, "header") else node.type
            if spelled(kind) or node.kind != SyntaxKind.ImplicitAnsiPort:
                size = "".join(map(spelled, find(kind, SyntaxKind.VariableDimension))).replace(" ", "")
                size = size or ("" if kind.kind.name.startswith(_ONE_BIT) else spelled(kind))
            for declarator in self.declarators(node):
                if not len(declarator.dimensions):
                    found.setdefault(declarator.name.valueText, size)
        return found

    @functools.cached_property
    def declared(self) -> set[str]:
        found = {node.name.valueText for node in find(self.source.root, SyntaxKind.Declarator)}
        found |= {node.name.valueText for node in find(self.source.root, SyntaxKind.TypedefDeclaration)}
        for node in find(self.module, SyntaxKind.GenvarDeclaration, SyntaxKind.FunctionPrototype):
            found |= {name.valueText for name in names(node)}
        return found | {loop.identifier.valueText for loop in find(self.module, SyntaxKind.LoopGenerate)}

    @staticmethod
    def declarators(declaration: Node) -> list[Node]:
        if declaration.kind == SyntaxKind.ImplicitAnsiPort:
            return [declaration.declarator]
        owner = declaration.parameter if hasattr(declaration, "parameter") else declaration
        return list(owner.declarators)[::2]

    def quote(self, node: Node) -> str:
        return self.source.quote(node)

    def indent(self, node: Node) -> str:
        """A line break, and the indentation of the node's line."""
        line = self.code.encode()[: Edit.before(node, "").start + 1].rpartition(b"\n")[2]
        return "\n" + " " * (len(line) - len(line.lstrip()))

    def removal(self, node: Node) -> Edit:
        """With the space before it. A statement that is the whole of a branch leaves an empty one."""
        span, parent = Edit.replacing(node, ""), node.parent.kind
        if parent not in (SyntaxKind.SequentialBlockStatement, SyntaxKind.ModuleDeclaration):
            return Edit.replacing(node, "" if node.kind == SyntaxKind.ElseClause else ";")
        return Edit(len(self.code.encode()[: span.start].rstrip()), span.end, "")

    def appended(self, item: str) -> Edit:
        return Edit.before(self.module.endmodule, f"  {item}\n")


def hunks(before: str, after: str) -> Iterator[tuple[int, list[str], list[str]]]:
    """Each stretch of lines that differs: its index in `after`, the old lines and the new."""
    old, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
    for kind, a, b, c, d in difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if kind != "equal":
            yield c, old[a:b], new[c:d]


def differences(before: str, after: str) -> list[str]:
    """In words, by the lines of `after`."""
    told = []
    for index, *sides in hunks(before, after):
        old, new = (f"`{' '.join(' '.join(lines).split())}`" if lines else "" for lines in sides)
        change = f"{old} became {new}" if old and new else f"added {new}" if new else f"removed {old}"
        told.append(f"line {index + 1}: {change}")
    return told
