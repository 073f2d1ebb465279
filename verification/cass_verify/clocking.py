"""A design's clocks and resets, named by the ports of its top module."""

import re
from collections.abc import Iterator
from typing import Any, Literal

from pyslang.ast import (
    ArgumentDirection,
    BinaryOperator,
    EdgeKind,
    ExpressionKind,
    StatementKind,
    SymbolKind,
    TimingControlKind,
    UnaryOperator,
)

from cass_verify.design import Design
from cass_verify.interface import Clocking
from cass_verify.source import find

__all__ = ["find_clocking", "named_active_low", "named_like_clock", "named_like_reset"]

_CLOCK = re.compile(r"(clk|clock)(?!.*(en|sel|div|gate))", re.I)
_RESET = re.compile(r"(^|_)(a|s|n|h|p|sys|async|sync|hw|sw)?(rst|reset)(n|b|ni)?\d*($|_)", re.I)
_NOT = (UnaryOperator.LogicalNot, UnaryOperator.BitwiseNot)
_EQUAL = (BinaryOperator.Equality, BinaryOperator.CaseEquality)
_UNEQUAL = (BinaryOperator.Inequality, BinaryOperator.CaseInequality)
_OR = (BinaryOperator.LogicalOr, BinaryOperator.BinaryOr)
_AND = (BinaryOperator.LogicalAnd, BinaryOperator.BinaryAnd)
_VARIABLES = (SymbolKind.Net, SymbolKind.Variable)

_Literal = tuple[str, bool]
"""A one-bit input of the top module, and whether it is inverted."""


def named_like_clock(name: str) -> bool:
    return bool(_CLOCK.search(name))


def named_like_reset(name: str) -> bool:
    return bool(_RESET.search(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name)))


def named_active_low(reset: str) -> bool:
    return reset.lower().endswith(("n", "_b", "_ni", "_n_i")) or reset.lower().startswith("n")


def find_clocking(design: Design) -> tuple[Clocking, ...]:
    """Each distinct pairing of clock edge and reset. `clock` is None where logic makes the clock."""
    top = design.elaboration.top
    if top is None:
        return ()
    wiring = _Wiring(top, {port.name for port in design.interface.inputs if port.width == 1})
    found = dict.fromkeys(item for process in wiring.processes for item in _read(process, wiring))
    # A synchronous `if (clear)` looks just like a reset; where there is a plain one, it is not taken for one.
    if any(item.reset and (item.asynchronous or named_like_reset(item.reset)) for item in found):
        found = dict.fromkeys(
            item
            if item.asynchronous or named_like_reset(item.reset or "")
            else Clocking(item.clock, item.edge)
            for item in found
        )
    with_reset = {(item.clock, item.edge) for item in found if item.reset}
    return tuple(item for item in found if item.reset or (item.clock, item.edge) not in with_reset)


class _Wiring:
    """The processes of a whole hierarchy, and the expression that drives each plain wire."""

    def __init__(self, top: Any, inputs: set[str]) -> None:
        self.inputs = {top.find(name).hierarchicalPath: name for name in inputs if top.find(name)}
        self.drivers: dict[str, Any] = {}
        self.processes: list[Any] = []
        self._enter(top)

    def _enter(self, scope: Any) -> None:
        for member in scope:
            kind = member.kind
            if kind == SymbolKind.ProceduralBlock:
                self.processes.append(member.body)
            elif kind == SymbolKind.Net and member.initializer is not None:
                self.drivers[member.hierarchicalPath] = member.initializer
            elif kind == SymbolKind.ContinuousAssign and member.assignment.kind == ExpressionKind.Assignment:
                if member.assignment.left.kind == ExpressionKind.NamedValue:
                    self.drivers[member.assignment.left.symbol.hierarchicalPath] = member.assignment.right
            elif kind == SymbolKind.Instance:
                for connection in member.portConnections:
                    port = connection.port
                    is_input = port.kind == SymbolKind.Port and port.direction == ArgumentDirection.In
                    if is_input and port.internalSymbol is not None and connection.expression is not None:
                        self.drivers[port.internalSymbol.hierarchicalPath] = connection.expression
                self._enter(member.body)
            elif kind in (SymbolKind.InstanceArray, SymbolKind.GenerateBlockArray) or (
                kind == SymbolKind.GenerateBlock and not member.isUninstantiated
            ):
                self._enter(member)

    def causes(self, expression: Any, inverted: bool = False, depth: int = 0) -> list[_Literal]:
        """The inputs that are each enough to make the expression true (or false, if `inverted`)."""
        kind, depth = expression.kind, depth + 1
        if depth > 64:  # wires may form a loop
            return []
        if kind == ExpressionKind.Conversion:
            return self.causes(expression.operand, inverted, depth)
        if kind == ExpressionKind.UnaryOp and expression.op in _NOT:
            return self.causes(expression.operand, not inverted, depth)
        if kind == ExpressionKind.NamedValue and expression.symbol.kind in _VARIABLES:
            path = expression.symbol.hierarchicalPath
            if path in self.inputs:
                return [(self.inputs[path], inverted)]
            # Taken out meanwhile, so that a wire is not followed through itself.
            if (driver := self.drivers.pop(path, None)) is not None:
                causes = list(dict.fromkeys(self.causes(driver, inverted, depth)))
                self.drivers[path] = driver
                return causes
        if kind == ExpressionKind.BinaryOp:
            sides = expression.left, expression.right
            if expression.op in (_AND if inverted else _OR):
                return [cause for side in sides for cause in self.causes(side, inverted, depth)]
            if expression.op in _EQUAL + _UNEQUAL:
                for signal, constant in (sides, sides[::-1]):
                    if (level := _level(constant)) is not None:
                        return self.causes(signal, inverted ^ level ^ (expression.op in _EQUAL), depth)
        return []


def _level(expression: Any) -> bool | None:
    while expression.kind == ExpressionKind.Conversion:
        expression = expression.operand
    if expression.kind in (ExpressionKind.IntegerLiteral, ExpressionKind.UnbasedUnsizedIntegerLiteral):
        return str(expression.value)[-1] == "1"
    if expression.kind == ExpressionKind.NamedValue and expression.symbol.kind == SymbolKind.Parameter:
        return bool(expression.symbol.value.isTrue())
    return None


def _read(process: Any, wiring: _Wiring) -> Iterator[Clocking]:
    if process.kind != StatementKind.Timed:
        return
    timing = process.timing
    events = list(timing.events) if timing.kind == TimingControlKind.EventList else [timing]
    edges = [e for e in events if e.kind == TimingControlKind.SignalEvent and e.edge != EdgeKind.None_]
    choices = list(_choices(process.stmt))
    tested = {path for condition, _, _ in choices for path in _signals(condition)}
    asynchronous = [event for event in edges if tested & _signals(event.expr)] if len(edges) > 1 else []
    if len(asynchronous) == len(edges):
        asynchronous = [e for e in edges if not any(map(named_like_clock, _names(e.expr)))]
    resets = [
        (name, True, low)
        for event in asynchronous
        for name, low in wiring.causes(event.expr, event.edge == EdgeKind.NegEdge)
    ]
    if edges and not resets:
        resets = [(name, False, low) for name, low in _synchronous(choices, wiring)]
    for event in edges:
        if any(event is other for other in asynchronous):
            continue
        rising, falling = wiring.causes(event.expr), wiring.causes(event.expr, True)
        clock, inverted = rising[0] if len(rising) == len(falling) == 1 else (None, False)
        edge: Literal["posedge", "negedge"] | None = None
        if clock and event.edge != EdgeKind.BothEdges:
            edge = "negedge" if inverted ^ (event.edge == EdgeKind.NegEdge) else "posedge"
        yield from [Clocking(clock, edge, *reset) for reset in resets] or [Clocking(clock, edge)]


def _choices(statement: Any) -> Iterator[tuple[Any, Any, Any]]:
    """The outermost conditions of a process, each with its two arms, then those of its `else if`s."""
    pending = [statement]
    while pending:
        statement = pending.pop(0)
        if statement.kind == StatementKind.Block:
            pending.append(statement.body)
        elif statement.kind == StatementKind.List:
            pending += statement.list
        elif statement.kind == StatementKind.Conditional:
            yield statement.conditions[0].expr, statement.ifTrue, statement.ifFalse
            if statement.ifFalse is not None and statement.ifFalse.kind == StatementKind.Conditional:
                pending.append(statement.ifFalse)
        elif statement.kind == StatementKind.ExpressionStatement:
            value = (
                statement.expr.right if statement.expr.kind == ExpressionKind.Assignment else statement.expr
            )
            while value.kind == ExpressionKind.Conversion:
                value = value.operand
            if value.kind == ExpressionKind.ConditionalOp:
                yield value.conditions[0].expr, value.left, value.right


def _synchronous(choices: list[tuple[Any, Any, Any]], wiring: _Wiring) -> list[_Literal]:
    """The input that selects an arm of nothing but constants; failing that, one named like a reset."""
    named: list[_Literal] = []
    first: list[_Literal] = []
    for index, (condition, taken, otherwise) in enumerate(choices):
        if _constant(taken):
            causes = wiring.causes(condition)
            if index == 0 and otherwise is not None and not _constant(otherwise):
                first = causes[:1]
        else:
            causes = wiring.causes(condition, otherwise is not None and _constant(otherwise))
        named += [cause for cause in causes if named_like_reset(cause[0])]
    return named[:1] or first


def _constant(arm: Any) -> bool:
    """Whether it assigns only constants. Indices and loop counters do not count."""
    if not hasattr(arm, "type"):
        assignments = [item for item in find(arm, ExpressionKind.Assignment) if item.isNonBlocking]
        assignments = assignments or find(arm, ExpressionKind.Assignment)
        return bool(assignments) and all(_constant(item.right) for item in assignments)
    return not _signals(arm)


def _signals(expression: Any) -> set[str]:
    symbols = (value.symbol for value in find(expression, ExpressionKind.NamedValue))
    return {symbol.hierarchicalPath for symbol in symbols if symbol.kind in _VARIABLES}


def _names(expression: Any) -> list[str]:
    return [path.rpartition(".")[2] for path in _signals(expression)]
