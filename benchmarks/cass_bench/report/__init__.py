"""A run's reports: JSON for scripts, Markdown to paste, and one HTML page to explore."""

import json
from collections.abc import Sequence
from typing import Any

from cass_bench.benchmark import Benchmark, Problem
from cass_bench.journal import Journal, replace_file
from cass_bench.report.pages import html, markdown
from cass_bench.report.summary import summarise
from cass_bench.report.tables import Table, tables, title

__all__ = ["Table", "tables", "title", "write_reports"]


def write_reports(benchmark: Benchmark, problems: Sequence[Problem], journal: Journal) -> dict[str, Any]:
    """Write all three into the run's folder. Returns the JSON."""
    summary = summarise(benchmark, problems, journal)
    replace_file(journal.folder / "report.json", json.dumps(summary, indent=1) + "\n")
    replace_file(journal.folder / "report.md", markdown(summary))
    replace_file(journal.folder / "report.html", html(summary, problems, journal.entries))
    return summary
