"""A summary as tables of plain text, so that the terminal, Markdown and HTML all say the same."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

__all__ = ["Table", "tables", "title"]

Summary = Mapping[str, Any]

_NAMES = {"verilogeval": "VerilogEval", "cvdp": "CVDP", "folder": "Tasks in"}
_CAVEATS = {"cannot-run": "cannot run", "passes-a-stub": "passes a stub", "flawed": "flawed"}


@dataclass(frozen=True)
class Table:
    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""


def title(summary: Summary) -> str:
    some = f"{summary['problems']} of " if summary["problems"] < summary["of"] else ""
    name = _NAMES.get(summary["benchmark"], summary["benchmark"])
    return f"{name} {summary['variant']}: {some}{summary['of']} problem{'s' * (summary['of'] != 1)}"


def tables(summary: Summary) -> list[Table]:
    """Those that have rows."""
    makers = (_scores, _parts, _against_base, _failures, _caveats, _settings)
    return [table for make in makers if (table := make(summary)).rows]


def _rate(rates: Summary, k: str = "1") -> str:
    if k not in rates["pass_at"]:
        return ""
    low, high = rates["interval"][k]
    return f"{rates['pass_at'][k]:.1%} ({100 * low:.0f}-{100 * high:.0f})"


def _solved(rates: Summary) -> str:
    return f"{rates['solved']}/{rates['problems']}"


def _samples(method: Summary) -> str:
    counts = sorted({len(samples) for samples in method["results"].values()})
    return f"{counts[0]} to {counts[-1]}" if len(counts) > 1 else str(counts[0])


def _scores(summary: Summary) -> Table:
    methods = summary["methods"]
    ks = max((list(method["pass_at"]) for method in methods.values()), key=len, default=[])
    rows = [
        [
            name,
            m["kind"],
            _samples(m),
            _solved(m),
            *(_rate(m, k) for k in ks),
            f"{m['tokens']:,}",
            f"{m['seconds']:,.1f}",
        ]
        for name, m in methods.items()
    ]
    note = "Solved: some sample passed. In brackets: the 95% interval, by problem."
    note += " Seconds leave out loading the model and checking the problems' references."
    for name, done in summary["unfinished"].items():
        note += f" {name} is left out: it has done {done} of {summary['problems']} problems."
    headings = ["method", "a sample is", "samples", "solved", *(f"pass@{k}" for k in ks), "tokens", "seconds"]
    return Table("Scores", headings, rows, note)


def _parts(summary: Summary) -> Table:
    rows = []
    for name, method in summary["methods"].items():
        parts = {f"{half} half": rates for half, rates in method["halves"].items()}
        parts |= method.get("by_table", {})
        if "without_stub_passers" in method:
            parts["without those that pass a stub"] = method["without_stub_passers"]
        rows += [[name, method["kind"], part, _solved(rates), _rate(rates)] for part, rates in parts.items()]
    return Table("Parts of the set", ["method", "a sample is", "part", "solved", "pass@1"], rows)


def _against_base(summary: Summary) -> Table:
    rows = [
        [
            name,
            m["kind"],
            str(len(a["fixed"])),
            str(len(a["broken"])),
            f"{100 * a['difference']:+.1f}",
            f"{a['p_value']:.2g}",
        ]
        for name, m in summary["methods"].items()
        if (a := m.get("against_base"))
    ]
    headings = ["method", "a sample is", "fixed", "broken", "pass@1 points", "p"]
    note = "A sample of base is one answer, no feedback. p: an exact two-sided test, paired by problem."
    return Table("Against base", headings, rows, note)


def _failures(summary: Summary) -> Table:
    methods = summary["methods"]
    rows = [
        [key, meaning, *(str(method["failures"].get(key, 0)) for method in methods.values())]
        for key, meaning in summary["failures"].items()
    ]
    cut = ", ".join(f"{name} {method['cut_off']}" for name, method in methods.items() if method["cut_off"])
    return Table(
        "Failed samples",
        ["class", "meaning", *methods],
        rows,
        cut and f"Answers cut off at the token limit: {cut}.",
    )


def _caveats(summary: Summary) -> Table:
    rows = [[name, _CAVEATS[c["kind"]], c["reason"]] for name, c in summary["caveats"].items()]
    return Table(
        "Problems with faults of their own", ["problem", "fault", "why"], rows, "They stay in the total."
    )


def _settings(summary: Summary) -> Table:
    rows = [[key, _spelled(value)] for key, value in summary["settings"].items()]
    for name, method in summary["methods"].items():
        rows.append(
            [name, ", ".join(f"{key} {_spelled(value)}" for key, value in method["settings"].items())]
        )
    return Table("Settings", ["setting", "value"], rows)


def _spelled(value: Any) -> str:
    return "; ".join(value) if isinstance(value, list) else "none" if value is None else str(value)
