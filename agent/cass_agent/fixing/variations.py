"""Designs that are one small edit from a candidate, the likeliest corrections first."""

import itertools
import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from pyslang.syntax import SyntaxKind

from cass_agent.fixing.draft import PROCESSES, Draft, chain, names, opening, written
from cass_agent.fixing.roles import (
    cone,
    data_ranges,
    in_reset_branch,
    is_clocked,
    is_literal,
    is_reset_test,
    statements,
)
from cass_agent.fixing.words import Variation, word_variations
from cass_agent.plan import Plan
from cass_verify.mutants import ASSIGNMENTS, constant_changes, editable, operator_changes
from cass_verify.source import Edit, Node, ancestors, find, spelled, spliced

__all__ = ["variations"]

_SUSPECT = 4  # times as likely, for a part that can affect the output that was wrong
_MAX_VARIATIONS = 5000
_JOINS = [
    getattr(SyntaxKind, f"{name}Expression")
    for name in ("LogicalAnd", "LogicalOr", "BinaryAnd", "BinaryOr", "BinaryXor")
]
_STEPS = (SyntaxKind.AddExpression, SyntaxKind.SubtractExpression)
_SIMPLE = ("IdentifierName", "IdentifierSelectName", "Parenthesized", "Integer", "Concatenation")


def variations(code: str, plan: Plan, others: Sequence[str], wrong: str | None) -> Iterator[str]:
    """`others` are candidates to take parts from. `wrong` is the output that an oracle complained of."""
    draft = Draft(code, plan.top)
    if draft.module is None or draft.source.malformed:
        return
    rng = random.Random(code)
    donors = [d for other in others if (d := Draft(other, plan.top)).module and not d.source.malformed]
    kinds = (
        _borrowed(draft, donors),
        _registers(draft),
        _timing(draft),
        _clocks(draft, plan),
        _priorities(draft),
        _tokens(draft, rng),
        _habits(draft),
        _expressions(draft),
        _conditions(draft),
        word_variations(draft),
        _signals(draft),
    )
    suspects = cone(draft, [wrong] if wrong else [])
    ranked = [
        (rng.uniform(1, 3) / weight / (_SUSPECT if suspects & _affected(node) else 1), edits)
        for weight, node, edits in itertools.islice(itertools.chain(*kinds), _MAX_VARIATIONS)
        if editable(node)
    ]
    for _, edits in sorted(ranked, key=lambda item: item[0]):
        yield spliced(code, edits)


def _affected(node: Node) -> set[str]:
    return next((found for part in (node, *ancestors(node)) if (found := written(part))), set())


def _enclosed(node: Node) -> str:
    return spelled(node) if node.kind.name.startswith(_SIMPLE) else f"({spelled(node)})"


def _tokens(draft: Draft, rng: random.Random) -> Iterator[Variation]:
    for shown, part, text in (*operator_changes(draft.module), *constant_changes(draft.module, rng)):
        text = re.sub(r"^!\((\w+)\)$", r"!\1", text)
        yield 0.3 if in_reset_branch(shown) else 1, shown, [Edit.replacing(part, text)]


def _habits(draft: Draft) -> Iterator[Variation]:
    """One slip made throughout: an operator for another, two operators swapped, or two inputs."""
    changes: dict[tuple[str, str], list[tuple[Node, Edit]]] = defaultdict(list)
    for shown, part, text in operator_changes(draft.module):
        if editable(shown) and not is_reset_test(shown) and not text.startswith("!("):
            changes[spelled(part), text].append((shown, Edit.replacing(part, text)))
    for (old, new), places in changes.items():
        for each in (places, places + changes.get((new, old), [])):
            if len(each) > 1:
                yield 2, each[0][0], [edit for _, edit in each]
    inputs = [n for n, way in draft.directions.items() if way == "input" and n in draft.ranges]
    uses = [name for member in draft.module.members for name in names(member)]
    sizes = data_ranges(draft)
    for a, b in itertools.combinations([name for name in inputs if name in sizes], 2):
        if sizes[a] != sizes[b]:
            continue
        other = {a: b, b: a}
        swaps = [Edit.replacing(use, other[use.valueText]) for use in uses if use.valueText in other]
        if len(swaps) > 1:
            yield 2 / len(inputs) ** 0.5, draft.module, swaps


def _expressions(draft: Draft) -> Iterator[Variation]:
    def swap(first: Node, second: Node) -> list[Edit]:
        return [Edit.replacing(first, draft.quote(second)), Edit.replacing(second, draft.quote(first))]

    for node in find(draft.module, SyntaxKind.ConditionalExpression, SyntaxKind.SubtractExpression):
        yield 1 if node.kind == SyntaxKind.ConditionalExpression else 0.3, node, swap(node.left, node.right)
    for node in find(draft.module, SyntaxKind.ConcatenationExpression):
        for first, second in itertools.pairwise(list(node.expressions)[::2]):
            yield 1, node, swap(first, second)
    for node in find(draft.module, *_JOINS, *_STEPS):
        for kept in (node.left, node.right) if node.kind in _JOINS else (node.left,):
            yield 1, node, [Edit.replacing(node, draft.quote(kept))]
    for node in find(draft.module, SyntaxKind.SimpleRangeSelect):
        if spelled(node.left).isdigit() and spelled(node.right).isdigit():
            for step in (1, -1) if int(spelled(node.right)) else (1,):
                high, low = int(spelled(node.left)) + step, int(spelled(node.right)) + step
                yield 1, node, [Edit.replacing(node, f"{high}:{low}")]
    for node in find(draft.module, SyntaxKind.EqualityExpression):
        if node.right.kind == SyntaxKind.IdentifierName and spelled(node.right) not in draft.ranges:
            yield 0.5, node, [Edit.after(node.right, " - 1")]
    for assignment in statements(draft):
        if not is_literal(assignment.right):
            yield 0.6, assignment, [Edit.replacing(assignment.right, f"~{_enclosed(assignment.right)}")]
        if not in_reset_branch(assignment):
            yield 0.7, assignment, [draft.removal(assignment.parent)]


def _conditions(draft: Draft) -> Iterator[Variation]:
    """A rule that was dropped is often one more term in a condition."""
    flags = [name for name, size in data_ranges(draft).items() if not size]
    reads = [name.valueText for name in names(draft.module)]
    tests = [p for p in find(draft.module, SyntaxKind.ConditionalPredicate) if not is_reset_test(p)]
    tests += [a.right for a in statements(draft) if spelled(a.left) in flags and not is_literal(a.right)]
    for test, flag in itertools.product(tests, flags):
        looped = not is_clocked(test) and flag in _affected(test)
        if looped or any(name.valueText == flag for name in names(test)):
            continue
        text = spelled(test)
        text = f"({text})" if re.search(r"\|\||\?", text) else text
        for weight, term in (
            (1, f"&& {flag}"),
            (1, f"&& !{flag}"),
            (0.6, f"|| {flag}"),
            (0.3, f"|| !{flag}"),
        ):
            yield weight * (0.4 if flag in reads else 2), test, [Edit.replacing(test, f"{text} {term}")]


def _priorities(draft: Draft) -> Iterator[Variation]:
    for conditional in find(draft.module, SyntaxKind.ConditionalStatement):
        if conditional.elseClause:
            yield 0.7, conditional, [draft.removal(conditional.elseClause)]
        if is_reset_test(conditional.predicate):
            continue
        arms = chain(conditional)
        for other in arms[1:3]:
            pairs = [(conditional.predicate, other.predicate), (conditional.statement, other.statement)]
            swaps = [Edit.replacing(a, draft.quote(b)) for pair in pairs for a, b in (pair, pair[::-1])]
            yield 2, conditional, swaps
        if len(arms) > 1:
            apart = [Edit.replacing(conditional.elseClause.elseKeyword, draft.indent(conditional)[:-1])]
            if conditional.parent.kind != SyntaxKind.SequentialBlockStatement:
                apart += [Edit.before(conditional, "begin "), Edit.after(conditional, " end")]
            # Arms that write different things were seldom meant to exclude each other.
            own, next_ = ({spelled(a.left) for a in find(arm.statement, *ASSIGNMENTS)} for arm in arms[:2])
            yield 4 if own.isdisjoint(next_) else 1, conditional, apart


def _signals(draft: Draft) -> Iterator[Variation]:
    """A name that is read, for another that is declared alike. One that nothing reads is the likeliest."""
    kinds = data_ranges(draft)
    constants = (SyntaxKind.ParameterDeclaration, SyntaxKind.EnumType)
    for node in find(draft.module, *constants):
        kinds |= {d.name.valueText: "constant" for d in find(node, SyntaxKind.Declarator)}
    lefts = {assignment.left.sourceRange.start.offset for assignment in find(draft.module, *ASSIGNMENTS)}
    uses = find(draft.module, SyntaxKind.IdentifierName, SyntaxKind.IdentifierSelectName)
    uses = [use for use in uses if use.sourceRange.start.offset not in lefts]
    unread = kinds.keys() - {use.identifier.valueText for use in uses}
    for use in uses:
        name = use.identifier.valueText
        alike = [other for other, kind in kinds.items() if kind == kinds.get(name) and other != name]
        looped = set() if is_clocked(use) or not alike else _affected(use)
        for other in alike:
            if other not in looped and use.parent.kind != SyntaxKind.StandardCaseItem:
                idle = other in unread and draft.directions.get(other) != "output"
                yield (3 if idle else 1) / len(alike) ** 0.5, use, [Edit.replacing(use.identifier, other)]


def _registers(draft: Draft) -> Iterator[Variation]:
    """Registers that are never reset, and pulses that never end."""
    for process in filter(is_clocked, draft.processes):
        first, registers = opening(process), sorted(written(process) & draft.ranges.keys())
        resets = first.kind == SyntaxKind.ConditionalStatement and is_reset_test(first.predicate)
        unset = [name for name in registers if not resets or name not in written(first.statement)]
        if unset and resets:
            yield 8, process, _prefixed(draft, first.statement, [f"{name} <= 0;" for name in unset])
        elif unset and "initial" not in draft.code:
            initial = [draft.appended(f"initial {name} = 0;") for name in unset]
            yield 4, process, [*initial, Edit.replacing(process.keyword, "always")]
        if resets and first.elseClause:
            for name in registers:
                if not draft.ranges[name]:
                    yield 2, process, _prefixed(draft, first.elseClause.clause, [f"{name} <= 0;"])
    for process in itertools.filterfalse(is_clocked, draft.processes):
        body = getattr(process.statement, "timingControl", None) and process.statement.statement
        defaults = [f"{name} = 0;" for name in sorted(written(process) & draft.ranges.keys())]
        yield 3, process, _prefixed(draft, body or process.statement, defaults)
        for name in sorted(written(process) & draft.ranges.keys()):
            if (stem := re.sub(r"^(next|nxt)_|_(next|nxt|n|d)$", "", name)) != name and stem in draft.ranges:
                yield 5, process, _prefixed(draft, body or process.statement, [f"{name} = {stem};"])


def _prefixed(draft: Draft, statement: Node, lines: Sequence[str]) -> list[Edit]:
    indent = draft.indent(statement)
    text = "".join(f"{indent}  {line}" for line in lines)
    if statement.kind == SyntaxKind.SequentialBlockStatement:
        return [Edit.after(statement.blockName or statement.begin, text)]
    body = draft.quote(statement).replace("\n", "\n  ")
    return [Edit.replacing(statement, f"begin{text}{indent}  {body}{indent}end")]


def _timing(draft: Draft) -> Iterator[Variation]:
    """An output that is a cycle late, or a cycle early."""
    assignments = statements(draft)
    clocked = next(filter(is_clocked, draft.processes), None)
    for name in (name for name, direction in draft.directions.items() if direction == "output"):
        own = [a for a in assignments if spelled(a.left) == name]
        values = [a for a in own if not in_reset_branch(a)]
        if len(values) != 1 or any(n.valueText == name for n in names(values[0].right)):
            continue
        value, gone = spelled(values[0].right), [draft.removal(a.parent) for a in own]
        if is_clocked(values[0]):
            yield 3, values[0], [*gone, draft.appended(f"assign {name} = {value};")]
        elif clocked and values[0].parent.kind == SyntaxKind.ContinuousAssign:
            first, step = opening(clocked), f"{name} <= {value};"
            if first.kind == SyntaxKind.ConditionalStatement and is_reset_test(first.predicate):
                step = f"if ({spelled(first.predicate)}) {name} <= 0; else {step}"
            events = spelled(clocked.statement.timingControl)
            yield 2, values[0], [Edit.replacing(values[0].parent, f"always_ff {events} {step}")]


def _clocks(draft: Draft, plan: Plan) -> Iterator[Variation]:
    """Only what the spec leaves open."""
    said, processes = plan.clocking, list(filter(is_clocked, draft.processes))
    flipped, other_kind = [], []
    for process in processes:
        events = [event for event in find(process, SyntaxKind.SignalEventExpression) if event.edge]
        flipped.append(
            Edit.replacing(events[0].edge, {"posedge": "negedge"}.get(events[0].edge.rawText, "posedge"))
        )
        first = opening(process)
        if first.kind == SyntaxKind.ConditionalStatement and is_reset_test(first.predicate):
            test = spelled(first.predicate)
            added = f" or {'negedge' if test[0] in '!~' else 'posedge'} {test.lstrip('!~')}" * (
                len(events) == 1
            )
            other_kind.append(
                Edit.replacing(process.statement.timingControl, f"@({spelled(events[0])}{added})")
            )
    if flipped and not said.edge:
        yield 1, processes[0], flipped
    if other_kind and said.asynchronous is None:
        yield 8, processes[0], other_kind


def _borrowed(draft: Draft, donors: Sequence[Draft]) -> Iterator[Variation]:
    """Another candidate's way to drive the same signals: a whole process, or one value."""
    drivers = (*PROCESSES, SyntaxKind.ContinuousAssign)
    ours = [(member, written(member)) for member in draft.module.members if member.kind in drivers]
    assignments = statements(draft)

    def fits(node: Node) -> bool:
        return all(name.valueText in draft.declared for name in names(node))

    for donor in donors:
        for theirs in donor.module.members:
            if theirs.kind in drivers and fits(theirs):
                driven = written(theirs)
                rivals = [member for member, signals in ours if signals & driven]
                if all(written(member) <= driven for member in rivals):
                    added = donor.quote(theirs)
                    edits = [Edit.replacing(rivals[0], added)] if rivals else [draft.appended(added)]
                    yield 4, (rivals or [draft.module])[0], [*edits, *map(draft.removal, rivals[1:])]
        for theirs, own in itertools.product(statements(donor), assignments):
            if spelled(theirs.left) == spelled(own.left) and not in_reset_branch(own) and fits(theirs.right):
                yield 0.8, own, [Edit.replacing(own.right, spelled(theirs.right))]
