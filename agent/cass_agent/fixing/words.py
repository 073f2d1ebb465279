"""Variations on how a design treats a word of several bits: its shifts, limits and width."""

import re
from collections.abc import Iterator, Sequence

from pyslang.syntax import SyntaxKind

from cass_agent.fixing.draft import Draft, names
from cass_agent.fixing.roles import data_ranges, in_reset_branch, is_clocked, is_literal, statements
from cass_verify.source import Edit, Node, find, spelled

__all__ = ["Variation", "word_variations"]

Variation = tuple[float, Node, Sequence[Edit]]
"""How likely it is to be wanted, against an operator's 1; the part that it changes; and how."""

_RANGE = re.compile(r"\[([^]:]+):0\]")
_SHIFTS = ("Concatenation", "LogicalShift", "ArithmeticShift")


def word_variations(draft: Draft) -> Iterator[Variation]:
    yield from _widths(draft)
    for assignment in statements(draft):
        if _RANGE.fullmatch(draft.ranges.get(spelled(assignment.left), "")) and not in_reset_branch(
            assignment
        ):
            clocked = (*_shifts(draft, assignment), *_limits(assignment)) if is_clocked(assignment) else ()
            for weight, value in (*clocked, *_copies(draft, assignment)):
                yield weight, assignment, [Edit.replacing(assignment.right, value)]


def _shifts(draft: Draft, assignment: Node) -> Iterator[tuple[float, str]]:
    """By one place either way, filled with 0, a bit of its own or an input that it names or nothing reads."""
    if not assignment.right.kind.name.startswith(_SHIFTS):
        return
    word = spelled(assignment.left)
    top = _RANGE.findall(draft.ranges[word])[0]
    below = str(int(top) - 1) if top.isdigit() else f"{top}-1"
    own, read = ({name.valueText for name in names(node)} for node in (assignment.right, draft.module))
    bits = [n for n, size in data_ranges(draft).items() if not size and (n in own or n not in read)]
    for fill in (*bits, "1'b0", f"{word}[{top}]", f"{word}[0]"):
        yield 3, f"{{{fill}, {word}[{top}:1]}}"
        yield 3, f"{{{word}[{below}:0], {fill}}}"


def _limits(assignment: Node) -> Iterator[tuple[float, str]]:
    """A count that should stop at its end."""
    word = spelled(assignment.left)
    for step in find(assignment.right, SyntaxKind.AddExpression, SyntaxKind.SubtractExpression):
        if spelled(step.left) == word and is_literal(step.right):
            end = f"&{word}" if step.kind == SyntaxKind.AddExpression else f"{word} == 0"
            yield 3, f"{end} ? {word} : {spelled(step)}"


def _copies(draft: Draft, assignment: Node) -> Iterator[tuple[float, str]]:
    """Just one of the words that the value is made from."""
    word = spelled(assignment.left)
    for name in dict.fromkeys(name.valueText for name in names(assignment.right)):
        if draft.ranges.get(name) == draft.ranges[word] and name not in (word, spelled(assignment.right)):
            yield 2, name


def _widths(draft: Draft) -> Iterator[Variation]:
    """An inner register that is too narrow for what it counts to."""
    for declaration in draft.declarations:
        sizes = find(declaration.type, SyntaxKind.VariableDimension) if hasattr(declaration, "type") else []
        top = re.fullmatch(r"\[(\d+):0\]", spelled(sizes[0])) if len(sizes) == 1 else None
        if top and draft.procedural & {d.name.valueText for d in draft.declarators(declaration)}:
            yield 2, declaration, [Edit.replacing(sizes[0], f"[{max(7, 2 * int(top[1]) + 1)}:0]")]
