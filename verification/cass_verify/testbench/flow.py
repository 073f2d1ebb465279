"""How a Verilog testbench runs and ends, read from its syntax tree."""

import re
from collections.abc import Iterator, Sequence

from pyslang.parsing import TokenKind
from pyslang.syntax import SyntaxKind

from cass_verify.design import parameter_declarators
from cass_verify.interface import Interface
from cass_verify.safety import PRINTS, system_calls
from cass_verify.source import Node, Source, ancestors, find, spelled, tokens
from cass_verify.testbench.messages import Setting, rejects

__all__ = [
    "ENDS",
    "SEVERE",
    "closing_words",
    "driven",
    "endless",
    "ends_simulation",
    "error_counting",
    "floating",
    "handshakes",
    "is_timer",
    "literals",
    "reports",
    "setting",
    "thread_of",
    "waiting_threads",
]

ENDS = {"$finish", "$stop", "$finish_and_return"}
SEVERE = {"$error", "$fatal"}
_CONDITIONS = (SyntaxKind.ConditionalStatement, SyntaxKind.CaseStatement, SyntaxKind.ActionBlock)
_EVENTS = (SyntaxKind.EventControl, SyntaxKind.EventControlWithExpression, SyntaxKind.WaitStatement)
_LOOPS = (SyntaxKind.LoopStatement, SyntaxKind.ForLoopStatement, SyntaxKind.DoWhileStatement)
_ENDLESS = (SyntaxKind.AlwaysBlock, SyntaxKind.ForeverStatement)
_ASSIGNMENTS = (SyntaxKind.AssignmentExpression, SyntaxKind.NonblockingAssignmentExpression)
_CHANGES = (*_ASSIGNMENTS, SyntaxKind.PostincrementExpression, SyntaxKind.AddAssignmentExpression)
_COUNTING = re.compile(
    r"([\w.]{0,40}(?:err|fail|mismatch|bad)[\w.]{0,40})(\+\+|\+=1|<?=\1\+1)", re.IGNORECASE
)
_APPROVAL = re.compile(r"(?!.*(\bnot?\b|n't|fail))\W*(\w+\W+){0,4}pass(ed)?(\W|\\n)*", re.IGNORECASE)


def endless(sources: Sequence[Source]) -> bool:
    """Whether a process runs for ever, and nothing but a failure stops the simulation."""
    free_running = False
    for source in sources:
        for name, _, statement in system_calls(source.root):
            if name in ENDS and statement and not _follows_failure(statement):
                return False
        for loop in find(source.root, *_ENDLESS):
            stops = find(loop, *_EVENTS, SyntaxKind.JumpStatement, SyntaxKind.ReturnStatement)
            free_running |= not stops and not _task_calls(loop)
    disables = (SyntaxKind.DisableStatement, SyntaxKind.DisableForkStatement)
    return free_running and not any(find(source.root, *disables) for source in sources)


def reports(sources: Sequence[Source]) -> bool:
    """Whether it ever prints or asserts anything."""
    names = {name for source in sources for name, _, _ in system_calls(source.root)}
    return bool(names & (PRINTS | SEVERE)) or any(find(s.root, SyntaxKind.ActionBlock) for s in sources)


def closing_words(source: Source) -> Iterator[str]:
    """What it prints once, in the thread that ends the simulation, to say that the design passed."""
    for name, call, _ in system_calls(source.root):
        thread = thread_of(call)
        if name not in PRINTS or not thread or not ends_simulation(thread) or _within(call, *_LOOPS):
            continue
        conditions = [above.predicate for above in ancestors(call) if above.kind == _CONDITIONS[0]]
        counters = {name for change in find(source.root, *_CHANGES) for name in _names(change)}
        # A message under a constant or a verbosity switch may never be printed at all.
        if all(_names(c) & counters and not re.search("verb|debug", spelled(c), re.I) for c in conditions):
            yield from filter(_APPROVAL.fullmatch, literals(call))


def waiting_threads(source: Source) -> Iterator[Node]:
    """The initial blocks that are meant to finish, and that something could hold up."""
    for thread in find(source.root, SyntaxKind.InitialBlock):
        waits = find(thread, *_EVENTS) or _task_calls(thread) or _whiles(thread)
        if waits and not find(thread, SyntaxKind.ForeverStatement) and not is_timer(thread):
            yield thread


def handshakes(module: Node) -> Iterator[Node]:
    """Where the stimulus waits for the design. A monitor may wait for ever; these may not."""
    own = driven(module) | parameter_declarators(module).keys()
    own |= {name for counter in find(module, SyntaxKind.ForVariableDeclaration) for name in _names(counter)}
    instances = find(module, SyntaxKind.HierarchicalInstance)
    by_wildcard = find(module, SyntaxKind.WildcardPortConnection)
    inputs = own if by_wildcard else own & {name for instance in instances for name in _names(instance)}
    background = find(module, *_ENDLESS, SyntaxKind.ParallelBlockStatement)
    monitors = {name for block in background for call in _task_calls(block) for name in _names(call)}
    waits = [(node, node.expr) for node in (*find(module, SyntaxKind.WaitStatement), *_whiles(module))]
    waits += [(node.parent, node) for node in find(module, *_EVENTS[:2])]
    for statement, condition in waits:
        if _within(statement, *_ENDLESS) or not _names(condition) - own:
            continue
        if statement.kind not in (SyntaxKind.TimingControlStatement, SyntaxKind.WaitStatement, *_LOOPS):
            continue
        for above in (statement, *ancestors(statement)):
            if above.kind == SyntaxKind.TaskDeclaration:
                stimulates = spelled(above.prototype.name) not in monitors
            elif above.kind == SyntaxKind.InitialBlock or (
                above.parent and above.parent.kind == SyntaxKind.ParallelBlockStatement
            ):
                stimulates = bool(driven(above) & inputs or _task_calls(above))
            else:
                continue
            if stimulates:
                yield statement
            break


def floating(module: Node, interface: Interface) -> set[str]:
    """The signals that it compares, and that neither it nor a design with this interface drives.

    `.*` leaves a missing output unconnected without a word, and so does an output declared as an input.
    """
    declarations = (SyntaxKind.NetDeclaration, SyntaxKind.DataDeclaration)
    declared = {name for m in module.members if m.kind in declarations for name in _names(m)}
    comparisons = find(module, SyntaxKind.InequalityExpression, SyntaxKind.EqualityExpression)
    names = declared & {name for comparison in comparisons for name in _names(comparison)}
    names -= driven(module) | parameter_declarators(module).keys()
    inputs = {port.name for port in interface.inputs}
    for instance in find(module, SyntaxKind.HierarchicalInstance):
        tested = instance.parent.type.valueText == interface.name
        for index, connection in enumerate(c for c in instance.connections if hasattr(c, "sourceRange")):
            if connection.kind == SyntaxKind.WildcardPortConnection:
                names -= {port.name for port in interface.ports} - inputs if tested else names
                continue
            port = getattr(connection, "name", None)
            by_place = [p.name for p in interface.ports[index : index + 1]]
            if not tested or inputs.isdisjoint([port.valueText] if port else by_place):
                names -= _names(connection)
    return names


def error_counting(source: Source) -> Iterator[Node]:
    """The statements that add to a count of errors."""
    for statement in find(source.root, SyntaxKind.ExpressionStatement):
        if _COUNTING.fullmatch(spelled(statement.expr).replace(" ", "")) and _within(statement, *_CONDITIONS):
            yield statement


def driven(node: Node) -> set[str]:
    """The names that are assigned under `node`."""
    names = {name for assignment in find(node, *_ASSIGNMENTS) for name in _names(assignment.left)}
    return names | {d.name.valueText for d in find(node, SyntaxKind.Declarator) if d.initializer}


def thread_of(node: Node) -> Node | None:
    return next((above for above in ancestors(node) if above.kind == SyntaxKind.InitialBlock), None)


def is_timer(thread: Node | None) -> bool:
    """Whether an initial block does nothing but let time pass and end the simulation."""
    busy = (*_ASSIGNMENTS, *_CONDITIONS, SyntaxKind.WaitStatement)
    if thread is None or find(thread, *busy) or _task_calls(thread) or _whiles(thread):
        return False
    counted = all(event.parent.parent.kind == SyntaxKind.LoopStatement for event in find(thread, *_EVENTS))
    return counted and ends_simulation(thread)


def ends_simulation(thread: Node) -> bool:
    return any(name in ENDS and not _within(call, *_CONDITIONS) for name, call, _ in system_calls(thread))


def setting(statement: Node) -> Setting:
    """The setting of what this statement prints."""
    if _within(statement, *_CONDITIONS):
        return Setting.GUARDED
    text = spelled(statement).lower()
    if thread_of(statement) is None or "%s" in text or "%0s" in text or "?" in text:
        return Setting.PLAIN
    return Setting.BANNER if any(map(_stimulates, _later(statement))) else Setting.PLAIN


def literals(node: Node) -> list[str]:
    return [token.rawText[1:-1] for token in tokens(node) if token.kind == TokenKind.StringLiteral]


def _names(node: Node) -> set[str]:
    return {token.valueText for token in tokens(node) if token.kind == TokenKind.Identifier}


def _within(node: Node, *kinds: Node) -> bool:
    return any(above.kind in kinds for above in ancestors(node))


def _whiles(node: Node) -> list[Node]:
    loops = find(node, SyntaxKind.LoopStatement, SyntaxKind.DoWhileStatement)
    return [loop for loop in loops if loop.getFirstToken().valueText != "repeat"]


def _task_calls(node: Node) -> list[Node]:
    callers = (SyntaxKind.InvocationExpression, SyntaxKind.IdentifierName, SyntaxKind.ScopedName)
    calls = [s.expr for s in find(node, SyntaxKind.ExpressionStatement) if s.expr.kind in callers]
    return [call for call in calls if call.getFirstToken().kind == TokenKind.Identifier]


def _follows_failure(statement: Node) -> bool:
    """Whether a `$finish` stands in a branch that has just reported a failure, with no other branch."""
    block = statement.parent
    if block.kind != SyntaxKind.SequentialBlockStatement or block.parent.kind not in _CONDITIONS:
        return False
    if find(block, *_CONDITIONS):
        return False
    severe = any(name in SEVERE for name, _, _ in system_calls(block))
    return severe or any(rejects(text.partition("%")[0], Setting.BANNER) for text in literals(block))


def _later(statement: Node) -> Iterator[Node]:
    """The statements that run after this one in its initial block."""
    end = statement.sourceRange.end.offset
    for block in ancestors(statement):
        if block.kind == SyntaxKind.SequentialBlockStatement:
            yield from (item for item in block.items if item.sourceRange.start.offset >= end)


def _stimulates(statement: Node) -> bool:
    names = {name for name, _, _ in system_calls(statement)}
    if names & ENDS and not find(statement, *_LOOPS):
        return False
    timed = find(statement, SyntaxKind.TimingControlStatement, SyntaxKind.WaitStatement, *_LOOPS)
    return bool(timed or _task_calls(statement) or "$monitor" in names)
