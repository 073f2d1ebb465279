"""Taking code from an answer by VerilogEval's rule.

It is stricter than the agent's, and scores depend on that: a fence between the markers stays in the code,
and a [BEGIN] with no [DONE] gives none.
"""

from collections.abc import Sequence

__all__ = ["code_of", "fenced"]

_BEGIN, _DONE, _FENCE = "[BEGIN]", "[DONE]", "```"


def code_of(answer: str, top: str, header: str) -> str:
    """The file to compile. `header` is what the answer continues, or empty where it writes its own."""
    lines = answer.splitlines()
    if not header and any(line.lstrip().startswith(_BEGIN) for line in lines):
        return _joined(_between_markers(lines))
    opening = f"module {top}"
    first = next((line for line in lines if line.startswith((opening, "endmodule"))), "")
    whole = first.startswith(opening)
    code = _joined(
        _first_block(lines) if len(_fences(lines)) >= 2 else _bare(lines, opening if whole else "")
    )
    return code if whole or not header else f"{header}\n{code}"


def fenced(code: str) -> str:
    """An answer from which all of `code` is taken."""
    return f"{_FENCE}\n{code.rstrip()}\n{_FENCE}\n"


def _between_markers(lines: Sequence[str]) -> list[str]:
    start = next(n for n, line in enumerate(lines) if line.lstrip().startswith(_BEGIN))
    end = next((n for n in range(start + 1, len(lines)) if lines[n].rstrip().endswith(_DONE)), None)
    if end is None:
        return []
    return [lines[start].replace(_BEGIN, ""), *lines[start + 1 : end], lines[end].replace(_DONE, "")]


def _fences(lines: Sequence[str]) -> list[int]:
    return [n for n, line in enumerate(lines) if line.startswith(_FENCE)]


def _first_block(lines: Sequence[str]) -> Sequence[str]:
    start, end = _fences(lines)[:2]
    return lines[start + 1 : end]


def _bare(lines: Sequence[str], opening: str) -> list[str]:
    """From the first line that starts with `opening` to the first `endmodule`."""
    start = next((n for n, line in enumerate(lines) if line.strip().startswith(opening)), 0)
    end = next((n for n, line in enumerate(lines) if line.strip().startswith("endmodule")), len(lines))
    return [line for line in lines[start : end + 1] if not line.startswith(_FENCE)]


def _joined(lines: Sequence[str]) -> str:
    return "".join(line + "\n" for line in lines)
