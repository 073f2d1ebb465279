"""The evidence for a verdict as files: a page that needs nothing else, the log, the waveform, the tests."""

import bisect
from dataclasses import dataclass

from jinja2 import Environment, PackageLoader, StrictUndefined

from cass_verify.verdict import Check, Result
from cass_verify.waveform import Signal, read_vcd, shown

__all__ = ["evidence"]

_WIDTH = 860
_CHANGES_BEFORE, _CHANGES_AFTER = 22, 6
_MAX_SIGNALS = 64


@dataclass(frozen=True)
class _Stretch:
    left: float
    right: float
    value: str


@dataclass(frozen=True)
class _Drawing:
    rows: list[tuple[Signal, list[_Stretch]]]
    ticks: list[tuple[float, str]]
    cursor: float


def evidence(result: Result) -> dict[str, str]:
    """Each file's text, by its name."""
    failure = result.failure
    environment = Environment(loader=PackageLoader("cass_verify"), autoescape=True, undefined=StrictUndefined)
    drawing = _draw(failure) if failure else None
    files = {
        "report.html": environment.get_template("report.html").render(
            result=result, drawing=drawing, width=_WIDTH
        ),
        "sim.log": "".join(f"== {c.name}: {c.status}\n{c.log or c.detail}\n" for c in result.checks),
    }
    if failure and failure.vcd:
        files["wave.vcd"] = failure.vcd
    return files | {name: text for check in result.checks for name, text in check.files.items()}


def _draw(failure: Check) -> _Drawing | None:
    signals = read_vcd(failure.vcd)[:_MAX_SIGNALS]
    times = sorted({time for signal in signals for time in signal.times})
    if not times:
        return None
    moment = failure.mismatch.time_ns if failure.mismatch else times[min(len(times) - 1, _CHANGES_BEFORE)]
    index = bisect.bisect_right(times, moment)
    start = times[max(index - _CHANGES_BEFORE, 0)]
    end = max(times[min(index + _CHANGES_AFTER, len(times) - 1)], moment + (moment - start or 1) / 10)

    def x(time: float) -> float:
        return round((min(max(time, start), end) - start) / (end - start) * _WIDTH, 1)

    rows = []
    for signal in signals:
        first = max(bisect.bisect_right(signal.times, start) - 1, 0)
        last = bisect.bisect_left(signal.times, end)
        edges = [*signal.times[first:last], end]
        values = (shown(bits, signal.width).rpartition("'h")[2] for bits in signal.values[first:last])
        rows.append(
            (signal, [_Stretch(x(a), x(b), v) for a, b, v in zip(edges, edges[1:], values, strict=False)])
        )
    marks = [start + (end - start) * step / 5 for step in range(5)]
    return _Drawing(
        rows, [(x(time), f"{time:,.6g} ns") for time in marks], x(moment) if failure.mismatch else -999
    )
