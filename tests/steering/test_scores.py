import itertools
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cass_steering.scores import compare, pass_at, pass_at_interval

quick = settings(derandomize=True, max_examples=60, deadline=None)


def one_each(passed, total):
    return {f"p{index}": [index < passed] for index in range(total)}


@quick
@given(st.lists(st.booleans(), min_size=1, max_size=8), st.data())
def test_pass_at_k_is_the_share_of_subsets_that_hold_a_pass(samples, data):
    k = data.draw(st.integers(1, len(samples)))
    subsets = list(itertools.combinations(samples, k))
    assert pass_at(len(samples), sum(samples), k) == pytest.approx(sum(map(any, subsets)) / len(subsets))


def test_k_above_the_samples_is_refused():
    with pytest.raises(ValueError, match="pass@5 cannot be estimated from 3 samples"):
        pass_at(3, 1, 5)


@pytest.mark.parametrize(
    ("passed", "total", "low", "high"),
    [(81, 263, 0.2553, 0.3662), (0, 20, 0.0, 0.1611), (1, 29, 0.0061, 0.1718)],
)
def test_one_sample_each_gives_wilsons_interval(passed, total, low, high):
    estimate = pass_at_interval(one_each(passed, total))
    assert (estimate.low, estimate.high) == pytest.approx((low, high), abs=1e-4)


def test_repeating_samples_does_not_narrow_the_interval():
    once = one_each(10, 40)
    repeated = pass_at_interval({name: samples * 20 for name, samples in once.items()})
    assert vars(repeated) == pytest.approx(vars(pass_at_interval(once)))


def test_the_interval_covers_the_true_rate_about_95_times_in_100():
    rng, covered = random.Random(0), 0
    for _ in range(400):
        rates = [rng.betavariate(0.3, 0.9) for _ in range(60)]
        estimate = pass_at_interval(
            {str(i): [rng.random() < r for _ in range(5)] for i, r in enumerate(rates)}
        )
        covered += estimate.low <= 0.25 <= estimate.high
    assert 0.92 < covered / 400 < 0.98


def test_one_sample_each_gives_mcnemars_exact_test():
    old = {f"p{index}": [index < 2 or index >= 18] for index in range(30)}
    new = {f"p{index}": [index >= 2] for index in range(30)}
    comparison = compare(old, new)
    assert (len(comparison.fixed), comparison.broken) == (16, ("p0", "p1"))
    assert comparison.difference == pytest.approx(14 / 30)
    assert comparison.p_value == pytest.approx(2 * (1 + 18 + 153) / 2**18)


@quick
@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=1, max_size=8))
def test_the_p_value_counts_every_flip_of_signs(counts):
    old, new = (
        {str(i): [n < pair[side] for n in range(4)] for i, pair in enumerate(counts)} for side in (0, 1)
    )
    gains = [after - before for before, after in counts]
    totals = [sum(flipped) for flipped in itertools.product(*((gain, -gain) for gain in gains))]
    expected = sum(abs(total) >= abs(sum(gains)) for total in totals) / len(totals)
    assert compare(old, new).p_value == pytest.approx(expected)
    assert compare(new, old).fixed == compare(old, new).broken


def test_results_with_nothing_in_common_are_refused():
    with pytest.raises(ValueError, match="no problem in common"):
        compare({"a": [True]}, {"b": [True]})
