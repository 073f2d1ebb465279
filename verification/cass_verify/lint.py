"""Whether a design compiles alone. Icarus has the last word; pyslang says why, and whose fault it is."""

import re
from collections.abc import Iterator

from cass_verify.design import Design
from cass_verify.diagnostics import Diagnostic, icarus_errors, slang_diagnostics
from cass_verify.settings import Settings
from cass_verify.simulator import staged
from cass_verify.verdict import CannotJudge, Check

__all__ = ["MAX_WARNINGS", "lint", "plausible"]

MAX_WARNINGS = 20

_ONE_DRIVER = "drive it from one always block or one assign"
_DECLARE_ONCE = "declare it once; a port in the header is already declared"
_FIXES = {
    "AssignToNet": "declare it as logic, or drive it with assign",
    "ConstEvalNonConstVariable": "use a constant, or an indexed part-select such as [i +: 4]",
    "DuplicateDefinition": "define it once",
    "InputPortAssign": "do not assign to an input",
    "InputPortCoercion": "do not drive an input",
    "MixedVarAssigns": _ONE_DRIVER,
    "MultipleAlwaysAssigns": _ONE_DRIVER,
    "MultipleContAssigns": _ONE_DRIVER,
    "NoImplicitConversion": "add a cast",
    "Redefinition": _DECLARE_ONCE,
    "RedefinitionDifferentType": _DECLARE_ONCE,
    "TypoIdentifier": "declare it, or correct the name",
    "UndeclaredIdentifier": "declare it, or correct the name",
    "UnknownModule": "define it, or add its file",
    "UnknownPackage": "define it, or add its file",
    "UnknownClassOrPackage": "define it, or add its file",
}
# Legal, yet nearly always a slip.
_WARNINGS = {
    "CaseDup": "remove one of the two",
    "ConstantConversion": "widen the target or correct the constant",
    "IndexOOB": "keep the index inside the declared range",
    "RangeOOB": "keep the range inside the declared one",
    "VectorLiteralOverflow": "widen the literal",
}
# An input that the design drives would change what the testbench compares it with.
_FORBIDDEN = ("InputPortAssign", "InputPortCoercion")


def plausible(design: Design) -> bool:
    """Whether pyslang alone finds nothing for which `lint` would fail it."""
    if any(source.syntax_errors for source in design.sources):
        return False
    return not any(found.is_error or found.code in _FORBIDDEN for found in slang_diagnostics(design))


def lint(design: Design, settings: Settings) -> Check:
    """Raises `CannotJudge` for the user's valid code that Icarus does not support."""
    with staged(design.sources, settings) as simulation:
        outcome = simulation.compile(design.top, options=["-t", "null"])
    if outcome.code in (126, 127) and not re.search(r":\d+: \w*\s?error", outcome.output):
        raise CannotJudge(f"Icarus does not run: {icarus_errors(outcome)[0]}; see `cassrtl doctor`")
    found = slang_diagnostics(design)
    syntax = [f"{error}; correct the syntax" for source in design.sources for error in source.syntax_errors]
    if outcome.ok:
        errors = [_advised(d) for d in found if d.code in _FORBIDDEN and _in_top(design, d)]
        if not errors:
            return Check(
                "lint", "pass", warnings=tuple(dict.fromkeys([*syntax, *_warnings(found)]))[:MAX_WARNINGS]
            )
    else:
        refusals = icarus_errors(outcome)
        places = {refusal.where for refusal in refusals}
        invalid = sorted((d for d in found if d.is_error), key=lambda d: d.where not in places)
        errors = syntax or [_advised(d) for d in invalid]
        if not errors:
            lacking = (
                f"{refusals[0]}; this is valid code that Icarus does not support, so write it more plainly"
            )
            if design.trusted:
                raise CannotJudge(lacking)
            errors = [lacking]
    return Check(
        "lint", "fail", errors[0], progress=1 / (1 + len(errors)), log="\n".join([*errors, outcome.output])
    )


def _in_top(design: Design, diagnostic: Diagnostic) -> bool:
    return any(f"'{port.name}'" in diagnostic.text for port in design.interface.inputs)


def _advised(diagnostic: Diagnostic) -> str:
    return f"{diagnostic}; {(_FIXES | _WARNINGS).get(diagnostic.code, 'correct that line')}"


def _warnings(found: list[Diagnostic]) -> Iterator[str]:
    return (_advised(d) for d in found if d.code in _WARNINGS or (d.is_error and d.code in _FIXES))
