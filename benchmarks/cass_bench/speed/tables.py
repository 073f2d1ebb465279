"""The speed comparison as tables of plain text."""

from collections.abc import Mapping
from typing import Any

from cass_bench.report.tables import Table

__all__ = ["speed_tables"]


def speed_tables(report: Mapping[str, Any]) -> list[Table]:
    names = list(dict.fromkeys(name for row in report["rows"] for name in row["tokens_per_second"]))
    rows = [
        [
            f"{row['prompt_tokens']:,}",
            f"decode, batch {row['batch']}" if row["batch"] else "prefill",
            *(_cell(row, name) for name in names),
        ]
        for row in report["rows"]
    ]
    facts = [
        ("cost of steering", f"{report['steering_cost']:.1%} of a step"),
        ("model ready", f"{report['ready_seconds']:.1f} s"),
        ("peak memory", f"{report['peak_gb']:.1f} GB"),
        *((name, f"not timed: {reason}") for name, reason in report["untimed"].items()),
    ]
    note = "In brackets, cassrtl's rate over that one."
    return [Table("Tokens a second", ["prompt", "", *names], rows, note), Table("Also", ["", ""], facts)]


def _cell(row: Mapping[str, Any], name: str) -> str:
    if name not in row["tokens_per_second"]:
        return "does not fit"
    rate, ratio = row["tokens_per_second"][name], row["ratios"].get(name)
    return f"{rate:,.{int(rate < 100)}f}" + (f" ({ratio:.2f}x)" if ratio else "")
