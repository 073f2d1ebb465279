"""Truth tables and state machines drawn at random, so that a design can only be copied from its spec."""

import random
from dataclasses import dataclass

__all__ = ["Machine", "column", "machine"]

_STATE_NAMES = (
    "S0 S1 S2 S3 S4 S5 S6 S7",
    "ST_A ST_B ST_C ST_D ST_E ST_F ST_G ST_H",
    "IDLE ARM RUN HOLD FLUSH DONE PAUSE RETRY",
    "INIT FETCH CHECK SEND STALL FINISH SLEEP WAKE",
    "P Q R S T U V X",
    "HOME SEEK TRACK LOCK DRIFT LOST SCAN PARK",
)


@dataclass(frozen=True)
class Machine:
    states: list[str]
    start: str
    targets: list[list[str]]
    """By state, then by input value."""
    outputs: list[list[int]]
    """Likewise. In a Moore machine, each row repeats one value."""


def column(rng: random.Random, rows: int, width: int = 1) -> list[int]:
    """A table's output values, of which at least two are zero and two are not, if there is room."""
    while True:
        values = [rng.getrandbits(width) for _ in range(rows)]
        spare = min(2, rows // 3) if width == 1 else 0
        if len(set(values)) > 1 and spare <= values.count(0) <= rows - spare:
            return values


def machine(rng: random.Random, size: int, symbols: int = 2, width: int = 1, mealy: bool = False) -> Machine:
    """Every state can be reached from every other, and reacts to its input."""
    states = rng.choice(_STATE_NAMES).split()[:size]
    tour = rng.sample(states, size)
    targets = []
    for state in states:
        onward = tour[tour.index(state) - 1]
        row = [onward, rng.choice([other for other in states if other != onward])]
        row += rng.choices(states, k=symbols - 2)
        targets.append(rng.sample(row, symbols))
    values = column(rng, size * symbols if mealy else size, width)
    outputs = [
        values[n * symbols : (n + 1) * symbols] if mealy else [values[n]] * symbols for n in range(size)
    ]
    return Machine(states, rng.choice([states[0], *states]), targets, outputs)
