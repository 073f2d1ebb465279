"""What a testbench shows of the ports of the module it tests. It guides a model, and binds no design."""

import ast
from typing import Any

from pyslang.ast import ArgumentDirection, ExpressionKind, SymbolKind
from pyslang.parsing import TokenKind
from pyslang.syntax import SyntaxKind

from cass_verify.design import Design, roots
from cass_verify.interface import Direction, Interface, Parameter, Port
from cass_verify.source import ancestors, find, spelled, tokens
from cass_verify.testbench import flow
from cass_verify.testbench.kit import Kit

__all__ = ["implied_interface"]


def implied_interface(kit: Kit, top: str) -> Interface:
    instantiations = kit.instantiations(top)
    if not instantiations:
        return Interface(top, tuple(port for module in kit.cocotb[:1] for port in _cocotb_ports(module.tree)))
    source, node = instantiations[0]
    module = next(above for above in ancestors(node) if above.kind == SyntaxKind.ModuleDeclaration)
    if find(node, SyntaxKind.WildcardPortConnection) or not roots([source]):
        return Interface(top)
    bench = Design(kit.sources, module.header.name.valueText)
    body = bench.elaboration.top
    passed = {
        p.name.valueText: spelled(p.expr) for p in find(node, SyntaxKind.NamedParamAssignment) if p.expr
    }
    parameters = tuple(Parameter(name, _value(body, value)) for name, value in passed.items())
    driven = flow.driven(module) | _driven_by_modules(body) | {p.name for p in bench.interface.inputs}
    ports = []
    for connection in find(node, SyntaxKind.NamedPortConnection, SyntaxKind.OrderedPortConnection):
        named = connection.kind == SyntaxKind.NamedPortConnection
        signal = spelled(connection.expr) if connection.expr else connection.name.valueText
        name = connection.name.valueText if named else signal
        symbol = body.find(signal) if body else None
        if not name.isidentifier():
            return Interface(top)
        if symbol is None or not symbol.isValue:
            ports.append(Port(name, "input" if connection.expr else "output"))
            continue
        width = symbol.type.bitWidth
        packed = _symbolic(symbol, passed) or f"[{width - 1}:0]" * (width > 1)
        direction: Direction = "input" if signal in driven or symbol.type.bitWidth == 0 else "output"
        ports.append(Port(name, direction, width or None, packed, symbol.type.isSigned))
    return Interface(top, tuple(dict.fromkeys(ports)), parameters)


def _driven_by_modules(body: Any) -> set[str]:
    """The signals that the testbench's own modules drive, as a stimulus generator does."""
    names: set[str] = set()
    for instance in (member for member in body or () if member.kind == SymbolKind.Instance):
        for connection in instance.portConnections:
            if connection.expression and getattr(connection.port, "direction", None) == ArgumentDirection.Out:
                connection.expression.visit(
                    lookup_table={ExpressionKind.NamedValue: lambda value: names.add(value.symbol.name)}
                )
    return names


def _value(body: Any, expression: str) -> str | None:
    symbol = body.find(expression) if body else None
    if symbol is None:
        return expression if expression[0].isdigit() else None
    return str(symbol.value) if hasattr(symbol, "isLocalParam") else None


def _symbolic(symbol: Any, passed: dict[str, str]) -> str:
    """A signal's range in terms of the module's parameters, if that is how the testbench declares it."""
    names = {value: name for name, value in passed.items()}
    kind = getattr(symbol.syntax.parent, "type", None) if symbol.syntax else None
    ranges = find(kind, SyntaxKind.VariableDimension) if kind else []
    words = [token for dimension in ranges for token in tokens(dimension)]
    used = {token.valueText for token in words if token.kind == TokenKind.Identifier}
    if not used or not used <= names.keys():
        return ""
    return "".join(names[word.rawText] if word.rawText in used else word.rawText for word in words)


def _cocotb_ports(tree: ast.Module) -> list[Port]:
    def signal(node: ast.AST) -> str | None:
        of_dut = (
            isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name) and node.value.id == "dut"
        )
        return node.attr if of_dut and isinstance(node, ast.Attribute) and node.attr[0] != "_" else None

    seen, driven = [], set()
    for node in ast.walk(tree):
        if name := signal(node):
            seen.append(name)
        elif isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
            driven.add(signal(node.value))
        elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith("Clock") and node.args:
            driven.add(signal(node.args[0]))
    names = sorted(dict.fromkeys(seen), key=lambda name: name not in driven)
    return [Port(name, "input" if name in driven else "output") for name in names]
