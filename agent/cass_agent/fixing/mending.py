"""Putting right the faults that lint can name."""

import itertools
import re
from collections.abc import Callable, Iterator

from pyslang.parsing import TokenKind
from pyslang.syntax import SyntaxKind

from cass_agent.fixing import dialect
from cass_agent.fixing.balance import balancing
from cass_agent.fixing.draft import Draft, names, opening, targets, written
from cass_agent.fixing.roles import cone, is_clocked, statements
from cass_agent.plan import Plan
from cass_verify.clocking import named_like_reset
from cass_verify.mutants import ASSIGNMENTS
from cass_verify.source import Edit, Node, find, spelled, spliced, tokens

__all__ = ["mend"]

_Fix = Callable[[Draft, Plan], Iterator[Edit]]
_PRINTS = ("$display", "$write", "$monitor", "$strobe", "$info", "$warning", "$error")
_LOOSE = re.compile(rb"((\w+)(?:\[[^]]*\])?)\s*<?=")
_BOOLEAN = ("Logical", "UnaryLogical", "Equality", "Inequality", "LessThan", "GreaterThan")


def mend(code: str, plan: Plan, compiles: bool) -> tuple[str, list[str]]:
    """The code, and what was done to it. If it `compiles`, only what contradicts the spec is changed."""
    done = []
    draft = Draft(code, plan.top)
    for told, fix in (_CONFORMING if compiles else _SYNTAX | _COMPILING | _CONFORMING).items():
        if draft.module is None or (told not in _SYNTAX and draft.source.malformed):
            break
        if (mended := spliced(draft.code, fix(draft, plan))) != draft.code:
            draft = Draft(mended, plan.top)
            done.append(told)
    return (code, []) if draft.source.malformed else (draft.code, done)


def _blocks(draft: Draft, _plan: Plan) -> Iterator[Edit]:
    # An answer that was cut short lacks more than an `end`.
    if draft.source.malformed and "endmodule" in draft.code:
        yield from balancing(draft.code)


def _semicolons(draft: Draft, _plan: Plan) -> Iterator[Edit]:
    for before, token in itertools.pairwise(tokens(draft.module)):
        if token.isMissing and token.kind == TokenKind.Semicolon and not before.isMissing:
            yield Edit.after(before, ";")


def _loose_assignments(draft: Draft, _plan: Plan) -> Iterator[Edit]:
    """`y <= a;` outside any process, which the parser takes for the start of a declaration."""
    code = draft.code.encode()
    for member in draft.declarations if draft.source.malformed else ():
        start = Edit.before(member, "").start
        begins_item = code[:start].rstrip().endswith((b";", b"end", b"endcase"))
        if begins_item and (loose := _LOOSE.match(code, start)) and loose[2].decode() in draft.ranges:
            yield Edit(start, loose.end(), f"assign {loose[1].decode()} =")


def _redeclared(draft: Draft, _plan: Plan) -> Iterator[Edit]:
    seen = {declarator.name.valueText for declarator in find(draft.module.header, SyntaxKind.Declarator)}
    for declaration in draft.declarations if draft.ports else ():
        declarators = draft.declarators(declaration)
        again = [d for d in declarators if d.name.valueText in seen]
        seen |= {d.name.valueText for d in declarators}
        if not again:
            continue
        if kept := [draft.quote(d) for d in declarators if d not in again]:
            yield Edit(
                Edit.before(declarators[0], "").start, Edit.after(declarators[-1], "").end, ", ".join(kept)
            )
        else:
            yield draft.removal(declaration)
        for d in again:
            if d.initializer and draft.directions.get(d.name.valueText) == "output":
                drive = "initial" if d.name.valueText in draft.procedural else "assign"
                yield draft.appended(f"{drive} {d.name.valueText} = {spelled(d.initializer.expr)};")


def _procedural_assigns(draft: Draft, _plan: Plan) -> Iterator[Edit]:
    for statement in find(draft.module, SyntaxKind.ProceduralAssignStatement):
        yield Edit.replacing(statement, f"{draft.quote(statement.expr)};")


def _nets(draft: Draft, _plan: Plan) -> Iterator[Edit]:
    for declaration in draft.declarations:
        declarators = draft.declarators(declaration)
        assigned = draft.procedural & {d.name.valueText for d in declarators}
        if declaration.kind == SyntaxKind.NetDeclaration and assigned:
            if not any(d.initializer for d in declarators):
                yield Edit.replacing(declaration.netType, "logic")
        elif declaration.kind == SyntaxKind.DataDeclaration and len(declarators) == 1 and not assigned:
            # `logic y = a & b;` is an initial value, where a wire was meant.
            [d], kind = declarators, declaration.type
            if d.initializer and hasattr(kind, "keyword") and draft.ranges.keys() & _read(d.initializer):
                yield Edit.replacing(kind.keyword, "wire")
    header = None
    for port in draft.ports:
        header = port.header if spelled(port.header) else header
        name = port.declarator.name.valueText
        if header is None:
            continue
        if draft.directions[name] == "input" and header.dataType.kind == SyntaxKind.RegType:
            yield Edit.replacing(header.dataType.keyword, "wire")
        elif draft.directions[name] == "output" and name in draft.procedural:
            if header.kind == SyntaxKind.NetPortHeader:
                yield Edit.replacing(header.netType, "logic")
            elif header.dataType.kind == SyntaxKind.ImplicitType:
                yield Edit.replacing(header.direction, "output logic")


def _read(node: Node) -> set[str]:
    return {name.valueText for name in names(node)}


def _misspelled(draft: Draft, _plan: Plan) -> Iterator[Edit]:
    """An undeclared name, where just one declared differs only in case or in its mark of direction."""

    def stem(name: str) -> str:
        return re.sub(r"^[io]_|_[io]$", "", name.lower())

    for name in names(draft.module):
        alike = [known for known in draft.declared if stem(known) == stem(name.valueText)]
        if len(alike) == 1 and name.valueText not in draft.declared:
            yield Edit.replacing(name, alike[0])


def _clockless(draft: Draft, _plan: Plan) -> Iterator[Edit]:
    for process in draft.processes:
        if (events := _edges(process)) and not any(_read(event) & draft.declared for event in events):
            start, end = Edit.before(process.keyword, ""), Edit.after(process.statement.timingControl, "")
            yield Edit(start.start, end.end, "always_comb")
            for assignment in find(process, SyntaxKind.NonblockingAssignmentExpression):
                yield Edit.replacing(assignment.operatorToken, "=")


def _undeclared(draft: Draft, _plan: Plan) -> Iterator[Edit]:
    lacking: dict[str, str] = {}
    for assignment in find(draft.module, *ASSIGNMENTS):
        for name in targets(assignment.left):
            if name not in draft.declared and not lacking.get(name):
                lacking[name] = _type_from(assignment, draft)
    for name, kind in lacking.items():
        yield Edit.after(draft.module.header, f"\n  {kind or 'logic [31:0]'} {name};")


def _type_from(assignment: Node, draft: Draft) -> str:
    """Nothing, where this assignment does not show it."""
    value = assignment.right
    if assignment.parent.kind == SyntaxKind.ForLoopStatement:
        return "integer"
    if assignment.left.kind != SyntaxKind.IdentifierName:
        return ""
    if value.kind.name.startswith(_BOOLEAN):
        return "logic"
    if value.kind == SyntaxKind.IntegerVectorExpression and value.size:
        width = int(value.size.value)
        return f"logic [{width - 1}:0]" if width > 1 else "logic"
    sizes = {draft.ranges[name] for name in _read(value) if name in draft.ranges}
    plain = not find(value, SyntaxKind.ElementSelect, SyntaxKind.ConcatenationExpression)
    return (
        f"logic {sizes.pop()}".strip()
        if plain and len(sizes) == 1 and all(s[:1] in "[" for s in sizes)
        else ""
    )


def _needless_arrays(draft: Draft, _plan: Plan) -> Iterator[Edit]:
    """An array that is read or written as if it were one word."""
    whole = {use.identifier.valueText for use in find(draft.module, SyntaxKind.IdentifierName)}
    for declaration in draft.declarations:
        for declarator in draft.declarators(declaration):
            if (
                len(declarator.dimensions)
                and not declarator.initializer
                and declarator.name.valueText in whole
            ):
                yield Edit.replacing(declarator, declarator.name.valueText)


def _prints(draft: Draft, _plan: Plan) -> Iterator[Edit]:
    for statement in find(draft.module, SyntaxKind.ExpressionStatement):
        if statement.getFirstToken().valueText in _PRINTS:
            yield draft.removal(statement)


def _second_drivers(draft: Draft, _plan: Plan) -> Iterator[Edit]:
    """Of an `assign` and a process, the process stays. Of two `assign`s, the first does."""
    driven = draft.procedural | {name for name, way in draft.directions.items() if way == "input"}
    for member in draft.module.members:
        if member.kind == SyntaxKind.ContinuousAssign and len(member.assignments) == 1:
            left = getattr(member.assignments[0], "left", None)
            if left is not None and left.kind == SyntaxKind.IdentifierName:
                if spelled(left) in driven:
                    yield draft.removal(member)
                driven.add(spelled(left))


def _idle_outputs(draft: Draft, _plan: Plan) -> Iterator[Edit]:
    """An output that the body never names, where just one register of its width could be meant."""
    named = {token.valueText for member in draft.module.members for token in tokens(member)}
    idle = [name for name, way in draft.directions.items() if way == "output" and name not in named]
    for output in idle:
        registers = draft.procedural - draft.directions.keys()
        size = draft.ranges.get(output)
        alike = [name for name in (*idle, *registers) if draft.ranges.get(name) == size]
        if size is not None and len(alike) == 2 and alike[1] in registers:
            yield draft.appended(f"assign {output} = {alike[1]};")


def _start_values(draft: Draft, plan: Plan) -> Iterator[Edit]:
    """In a module with no reset, for registers whose every new value is made from an old one."""
    declarators = [d for declaration in draft.declarations for d in draft.declarators(declaration)]
    started = "initial" in draft.code or any(
        d.initializer for d in declarators if d.name.valueText in draft.procedural
    )
    if started or plan.clocking.reset or any(map(named_like_reset, draft.directions)):
        return
    steps = list(filter(is_clocked, statements(draft)))
    registers = {name for step in steps for name in targets(step.left)} & draft.ranges.keys()
    for step in steps:
        shifts = step.right.kind == SyntaxKind.ConcatenationExpression  # an x leaves at the far end
        if shifts or cone(draft, _read(step.right)).isdisjoint(targets(step.left)):
            return
    yield from (draft.appended(f"initial {name} = 0;") for name in sorted(registers))
    for process in draft.processes:
        if written(process) & registers:
            yield Edit.replacing(process.keyword, "always")


def _edges(process: Node) -> list[Node]:
    if process.statement.kind != SyntaxKind.TimingControlStatement:
        return []
    return [e for e in find(process.statement.timingControl, SyntaxKind.SignalEventExpression) if e.edge]


def _clocking(draft: Draft, plan: Plan) -> Iterator[Edit]:
    said = plan.clocking
    for process in draft.processes:
        edges = {spelled(event.expr): event.edge.rawText for event in _edges(process)}
        if said.clock not in edges:
            continue
        wanted = edges | {said.clock: said.edge or edges[said.clock]}
        first = opening(process)
        test = spelled(first.predicate) if first.kind == SyntaxKind.ConditionalStatement else ""
        if said.reset and test.lstrip("!~") == said.reset:
            low = test != said.reset if said.active_low is None else said.active_low
            if low != (test != said.reset):
                yield Edit.replacing(first.predicate, "!" * low + said.reset)
            if said.asynchronous or (said.asynchronous is None and said.reset in edges):
                wanted[said.reset] = "negedge" if low else "posedge"
        if said.asynchronous is False:
            wanted.pop(said.reset or "", None)
        events = find(process.statement.timingControl, SyntaxKind.SignalEventExpression)
        if wanted != edges or len(events) != len(edges):
            listed = " or ".join(f"{edge} {name}" for name, edge in wanted.items())
            yield Edit.replacing(process.statement.timingControl, f"@({listed})")


_SYNTAX: dict[str, _Fix] = {
    "renamed a reserved word": dialect.keywords,
    "matched each begin with an end": _blocks,
    "made a statement outside any process an `assign`": _loose_assignments,
    "added a semicolon": _semicolons,
}
_COMPILING: dict[str, _Fix] = {
    "removed a second declaration": _redeclared,
    "took `assign` out of a process": _procedural_assigns,
    "corrected a name": _misspelled,
    "corrected a signal's kind, wire or logic": _nets,
    "made a process with no clock combinational": _clockless,
    "declared a signal": _undeclared,
    "made an array one word": _needless_arrays,
    "wrote an enum as constants": dialect.enums,
    "sized a bit in a concatenation": dialect.unsized_bits,
    "wrote `inside` as comparisons": dialect.insides,
    "wrote `break` as a flag": dialect.breaks,
    "dropped a qualifier of `if`": dialect.qualifiers,
    "removed a print": _prints,
    "removed a second driver": _second_drivers,
}
_CONFORMING: dict[str, _Fix] = {
    "made the clock and reset as the spec has them": _clocking,
    "drove an idle output from its register": _idle_outputs,
    "gave a start value to a register that could never leave x": _start_values,
}
