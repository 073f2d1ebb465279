"""Scores from right-or-wrong samples. The problem, not the sample, is the unit of every interval and test."""

import math
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

__all__ = ["Comparison", "Estimate", "Results", "compare", "pass_at", "pass_at_interval"]

Results = Mapping[str, Sequence[bool]]
"""For each problem, whether each of its samples passed."""

_Z = statistics.NormalDist().inv_cdf(0.975)
_FINEST_STEPS = 100


@dataclass(frozen=True)
class Estimate:
    """A rate with its 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Comparison:
    problems: int
    fixed: tuple[str, ...]
    """Problems that the baseline never passed and the other did."""
    broken: tuple[str, ...]
    difference: float
    """The other's pass@1 less the baseline's."""
    p_value: float
    """Two-sided."""


def pass_at(samples: int, passed: int, k: int) -> float:
    """The unbiased estimate of the chance that one of k samples passes (Chen et al. 2021, equation 1)."""
    if not 1 <= k <= samples:
        raise ValueError(f"pass@{k} cannot be estimated from {samples} samples; take k from 1 to {samples}")
    return 1 - math.comb(samples - passed, k) / math.comb(samples, k)


def pass_at_interval(results: Results, k: int = 1) -> Estimate:
    """The mean pass@k over problems, with Wilson's interval.

    With one sample each, n is the number of problems. With more, it is the number of right-or-wrong
    problems that would vary as much, so repeating a sample does not narrow the interval.
    """
    if not results:
        raise ValueError("there are no results to score; give at least one problem")
    rates = [pass_at(len(samples), sum(samples), k) for samples in results.values()]
    mean, variance = statistics.fmean(rates), statistics.pvariance(rates)
    n = float(len(rates))
    if 0 < mean < 1:
        draws = sum(len(samples) for samples in results.values()) / k
        n = min(n * mean * (1 - mean) / variance, draws) if variance else draws
    shrink = 1 + _Z**2 / n
    centre = (mean + _Z**2 / (2 * n)) / shrink
    reach = _Z * math.sqrt(mean * (1 - mean) / n + (_Z / (2 * n)) ** 2) / shrink
    return Estimate(mean, max(0.0, min(mean, centre - reach)), min(1.0, max(mean, centre + reach)))


def compare(baseline: Results, other: Results) -> Comparison:
    """An exact paired test on the problems that both have. With one sample each it is McNemar's."""
    pairs = {name: (samples, other[name]) for name, samples in baseline.items() if name in other}
    if not pairs:
        raise ValueError("the two have no problem in common; score them on the same problems")
    gains = [sum(new) / len(new) - sum(old) / len(old) for old, new in pairs.values()]
    steps = min(math.lcm(*(len(samples) for pair in pairs.values() for samples in pair)), _FINEST_STEPS)
    return Comparison(
        problems=len(pairs),
        fixed=tuple(name for name, (old, new) in pairs.items() if any(new) and not any(old)),
        broken=tuple(name for name, (old, new) in pairs.items() if any(old) and not any(new)),
        difference=statistics.fmean(gains),
        p_value=_sign_flip([round(gain * steps) for gain in gains]),
    )


def _sign_flip(gains: Sequence[int]) -> float:
    """The chance of a total this far from zero, if each gain were as likely to have been a loss."""
    import numpy as np

    chances = np.ones(1)  # of each sum of the gains that come out positive
    for size in filter(None, map(abs, gains)):
        chances = (np.pad(chances, (0, size)) + np.pad(chances, (size, 0))) / 2
    smaller = min(sum(gain for gain in gains if gain > 0), -sum(gain for gain in gains if gain < 0))
    return min(1.0, 2 * float(chances[: smaller + 1].sum()))
