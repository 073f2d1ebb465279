"""Python loads this in every process of a harness. It makes the harness's random choices repeat."""

import random
import time
from typing import Any

_DAY = 86_400
_seed = random.seed


def _seed_without_clock(a: Any = None, version: int = 2) -> None:
    from_clock = isinstance(a, int | float) and time.time() - _DAY < a < time.time() + _DAY
    _seed(0 if a is None or from_clock else a, version)


random.seed = _seed_without_clock
random.seed()
