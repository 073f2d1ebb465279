"""Small edits of a design, and how many of them its oracles notice."""

import itertools
import random
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from pyslang.syntax import SyntaxKind

from cass_verify.design import Design
from cass_verify.settings import Settings
from cass_verify.simulator import staged
from cass_verify.source import Edit, Node, Source, ancestors, find, spelled
from cass_verify.synthesis import used
from cass_verify.verdict import CannotJudge, Check

__all__ = ["ASSIGNMENTS", "Mutant", "constant_changes", "editable", "mutate", "operator_changes", "strength"]

_BINARY = {
    "Add": "-",
    "Subtract": "+",
    "Multiply": "+",
    "Divide": "%",
    "Mod": "/",
    "BinaryAnd": "| ^",
    "BinaryOr": "& ^",
    "BinaryXor": "| ~^",
    "BinaryXnor": "^",
    "LogicalAnd": "||",
    "LogicalOr": "&&",
    "Equality": "!= >=",
    "Inequality": "==",
    "CaseEquality": "!==",
    "CaseInequality": "===",
    "LessThan": "<= >",
    "LessThanEqual": "< >=",
    "GreaterThan": ">= <",
    "GreaterThanEqual": "> <=",
    "LogicalShiftLeft": ">>",
    "LogicalShiftRight": "<<",
    "ArithmeticShiftLeft": ">>>",
    "ArithmeticShiftRight": ">> <<<",
    "AddAssignment": "-=",
    "SubtractAssignment": "+=",
}
_REDUCTIONS = {"And": "|", "Or": "&", "Xor": "~^", "Nand": "&", "Nor": "|", "Xnor": "^"}
_OPERATORS = {getattr(SyntaxKind, f"{name}Expression"): others for name, others in _BINARY.items()} | {
    getattr(SyntaxKind, f"UnaryBitwise{name}Expression"): others for name, others in _REDUCTIONS.items()
}
_NEGATIONS = (
    SyntaxKind.UnaryBitwiseNotExpression,
    SyntaxKind.UnaryLogicalNotExpression,
    SyntaxKind.UnaryMinusExpression,
)
ASSIGNMENTS = (SyntaxKind.AssignmentExpression, SyntaxKind.NonblockingAssignmentExpression)
_LOOPS = (SyntaxKind.ForLoopStatement, SyntaxKind.LoopStatement, SyntaxKind.LoopGenerate)
# An edit here would change the ports or the sizes, or no hardware at all.
_OFF_LIMITS = (
    SyntaxKind.ModuleHeader,
    SyntaxKind.VariableDimension,
    SyntaxKind.DelayControl,
    SyntaxKind.Delay3,
    SyntaxKind.AttributeInstance,
    SyntaxKind.ImmediateAssertStatement,
    SyntaxKind.ConcurrentAssertionMember,
)
_MAX_WARNINGS = 20

_Change = tuple[Node, Node, str]
"""The node that is shown to the user, the part of it that is replaced, and the new text."""


@dataclass(frozen=True)
class Mutant:
    design: Design = field(repr=False)
    where: str
    before: str
    after: str


def mutate(design: Design, count: int, seed: int = 0) -> list[Mutant]:
    """Up to `count` distinct designs, each one small edit away. Some may not compile."""
    return list(itertools.islice(_mutants(design, seed), count))


def _mutants(design: Design, seed: int) -> Iterator[Mutant]:
    rng = random.Random(seed)
    changes = [
        (source, *change)
        for source, module in used(design)
        for change in (
            *operator_changes(module),
            *constant_changes(module, rng),
            *_statements(module),
            *_names(module, rng),
        )
    ]
    rng.shuffle(changes)
    seen = {hash(source.text) for source in design.sources}
    for source, shown, part, text in changes:
        if not editable(shown):
            continue
        edit = Edit.replacing(part, f" {text} ")
        mutated = design.edited(source, [edit])
        key = hash(next((s.text for s in mutated.sources if s not in design.sources), source.text))
        before, after = _around(source, shown, edit)
        if key not in seen and before.split() != after.split():
            seen.add(key)
            yield Mutant(mutated, source.where(part), before, after)


def editable(node: Node) -> bool:
    child = node
    for parent in ancestors(node):
        if parent.kind in _OFF_LIMITS:
            return False
        if parent.kind in _LOOPS:
            # A changed bound mostly makes a loop endless, which costs a whole time limit to learn nothing.
            body = parent.block if parent.kind == SyntaxKind.LoopGenerate else parent.statement
            if child.sourceRange.start.offset < body.sourceRange.start.offset:
                return False
        if parent.kind == SyntaxKind.ExpressionStatement and parent.getFirstToken().valueText.startswith("$"):
            return False
        child = parent
    return True


def _around(source: Source, shown: Node, edit: Edit) -> tuple[str, str]:
    """The shown node's text before and after the edit."""
    text, span = source.text.encode(), Edit.replacing(shown, "")
    head, tail = text[span.start : edit.start].decode()[-60:], text[edit.end : span.end].decode()[:60]
    old = text[edit.start : edit.end].decode()
    return " ".join((head + old + tail).split()), " ".join((head + edit.text.strip() + tail).split())


def _context(node: Node) -> Node:
    """A constant or a name says little alone, so it is shown with what it stands in."""
    selects = ("Select", "Predicate", "ConditionalPattern", "EqualsValue", "Parenthesized")
    return next(parent for parent in ancestors(node) if not any(word in parent.kind.name for word in selects))


def operator_changes(module: Node) -> Iterator[_Change]:
    for expression in find(module, *_OPERATORS):
        for operator in _OPERATORS[expression.kind].split():
            yield expression, expression.operatorToken, operator
    for expression in find(module, *_NEGATIONS):
        yield expression, expression.operatorToken, ""
    for predicate in find(module, SyntaxKind.ConditionalPredicate):
        if predicate.getFirstToken().valueText not in ("!", "~"):
            yield predicate, predicate, f"!({spelled(predicate)})"


def constant_changes(module: Node, rng: random.Random) -> Iterator[_Change]:
    for literal in find(module, SyntaxKind.IntegerLiteralExpression):
        number = int(literal.literal.value)
        for other in (number + 1, number - 1) if number else (1,):
            yield _context(literal), literal, str(other)
    for literal in find(module, SyntaxKind.IntegerVectorExpression):
        if not literal.value.value.hasUnknown:
            width, base = literal.value.value.bitWidth, literal.base.rawText
            number = int(literal.value.value) % (1 << width)
            size = literal.size.rawText if literal.size else ""
            for other in sorted({(number + 1) % (1 << width), number ^ 1 << rng.randrange(width)}):
                yield _context(literal), literal, f"{size}{base}{other:{base[-1].lower().replace('h', 'x')}}"
    for literal in find(module, SyntaxKind.UnbasedUnsizedLiteralExpression):
        if other_fill := {"'0": "'1", "'1": "'0"}.get(spelled(literal)):
            yield _context(literal), literal, other_fill


def _statements(module: Node) -> Iterator[_Change]:
    for event in find(module, SyntaxKind.SignalEventExpression):
        if event.edge:
            yield event, event.edge, "negedge" if event.edge.rawText == "posedge" else "posedge"
    for events in find(module, SyntaxKind.BinaryEventExpression):
        yield events, events, spelled(events.left)
    for assignment in find(module, *ASSIGNMENTS):
        if assignment.parent.kind == SyntaxKind.ExpressionStatement:
            yield assignment.parent, assignment.parent, "begin end"
        if assignment.right.kind not in (*_NEGATIONS, SyntaxKind.TimingControlExpression):
            yield assignment, assignment.right, f"~({spelled(assignment.right)})"


def _names(module: Node, rng: random.Random) -> Iterator[_Change]:
    """A name that is read, replaced by another that is declared alike."""
    kinds: dict[str, str] = {}
    for declarator in find(module, SyntaxKind.Declarator):
        declaration = declarator.parent
        if declaration.kind in (SyntaxKind.ParameterDeclaration, SyntaxKind.EnumType):
            kind = f"constant {declaration.sourceRange.start.offset}"
        elif declaration.kind == SyntaxKind.ImplicitAnsiPort and not spelled(declaration.header):
            kind = next(reversed(kinds.values()), "")  # `input [7:0] a, b`
        else:
            kind = "".join(spelled(size) for size in find(declaration, SyntaxKind.VariableDimension))
        kinds[declarator.name.rawText] = kind
    for event in find(module, SyntaxKind.SignalEventExpression):
        if event.edge:
            kinds.pop(spelled(event.expr), None)
    alike = defaultdict(list)
    for name, kind in kinds.items():
        alike[kind].append(name)
    written = {assignment.left.sourceRange.start.offset for assignment in find(module, *ASSIGNMENTS)}
    for use in find(module, SyntaxKind.IdentifierName, SyntaxKind.IdentifierSelectName):
        name = use.identifier.rawText
        if name in kinds and len(alike[kinds[name]]) > 1 and use.sourceRange.start.offset not in written:
            first, second = rng.sample(alike[kinds[name]], 2)
            other, context = second if first == name else first, _context(use)
            # Reading its own target would close a combinational loop, which can hang a simulation.
            assignment = next((a for a in ancestors(use) if a.kind == SyntaxKind.AssignmentExpression), None)
            if assignment is None or assignment.left.getFirstToken().rawText != other:
                yield context, use.identifier, other


def strength(
    design: Design, rejects: Callable[[Design], bool], count: int, settings: Settings, seed: int = 0
) -> Check:
    """Try `count` mutants that compile on `rejects`, and compare those that survive with the design."""
    compiling = (mutant for mutant in _mutants(design, seed) if _compiles(mutant.design, settings))
    tried = list(itertools.islice(compiling, count))
    if not tried:
        return Check("mutants", "skip", "the design has nothing to mutate")
    survivors = _examined([mutant for mutant in tried if not rejects(mutant.design)], design, settings)
    missed = [survivor for survivor in survivors if survivor["differs"]]
    equivalent = sum(survivor["differs"] is False for survivor in survivors)
    caught, undecided = len(tried) - len(survivors), len(survivors) - len(missed) - equivalent
    counts = (
        (len(missed), "that differ from the design survive" if len(missed) > 1 else "that differs survives"),
        (equivalent, "proved equivalent to the design"),
        (undecided, "with no difference found, and no proof"),
    )
    detail = "; ".join(
        [f"the oracles catch {caught} of {len(tried)} mutants", *(f"{n} {what}" for n, what in counts if n)]
    )
    warnings = tuple(
        "{where}: no oracle notices `{before}` changed to `{after}`, after which {difference}; "
        "test that case".format(**survivor)
        for survivor in missed[:_MAX_WARNINGS]
    )
    data = {"mutants": len(tried), "caught": caught, "equivalent": equivalent, "survivors": survivors}
    return Check("mutants", "pass", detail, warnings, data=data)


def _compiles(design: Design, settings: Settings) -> bool:
    with staged(design.sources, settings) as simulation:
        return simulation.compile(design.top).ok


def _examined(survivors: list[Mutant], design: Design, settings: Settings) -> list[dict[str, Any]]:
    """Each survivor as JSON. `differs` is None where neither a difference nor a proof was found."""
    from cass_verify.reference import ReferenceOracle

    records: list[dict[str, Any]] = [
        {"where": m.where, "before": m.before, "after": m.after, "differs": None} for m in survivors
    ]
    try:
        oracle = ReferenceOracle(design, settings)
        for record, mutant in zip(records, survivors, strict=True):
            check = oracle.check(mutant.design)
            if check.status == "fail":
                inputs = dict(check.mismatch.inputs) if check.mismatch else {}
                record.update(differs=True, difference=check.detail, inputs=inputs)
            elif check.data.get("method") == "proof":
                record["differs"] = False
    except CannotJudge:
        pass  # the design cannot serve as a reference, so its survivors stay undecided
    return records
