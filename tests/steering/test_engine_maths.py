"""The kernels, the sampler and the page tree, each against a plain statement of what it should do."""

import random
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.linalg import hadamard

from cass_steering import Sampling
from cass_steering.attention import KeyValueStore, Layout, PlainAttention
from cass_steering.cpu.attention import CompiledAttention
from cass_steering.cpu.layers import Int8Linear, pack, quantise
from cass_steering.pages import PAGE, PageTree
from cass_steering.sampler import sample

quick = settings(max_examples=40)
ROTATION = hadamard(64) / 8


def restored(x):
    """What the quantised form of `x` stands for, in the rotated basis."""
    rounded, headers = quantise(x)
    return (rounded.reshape(len(x), -1, 64) * headers[..., :1].astype(float)).reshape(len(x), -1)


def test_int8_products_are_exact_even_at_the_overflow_bounds(needs_int8):
    @quick
    @given(st.integers(1, 35), st.integers(1, 600), st.integers(1, 64), st.booleans(), st.integers(0, 99))
    def check(rows, columns, spread, aligned, seed):
        rng = np.random.default_rng(seed)
        # Equal entries on few or many lanes, the same in both operands, make the largest sums there can be.
        shape = (max(rows, columns), 3, 64)
        rotated = np.sign(rng.standard_normal((*shape[:2], 1))) if aligned else rng.standard_normal(shape)
        rotated = rotated * (np.arange(64) < spread)
        data = (rotated @ ROTATION).reshape(len(rotated), -1).astype(np.float32)
        x, weight = data[:rows], data[:columns]
        error = restored(data) - rotated.reshape(data.shape)
        assert np.linalg.norm(error) < 0.02 * np.linalg.norm(data)
        out = Int8Linear(pack(torch.tensor(weight)), columns)(torch.tensor(x))
        np.testing.assert_allclose(out, restored(x) @ restored(weight).T, rtol=1e-5, atol=1e-4)

    check()


def test_a_gated_linear_is_silu_times_up_and_zero_stays_zero(needs_int8):
    torch.manual_seed(0)
    weight, x = torch.randn(40, 128), torch.randn(4, 256) * torch.tensor([[0], [0.01], [1], [100]])
    expected = (torch.nn.functional.silu(x[:, :128]) * x[:, 128:]) @ weight.T
    out = torch.from_numpy(Int8Linear(pack(weight), 40).multiply(x.numpy(), gated=True))
    assert ((out - expected).norm(dim=1) <= 0.03 * expected.norm(dim=1)).all()


@pytest.mark.parametrize("cpu", ["znver4", "alderlake"])
def test_the_vnni_kernel_compiles_for_processors_that_have_it(cpu, needs_int8, child_environment):
    script = """
import numba
from cass_steering.cpu import simd
tile = numba.njit("void(UniTuple(int64, 8))")(lambda arguments: simd.int8_tile_1(arguments))
print(tile.inspect_asm(tile.signatures[0]).count("vpdpbusd"))
"""
    features = "+avx2,+fma,+f16c," + ("+avx512f,+avx512vnni" if cpu == "znver4" else "+avxvnni")
    environment = child_environment | {"NUMBA_CPU_NAME": cpu, "NUMBA_CPU_FEATURES": features}
    assert int(subprocess.check_output([sys.executable, "-c", script], env=environment)) >= 32


def test_compiled_attention_matches_plain_attention(needs_int8):
    @quick
    @given(st.integers(1, 7), st.integers(1, 48), st.sampled_from([0, 1, 20]), st.sampled_from([0.0, 2.0]))
    def check(group, length, window, softcap):
        torch.manual_seed(length)
        layout = Layout(
            np.array([[5, 0, 3], [1, 4, 2]]), np.repeat([0, 1], length), np.tile(np.arange(length), 2)
        )
        query = 3 * torch.randn(2 * length, 2 * group, 32)
        key, value = torch.randn(2, 2 * length, 2, 32).half().float()
        outputs = []
        for attention, dtype in ((CompiledAttention, torch.float16), (PlainAttention, torch.float32)):
            store = KeyValueStore(1, 6, 2, 32, dtype, torch.device("cpu"))
            store.clear([*range(6)])
            planned = [torch.from_numpy(array) for array in attention.plan(layout, group)]
            outputs.append(attention(store, planned)(0, query, key, value, 0.3, window, softcap))
        np.testing.assert_allclose(*outputs, atol=2e-4)

    check()


@pytest.mark.parametrize(
    ("temperature", "top_p", "weights"),
    [
        (0, 1, [0, 1, 0, 0, 0]),
        (1e-30, 1, [0, 1, 0, 0, 0]),
        (1, 1e-9, [0, 1, 0, 0, 0]),
        (1, 1, [15, 50, 5, 30, 0]),
        (1, 0.7, [0, 50, 0, 30, 0]),
        (1, 0.9, [15, 50, 0, 30, 0]),
        (0.5, 1, [15**2, 50**2, 5**2, 30**2, 0]),
        (0.5, 0.9, [0, 50**2, 0, 30**2, 0]),
    ],
)
def test_draws_follow_the_nucleus(temperature, top_p, weights):
    logprobs, draws = torch.tensor([0.15, 0.5, 0.05, 0.3, 0]).log(), 2000
    streams = [random.Random(seed) for seed in range(draws)]
    drawn = sample((logprobs + 7).repeat(draws, 1), [Sampling(temperature, top_p)] * draws, streams)
    counts = Counter(token for token, _ in drawn)
    assert set(counts) == set(np.flatnonzero(weights))
    np.testing.assert_allclose(
        [counts[i] / draws for i in range(5)], np.divide(weights, sum(weights)), atol=0.03
    )
    np.testing.assert_allclose(
        [logprob for _, logprob in drawn], logprobs[[token for token, _ in drawn]], atol=1e-5
    )


@quick
@given(st.randoms(use_true_random=True))
def test_pages_hold_what_a_match_promises_and_none_is_lost(rng):
    tree, contents, held = PageTree(9), {}, []
    for _ in range(60):
        prompt = [token for _ in range(rng.randint(0, 6)) for token in [rng.randint(0, 1)] * 11]
        match = tree.match(prompt)
        sources = [*match.whole, match.partial] if match.partial else match.whole
        for ordinal, page in enumerate(sources):
            known = min((ordinal + 1) * PAGE, match.length)
            assert contents[page.index][:known] == prompt[:known]
        if pages := tree.reserve(match, len(prompt) + 5):
            fresh = pages[len(match.whole) :]
            assert not {page.index for page in fresh} & {page.index for other in held for page in other}
            contents |= {page.index: prompt for page in fresh}
            tree.publish(pages, prompt)
            assert tree.match(prompt).length == len(prompt)
            held.append(pages)
        while held and rng.random() < 0.5:
            tree.release(held.pop(rng.randrange(len(held))))
    for pages in held:
        tree.release(pages)
    assert sorted(page.index for page in tree.reserve(tree.match([]), 9 * PAGE)) == list(range(9))
