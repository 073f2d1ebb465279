"""How a Verilog testbench runs and ends, from its syntax tree, and the marks that show how a run went."""

from collections.abc import Iterator, Sequence

from pyslang.parsing import TokenKind
from pyslang.syntax import SyntaxKind

from cass_verify.safety import PRINTS, system_calls
from cass_verify.source import Edit, Node, Source, ancestors, find, spelled, tokens
from cass_verify.testbench.messages import Setting, rejects
from cass_verify.testbench.probes import mark

__all__ = ["endless", "marked", "reports", "stalled", "strict"]

_ENDS = {"$finish", "$stop", "$finish_and_return"}
_SEVERE = {"$error", "$fatal"}
_MARKED = {name for name in PRINTS if name.startswith(("$display", "$write"))} | {"$warning", "$info"}
_CONDITIONS = (
    SyntaxKind.ConditionalStatement,
    SyntaxKind.CaseStatement,
    SyntaxKind.ActionBlock,
)
_EVENTS = (SyntaxKind.EventControl, SyntaxKind.EventControlWithExpression, SyntaxKind.WaitStatement)
_LOOPS = (SyntaxKind.LoopStatement, SyntaxKind.ForLoopStatement, SyntaxKind.DoWhileStatement)
_ASSIGNMENTS = (SyntaxKind.AssignmentExpression, SyntaxKind.NonblockingAssignmentExpression)


def endless(sources: Sequence[Source]) -> bool:
    """Whether a process runs for ever, and nothing but a failure stops the simulation."""
    free_running = False
    for source in sources:
        for name, _, statement in system_calls(source.root):
            if name in _ENDS and statement and not _follows_failure(statement):
                return False
        for loop in find(source.root, SyntaxKind.AlwaysBlock, SyntaxKind.ForeverStatement):
            stops = find(loop, *_EVENTS, SyntaxKind.JumpStatement, SyntaxKind.ReturnStatement)
            free_running |= not stops and not _task_calls(loop)
    disables = (SyntaxKind.DisableStatement, SyntaxKind.DisableForkStatement)
    return free_running and not any(find(source.root, *disables) for source in sources)


def reports(sources: Sequence[Source]) -> bool:
    """Whether it ever prints or asserts anything."""
    names = {name for source in sources for name, _, _ in system_calls(source.root)}
    return bool(names & (PRINTS | _SEVERE)) or any(find(s.root, SyntaxKind.ActionBlock) for s in sources)


def marked(source: Source, label: int) -> Source:
    """A copy that says when and in what setting it prints each line, and which of its threads ended.

    It also dumps no waveform of its own, which would cost time and take the place of ours.
    """
    edits = []
    for name, _, statement in system_calls(source.root):
        if statement is None:
            continue
        if name.startswith("$dump"):
            edits.append(Edit.replacing(statement, "begin end"))
        elif name in _MARKED | _SEVERE:
            edits += _preceded(statement, mark("at", f"{_setting(statement):d} %0d", "$simtime"))
        elif name in _ENDS:
            edits += _preceded(statement, mark("ended", "timer" if _is_timer(_thread(statement)) else "own"))
    for index, thread in enumerate(find(source.root, SyntaxKind.InitialBlock)):
        waits = find(thread, *_EVENTS, SyntaxKind.DoWhileStatement) or _task_calls(thread) or _whiles(thread)
        if waits and not find(thread, SyntaxKind.ForeverStatement) and not _is_timer(thread):
            role = "main" if _ends_simulation(thread) else "side"
            begun, done = (mark(kind, f"{role} {label}.{index}") for kind in ("begun", "done"))
            edits.insert(0, Edit.before(thread.statement, f" begin {begun} "))
            edits.append(Edit.after(thread.statement, f" {done} end "))
    return source.edited(edits)


def stalled(marks: Sequence[tuple[str, str]]) -> bool:
    """Whether a run of a `marked` testbench stopped with its checks still waiting on the design.

    Such a run can end without a word: the events run out, or a silent watchdog fires.
    """
    ends = {text for kind, text in marks if kind == "ended"}
    waiting = {t for kind, t in marks if kind == "begun"} - {t for kind, t in marks if kind == "done"}
    if "own" in ends:
        return False
    return any(thread.startswith("main") for thread in waiting) if ends else bool(waiting)


def strict(source: Source) -> Source:
    """A copy in which no comparison lets an x or a z through."""
    exact = {TokenKind.ExclamationEquals: "!==", TokenKind.DoubleEquals: "==="}
    comparisons = find(source.root, SyntaxKind.InequalityExpression, SyntaxKind.EqualityExpression)
    return source.edited(Edit.replacing(c.operatorToken, exact[c.operatorToken.kind]) for c in comparisons)


def _preceded(statement: Node, text: str) -> list[Edit]:
    return [Edit.before(statement, f" begin {text} "), Edit.after(statement, " end ")]


def _thread(node: Node) -> Node | None:
    return next((above for above in ancestors(node) if above.kind == SyntaxKind.InitialBlock), None)


def _guarded(node: Node) -> bool:
    return any(above.kind in _CONDITIONS for above in ancestors(node))


def _whiles(node: Node) -> list[Node]:
    return [loop for loop in find(node, SyntaxKind.LoopStatement) if loop.repeatOrWhile.valueText == "while"]


def _task_calls(node: Node) -> list[Node]:
    callers = (SyntaxKind.InvocationExpression, SyntaxKind.IdentifierName, SyntaxKind.ScopedName)
    calls = [s.expr for s in find(node, SyntaxKind.ExpressionStatement) if s.expr.kind in callers]
    return [call for call in calls if call.getFirstToken().kind == TokenKind.Identifier]


def _is_timer(thread: Node | None) -> bool:
    """Whether an initial block does nothing but let time pass and end the simulation."""
    busy = (*_ASSIGNMENTS, *_CONDITIONS, SyntaxKind.WaitStatement)
    if thread is None or find(thread, *busy) or _task_calls(thread) or _whiles(thread):
        return False
    counted = all(event.parent.parent.kind == SyntaxKind.LoopStatement for event in find(thread, *_EVENTS))
    return counted and _ends_simulation(thread)


def _ends_simulation(thread: Node) -> bool:
    return any(name in _ENDS and not _guarded(call) for name, call, _ in system_calls(thread))


def _follows_failure(statement: Node) -> bool:
    """Whether a `$finish` stands in a branch that has just reported a failure, with no other branch."""
    block = statement.parent
    if block.kind != SyntaxKind.SequentialBlockStatement or block.parent.kind not in _CONDITIONS:
        return False
    if find(block, *_CONDITIONS):
        return False
    literals = [t.valueText for t in tokens(block) if t.kind == TokenKind.StringLiteral]
    severe = any(name in _SEVERE for name, _, _ in system_calls(block))
    return severe or any("%" not in text[:12] and rejects(text[:12], Setting.BANNER) for text in literals)


def _setting(statement: Node) -> Setting:
    if _guarded(statement):
        return Setting.GUARDED
    text = spelled(statement).lower()
    if _thread(statement) is None or "%s" in text or "%0s" in text or "?" in text:
        return Setting.PLAIN
    return Setting.BANNER if any(map(_stimulates, _later(statement))) else Setting.PLAIN


def _later(statement: Node) -> Iterator[Node]:
    """The statements that run after this one in its initial block."""
    end = statement.sourceRange.end.offset
    for block in ancestors(statement):
        if block.kind == SyntaxKind.SequentialBlockStatement:
            yield from (item for item in block.items if item.sourceRange.start.offset >= end)


def _stimulates(statement: Node) -> bool:
    names = {name for name, _, _ in system_calls(statement)}
    if names & _ENDS and not find(statement, *_LOOPS):
        return False
    timed = find(statement, SyntaxKind.TimingControlStatement, SyntaxKind.WaitStatement, *_LOOPS)
    return bool(timed or _task_calls(statement) or "$monitor" in names)
