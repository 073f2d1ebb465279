"""Reading the VCD files that our own simulations write."""

import bisect
import re
from dataclasses import dataclass, field

__all__ = ["Signal", "read_vcd", "shown"]

_NANOSECONDS = {"s": 1e9, "ms": 1e6, "us": 1e3, "ns": 1.0, "ps": 1e-3, "fs": 1e-6}
_SLACK = 1e-7  # below the finest precision, above the error of a float


@dataclass
class Signal:
    name: str
    width: int
    times: list[float] = field(default_factory=list)
    values: list[str] = field(default_factory=list)

    def before(self, time_ns: float) -> str:
        """The value that a check made at this time saw, before whatever else happened then."""
        index = max(bisect.bisect_left(self.times, time_ns - _SLACK) - 1, 0)
        return shown(self.values[index] if self.values else "x", self.width)


def shown(bits: str, width: int) -> str:
    if width == 1:
        return bits
    if set(bits) <= {"0", "1"}:
        return f"{width}'h{int(bits, 2):x}"
    return bits[0] if bits in ("x", "z") else f"{width}'b{bits}"


def read_vcd(text: str, until_ns: float = float("inf")) -> list[Signal]:
    """The signals of the first scope: of one instance, where there are several."""
    header, _, body = text.partition("$enddefinitions")
    scale = re.search(r"\$timescale\s+(\d+)\s*(\w+)", header)
    tick = int(scale[1]) * _NANOSECONDS[scale[2]] if scale else 1.0
    signals: dict[str, Signal] = {}
    by_code: dict[str, list[Signal]] = {}
    for width, code, name in re.findall(r"\$var \w+ (\d+) (\S+) \\?(\S+)", header):
        if name not in signals:
            signals[name] = Signal(name, int(width))
            by_code.setdefault(code, []).append(signals[name])
    now = 0.0
    for line in body.splitlines():
        if line.startswith("#"):
            if (now := int(line[1:]) * tick) > until_ns:
                break
        elif line and line[0] != "$":
            value, code = line[1:].split() if line[0] in "br" else (line[0], line[1:])
            for signal in by_code.get(code, ()):
                signal.times.append(now)
                signal.values.append(value)
    return list(signals.values())
