"""Closing the blocks that a model left open, and dropping the `end`s that close nothing."""

from collections.abc import Iterator

from pyslang import BumpAllocator, Diagnostics, SourceManager
from pyslang.parsing import Lexer, TokenKind

from cass_verify.source import Edit

__all__ = ["balancing"]

_CLOSERS = {"begin": "end", "case": "endcase", "casez": "endcase", "casex": "endcase"}
_ITEMS = ("always", "always_ff", "always_comb", "always_latch", "initial", "endmodule")


def balancing(code: str) -> Iterator[Edit]:
    """It reads the tokens, since the parser's own recovery skips whole statements."""
    manager, memory, diagnostics = SourceManager(), BumpAllocator(), Diagnostics()
    lexer = Lexer(manager.assignText(code), memory, diagnostics, manager)
    unclosed: list[tuple[str, int]] = []  # each closer, and how far its opener's line is indented
    last_end = indent = line = 0
    while (token := lexer.lex()).kind != TokenKind.EndOfFile:
        word, span = token.rawText, Edit.replacing(token, "")
        if (number := manager.getLineNumber(token.location)) != line:
            line, indent = number, manager.getColumnNumber(token.location) - 1
        if word in _CLOSERS.values() and word not in dict(unclosed):
            yield Edit(last_end, span.end, "")
        elif word in (*_CLOSERS.values(), *_ITEMS) or (
            word == "assign" and unclosed and indent <= unclosed[0][1]
        ):
            while unclosed and (closer := unclosed.pop())[0] != word:
                yield Edit(last_end, last_end, f"\n{' ' * closer[1]}{closer[0]}")
        elif word in _CLOSERS:
            unclosed.append((_CLOSERS[word], indent))
        last_end = span.end
