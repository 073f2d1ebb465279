"""The closed forms, on readings with planted structure."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import entropy

from cass_steering import Glimpse, ModelCard, ModelError, Profile
from cass_steering.analysis.figures import separation, stability
from cass_steering.fitting import Group, Reading, ablation, average, best_heads, fit_cass, fit_iti
from cass_steering.fitting.readings import reading_of

CARD = ModelCard("m", "0", layers=3, heads=4, head_size=6)
PLANTED = [(2, 3), (0, 1)]


def planted(seed=0, tasks=60, gap=4.0):
    """In two heads, answers vary along a plane, right ones lie `gap` apart, and attention tells."""
    rng, readings = np.random.default_rng(seed), []
    plane = np.linalg.qr(rng.standard_normal((12, 2)))[0]
    for _ in range(tasks):
        heads = 0.05 * rng.standard_normal((4, 3, 4, 6))
        joined = 0.4 * rng.standard_normal((4, 2)) @ plane.T + np.outer([1, 1, 0, 0], np.full(12, gap))
        style, error = 0.01 * rng.random((2, 3, 4))
        style += 1  # Every head notices style, which must not count.
        error += 1 - 0.1
        for place, head in enumerate(PLANTED):
            heads[:, *head] += joined[:, 6 * place : 6 * place + 6]
            error[head] += 2 - place
        readings.append(Reading(heads[:2], heads[2:], style, error))
    return readings, plane


def applied(profile, x):
    """The edit of [layer, head, head size], with every layer's output known."""
    x, layers = x.reshape(CARD.layers, -1).copy(), list(profile.layers)
    z = np.einsum("lw,lwr->lr", x[layers], profile.read) - profile.origin
    z = np.broadcast_to(z.sum(0), z.shape) if profile.coupled else z
    x[layers] += profile.bias + np.einsum("lr,lrw->lw", z, profile.write)
    return x.reshape(CARD.layers, CARD.heads, -1)


@settings(max_examples=10)
@given(st.integers(0, 999), st.floats(0.05, 1))
def test_cass_pulls_the_planted_heads_to_the_right_mean_within_the_planted_plane(seed, alpha):
    readings, plane = planted(seed)
    assert best_heads(readings) == PLANTED
    x = np.random.default_rng(seed).standard_normal((3, 4, 6))
    change = applied(fit_cass(CARD, readings, rank=2, alpha=alpha), x) - x
    joined = np.concatenate([x[head] for head in PLANTED])
    expected = alpha * plane @ plane.T @ (4 - joined)
    error = np.concatenate([change[head] for head in PLANTED]) - expected
    assert np.linalg.norm(error) < 0.05 * alpha * np.linalg.norm(4 - joined)
    assert {tuple(head) for head in np.argwhere(abs(change).sum(-1) > 0)} == set(PLANTED)


def test_at_alpha_one_cass_is_a_projection():
    profile = fit_cass(CARD, planted()[0], rank=3, alpha=1)
    once = applied(profile, np.ones((3, 4, 6)))
    np.testing.assert_allclose(applied(profile, once), once, atol=1e-5)
    assert abs(once - 1).max() > 0.1


def test_iti_adds_the_difference_of_means_to_the_heads_that_a_probe_can_read():
    change = applied(fit_iti(CARD, planted()[0], heads=2, alpha=0.5), np.zeros((3, 4, 6)))
    expected = np.zeros((3, 4, 6))
    expected[2, 3] = expected[0, 1] = 2
    np.testing.assert_allclose(change, expected, atol=0.06)


@settings(max_examples=20)
@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 3)), min_size=1, unique=True))
def test_ablation_zeroes_just_its_heads(heads):
    x = np.random.default_rng(0).standard_normal((3, 4, 6))
    expected = x.copy()
    for head in heads:
        expected[head] = 0
    np.testing.assert_allclose(applied(ablation(CARD, heads), x), expected, atol=1e-6)


@settings(max_examples=10, derandomize=True, deadline=None)
@given(st.integers(0, 99), st.integers(0, 2))
def test_an_average_edits_by_the_mean_of_its_parts(seed, layer):
    x = np.random.default_rng(seed).standard_normal(CARD.width)

    def edit(p):
        if layer not in p.layers:
            return 0 * x
        i = p.layers.index(layer)
        return p.bias[i] + (x @ p.read[i] - p.origin[i]) @ p.write[i]

    parts = [Profile.random(CARD, seed=seed), ablation(CARD, [(1, seed % 4)]), Profile.random(CARD, rank=1)]
    np.testing.assert_allclose(edit(average(parts)), np.mean([edit(p) for p in parts], 0), atol=1e-6)
    with pytest.raises(ModelError, match="do not couple layers"):
        average([*parts, Profile.random(CARD, coupled=True)])


def test_a_score_is_the_divergence_to_wrong_less_that_between_right():
    a, b, c = np.random.default_rng(0).dirichlet(np.ones(5), (3, 2, 2))
    first, second, wrong = (Glimpse(np.zeros((2, 2, 1)), attention) for attention in (a, b, c))
    to_wrong = entropy(a, c, axis=-1) + entropy(b, c, axis=-1)
    between = entropy(a, b, axis=-1) + entropy(b, a, axis=-1)
    np.testing.assert_allclose(
        reading_of([first, second], [wrong]).scores, (to_wrong - between) / 2, atol=1e-5
    )


def test_the_checks_tell_planted_structure_from_none():
    readings, blank = planted()[0], planted(gap=0)[0]
    assert stability(readings, 2).columns["shared"].mean() == 2
    noise = [Reading(r.right, r.wrong, r.style, r.style**2) for r in readings]
    assert stability(noise, 2).columns["shared"].mean() < 1
    assert separation(readings[:30], readings[30:], PLANTED).columns["auc"].mean() == 1
    assert separation(blank[:30], blank[30:], PLANTED).columns["auc"].mean() == pytest.approx(0.5, abs=0.15)


def test_a_group_refuses_a_bare_string():
    with pytest.raises(ValueError, match="right and wrong are tuples of answers"):
        Group("prompt", "answer")
