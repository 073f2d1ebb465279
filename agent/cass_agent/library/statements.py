"""Just enough of Verilog's statements to lay out code that a template writes on one line."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

__all__ = ["Reader", "Statement", "block", "lines"]

_INDENT = "  "


@dataclass(frozen=True)
class Statement:
    kind: str
    """`simple`, `block`, `if`, `case`, or `headed` for a loop, a process or an arm of a case."""
    text: str = ""
    parts: tuple["Statement", ...] = ()

    def simple(self) -> Iterator[str]:
        if self.kind == "simple":
            yield self.text
        for part in self.parts:
            yield from part.simple()

    def rewritten(self, change: Callable[[str], str]) -> "Statement":
        text = change(self.text) if self.kind == "simple" else self.text
        return replace(self, text=text, parts=tuple(part.rewritten(change) for part in self.parts))


def block(*statements: Statement) -> Statement:
    flat = tuple(inner for s in statements for inner in (s.parts if s.kind == "block" else (s,)))
    return flat[0] if len(flat) == 1 else Statement("block", parts=flat)


class Reader:
    def __init__(self, text: str) -> None:
        self.rest = " ".join(text.split())

    def take(self, pattern: str) -> str:
        match = re.match(pattern, self.rest)
        if not match:
            return ""
        self.rest = self.rest[match.end() :].lstrip()
        return match[0]

    def through(self, end: str) -> str:
        """The text up to and including the first `end` outside brackets."""
        depth = 0
        for index, letter in enumerate(self.rest):
            depth += (letter in "([{") - (letter in ")]}")
            if letter == end and not depth:
                text, self.rest = self.rest[: index + 1], self.rest[index + 1 :].lstrip()
                return text
        raise ValueError(f"{self.rest[:60]!r} lacks its {end!r}; add it")

    def statement(self) -> Statement:
        parts = []
        if self.take(r"begin\b"):
            while not self.take(r"end\b"):
                parts.append(self.statement())
            return block(*parts)
        if self.take(r"if\b"):
            condition, taken = self.through(")"), self.statement()
            return Statement("if", condition, (taken, self.statement()) if self.take(r"else\b") else (taken,))
        if keyword := self.take(r"casez?\b"):
            head = f"{keyword} {self.through(')')}"
            while not self.take(r"endcase\b"):
                parts.append(Statement("headed", self.through(":"), (self.statement(),)))
            return Statement("case", head, tuple(parts))
        if self.take(r"for\b"):
            return Statement("headed", f"for {self.through(')')}", (self.statement(),))
        return Statement("simple", self.through(";"))


def lines(statement: Statement) -> list[str]:
    match statement.kind:
        case "simple":
            return [statement.text]
        case "block":
            return [line for part in statement.parts for line in lines(part)]
        case "case":
            return [statement.text, *_indented(Statement("block", parts=statement.parts)), "endcase"]
        case "headed":
            (body,) = statement.parts
            if body.kind == "simple":
                return [f"{statement.text} {body.text}"]
            if body.kind == "if" and statement.text.endswith(":") and len(inner := lines(body)) == 1:
                return [f"{statement.text} {inner[0]}"]
            return [f"{statement.text} begin", *_indented(body), "end"]
    return _chain(statement)


def _indented(statement: Statement) -> list[str]:
    return [_INDENT + line for line in lines(statement)]


def _chain(statement: Statement) -> list[str]:
    arms = [(f"if {statement.text}", statement.parts[0])]
    while len(statement.parts) == 2 and statement.parts[1].kind == "if":
        statement = statement.parts[1]
        arms.append((f"else if {statement.text}", statement.parts[0]))
    arms += [("else", otherwise) for otherwise in statement.parts[1:]]
    if all(body.kind == "simple" for _, body in arms):
        return [f"{head} {body.text}" for head, body in arms]
    text = []
    for index, (head, body) in enumerate(arms):
        text += [f"{'end ' * bool(index)}{head} begin", *_indented(body)]
    return [*text, "end"]
