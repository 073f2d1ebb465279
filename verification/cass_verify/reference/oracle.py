"""The order of the work: a short simulation, a longer one, a proof, and without one a long simulation."""

import functools
import time
from collections.abc import Callable, Iterator
from dataclasses import replace

from cass_verify.design import Design
from cass_verify.reference.bench import Bench, Stopped, Trace, bench
from cass_verify.reference.comparison import Comparison
from cass_verify.reference.hazards import unprovable
from cass_verify.reference.netlist import Netlist, NoProof, read_netlist
from cass_verify.reference.pins import Pin, port_faults
from cass_verify.reference.plan import constants, make_plan
from cass_verify.reference.proof import Difference, Miter
from cass_verify.reference.stimulus import Stimulus, StimulusWriter, one_at_a_time
from cass_verify.safety import muted
from cass_verify.settings import Settings
from cass_verify.verdict import CannotJudge, Check

__all__ = ["ReferenceOracle"]

_QUICK_CYCLES, _THOROUGH_CYCLES, _LONG_CYCLES = 200, 1500, 30_000
_SOAK_CYCLES, _LONG_SOAK_CYCLES = 300, 70_000
"""Enough to wrap a counter of 8 bits, and one of 16."""
_MAX_TRACE_BITS = 40_000_000


class _Differs(Exception):
    def __init__(self, comparison: Comparison) -> None:
        self.comparison = comparison


class ReferenceOracle:
    """Judges designs by whether their outputs match those of `reference`.

    A `brief` one is for sorting many designs. It stops before the proof and the long runs, and never vouches.
    """

    def __init__(self, reference: Design, settings: Settings, brief: bool = False) -> None:
        self.reference, self.settings, self._brief = muted(reference), settings, brief
        errors = [error for source in reference.sources for error in source.syntax_errors]
        if errors and not self.reference.interface.outputs:
            raise CannotJudge(f"the reference does not compile ({errors[0]}); correct it")
        self.plan = make_plan(self.reference)
        self._constants = constants(self.reference)
        self._unprovable = unprovable(self.reference)
        self._sources = [*self.reference.sources, self.plan.pins.wrapper(self.reference.top)]
        self._thorough = functools.lru_cache(4)(self._thorough_run)
        writer = StimulusWriter(self.plan, self._constants, seed=0)
        if self._exhaustible(10):
            writer.exhaustive()
        writer.mixed(_QUICK_CYCLES if self.plan.clocks else 3 * _QUICK_CYCLES)
        self._quick = self._expect(writer.finish())

    def check(self, design: Design, trace: bool = False) -> Check:
        if faults := list(port_faults(self.reference.interface, design.interface)):
            return Check("reference", "fail", "; ".join(faults[:4]) + self._other_defaults(design))
        try:
            with bench(
                [*design.sources, self.plan.pins.wrapper(design.top)], self.plan, self.settings
            ) as ready:
                return self._judge(design, ready)
        except Stopped as stop:
            return Check("reference", "fail", f"{design.top} {stop}")
        except _Differs as differs:
            failure = differs.comparison.failure(design.top, trace)
            return replace(failure, detail=failure.detail + self._other_defaults(design))

    def _judge(self, design: Design, ready: Bench) -> Check:
        known: set[Pin] = set()
        cycles, pace = 0, 0.0

        def compare(stimulus: Stimulus, expected: Trace) -> None:
            nonlocal cycles, pace
            actual = ready.run(stimulus)
            known.update(self._compare(stimulus, expected, actual).known())
            cycles += stimulus.cycles
            pace = max(actual.seconds, expected.seconds) / stimulus.cycles

        compare(*self._quick)
        values = self._constants | constants(design)
        compare(*self._thorough(values, self._affordable(_THOROUGH_CYCLES, pace)))
        if self._brief:
            unknown = [pin.name for pin in self.plan.pins.observed if pin not in known]
            return Check(
                "reference", "pass", f"no difference in {cycles:,} cycles", data={"unknown": unknown}
            )
        warnings: list[str] = []
        try:
            self._prove(design, ready)
        except NoProof as obstacle:
            for stimulus in self._long(values, lambda: pace):
                compare(*self._expect(stimulus))
            warnings += self._out_of_reach(design) if self.plan.clocks else ()
            unit = "cycles" if self.plan.clocks else "input vectors"
            detail = f"matches the reference in {cycles:,} simulated {unit}; {obstacle}"
            data = {"method": "simulation", "cycles": cycles}
        else:
            since = " from reset" if self.plan.resets else " from power-up"
            detail = "proved equivalent to the reference" + since * self.plan.stateful
            data = {"method": "proof", "cycles": cycles}
        if not known:
            detail = "the reference's outputs are always x, so it can fail nothing; reset or drive them"
            return Check("reference", "pass", detail)
        warnings += (
            f"{self.reference.home.where(self.reference.module)}: the reference's {pin.name} was x in every "
            "simulated step, and x is a don't-care; reset or drive it"
            for pin in self.plan.pins.observed
            if pin not in known
        )
        return Check("reference", "pass", detail, tuple(warnings), vouches=True, data=data)

    def _compare(self, stimulus: Stimulus, expected: Trace, actual: Trace) -> Comparison:
        comparison = Comparison(self.plan, stimulus, expected.words, actual.words)
        if comparison.wrong:
            raise _Differs(comparison)
        return comparison

    def _expect(self, stimulus: Stimulus) -> tuple[Stimulus, Trace]:
        try:
            with bench(self._sources, self.plan, self.settings) as ready:
                return stimulus, ready.run(stimulus)
        except Stopped as stop:
            raise CannotJudge(f"the reference {stop}") from None

    def _exhaustible(self, bits: int) -> bool:
        return not self.plan.stateful and self.plan.pins.driven_width <= bits

    def _affordable(self, cycles: int, pace: float) -> int:
        """As many of these cycles, at `pace` seconds each, as fit well within the time and the memory."""
        pins = self.plan.pins
        by_size = _MAX_TRACE_BITS // (4 * (pins.driven_width + pins.observed_width))
        return max(8, min(cycles, by_size, int(self.settings.timeout / 4 / pace)))

    def _thorough_run(self, values: frozenset[int], cycles: int) -> tuple[Stimulus, Trace]:
        writer = StimulusWriter(self.plan, values, seed=1)
        writer.mixed(cycles)
        for variant in range(3 if self.plan.clocks else 0):
            writer.soak(min(cycles, _SOAK_CYCLES), variant)
        return self._expect(writer.finish())

    def _long(self, values: frozenset[int], pace: Callable[[], float]) -> Iterator[Stimulus]:
        writer = StimulusWriter(self.plan, values, seed=2)
        if self._exhaustible(16) and self._affordable(1 << 16, pace()) >= 1 << self.plan.pins.driven_width:
            writer.exhaustive()
        writer.mixed(self._affordable(_LONG_CYCLES, pace()))
        yield writer.finish()
        if self.plan.clocks:
            writer = StimulusWriter(self.plan, values, seed=3)
            for variant in range(1, 17):
                writer.soak(self._affordable(_LONG_CYCLES, pace()) // 16 + 1, variant)
            yield writer.finish()
            writer = StimulusWriter(self.plan, values, seed=4)
            writer.soak(self._affordable(_LONG_SOAK_CYCLES, pace()), 0)
            yield writer.finish()

    def _out_of_reach(self, design: Design) -> Iterator[str]:
        """A warning for a number that only one of the two has, and that no simulated counter can reach."""
        ours = constants(design)
        for value in sorted(ours ^ self._constants):
            # Masks and sizes are no counts.
            if value > _LONG_SOAK_CYCLES and min(value.bit_count(), (value + 1).bit_count()) > 1:
                owner = "design" if value in ours else "reference"
                yield (
                    f"{design.home.where(design.module)}: only the {owner} has the constant {value:,}, "
                    "and simulation never counts that far; if it is a count, make it small with --param"
                )
                return

    @functools.cached_property
    def _model(self) -> tuple[Netlist, bool] | str:
        """The reference's netlist and whether it simulates like the reference, or why there is none.

        One that is x where the reference is not would make any design equivalent.
        """
        try:
            netlist = read_netlist(self.reference, self.plan, self.settings, self.settings.proof_timeout)
        except NoProof as obstacle:
            return str(obstacle)
        stimulus, expected = self._quick
        try:
            with bench([netlist.verilog], self.plan, self.settings) as ready:
                self._compare(stimulus, expected, ready.run(stimulus))
        except (Stopped, _Differs):
            return netlist, False
        return netlist, True

    def _prove(self, design: Design, ready: Bench) -> None:
        """Prove the two equivalent, or raise `_Differs` or `NoProof`."""
        if isinstance(self._model, str):
            raise NoProof(self._model)
        gold, faithful = self._model
        deadline = time.monotonic() + self.settings.proof_timeout
        miter = Miter(
            gold, read_netlist(design, self.plan, self.settings, self.settings.proof_timeout), self.plan
        )
        hazard = self._unprovable or unprovable(design)
        for difference in Difference:
            witness = miter.search(difference, self.settings, deadline)
            if witness is not None:
                self._replay(witness, ready)
            elif faithful and difference is Difference.ANY and not hazard:
                return
            elif faithful:
                break
        if hazard:
            raise NoProof(f"no proof, because Yosys does not model {hazard}")
        raise NoProof("no proof, because Yosys reads the code differently from the simulator")

    def _replay(self, witness: Stimulus, ready: Bench) -> None:
        """Only the simulator may fail a design: it has the last word on what the code means."""
        orders = [one_at_a_time(witness, self.plan, seed) for seed in range(4 * self.plan.one_at_a_time)]
        for stimulus in orders or [witness]:
            self._compare(*self._expect(stimulus), ready.run(stimulus))

    def _other_defaults(self, design: Design) -> str:
        """A hint. Defaults are never made to agree, since a wrong default is a fault like any other."""
        theirs = {parameter.name: parameter.default for parameter in self.reference.interface.parameters}
        for parameter in design.interface.parameters:
            if (other := theirs.get(parameter.name, parameter.default)) != parameter.default:
                return (
                    f"; the parameter {parameter.name} is {parameter.default}, but {other} in the reference "
                    "(--param sets both)"
                )
        return ""
