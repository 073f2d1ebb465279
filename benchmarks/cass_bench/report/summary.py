"""The figures of a run, as JSON. Every other report is drawn from these."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from cass_bench.benchmark import Benchmark, Problem
from cass_bench.journal import Entry, Journal
from cass_bench.methods import KINDS
from cass_bench.worker import FAILURES
from cass_steering.scores import Results, compare, pass_at_interval

__all__ = ["summarise"]

_VERSION = 1
_KS = (1, 5, 10)


def summarise(benchmark: Benchmark, problems: Sequence[Problem], journal: Journal) -> dict[str, Any]:
    caveats = {p.id: caveat for p in problems if (caveat := journal.caveats.get(p.id))}
    stubs = {name for name, caveat in caveats.items() if caveat.kind == "passes-a-stub"}
    methods: dict[str, Any] = {}
    unfinished = {}
    for name in filter(journal.methods.__contains__, KINDS):
        entries = [entry for p in problems if (entry := journal.entries.get((name, p.id)))]
        if len(entries) < len(problems):  # the problems that finish first are the easy ones
            unfinished[name] = len(entries)
            continue
        methods[name] = {"kind": KINDS[name], "settings": journal.methods[name]}
        methods[name] |= _method(entries, problems, stubs)
        if name != "base" and "base" in methods:
            methods[name]["against_base"] = _against(methods["base"]["results"], methods[name]["results"])
    seen = {failure for method in methods.values() for failure in method["failures"]}
    shown = ("benchmark", "variant", "problems")
    return {
        "version": _VERSION,
        "benchmark": benchmark.name,
        "variant": benchmark.variant,
        "problems": len(problems),
        "of": len(benchmark.problems),
        "folder": str(journal.folder),
        "settings": {key: value for key, value in journal.settings.items() if key not in shown},
        "methods": methods,
        "unfinished": unfinished,
        "failures": {key: text for key, text in {**benchmark.failures, **FAILURES}.items() if key in seen},
        "caveats": {name: asdict(caveat) for name, caveat in caveats.items()},
    }


def _method(entries: Sequence[Entry], problems: Sequence[Problem], stubs: set[str]) -> dict[str, Any]:
    results = {entry.problem: [sample.score.passed for sample in entry.samples] for entry in entries}
    samples = [sample for entry in entries for sample in entry.samples]
    halves = {half: {p.id: results[p.id] for p in problems if p.half == half} for half in ("odd", "even")}
    sound = {name: passed for name, passed in results.items() if name not in stubs}
    tabled = {entry.problem for entry in entries if any(sample.tabled for sample in entry.samples)}
    by_table = {
        "fixed by a table": {name: results[name] for name in results if name in tabled},
        "with no such table": {name: results[name] for name in results if name not in tabled},
        **{
            f"{half} half, with no such table": {n: some[n] for n in some if n not in tabled}
            for half, some in halves.items()
        },
    }
    return {
        **_rates(results),
        **({"by_table": {part: _rates(some) for part, some in by_table.items() if some}} if tabled else {}),
        "halves": {half: _rates(some) for half, some in halves.items() if some},
        **({"without_stub_passers": _rates(sound)} if stubs and sound else {}),
        "failures": dict(Counter(s.score.failure for s in samples if not s.score.passed).most_common()),
        "cut_off": sum(sample.finish == "length" for sample in samples),
        "tokens": sum(entry.tokens for entry in entries),
        "seconds": round(sum(entry.seconds for entry in entries), 2),
        "results": results,
    }


def _rates(results: Results) -> dict[str, Any]:
    fewest = min(map(len, results.values()))
    estimates = {str(k): pass_at_interval(results, k) for k in _KS if k <= fewest}
    return {
        "problems": len(results),
        "solved": sum(map(any, results.values())),
        "pass_at": {k: estimate.value for k, estimate in estimates.items()},
        "interval": {k: [estimate.low, estimate.high] for k, estimate in estimates.items()},
    }


def _against(base: Results, other: Results) -> dict[str, Any]:
    comparison = compare(base, other)
    return asdict(comparison) | {"fixed": list(comparison.fixed), "broken": list(comparison.broken)}
