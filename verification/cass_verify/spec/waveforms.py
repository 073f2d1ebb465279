"""Sampled waveforms, as tables or as WaveDrom."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import replace

from cass_verify.interface import Clocking
from cass_verify.spec.behaviour import Behaviour, Rule, Unmatched, Unreadable
from cass_verify.spec.columns import Vocabulary, assemble
from cass_verify.spec.document import Document
from cass_verify.spec.grids import Grid, Row
from cass_verify.spec.truth_tables import has_bare_hex, match_columns

__all__ = ["find_wavedrom", "is_waveform", "read_waveform", "wavedrom_grid"]

_TIME = re.compile(r"(t|time|(clock |clk )?(cycle|edge)|tick|step)( ?#| no\.?| ?\(\w+\))?", re.I)
_CLOCK_WAVES = {"p": "10", "n": "01"}
_MAX_SLOTS = 2000


def is_waveform(grid: Grid, vocabulary: Vocabulary) -> bool:
    return bool(grid.headings and _TIME.fullmatch(grid.headings[0])) and not vocabulary.port(grid.headings[0])


def read_waveform(grid: Grid, vocabulary: Vocabulary, clocking: Clocking) -> Behaviour:
    """The rules are the samples. Without a column for the clock, each is one cycle."""
    if ragged := [row.line for row in grid.rows if len(row.cells) != len(grid.headings)]:
        raise Unreadable(f"line {ragged[0]} does not have a cell for each heading")
    times = [re.fullmatch(r"[tT]?(\d{1,12}) ?(\w*)", row.cells[0]) for row in grid.rows]
    ticks = [int(time[1]) for time in times if time]
    steps = {later - earlier for earlier, later in itertools.pairwise(ticks)}
    if len(ticks) < len(times) or min(steps, default=0) <= 0:
        raise Unreadable("its times are not numbers in rising order")
    signals = Grid(grid.line, grid.headings[1:], tuple(Row(row.line, row.cells[1:]) for row in grid.rows))
    columns = match_columns(signals, vocabulary)
    samples: list[tuple[dict[str, str], dict[str, str]]] = [({}, {}) for _ in signals.rows]
    for index, column in columns.items():
        if any((port, place) not in column.bits for port in column.ports for place in range(port.width or 1)):
            raise Unreadable(f"a column has only some bits of {column.ports[0].name}")
        cells = [row.cells[index] for row in signals.rows]
        for row, cell, patterns, (when, then) in zip(
            grid.rows, cells, vocabulary.values(column, cells, has_bare_hex(signals)), samples, strict=True
        ):
            if column.direction == "input" and len(patterns) != 1:
                raise Unmatched(f"{cell[:30]!r} on line {row.line} could not be read")
            (when if column.direction == "input" else then).update(assemble((column, p) for p in patterns))
    rules = tuple(Rule(row.line, *sample) for row, sample in zip(grid.rows, samples, strict=True))
    waveform = Behaviour("waveform", grid.line, len(rules), vocabulary.ports, rules, clocking)
    if waveform.other_inputs or (clocking.reset and clocking.reset not in waveform.inputs):
        raise Unmatched(f"it does not show {next(iter(waveform.other_inputs), clocking.reset)}")
    if clocking.clock and clocking.clock not in waveform.inputs and steps != {1}:
        raise Unreadable("it shows neither the clock nor every cycle")
    if clocking.clock and not clocking.reset and vocabulary.document.says(r"(?<!no )\breset"):
        raise Unreadable("no input is surely the reset, so the state that it starts from is not known")
    return _from_reset(waveform) if clocking.reset else waveform


def _from_reset(waveform: Behaviour) -> Behaviour:
    """The waveform without its outputs up to the end of the reset, which hang on an unknown past."""
    reset = waveform.clocking.reset or ""
    levels = [rule.when[reset] for rule in waveform.rules]
    active = "0" if waveform.clocking.active_low else "1"
    release = "".join(levels).find(active + "10"[int(active)]) + 1
    if not release:
        raise Unreadable("it does not show a reset, so the state that it starts from is not known")
    clock = "".join(rule.when.get(waveform.clocking.clock or "", "") for rule in waveform.rules)
    held = clock[levels.index(active) : release]
    if (
        clock
        and not waveform.clocking.asynchronous
        and ("10" if waveform.clocking.edge == "negedge" else "01") not in held
    ):
        raise Unreadable("it shows no clock edge during the reset")
    rules = (*(replace(rule, then={}) for rule in waveform.rules[:release]), *waveform.rules[release:])
    return replace(waveform, rules=rules)


def find_wavedrom(document: Document) -> Iterator[tuple[int, str]]:
    """The line and text of each diagram."""
    line, position = 1, 0
    starts = [match.start() for match in re.finditer(r"""\bsignal["']? {0,9}: {0,9}\[""", document.source)]
    for start, stop in zip(starts, [*starts[1:], None], strict=False):
        line, position = line + document.source.count("\n", position, start), start
        yield line, document.source[start:stop].partition("```")[0]


def wavedrom_grid(line: int, text: str, vocabulary: Vocabulary) -> Grid:
    """A diagram as a table of samples, up to its first gap. A drawn clock makes two samples of each slot."""
    lanes: dict[str, tuple[str, list[str]]] = {}
    for lane in re.findall(r"\{[^{}]*\}", text):
        name, wave = (_field(lane, key) for key in ("name", "wave"))
        column = vocabulary.column(name)
        if column and (re.search(r"\b(period|phase)\b", lane) or name in lanes):
            raise Unreadable(f"the lane {name!r} is shifted, stretched or repeated")
        if column and wave:
            listed = re.search(r"""\bdata["']? *: *\[([^\]]*)\]""", lane)
            data = (
                [a or b or c for a, b, c in re.findall(r""""([^"]*)"|'([^']*)'|(\w+)""", listed[1])]
                if listed
                else None
            )
            lanes[name] = wave.partition("|")[0][:_MAX_SLOTS], data or _field(lane, "data").split()
    if not lanes:
        raise Unmatched("none of its lanes is a port")
    slots = min(len(wave) for wave, _ in lanes.values())
    table = {name: _samples(*lane)[:slots] for name, lane in lanes.items()}
    if not any(len(slot) == 2 for samples in table.values() for slot in samples):
        rows = [[samples[slot][0] for samples in table.values()] for slot in range(slots)]
    else:
        rows = [[s[slot][half] for s in table.values()] for slot in range(slots) for half in (0, -1)]
        # The first slot opens with an edge, so the clock needs a level to start from.
        rows.insert(0, rows[1])
    return Grid(line, ("time", *table), tuple(Row(line, (str(time), *row)) for time, row in enumerate(rows)))


def _field(lane: str, key: str) -> str:
    found = re.search(rf"""\b{key}["']? *: *(?:"([^"]*)"|'([^']*)')""", lane)
    return (found[1] or found[2] or "") if found else ""


def _samples(wave: str, data: list[str]) -> list[tuple[str, ...]]:
    """Each slot's value, or its two levels if it is a clock's."""
    labels = iter(data)
    slots: list[tuple[str, ...]] = []
    for symbol in wave:
        if symbol == "." and slots:
            slots.append(slots[-1])
        elif symbol.lower() in _CLOCK_WAVES:
            slots.append(tuple(_CLOCK_WAVES[symbol.lower()]))
        elif symbol in "=23456789":
            slots.append((next(labels, "x"),))
        else:
            slots.append(({"0": "0", "1": "1", "l": "0", "h": "1", "z": "z"}.get(symbol.lower(), "x"),))
    return slots
