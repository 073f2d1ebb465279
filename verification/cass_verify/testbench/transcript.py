"""Finding the first line at which a testbench's output rejects the design."""

import re
from collections.abc import Collection, Iterable, Iterator

from cass_verify.settings import Settings
from cass_verify.testbench.messages import Setting, may_reject, rejects
from cass_verify.testbench.trial import Line

__all__ = ["first_rejection"]

_COUNT = re.compile(r"\b(fail(ed|s|ures)?|errors|mismatches)\b", re.IGNORECASE)
_OTHER_COUNT = re.compile(r"\b(total|pass(ed|es)?|tests|checks|run)\b", re.IGNORECASE)
_COLOUR = re.compile(r"\x1b ?\[[0-9;]*[A-Za-z]")
_RULE = re.compile(r"[-=+|\s]*")


def first_rejection(lines: Iterable[Line], settings: Settings, signals: Collection[str]) -> Line | None:
    plain = (
        line._replace(text=_COLOUR.sub("", line.text)) if "\x1b" in line.text else line for line in lines
    )
    if not settings.pass_pattern and not settings.fail_pattern:
        suspects = (line for line in _relabelled(plain) if line.severe or may_reject(line.text))
        return next((s for s in suspects if s.severe or rejects(s.text, s.setting, signals)), None)
    passed = not settings.pass_pattern
    for line in plain:
        if settings.fail_pattern and re.search(settings.fail_pattern, line.text):
            return line
        passed = passed or re.search(settings.pass_pattern or "", line.text) is not None
    return None if passed else Line(f"it printed nothing that matches {settings.pass_pattern!r}")


def _relabelled(lines: Iterable[Line]) -> Iterator[Line]:
    """The lines, with a table's heading or a label that ends its line put beside each number below it."""
    heading: Line | None = None
    used = False
    for line in lines:
        if heading and not line.severe:
            if _RULE.fullmatch(line.text):
                continue
            labels, values = _cells(heading.text), _cells(line.text)
            if len(labels) == len(values) and any(value.isdigit() for value in values):
                pairs = (
                    f"{label.rstrip(':=')}: {value}" for label, value in zip(labels, values, strict=True)
                )
                yield line._replace(text=", ".join(pairs), setting=Setting.PLAIN)
                used = True
                continue
        if heading and not used:
            yield heading
        heading, used = (line, False) if _is_heading(line) else (None, False)
        if heading is None:
            yield line
    if heading and not used:
        yield heading


def _is_heading(line: Line) -> bool:
    text = line.text
    if (
        line.severe
        or len(text) > 200
        or not may_reject(text)
        or re.search(r"\d", text)
        or not _COUNT.search(text)
    ):
        return False
    return text.endswith((":", "=")) or _OTHER_COUNT.search(text) is not None


def _cells(text: str) -> list[str]:
    if text.endswith((":", "=")):
        return [text]
    return [
        cell.strip() for cell in re.split(r"\|" if "|" in text else r"\s+", text.strip("| ")) if cell.strip()
    ]
