"""Marks put into a Verilog testbench, and what they show of a run."""

import re
from collections import Counter
from collections.abc import Iterator

from pyslang.parsing import TokenKind
from pyslang.syntax import SyntaxKind

from cass_verify.safety import ASSERTIONS, PRINTS, system_calls
from cass_verify.source import Edit, Node, Source, find
from cass_verify.testbench import flow
from cass_verify.testbench.messages import Setting, error_count, may_reject
from cass_verify.testbench.probes import MARK, mark
from cass_verify.testbench.trial import Line

__all__ = ["lines", "marked", "stalled", "strict"]

_TIMED = {name for name in PRINTS if name.startswith(("$display", "$write"))} | {"$warning", "$info"}
_SEVERE = re.compile(r"(ERROR|FATAL): .*:\d+: .*")
_SIMULATOR_NOTE = re.compile(
    r"VCD (info|warning)|\s+Time: \d+ +Scope: |.*:\d+: \$(finish|stop) called at"
    r"|WARNING: .*:\d+: (\$|value is)"
)


def marked(source: Source, label: int) -> Source:
    """A copy that says when and in what setting it prints each line, and where its threads got to.

    It dumps no waveform of its own, which would cost time and take the place of ours.
    """
    # Each is a statement, what goes before it and what goes after.
    wraps: list[tuple[Node, str, str]] = []
    for index, thread in enumerate(flow.waiting_threads(source)):
        name = f"{'main' if flow.ends_simulation(thread) else 'side'} {label}.{index}"
        wraps.append((thread.statement, mark("begun", name), mark("done", name)))
    for module in source.modules.values():
        for statement in flow.handshakes(module):
            name = f"{label}.{len(wraps)}"
            wraps.append((statement, mark("waits", f"{name} %0d", "$simtime"), mark("woke", name)))
    for assertion in find(source.root, *ASSERTIONS):
        if otherwise := assertion.action.elseClause:
            where = re.sub(r'[<>"%\\]', "_", source.where(assertion))
            wraps.append((otherwise.clause, mark("failed", f"%0d {where}", "$simtime"), ""))
    wraps += [
        (statement, mark("counted", "%0d", "$simtime"), "") for statement in flow.error_counting(source)
    ]
    edits = []
    for name, call, statement in system_calls(source.root):
        if statement is None:
            continue
        stamp = mark("at", f"{flow.setting(statement):d} %0d", "$simtime")
        if name.startswith("$dump"):
            edits.append(Edit.replacing(statement, " begin end "))
        elif name in _TIMED | flow.SEVERE:
            wraps.append((statement, stamp, ""))
        elif name in ("$fdisplay", "$fwrite") and any(map(may_reject, flow.literals(call))):
            wraps.append((statement, stamp, _echo(source, call)))
        elif name in flow.ENDS:
            ended = mark("ended", "timer" if flow.is_timer(flow.thread_of(call)) else "own")
            wraps.append((statement, f"{ended} $display;", ""))  # Icarus's own note must begin a line
    # Where wraps meet, the inner ones close first and the outer ones open first.
    wraps.sort(key=lambda wrap: (wrap[0].sourceRange.start.offset, -wrap[0].sourceRange.end.offset))
    edits += [Edit.after(node, f" {after} end ") for node, _, after in reversed(wraps)]
    edits += [Edit.before(node, f" begin {before} ") for node, before, _ in wraps]
    return source.edited(edits)


def _echo(source: Source, call: Node) -> str:
    """A statement that repeats on the console what `call` writes to a log file."""
    file, *rest = (source.quote(a) for a in call.arguments.parameters if hasattr(a, "sourceRange"))
    elsewhere = " && ".join(f"({file}) !== {console}" for console in ("1", "32'h80000001", "32'h80000002"))
    return f"if ({elsewhere}) $display({', '.join(rest)});"


def strict(source: Source) -> Source:
    """A copy in which no comparison lets an x or a z through."""
    exact = {TokenKind.ExclamationEquals: "!==", TokenKind.DoubleEquals: "==="}
    comparisons = find(source.root, SyntaxKind.InequalityExpression, SyntaxKind.EqualityExpression)
    return source.edited(Edit.replacing(c.operatorToken, exact[c.operatorToken.kind]) for c in comparisons)


def lines(output: str, tick_ns: float) -> Iterator[Line]:
    """What a `marked` testbench printed. A count of errors is dated at the first of them."""
    first_error = None
    for raw in output.split("\n"):
        marks = MARK.findall(raw)
        text = MARK.sub(" ", raw).strip()
        stamps = [detail.split() for kind, detail in marks if kind == "at"]
        time = int(stamps[-1][1]) * tick_ns if stamps else None
        if first_error is None:
            first_error = next((int(detail) * tick_ns for kind, detail in marks if kind == "counted"), None)
        if (
            first_error is not None
            and may_reject(text)
            and (error_count(text)[0] or not re.search(r"\d", text))
        ):
            time = first_error
        if severe := _SEVERE.search(text):
            yield Line(severe[0], time_ns=time, severe=True)
        elif failed := next((detail.split(" ", 1) for kind, detail in marks if kind == "failed"), None):
            yield Line(
                f"the assertion at {failed[1]} failed. {text}", time_ns=int(failed[0]) * tick_ns, severe=True
            )
        elif not _SIMULATOR_NOTE.match(raw) and not _SIMULATOR_NOTE.match(text):
            yield Line(text, Setting(max((int(stamp[0]) for stamp in stamps), default=Setting.PLAIN)), time)


def stalled(output: str, end: int) -> bool:
    """Whether a run that ended at tick `end` had its checks still waiting on the design.

    Such a run can end without a word: the events run out, or a silent watchdog fires.
    """
    unfinished: Counter[str] = Counter()
    since: dict[str, int] = {}
    ends = set()
    for kind, detail in MARK.findall(output):
        if kind in ("begun", "done"):
            unfinished[detail] += 1 if kind == "begun" else -1
        elif kind == "waits":
            since[detail.split()[0]] = int(detail.split()[1])
        elif kind == "woke":
            since.pop(detail, None)
        elif kind == "ended":
            ends.add(detail)
    if any(start < end / 2 for start in since.values()):
        return True
    return "own" not in ends and any(not ends or thread.startswith("main") for thread in +unfinished)
