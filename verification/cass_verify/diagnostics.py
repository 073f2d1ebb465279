"""Errors from Icarus and from pyslang, in one form."""

import re
from dataclasses import dataclass
from typing import Any

from pyslang import DiagnosticEngine
from pyslang.analysis import AnalysisManager

from cass_verify.design import Design
from cass_verify.sandbox import Outcome

__all__ = ["Diagnostic", "first_error", "icarus_errors", "slang_diagnostics", "slang_errors"]

_ICARUS_LINE = re.compile(r"^(?P<where>\S.*?:\d+): (?!warning| +:)(?:error: )?(?P<text>.+)", re.MULTILINE)
# The language forbids these, though pyslang only warns of them.
_INVALID = {
    "DuplicateDefinition",
    "InputPortAssign",
    "MixedVarAssigns",
    "MultipleAlwaysAssigns",
    "MultipleContAssigns",
    "Redefinition",
    "RedefinitionDifferentType",
}


@dataclass(frozen=True)
class Diagnostic:
    where: str
    """`file:line`, or empty."""
    text: str
    code: str = ""
    """pyslang's name for the kind."""
    is_error: bool = True

    def __str__(self) -> str:
        return f"{self.where}: {self.text}" if self.where else self.text


def icarus_errors(outcome: Outcome) -> list[Diagnostic]:
    if outcome.ok:
        return []
    if outcome.exceeded:
        return [Diagnostic("", f"compiling it passes the limit on {outcome.exceeded}")]
    # Icarus also says "sorry" of things that it goes on to handle.
    errors = [Diagnostic(m["where"], m["text"].rstrip(".")) for m in _ICARUS_LINE.finditer(outcome.output)]
    errors = [error for error in errors if "all bits will be included" not in error.text]
    return errors or [Diagnostic("", (outcome.output.strip().splitlines() or ["Icarus crashed"])[0])]


def first_error(outcome: Outcome) -> str:
    return str(icarus_errors(outcome)[0])


def slang_diagnostics(design: Design) -> list[Diagnostic]:
    elaboration = design.elaboration
    found: list[Any] = list(elaboration.compilation.getAllDiagnostics())
    if not any(diagnostic.isError() for diagnostic in found):
        analysis = AnalysisManager()
        analysis.analyze(elaboration.compilation)
        found += analysis.getDiagnostics()
    engine = DiagnosticEngine(elaboration.manager)
    return [
        Diagnostic(
            elaboration.where(item.location) if elaboration.source(item.location) else "",
            engine.formatMessage(item),
            code,
            item.isError() or code in _INVALID,
        )
        for item in found
        for code in [str(item.code).removeprefix("DiagCode(").removesuffix(")")]
    ]


def slang_errors(design: Design) -> list[Diagnostic]:
    return [diagnostic for diagnostic in slang_diagnostics(design) if diagnostic.is_error]
