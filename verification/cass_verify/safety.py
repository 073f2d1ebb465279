"""What a design may not do: end the simulation, run commands, write files or reach outside itself."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from pyslang.parsing import TokenKind
from pyslang.syntax import SyntaxKind

from cass_verify.design import Design
from cass_verify.source import Edit, Node, Source, find, spelled

__all__ = ["ASSERTIONS", "PRINTS", "muted", "system_calls", "unsafe"]

_RADIX = ("", "b", "h", "o")
PRINTS = {f"${task}{radix}" for task in ("display", "write", "strobe", "monitor") for radix in _RADIX}
_MESSAGES = PRINTS | {"$error", "$warning", "$info", "$printtimescale"}
_READS = {"$readmemh", "$readmemb"}
# A list of what is harmless, so that a task nobody thought of is refused.
_PURE = {
    f"${name}"
    for name in """
    signed unsigned clog2 bits size left right low high increment dimensions unpacked_dimensions typename
    isunknown onehot onehot0 countones countbits cast unit time stime realtime random urandom urandom_range
    itor rtoi bitstoreal realtobits bitstoshortreal shortrealtobits sformat sformatf swrite sscanf
    ln log10 exp sqrt pow floor ceil abs min max sin cos tan asin acos atan atan2 hypot sinh cosh tanh
    asinh acosh atanh past rose fell stable changed sampled
    setup hold setuphold recovery removal recrem skew timeskew fullskew period width nochange
    """.split()  # noqa: SIM905
}
_HARM = dict.fromkeys(("$finish", "$stop", "$fatal", "$exit", "$finish_and_return"), "ends the simulation")
_HARM |= {"$system": "runs a command"}
_CONSTRUCTS = {
    SyntaxKind.BindDirective: "bind reaches outside the design",
    SyntaxKind.DPIImport: "a DPI import runs foreign code",
    SyntaxKind.ProceduralForceStatement: "force can override the testbench's signals",
    SyntaxKind.ProgramDeclaration: "a program block ends the simulation",
}
ASSERTIONS = (SyntaxKind.ImmediateAssertStatement, SyntaxKind.ImmediateAssumeStatement)


def system_calls(root: Node) -> Iterator[tuple[str, Node, Node | None]]:
    """Each use of a system task or function: its name, its node, and the statement, if it is one."""
    for node in find(root, SyntaxKind.SystemName):
        call = node.parent if node.parent.kind == SyntaxKind.InvocationExpression else node
        statement = call.parent if call.parent.kind == SyntaxKind.ExpressionStatement else None
        yield node.systemIdentifier.valueText, call, statement


def unsafe(design: Design, foreign: Collection[str] = ()) -> list[str]:
    """One line for each breach. `foreign` names the modules of the testbench and the reference."""
    shared = {
        name
        for source in design.sources
        for member in source.root.members
        if member.kind != SyntaxKind.ModuleDeclaration
        for name in _declared(member)
    }
    foreign = set(foreign) - design.module_names
    breaches = []
    for source in design.sources:
        trusted = design.trusted or source is not design.home
        found = [*_forbidden_calls(source, trusted), *_outside_names(source, shared, foreign)]
        found += [(node, _CONSTRUCTS[node.kind]) for node in find(source.root, *_CONSTRUCTS)]
        breaches += [f"{source.where(node)}: {what}; remove it from the design" for node, what in found]
    return breaches


def muted(design: Design) -> Design:
    """A copy that prints nothing, since what a design prints is never evidence."""

    def mute(source: Source) -> Source:
        silenced = [s for name, _, s in system_calls(source.root) if name in _MESSAGES and s]
        silenced += find(source.root, *ASSERTIONS)
        return source.edited(Edit.replacing(statement, " begin end ") for statement in silenced)

    return replace(design, sources=tuple(map(mute, design.sources)))


def _forbidden_calls(source: Source, trusted: bool) -> Iterator[tuple[Node, str]]:
    allowed = _PURE | _MESSAGES | _READS if trusted else _PURE
    for name, call, _ in system_calls(source.root):
        if name in _HARM:
            yield call, f"{name} {_HARM[name]}"
        elif name in _MESSAGES | _READS and not trusted:
            yield call, f"{name} is not allowed in a model's code"
        elif name not in allowed:
            yield call, f"{name} can act on files or on the simulation"
    if source.syntax_errors:
        # What the parser skipped is not in the tree, yet Icarus might accept it.
        parsed = find(source.root, SyntaxKind.SystemName, SyntaxKind.ElabSystemTask)
        if source.text.count("$") > len(parsed):
            yield source.root, "a system task stands in code that cannot be parsed"


def _declared(scope: Node) -> set[str]:
    named = find(
        scope,
        SyntaxKind.Declarator,
        SyntaxKind.InstanceName,
        SyntaxKind.NamedBlockClause,
        SyntaxKind.NamedLabel,
    )
    names = {node.name.valueText for node in named}
    return names | {spelled(node.name) for node in find(scope, SyntaxKind.FunctionPrototype)}


def _outside_names(source: Source, shared: set[str], foreign: set[str]) -> Iterator[tuple[Node, str]]:
    for member in source.root.members:
        for instance in find(member, SyntaxKind.HierarchyInstantiation):
            if instance.type.valueText in foreign:
                yield instance, f"{instance.type.valueText} belongs to the testbench or the reference"
        paths = [n for n in find(member, SyntaxKind.ScopedName) if n.separator.kind == TokenKind.Dot]
        # Icarus looks for an unknown task or function in the modules above. Compiling the design alone
        # finds that, but not in a generate branch that only the testbench's parameters select.
        branches = find(member, SyntaxKind.IfGenerate, SyntaxKind.CaseGenerate, SyntaxKind.LoopGenerate)
        calls = [c.left for branch in branches for c in find(branch, SyntaxKind.InvocationExpression)]
        calls += [s.expr for branch in branches for s in find(branch, SyntaxKind.ExpressionStatement)]
        paths += [name for name in calls if name.kind == SyntaxKind.IdentifierName]
        if not paths:
            continue
        known = shared | _declared(member)
        known |= {name for name, module in source.modules.items() if module is member}
        for path in paths:
            inner = path.parent.kind == SyntaxKind.ScopedName
            in_package = any(n.separator.kind != TokenKind.Dot for n in find(path, SyntaxKind.ScopedName))
            if not inner and not in_package and path.getFirstToken().valueText not in known:
                yield path, f"{spelled(path)} names something outside the design"
