"""One preprocessed Verilog file: the text that is checked, edited and handed to every tool."""

import functools
import graphlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pyslang import SourceManager
from pyslang.parsing import Token, TokenKind
from pyslang.syntax import SyntaxKind, SyntaxTree

__all__ = ["Edit", "Node", "Source", "ancestors", "combine", "find", "spelled", "spliced", "tokens"]

Node = Any
"""A pyslang syntax node or token."""

_DEFINITIONS = (SyntaxKind.ModuleDeclaration, SyntaxKind.InterfaceDeclaration, SyntaxKind.ProgramDeclaration)


def find(node: Node, *kinds: Any) -> list[Node]:
    """The nodes of these kinds at or under `node`, in source order."""
    found: list[Node] = []
    node.visit(lookup_table=dict.fromkeys(kinds, found.append))
    return found


def tokens(node: Node) -> list[Node]:
    found: list[Node] = []
    node.visit(lambda item: found.append(item) if type(item) is Token else None)
    return found


def ancestors(node: Node) -> Iterable[Node]:
    while (node := node.parent) is not None:
        yield node


def spelled(node: Node) -> str:
    """The node's text on one line."""
    return " ".join(str(node).split())


@dataclass(frozen=True)
class Edit:
    """Text to stand between two byte offsets of a source."""

    start: int
    end: int
    text: str

    @staticmethod
    def replacing(node: Node, text: str) -> "Edit":
        span = node.range if type(node) is Token else node.sourceRange
        return Edit(span.start.offset, span.end.offset, text)

    @staticmethod
    def before(node: Node, text: str) -> "Edit":
        start = Edit.replacing(node, "").start
        return Edit(start, start, text)

    @staticmethod
    def after(node: Node, text: str) -> "Edit":
        end = Edit.replacing(node, "").end
        return Edit(end, end, text)


def spliced(text: str, edits: Iterable[Edit]) -> str:
    """An edit inside a replaced stretch is dropped."""
    old, pieces, position = text.encode(), [], 0
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end > edit.start, -edit.end)):
        if edit.start >= position:
            pieces += [old[position : edit.start], edit.text.encode()]
            position = edit.end
    return b"".join([*pieces, old[position:]]).decode()


@dataclass(frozen=True)
class Source:
    """Verilog with macros and includes expanded and comments gone, so that no tool can read it otherwise."""

    path: Path
    text: str = field(repr=False)
    origins: tuple[tuple[str, int], ...] = field(default=(), repr=False)
    """For each line of `text`, the file and line that the user knows it by."""
    data: Mapping[str, Path] = field(default_factory=dict, repr=False)
    """Files that it names, by the relative path at which a simulation must find them."""
    syntax_errors: tuple[str, ...] = ()
    includes: tuple[Path, ...] = field(default=(), repr=False)

    @functools.cached_property
    def _parsed(self) -> tuple[Any, Any]:
        manager = SourceManager()
        return manager, SyntaxTree.fromBuffer(manager.assignText(self.text), manager)

    @property
    def root(self) -> Node:
        """Its syntax tree. Nodes are valid only while this source is alive."""
        return self._parsed[1].root

    @functools.cached_property
    def malformed(self) -> bool:
        return any(diagnostic.isError() for diagnostic in self._parsed[1].diagnostics)

    @functools.cached_property
    def modules(self) -> dict[str, Node]:
        """Its modules, interfaces and programs."""
        return {m.header.name.valueText: m for m in self.root.members if m.kind in _DEFINITIONS}

    @functools.cached_property
    def shared_names(self) -> set[str]:
        """Its packages, and what else it declares outside any module."""
        names = set()
        for member in self.root.members:
            if member.kind == SyntaxKind.PackageDeclaration:
                names.add(member.header.name.valueText)
            elif member.kind == SyntaxKind.TypedefDeclaration:
                names.add(member.name.valueText)
            elif member.kind == SyntaxKind.ParameterDeclarationStatement:
                names |= {declarator.name.valueText for declarator in find(member, SyntaxKind.Declarator)}
        return names

    def identifiers(self) -> list[Node]:
        return [token for token in tokens(self.root) if token.kind == TokenKind.Identifier]

    def origin(self, line: int) -> tuple[str, int]:
        return (
            self.origins[min(max(line, 1), len(self.origins)) - 1] if self.origins else (str(self.path), line)
        )

    def where(self, node: Node) -> str:
        """`file:line`, as the user knows it."""
        token = node if type(node) is Token else node.getFirstToken()
        return "{}:{}".format(*self.origin(self._parsed[0].getLineNumber(token.location)))

    def quote(self, node: Node) -> str:
        """The node's own text, without what leads up to it."""
        span = Edit.replacing(node, "")
        return self.text.encode()[span.start : span.end].decode()

    def edited(self, edits: Iterable[Edit]) -> "Source":
        """A copy in which every line keeps its number."""
        old = self.text.encode()
        flat = [
            Edit(e.start, e.end, e.text.replace("\n", " ") + "\n" * old.count(b"\n", e.start, e.end))
            for e in edits
        ]
        return replace(self, text=spliced(self.text, flat)) if flat else self

    def without(self, modules: Collection[str]) -> "Source":
        return self.edited(Edit.replacing(node, "") for name, node in self.modules.items() if name in modules)

    def renamed(self, names: Mapping[str, str]) -> "Source":
        """A copy with these modules renamed, where they are defined and where they are instantiated."""
        named = [instance.type for instance in find(self.root, SyntaxKind.HierarchyInstantiation)]
        for module in self.modules.values():
            named += [module.header.name, *([module.blockName.name] if module.blockName else [])]
        return self.edited(Edit.replacing(t, names[t.valueText]) for t in named if t.valueText in names)


def combine(sources: Sequence[Source]) -> tuple[Source, ...]:
    """The sources in an order that compiles, with what several of them included kept once."""
    if len(sources) < 2:
        return tuple(sources)
    seen: dict[tuple[Any, str], int] = {}
    unique = []
    for index, source in enumerate(sources):
        repeats = []
        for member in source.root.members:
            key = (Path(source.where(member)).name, source.quote(member))
            if seen.setdefault(key, index) != index:
                repeats.append(Edit.replacing(member, ""))
        unique.append(source.edited(repeats))
    declaring = [index for index, source in enumerate(unique) if source.shared_names]
    needs = {}
    for index in declaring:
        used = {token.valueText for token in unique[index].identifiers()} - unique[index].shared_names
        needs[index] = [other for other in declaring if used & unique[other].shared_names]
    try:
        first = list(graphlib.TopologicalSorter(needs).static_order())
    except graphlib.CycleError:
        first = declaring  # names that merely coincide; the order given is the best guide
    return tuple(unique[index] for index in dict.fromkeys([*first, *range(len(unique))]))
