"""Two traces side by side: where they first differ, and how to show it."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from cass_verify.reference.pins import Pin
from cass_verify.reference.plan import Plan
from cass_verify.reference.stimulus import Stimulus
from cass_verify.verdict import Check, Mismatch

__all__ = ["Comparison"]

_VCD_BEFORE, _VCD_AFTER, _VCD_BYTES = 400, 40, 1 << 20
_LOG_STEPS, _SHOWN_INPUTS = 12, 12


@dataclass(frozen=True)
class Comparison:
    plan: Plan
    stimulus: Stimulus
    expected: Sequence[str]
    actual: Sequence[str]

    def _differ(self, expected: str, actual: str) -> bool:
        free = "x" if self.plan.tristate else "xz"
        return any(want != got and want not in free for want, got in zip(expected, actual, strict=True))

    @functools.cached_property
    def wrong(self) -> list[int]:
        """The steps at which an output differs."""
        start, differ = self.stimulus.start, functools.cache(self._differ)
        pairs = enumerate(zip(self.expected[start:], self.actual[start:], strict=True), start)
        return [step for step, (want, got) in pairs if want != got and differ(want, got)]

    def known(self) -> set[Pin]:
        """The outputs to which the reference gave some value, so that the design could have been wrong."""
        words = set(self.expected[self.stimulus.start :])
        return {pin for pin in self.plan.pins.observed if any(pin.bits(word).strip("xz") for word in words)}

    @functools.cached_property
    def _first_pin(self) -> Pin:
        expected, actual = self.expected[self.wrong[0]], self.actual[self.wrong[0]]
        return next(p for p in self.plan.pins.observed if self._differ(p.bits(expected), p.bits(actual)))

    def mismatch(self) -> Mismatch:
        step, pin = self.wrong[0], self._first_pin
        expected, actual = (_literal(pin.bits(words[step])) for words in (self.expected, self.actual))
        return Mismatch(step * self.plan.step_ns, pin.name, expected, actual, self._inputs(step))

    def failure(self, top: str, trace: bool) -> Check:
        step, pin, mismatch = self.wrong[0], self._first_pin, self.mismatch()
        inputs = mismatch.inputs
        detail = f"{pin.name} is {mismatch.actual}, expected {mismatch.expected}, at {mismatch.time_ns} ns"
        if inputs:
            shown = [f"{name}={value}" for name, value in inputs.items()]
            shown[_SHOWN_INPUTS:] = ["..."] * (len(shown) > _SHOWN_INPUTS)
            detail += f" (inputs: {', '.join(shown)})"
        return Check(
            "reference",
            "fail",
            detail,
            mismatch=mismatch,
            progress=1 - len(self.wrong) / (len(self.expected) - self.stimulus.start),
            log=self._log(step, pin),
            vcd=self._vcd(step, top) if trace else "",
        )

    def _driven(self, step: int) -> str:
        return f"{self.stimulus.steps[step]:0{self.plan.pins.driven_width}b}"

    def _inputs(self, step: int) -> dict[str, str]:
        word = self._driven(step)
        return {pin.name: _literal(pin.bits(word)) for pin in self.plan.pins.driven}

    def _log(self, last: int, pin: Pin) -> str:
        """The steps that led to the mismatch."""
        lines = []
        for step in range(max(0, last - _LOG_STEPS + 1) if self.plan.stateful else last, last + 1):
            inputs = " ".join(f"{name}={value}" for name, value in self._inputs(step).items())
            got, want = (_literal(pin.bits(words[step])) for words in (self.actual, self.expected))
            lines.append(f"{step * self.plan.step_ns} ns: {inputs} -> {pin.name}={got}, expected {want}")
        return "\n".join(lines) + "\n"

    def _vcd(self, step: int, top: str) -> str:
        pins = self.plan.pins
        signals: list[tuple[str, Pin, Callable[[int], str]]]
        signals = [(pin.name, pin, self._driven) for pin in pins.driven if pin.port.direction == "input"]
        for pin in pins.observed:
            signals += [
                (pin.name, pin, self.actual.__getitem__),
                (f"{pin.port.name}_expected{pin.index}", pin, self.expected.__getitem__),
            ]
        lines = ["$timescale 1ns $end", f"$scope module {top} $end"]
        lines += [f"$var wire {pin.width} s{n} {name} $end" for n, (name, pin, _) in enumerate(signals)]
        lines += ["$upscope $end", "$enddefinitions $end"]
        room = max(4, _VCD_BYTES // sum(pin.width + 8 for _, pin, _ in signals) // 2)
        end = min(len(self.expected), step + 1 + min(room, _VCD_AFTER))
        shown: dict[int, str] = {}
        for index in range(max(0, step - min(room, _VCD_BEFORE)), end):
            lines.append(f"#{index * self.plan.step_ns}")
            for number, (_, pin, word) in enumerate(signals):
                if (bits := pin.bits(word(index))) != shown.get(number):
                    shown[number] = bits
                    lines.append(f"{bits}s{number}" if pin.width == 1 else f"b{bits} s{number}")
        return "\n".join([*lines, f"#{end * self.plan.step_ns}", ""])


def _literal(bits: str) -> str:
    if len(bits) == 1:
        return bits
    if not bits.strip("01"):
        return f"{len(bits)}'h{int(bits, 2):0{-(-len(bits) // 4)}x}"
    return f"{len(bits)}'b{bits if len(set(bits)) > 1 else bits[0]}"
