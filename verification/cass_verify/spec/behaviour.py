"""The one model of expected behaviour that every table, map, diagram and waveform becomes."""

import functools
import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from cass_verify.interface import Clocking, Port

__all__ = [
    "MAX_INPUT_BITS",
    "MAX_ROWS",
    "MAX_TRANSITIONS",
    "MAX_WILD_ROWS",
    "Behaviour",
    "Conflict",
    "Kind",
    "Rule",
    "Unmatched",
    "Unreadable",
]

MAX_ROWS = 4096
MAX_WILD_ROWS = 512
MAX_INPUT_BITS = 16
"""Up to here, every input value is simulated."""
MAX_TRANSITIONS = 512
"""Up to this many states times input values, every transition is simulated."""
_MAX_HELD_BITS = 4

Kind = Literal["truth table", "Karnaugh map", "state table", "waveform"]


class Unreadable(Exception):
    """A table cannot be read with certainty. The message says why."""


class Unmatched(Unreadable):
    """It does not fit these ports, but might fit others."""


@dataclass(frozen=True)
class Rule:
    """In `state`, while the inputs match `when`, the outputs are `then`; the clock leads to `next_state`.

    A pattern has a character for each bit, the most significant first: 0, 1, z, or - for either.
    In `then`, `=a` stands for the value of input `a`. A table without states has the one state "".
    """

    line: int
    when: Mapping[str, str] = field(default_factory=dict)
    then: Mapping[str, str] = field(default_factory=dict)
    state: str = ""
    next_state: str = ""


@dataclass(frozen=True)
class Conflict:
    first: Rule
    second: Rule
    subject: str

    def __str__(self) -> str:
        lines = f"lines {self.first.line} and {self.second.line} of the spec contradict each other"
        return f"{lines} on {self.subject}; correct one of them"


@dataclass(frozen=True)
class Behaviour:
    """A waveform's rules are its samples, in order. Any other kind's hold at all times."""

    kind: Kind
    line: int
    rows: int
    """How many rows, cells or arrows were read."""
    ports: tuple[Port, ...]
    """All of the module's, each with its width."""
    rules: tuple[Rule, ...]
    clocking: Clocking = field(default_factory=Clocking)
    initial: str = ""
    """The state after reset."""
    unread: tuple[str, ...] = ()

    @functools.cached_property
    def inputs(self) -> dict[str, int]:
        """The widths of the inputs that the rules speak of."""
        named = {name for rule in self.rules for name in rule.when}
        named |= {value[1:] for rule in self.rules for value in rule.then.values() if value[0] == "="}
        return {port.name: port.width or 1 for port in self.ports if port.name in named}

    @functools.cached_property
    def outputs(self) -> dict[str, int]:
        named = {name for rule in self.rules for name in rule.then}
        return {port.name: port.width or 1 for port in self.ports if port.name in named}

    @functools.cached_property
    def other_inputs(self) -> dict[str, int]:
        """The widths of the inputs that it says nothing of."""
        known = {*self.inputs, self.clocking.clock, self.clocking.reset}
        return {p.name: p.width or 1 for p in self.ports if p.direction == "input" and p.name not in known}

    @functools.cached_property
    def states(self) -> tuple[str, ...]:
        targets = (rule.next_state for rule in self.rules if rule.next_state)
        return tuple(dict.fromkeys([*(rule.state for rule in self.rules), *targets]))

    @functools.cached_property
    def gaps(self) -> tuple[str, ...]:
        """Why passing it does not verify a design. There are none if it is complete."""
        if self.kind == "waveform":
            return ("a waveform is only an example",)
        gaps = list(self.unread)
        known = {*self.inputs, *self.outputs, self.clocking.clock, self.clocking.reset}
        if missing := [port.name for port in self.ports if port.name not in known]:
            gaps.append(f"it says nothing of {', '.join(missing[:4])}")
        bits = sum(self.inputs.values())
        if bits > MAX_INPUT_BITS:
            gaps.append(f"its {bits} input bits are too many to try every value")
        elif self.initial and len(self.states) << bits > MAX_TRANSITIONS:
            gaps.append(f"it has more than {MAX_TRANSITIONS} transitions, too many to try them all")
        elif hole := self._hole():
            gaps.append(hole)
        if not any(
            value.strip("-") for r in self.rules if r.state in self._reachable for value in r.then.values()
        ):
            gaps.append("it fixes no output, so no design could fail it")
        return tuple(gaps)

    def require_testable(self) -> None:
        if sum(self.other_inputs.values()) > _MAX_HELD_BITS:
            raise Unreadable(f"it says nothing of {', '.join(list(self.other_inputs)[:4])}")
        if self.initial and sum(self.inputs.values()) > MAX_INPUT_BITS:
            raise Unreadable(f"it has more than {MAX_INPUT_BITS} input bits")
        if not self.outputs:
            raise Unmatched("it gives no value for any output")

    def pattern(self, rule: Rule) -> str:
        """The rule's inputs as one pattern."""
        return "".join(rule.when.get(name, "-" * width) for name, width in self.inputs.items())

    def with_fallback(self, fallback: Rule) -> "Behaviour":
        """A copy in which `fallback` holds for the inputs that no rule of its kind and state takes."""
        pieces = [self.pattern(fallback)]
        rivals = [
            r
            for r in self.rules
            if r.state == fallback.state and bool(r.next_state) == bool(fallback.next_state)
        ]
        for taken in map(self.pattern, rivals):
            pieces = [piece for whole in pieces for piece in _without(whole, taken)]
            if len(pieces) > MAX_WILD_ROWS or len(rivals) > MAX_WILD_ROWS:
                raise Unreadable("its overlapping rows are too many to untangle")
        added = [
            replace(
                fallback,
                when={name: "".join(itertools.islice(bits, width)) for name, width in self.inputs.items()},
            )
            for bits in map(iter, pieces)
        ]
        return replace(self, rules=(*self.rules, *added))

    def conflict(self) -> Conflict | None:
        """Two rules that can apply at once and disagree."""
        exact: dict[tuple[str, str], list[Rule]] = {}
        for rule in self.rules:
            same = exact.setdefault((rule.state, self.pattern(rule)), [])
            if not any((rule.then, rule.next_state) == (other.then, other.next_state) for other in same):
                if found := _conflict(same, [rule]):
                    return found
                same.append(rule)
        cubes = [(state, *_cube(pattern), rules) for (state, pattern), rules in exact.items()]
        wild = [cube for cube, (_, pattern) in zip(cubes, exact, strict=True) if "-" in pattern]
        if len(wild) > MAX_WILD_ROWS:
            raise Unreadable(f"it has more than {MAX_WILD_ROWS} rows with don't-cares")
        for (state, care, value, rules), (other_state, other_care, other, others) in itertools.product(
            wild, cubes
        ):
            overlap = state == other_state and not (value ^ other) & care & other_care
            if overlap and (found := _conflict(rules, others)):
                return found
        return None

    @functools.cached_property
    def _reachable(self) -> set[str]:
        targets: dict[str, set[str]] = {}
        for rule in self.rules:
            targets.setdefault(rule.state, set()).update(filter(None, [rule.next_state]))
        reached, frontier = set(), {self.initial}
        while frontier:
            reached |= frontier
            frontier = {target for state in frontier for target in targets.get(state, ())} - reached
        return reached

    def _hole(self) -> str | None:
        """An input value for which an output or the next state is not given."""
        bits = sum(self.inputs.values())
        covered: dict[tuple[str, str], int] = {}
        for rule in self.rules:
            values = 1  # bit v is set if input value v matches
            for position, bit in enumerate(reversed(self.pattern(rule))):
                values = values * (bit != "1") | (values << (1 << position)) * (bit != "0")
            for subject in (*rule.then, *["next state"] * bool(rule.next_state)):
                covered[rule.state, subject] = covered.get((rule.state, subject), 0) | values
        for state in sorted(self._reachable):
            for subject in (*self.outputs, *["next state"] * bool(state)):
                values = covered.get((state, subject), 0)
                if (first := (~values & (values + 1)).bit_length() - 1) < 1 << bits:
                    digits = iter(f"{first:0{bits}b}")
                    where = [f"{n}={''.join(itertools.islice(digits, w))}" for n, w in self.inputs.items()]
                    return f"it gives no {subject} for {', '.join([f'state {state}'] * bool(state) + where)}"
        return None

    def markdown(self) -> str:
        """The table as it was read."""
        headings = [*self.inputs, *self.outputs]
        rows = [
            [
                *(rule.when.get(name, "-") for name in self.inputs),
                *(rule.then.get(name, "").lstrip("=") for name in self.outputs),
            ]
            for rule in self.rules
        ]
        if self.initial:
            headings = ["state", *headings, "next state"]
            rows = [
                [rule.state + " (reset)" * (rule.state == self.initial), *row, rule.next_state]
                for rule, row in zip(self.rules, rows, strict=True)
            ]
        return "\n".join(f"| {' | '.join(row)} |" for row in (headings, ["---"] * len(headings), *rows))


def _cube(pattern: str) -> tuple[int, int]:
    """The bits that matter, and their values."""
    return int("0" + pattern.replace("0", "1").replace("-", "0"), 2), int("0" + pattern.replace("-", "0"), 2)


def _conflict(rules: Sequence[Rule], others: Sequence[Rule]) -> Conflict | None:
    for pair in itertools.product(rules, others):
        first, second = sorted(pair, key=lambda rule: rule.line)
        if first.next_state and second.next_state and first.next_state != second.next_state:
            return Conflict(first, second, f"the state after {first.state}")
        for name in first.then.keys() & second.then.keys():
            if _differ(first.then[name], second.then[name]):
                return Conflict(first, second, name)
    return None


def _differ(one: str, other: str) -> bool:
    if "=" in one + other:
        return one != other and bool(one.strip("-") and other.strip("-"))
    return any(a != b and "-" not in (a, b) for a, b in zip(one, other, strict=True))


def _without(pattern: str, taken: str) -> list[str]:
    """Patterns for the values that match `pattern` and not `taken`."""
    if any(a != b and "-" not in (a, b) for a, b in zip(pattern, taken, strict=True)):
        return [pattern]
    pieces = []
    for place, bit in enumerate(taken):
        if bit != "-" and pattern[place] == "-":
            pieces.append(pattern[:place] + "10"[int(bit)] + pattern[place + 1 :])
            pattern = pattern[:place] + bit + pattern[place + 1 :]
    return pieces
