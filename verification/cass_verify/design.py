"""A design: its sources, its top module and what pyslang makes of them."""

import functools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from pyslang import Bag, SourceManager
from pyslang.ast import ArgumentDirection, Compilation, CompilationFlags, CompilationOptions, SymbolKind
from pyslang.syntax import SyntaxKind, SyntaxTree

from cass_verify.interface import Direction, Interface, Parameter, Port
from cass_verify.source import Edit, Node, Source, find

__all__ = ["Design", "Elaboration", "instantiated", "parameter_declarators", "roots"]

_DIRECTIONS: dict[Any, Direction] = {ArgumentDirection.In: "input", ArgumentDirection.Out: "output"}
_LENIENT = (
    CompilationFlags.AllowUseBeforeDeclare.value
    | CompilationFlags.AllowHierarchicalConst.value
    | CompilationFlags.AllowTopLevelIfacePorts.value
    | CompilationFlags.RelaxStringConversions.value
)


def instantiated(nodes: Iterable[Node]) -> set[str]:
    """The names of the modules instantiated under these nodes."""
    return {item.type.valueText for node in nodes for item in find(node, SyntaxKind.HierarchyInstantiation)}


def parameter_declarators(module: Node) -> dict[str, Node]:
    declarations = reversed(find(module, SyntaxKind.ParameterDeclaration))  # so that the outermost wins
    return {d.name.valueText: d for node in declarations for d in find(node, SyntaxKind.Declarator)}


def roots(sources: Sequence[Source]) -> list[str]:
    """The modules that no other module instantiates."""
    modules = {name: node for source in sources for name, node in source.modules.items()}
    used = {child for name, node in modules.items() for child in instantiated([node]) - {name}}
    return [
        n for n, node in modules.items() if n not in used and node.kind != SyntaxKind.InterfaceDeclaration
    ]


class Elaboration:
    """pyslang's semantic model of some sources. Its symbols are valid only while it is alive."""

    def __init__(self, sources: Sequence[Source], top: str) -> None:
        self.manager = SourceManager()
        buffers = [self.manager.assignText(source.text) for source in sources]
        self._sources = {buffer.id.id: source for buffer, source in zip(buffers, sources, strict=True)}
        self._tree = SyntaxTree.fromBuffers(buffers, self.manager)
        self._options = options = CompilationOptions()
        self._top = top  # slang keeps only a view of the name
        options.topModules = {top}
        options.flags = CompilationFlags(_LENIENT)
        self.compilation = Compilation(Bag([options]))
        self.compilation.addSyntaxTree(self._tree)

    @property
    def top(self) -> Any:
        """The top module's body, or None if it cannot be elaborated."""
        return next((instance.body for instance in self.compilation.getRoot().topInstances), None)

    def source(self, location: Any) -> Source | None:
        return self._sources.get(location.buffer.id)

    def where(self, location: Any) -> str:
        """`file:line`, as the user knows it."""
        source = self.source(location) or next(iter(self._sources.values()))
        return "{}:{}".format(*source.origin(self.manager.getLineNumber(location)))


@dataclass(frozen=True)
class Design:
    sources: tuple[Source, ...]
    top: str
    trusted: bool = True
    """False where a model wrote the top module."""
    files: Mapping[str, str] = field(default_factory=dict, repr=False)
    """The text as it was written, by path."""

    @property
    def home(self) -> Source:
        """The source that defines the top module."""
        return next(source for source in self.sources if self.top in source.modules)

    @property
    def module(self) -> Node:
        return self.home.modules[self.top]

    @property
    def module_names(self) -> set[str]:
        return {name for source in self.sources for name in source.modules}

    @functools.cached_property
    def elaboration(self) -> Elaboration:
        return Elaboration(self.sources, self.top)

    @functools.cached_property
    def interface(self) -> Interface:
        """The top module's ports and the parameters that can be overridden, with their values."""
        body = self.elaboration.top
        if body is None:
            return Interface(self.top)
        ports = tuple(_port(port) for port in body.portList if port.kind == SymbolKind.Port and port.name)
        parameters = tuple(
            Parameter(symbol.name, str(symbol.value))
            for symbol in body.parameters
            if symbol.kind == SymbolKind.Parameter and not symbol.isLocalParam
        )
        return Interface(self.top, ports, parameters)

    def edited(self, source: Source, edits: Iterable[Edit]) -> "Design":
        changed = source.edited(edits)
        return replace(self, sources=tuple(changed if s is source else s for s in self.sources))

    def extended(self, items: str) -> "Design":
        """A copy with these module items at the end of the top module."""
        return self.edited(self.home, [Edit.before(self.module.endmodule, f" {items} ")])

    def renamed(self, names: Mapping[str, str]) -> "Design":
        sources = tuple(source.renamed(names) for source in self.sources)
        return replace(self, sources=sources, top=names.get(self.top, self.top))

    def with_parameters(self, values: Mapping[str, str]) -> "Design":
        """A copy with these defaults for the parameters it has, so that every tool sees the same values."""
        names = [parameter.name for parameter in self.interface.parameters if parameter.name in values]
        if not names:
            return self
        declarators = parameter_declarators(self.module)
        edits = (Edit.replacing(declarators[name], f"{name} = {values[name]}") for name in names)
        return self.edited(self.home, edits)


def _port(symbol: Any) -> Port:
    element, unpacked = symbol.type.canonicalType, ""
    while element.kind == SymbolKind.FixedSizeUnpackedArrayType:
        unpacked += f"[{element.range.left}:{element.range.right}]"
        element = element.elementType.canonicalType
    width = element.bitWidth if element.isIntegral else None
    if element.kind == SymbolKind.PackedArrayType and element.elementType.bitWidth == 1:
        packed = f"[{element.range.left}:{element.range.right}]"
    else:
        packed = f"[{width - 1}:0]" if width and width > 1 else ""
    direction = _DIRECTIONS.get(symbol.direction, "inout")
    return Port(symbol.name, direction, width, packed, element.isSigned, unpacked)
