"""How a reference is to be driven: which inputs are clocks and resets, and which values matter."""

from dataclasses import dataclass

from pyslang.ast import SymbolKind
from pyslang.syntax import SyntaxKind

from cass_verify.clocking import find_clocking, named_active_low, named_like_clock, named_like_reset
from cass_verify.design import Design
from cass_verify.reference.hazards import drives_z, has_initial_values, may_latch
from cass_verify.reference.pins import Pins
from cass_verify.source import find
from cass_verify.synthesis import delays, used

__all__ = ["RESET_CYCLES", "Plan", "constants", "make_plan"]

RESET_CYCLES = 2
"""How long reset is held before outputs are first compared."""

_MAX_CONSTANTS = 512


@dataclass(frozen=True)
class Plan:
    """Clocks and resets are masks over the driven word."""

    pins: Pins
    clocks: int
    resets: int
    active_low: int
    stateful: bool
    one_at_a_time: bool
    """Inputs that change together could race: one may be a latch's enable, or a clock that was not found."""
    step_ns: int
    """The time between one change of the inputs and the next. Outputs are read at its end."""
    tristate: bool
    """The reference drives z on purpose. Otherwise its z is an undriven bit, and a don't-care."""

    @property
    def in_reset(self) -> int:
        return self.resets & ~self.active_low


def make_plan(reference: Design) -> Plan:
    pins = Pins(reference.interface)
    bits = {pin.name: pin.mask for pin in pins.driven if pin.width == 1 and pin.port.direction == "input"}
    clocking, latches = find_clocking(reference), may_latch(reference)
    hidden_clock = any(item.clock is None for item in clocking)
    clocks = {item.clock for item in clocking if item.clock in bits}
    if hidden_clock or (latches and not clocks):
        clocks |= set(filter(named_like_clock, bits))

    # Where registers have initial values, a `clear` that merely looks like a reset must not hide them.
    powers_up = has_initial_values(reference)
    resets = {
        item.reset: bool(item.active_low)
        for item in reversed(clocking)
        if item.reset and (item.asynchronous or named_like_reset(item.reset) or not powers_up)
    }
    if clocks and not resets:
        resets = {name: named_active_low(name) for name in bits if named_like_reset(name)}
    resets = {name: low for name, low in resets.items() if name not in clocks}
    return Plan(
        pins,
        clocks=sum(mask for name, mask in bits.items() if name in clocks),
        resets=sum(mask for name, mask in bits.items() if name in resets),
        active_low=sum(mask for name, mask in bits.items() if resets.get(name)),
        stateful=bool(clocking) or latches,
        one_at_a_time=latches or hidden_clock,
        step_ns=100 if delays(reference) else 5,
        tristate=drives_z(reference),
    )


def constants(design: Design) -> frozenset[int]:
    """The numbers that it spells out or takes as parameters, at which behaviour tends to change."""
    numbers = set()
    for _, module in used(design):
        for literal in find(module, SyntaxKind.IntegerVectorExpression, SyntaxKind.IntegerLiteralExpression):
            token = literal.value if literal.kind == SyntaxKind.IntegerVectorExpression else literal.literal
            numbers.add(token.value)
    if (top := design.elaboration.top) is not None:
        values = (symbol.value.value for symbol in top.parameters if symbol.kind == SymbolKind.Parameter)
        numbers |= {value for value in values if hasattr(value, "hasUnknown")}
    known = {int(number) for number in numbers if not number.hasUnknown}
    return frozenset(sorted(known, key=abs)[-_MAX_CONSTANTS:])
