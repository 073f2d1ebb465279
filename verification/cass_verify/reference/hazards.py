"""Constructs that need care, because they can race or because Yosys reads them unlike a simulator."""

import re
from collections.abc import Iterator
from typing import Any

from pyslang.syntax import SyntaxKind

from cass_verify.design import Design
from cass_verify.source import Node, find, spelled
from cass_verify.synthesis import delays, used

__all__ = ["drives_z", "has_initial_values", "may_latch", "unprovable"]

_NAMES = (SyntaxKind.IdentifierName, SyntaxKind.IdentifierSelectName)
_ASSIGNMENTS = (SyntaxKind.AssignmentExpression, SyntaxKind.NonblockingAssignmentExpression)
_LITERALS = (SyntaxKind.IntegerVectorExpression, SyntaxKind.UnbasedUnsizedLiteralExpression)
_PATTERN_HOLDERS = (SyntaxKind.StandardCaseItem, SyntaxKind.InsideExpression)
_WILDCARDS = (SyntaxKind.WildcardEqualityExpression, SyntaxKind.WildcardInequalityExpression)
_SWITCHES = re.compile(r"(bufif|notif|pull|r?[npc]mos|r?tran)")


def _all(design: Design, *kinds: Any) -> Iterator[Node]:
    return (node for _, module in used(design) for node in find(module, *kinds))


def _names(node: Node) -> set[str]:
    return {name.identifier.valueText for name in find(node, *_NAMES)}


def _targets(node: Node) -> set[str]:
    return {a.left.getFirstToken().valueText for a in find(node, *_ASSIGNMENTS)}


def _level_sensitive(block: Node) -> bool:
    return not any(event.edge for event in find(block, SyntaxKind.SignalEventExpression))


def has_initial_values(design: Design) -> bool:
    declarators = (d for data in _all(design, SyntaxKind.DataDeclaration) for d in data.declarators)
    ports = (port.declarator for port in _all(design, SyntaxKind.ImplicitAnsiPort))
    initialised = any(getattr(declarator, "initializer", None) for declarator in (*declarators, *ports))
    return initialised or any(True for _ in _all(design, SyntaxKind.InitialBlock))


def may_latch(design: Design) -> bool:
    """Whether it seems to hold state without a clock edge. A wrong yes costs only speed."""
    if any(True for _ in _all(design, SyntaxKind.AlwaysLatchBlock)):
        return True
    for block in filter(_level_sensitive, _all(design, SyntaxKind.AlwaysBlock)):
        first = next(iter(find(block, SyntaxKind.ExpressionStatement, SyntaxKind.ConditionalStatement)), None)
        if first is not None and not all(c.elseClause for c in find(first, SyntaxKind.ConditionalStatement)):
            return True
    return any(
        assignment.left.kind == SyntaxKind.IdentifierName
        and _names(assignment.left) & _names(assignment.right)
        for statement in _all(design, SyntaxKind.ContinuousAssign)
        for assignment in find(statement, SyntaxKind.AssignmentExpression)
    )


def drives_z(design: Design) -> bool:
    """Whether it has a z other than in a pattern, or a gate that makes one."""
    patterns = {
        literal.sourceRange.start.offset
        for holder in _all(design, *_PATTERN_HOLDERS, *_WILDCARDS)
        for part in (holder.expressions if holder.kind == SyntaxKind.StandardCaseItem else [holder])
        if hasattr(part, "visit")
        for literal in find(part, *_LITERALS)
    }
    return any(
        "z" in spelled(literal).lower() and literal.sourceRange.start.offset not in patterns
        for literal in _all(design, *_LITERALS)
    ) or any(_SWITCHES.match(gate.type.valueText) for gate in _all(design, SyntaxKind.PrimitiveInstantiation))


def unprovable(design: Design) -> str | None:
    """What it has that Yosys would drop, so that a proof would be of some other design."""
    if delays(design):
        return "delays"
    if drives_z(design) or any(port.direction == "inout" for port in design.interface.ports):
        return "three-state signals"
    for _, module in used(design):
        fixed = {
            declarator.name.valueText
            for declaration in find(module, SyntaxKind.ParameterDeclaration, SyntaxKind.EnumType)
            for declarator in find(declaration, SyntaxKind.Declarator)
        }
        signals = {declarator.name.valueText for declarator in find(module, SyntaxKind.Declarator)} - fixed
        for block in filter(_level_sensitive, find(module, SyntaxKind.AlwaysBlock)):
            listed = [event.expr for event in find(block, SyntaxKind.SignalEventExpression)]
            whole = {name.identifier.valueText for name in listed if name.kind == SyntaxKind.IdentifierName}
            if listed and (_names(block) & signals) - whole - _targets(block):
                return "incomplete sensitivity lists"
    return None
