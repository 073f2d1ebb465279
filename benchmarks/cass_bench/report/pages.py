"""The Markdown and HTML reports. What a model, a tool or a task's author wrote stays text in both."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import jinja2

from cass_bench.benchmark import Problem
from cass_bench.journal import Entry
from cass_bench.report.tables import tables, title

__all__ = ["html", "markdown"]

# An underscore inside a word is no markup, and ids are full of them.
_MARKUP = re.compile(r"[\\`*\[\]<>|&~$]|\b_|_\b")
_LONGEST_TEXT = 8000


def markdown(summary: Mapping[str, Any]) -> str:
    blocks = [f"# {_plain(title(summary))}"]
    for table in tables(summary):
        rows = [table.headings, ["---"] * len(table.headings), *table.rows]
        blocks += [f"## {table.title}", "\n".join(map(_row, rows)), _plain(table.note)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def html(
    summary: Mapping[str, Any], problems: Sequence[Problem], entries: Mapping[tuple[str, str], Entry]
) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("cass_bench.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["shortened"] = _shortened
    results = [method["results"] for method in summary["methods"].values()]
    failing = {name for each in results for name, passed in each.items() if not all(passed)}
    return environment.get_template("report.html").render(
        summary, title=title(summary), tables=tables(summary), rows=problems, entries=entries, failing=failing
    )


def _plain(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


def _row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(map(_plain, cells))} |"


def _shortened(text: str) -> str:
    if len(text) <= _LONGEST_TEXT:
        return text.strip("\n")
    return f"{text[: _LONGEST_TEXT // 2]}\n[the middle is in results.jsonl]\n{text[-_LONGEST_TEXT // 2 :]}"
