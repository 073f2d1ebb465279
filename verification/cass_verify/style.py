"""Warnings on always blocks that simulate unlike the hardware they describe, found with pyverilog.

pyverilog reads only Verilog-2005. A file that it cannot parse is passed over, and never failed.
"""

import functools
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cass_verify.design import Design
from cass_verify.lint import MAX_WARNINGS
from cass_verify.settings import Settings
from cass_verify.source import Source
from cass_verify.verdict import Check

__all__ = ["style"]

_MAX_CHARACTERS = 200_000  # it parses in Python, at about this many a second
_one_at_a_time = threading.Lock()


def style(design: Design, settings: Settings) -> Check:
    trees = [(source, _parse(source, settings.toolchain.cache)) for source in design.sources]
    if all(tree is None for _, tree in trees):
        return Check("style", "skip", "pyverilog reads only Verilog-2005 files of moderate size")
    warnings = [
        "{}:{}: {}".format(*source.origin(line), text)
        for source, tree in trees
        for module in _nodes(tree, "ModuleDef")
        for line, text in _slips(module)
    ]
    return Check("style", "pass", warnings=tuple(warnings[:MAX_WARNINGS]))


def _slips(module: Any) -> Iterator[tuple[int, str]]:
    signals = {node.name for node in _nodes(module, "Input", "Output", "Inout", "Wire", "Reg")}
    blocks = list(_nodes(module, "Always"))
    for block in blocks:
        kinds = {sense.type for sense in block.sens_list.list} if block.sens_list else set()
        blocking = _targets(block, "BlockingSubstitution") & signals
        if kinds & {"posedge", "negedge"}:
            read_elsewhere = {name for other in blocks if other is not block for name in _names(other)}
            read_elsewhere -= {
                n for o in blocks if o is not block for n in _targets(o, "BlockingSubstitution")
            }
            for name in sorted(blocking & (read_elsewhere | {n.name for n in _nodes(module, "Output")})):
                yield (
                    block.lineno,
                    f"{name} gets a blocking assignment at a clock edge, which can race; use <=",
                )
        elif kinds == {"level"}:
            written = blocking | _targets(block, "NonblockingSubstitution")
            if unlisted := sorted((_names(block.statement) & signals) - written - _names(block.sens_list)):
                yield block.lineno, f"the sensitivity list lacks {', '.join(unlisted)}; use always @*"


def _nodes(root: Any, *kinds: str) -> Iterator[Any]:
    pending = [root] if root is not None else []
    while pending:
        node = pending.pop()
        if type(node).__name__ in kinds:
            yield node
        # Under `unique case`, pyverilog leaves bare strings in its tree.
        pending += [child for child in reversed(node.children()) if hasattr(child, "children")]


def _names(root: Any) -> set[str]:
    return {node.name for node in _nodes(root, "Identifier")}


def _targets(block: Any, kind: str) -> set[str]:
    return {next(_nodes(node.left, "Identifier")).name for node in _nodes(block, kind)}


def _parse(source: Source, cache: Path) -> Any:
    if len(source.text) > _MAX_CHARACTERS:
        return None
    from pyverilog.vparser.parser import ParseError

    with _one_at_a_time:
        parser = _parser(cache)
        parser.lexer.reset_lineno()
        try:
            return parser.parse(source.text)
        except (ParseError, ValueError, TypeError, AttributeError, IndexError):  # it fails in all these ways
            return None


@functools.cache
def _parser(cache: Path) -> Any:
    """pyverilog's own constructor rebuilds its tables, which takes a second, in the working folder."""
    import pyverilog
    from ply import yacc
    from pyverilog.vparser.lexer import VerilogLexer
    from pyverilog.vparser.parser import VerilogParser

    parser = VerilogParser.__new__(VerilogParser)
    parser.lexer = VerilogLexer(error_func=parser._lexer_error_func)
    parser.lexer.build()
    parser.tokens = parser.lexer.tokens
    options = {"module": parser, "debug": False, "errorlog": yacc.NullLogger()}
    tables = cache / f"pyverilog-{pyverilog.__version__}.tables"
    if tables.exists():
        parser.parser = yacc.yacc(picklefile=str(tables), optimize=True, **options)
        return parser
    cache.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache) as folder:
        parser.parser = yacc.yacc(picklefile=f"{folder}/tables", **options)
        Path(folder, "tables").replace(tables)
    return parser
