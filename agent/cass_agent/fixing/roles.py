"""What the parts of a draft are for: resetting, clocking, feeding a signal."""

import itertools
from collections.abc import Iterable

from pyslang.syntax import SyntaxKind

from cass_agent.fixing.draft import PROCESSES, Draft, names, targets
from cass_verify.clocking import named_like_clock, named_like_reset
from cass_verify.mutants import ASSIGNMENTS
from cass_verify.source import Node, ancestors, find, spelled

__all__ = [
    "cone",
    "data_ranges",
    "in_reset_branch",
    "is_clocked",
    "is_literal",
    "is_reset_test",
    "statements",
]


def data_ranges(draft: Draft) -> dict[str, str]:
    """The draft's `ranges`, without its clocks and resets."""
    return {n: size for n, size in draft.ranges.items() if not (named_like_clock(n) or named_like_reset(n))}


def is_literal(node: Node) -> bool:
    return bool(node.kind.name.startswith(("Integer", "Unbased")))


def is_reset_test(node: Node) -> bool:
    return named_like_reset(spelled(node).lstrip("!~"))


def in_reset_branch(node: Node) -> bool:
    for child, parent in itertools.pairwise((node, *ancestors(node))):
        branch = parent.kind == SyntaxKind.ConditionalStatement and child.kind != SyntaxKind.ElseClause
        if branch and is_reset_test(parent.predicate):
            return True
    return False


def is_clocked(node: Node) -> bool:
    process = next((part for part in (node, *ancestors(node)) if part.kind in PROCESSES), None)
    return process is not None and any(e.edge for e in find(process, SyntaxKind.SignalEventExpression))


def statements(draft: Draft) -> list[Node]:
    """The assignments that are no part of a loop's header."""
    kinds = (SyntaxKind.ExpressionStatement, SyntaxKind.ContinuousAssign)
    return [a for a in find(draft.module, *ASSIGNMENTS) if a.parent.kind in kinds]


def cone(draft: Draft, signals: Iterable[str]) -> set[str]:
    """The signals, and those whose values they are made from."""
    reached = list(signals)
    assignments = find(draft.module, *ASSIGNMENTS)
    for name in reached:
        read = {n.valueText for a in assignments if name in targets(a.left) for n in names(a.right)}
        reached += sorted(read - set(reached))
    return set(reached)
