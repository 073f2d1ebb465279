"""Rewriting what SystemVerilog reserves, and what Icarus lacks of it."""

import re
from collections.abc import Iterator

from pyslang.syntax import SyntaxKind

from cass_agent.fixing.draft import Draft
from cass_agent.plan import Plan
from cass_verify.source import Edit, Node, ancestors, find, spelled

__all__ = ["breaks", "enums", "insides", "keywords", "qualifiers", "unsized_bits"]

# Those that are also plain words for a signal or a state.
_RESERVED = re.compile(
    rb"\b(and|before|bit|buf|byte|cell|class|config|edge|event|expect|final|force|large|local|matches|nand|new"
    rb"|nor|not|priority|program|ref|release|sequence|small|table|time|type|wait|xnor|xor)\b(\s*<?=)?"
)


def keywords(draft: Draft, _plan: Plan) -> Iterator[Edit]:
    """A reserved word that is assigned to was meant as a name."""
    uses = list(_RESERVED.finditer(draft.code.encode())) if draft.source.malformed else []
    assigned = {use[1] for use in uses if use[2]}
    return (Edit(use.end(1), use.end(1), "_") for use in uses if use[1] in assigned)


def breaks(draft: Draft, _plan: Plan) -> Iterator[Edit]:
    """A flag stands for `break`, where nothing follows it in its pass of the loop."""
    for number, loop in enumerate(find(draft.module, SyntaxKind.ForLoopStatement)):
        jumps = find(loop.statement, SyntaxKind.JumpStatement)
        if not jumps or not all(j.breakOrContinue.valueText == "break" and _ends(j, loop) for j in jumps):
            continue
        flag, indent = f"left_loop_{number + 1}", draft.indent(loop)
        yield Edit.after(draft.module.header, f"\n  logic {flag};")
        yield Edit.before(loop, f"begin{indent}{flag} = 0;{indent}")
        yield Edit.after(loop.closeParen, f" if (!{flag})")
        yield from (Edit.replacing(jump, f"{flag} = 1;") for jump in jumps)
        yield Edit.after(loop, f"{indent}end")


def _ends(statement: Node, loop: Node) -> bool:
    end = statement.sourceRange.end.offset
    for parent in ancestors(statement):
        if parent.kind == SyntaxKind.SequentialBlockStatement:
            if list(parent.items)[-1].sourceRange.end.offset != end:
                return False
        elif parent.kind not in (SyntaxKind.ConditionalStatement, SyntaxKind.ElseClause):
            return bool(parent.sourceRange.start.offset == loop.sourceRange.start.offset)
        end = parent.sourceRange.end.offset
    return False


def enums(draft: Draft, _plan: Plan) -> Iterator[Edit]:
    """Icarus refuses `?:` of an enum's values, and arithmetic on one."""
    for enum in find(draft.module, SyntaxKind.EnumType):
        members, owner = list(enum.members)[::2], enum.parent
        if owner.parent.kind != SyntaxKind.ModuleDeclaration:
            continue
        kind = (
            spelled(enum.baseType)
            if enum.baseType
            else f"logic [{max(len(members) - 1, 1).bit_length() - 1}:0]"
        )
        if any(member.initializer for member in members) and not enum.baseType:
            kind = "integer"
        values, following = [], "0"
        for member in members:
            value = spelled(member.initializer.expr) if member.initializer else following
            following = str(int(value) + 1) if value.isdigit() else f"{member.name.valueText} + 1"
            values.append(f"{member.name.valueText} = {value}")
        yield Edit.before(owner, f"localparam {', '.join(values)};{draft.indent(owner)}")
        yield Edit.replacing(enum, kind)


def unsized_bits(draft: Draft, _plan: Plan) -> Iterator[Edit]:
    for joined in find(draft.module, SyntaxKind.ConcatenationExpression):
        for part in list(joined.expressions)[::2]:
            if (text := spelled(part)) in ("0", "1"):
                yield Edit.replacing(part, f"1'b{text}")


def insides(draft: Draft, _plan: Plan) -> Iterator[Edit]:
    for node in find(draft.module, SyntaxKind.InsideExpression):
        value = spelled(node.expr)
        tests = [
            f"({value} >= {spelled(item.left)} && {value} <= {spelled(item.right)})"
            if item.kind == SyntaxKind.ValueRangeExpression
            else f"{value} {'==?' if '?' in spelled(item) else '=='} {spelled(item)}"
            for item in list(node.ranges.valueRanges)[::2]
        ]
        yield Edit.replacing(node, f"({' || '.join(tests)})")


def qualifiers(draft: Draft, _plan: Plan) -> Iterator[Edit]:
    for statement in find(draft.module, SyntaxKind.ConditionalStatement):
        if statement.uniqueOrPriority.valueText:
            yield Edit(Edit.before(statement, "").start, Edit.before(statement.ifKeyword, "").start, "")
