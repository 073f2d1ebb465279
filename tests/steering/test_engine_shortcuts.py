"""Guesses, twins and compiled stand-ins save time, and must change no answer."""

import random
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from test_engine_batching import answers

from cass_steering import Profile, Request, Sampling
from cass_steering.attention import Layout
from cass_steering.edits import layer_edits, shift
from cass_steering.pages import PAGE
from cass_steering.profile import ModelCard
from cass_steering.runner import Runner
from cass_steering.sampler import sample

TINY = {"hidden_size": 64, "num_hidden_layers": 2, "num_attention_heads": 4, "num_key_value_heads": 2}
COPYING = "Item list: apple, pear, plum, fig, lime, kiwi, date.\n" * 2 + "Item list:"


@pytest.fixture
def steps(monkeypatch):
    """The number of rows in each step."""
    rows, run = [], Runner.run

    def counted(self, chunks):
        rows.append(sum(chunk.stop - chunk.start for chunk in chunks))
        return run(self, chunks)

    monkeypatch.setattr(Runner, "run", counted)
    return rows


def steady(request):
    return replace(request, sampling=replace(request.sampling, steady=True))


@pytest.mark.parametrize("temperature", [0, 0.5])
def test_a_copied_answer_takes_fewer_steps_and_is_the_same(temperature, small_model, load, steps):
    engine = load(small_model, None)
    request = Request(COPYING, Sampling(temperature, 0.9, 14), Profile.random(engine.card))
    plain = engine.generate([steady(request)])
    assert len(steps) == 14
    steps.clear()
    assert answers(engine.generate([request])) == answers(plain)
    assert len(steps) <= 7
    [stopped] = engine.generate([replace(request, sampling=replace(request.sampling, stop=("plum",)))])
    assert stopped.text == " apple, pear, "


@pytest.mark.parametrize("coupled", [False, True])
def test_twins_share_rows_until_they_part(coupled, engine, steps):
    profile = Profile.random(engine.card, scale=0.5, coupled=coupled)
    # Cold enough to stay together for a while. The first ends early, and its twins go on without it.
    requests = [
        Request("A prompt that ends near a page", Sampling(0.05, 1, 4 + 3 * i, seed=i), profile)
        for i in range(12)
    ]
    apart = engine.generate(map(steady, requests))
    assert len({c.text[:4] for c in apart}) < 6 < len({c.text for c in apart})
    steps.clear()
    assert answers(engine.generate(requests)) == answers(apart)
    assert steps[0] == 1


def test_other_strengths_and_profiles_are_no_twins(engine):
    first, second = (Profile.random(engine.card, scale=1, seed=seed) for seed in (0, 1))
    edits = [(None, 1), (first, 1), (first, 2), (second, 1)]
    requests = [Request("a", Sampling(max_tokens=6), *edit) for edit in edits]
    assert answers(engine.generate(requests)) == answers(engine.generate(map(steady, requests)))


@settings(max_examples=40)
@given(
    st.lists(st.tuples(st.integers(0, 40), st.integers(1, 20)), min_size=1, max_size=5), st.integers(1, 32)
)
def test_a_tile_visits_each_page_once_for_just_the_rows_that_read_it(spans, tile_rows):
    tables = np.array([[7, 3, 10 + owner, 20 + owner] for owner in range(len(spans))])
    owners = np.repeat(np.arange(len(spans)), [count for _, count in spans])
    positions = np.concatenate([np.arange(start, start + count) for start, count in spans])
    bounds, visits = Layout(tables, owners, positions).visits(tile_rows)
    for row, (owner, position) in enumerate(zip(owners, positions, strict=True)):
        tile, place = divmod(row, tile_rows)
        own = visits[bounds[tile] : bounds[tile + 1]]
        assert len(set(own[:, 0])) == len(own)
        read = {ordinal: page for page, ordinal, readers in own if readers >> place & 1}
        needed = position // PAGE + 1
        assert [read[ordinal] for ordinal in range(needed)] == list(tables[owner, :needed])
        assert set(read.values()) <= set(tables[owner])


@pytest.mark.parametrize("coupled", [False, True])
def test_the_compiled_edit_matches_the_plain_one(coupled, needs_int8):
    from cass_steering.cpu.backend import compiled_backend

    profile = Profile.random(ModelCard("m", "0", 3, 5, 8), rank=3, scale=1, coupled=coupled)
    profile = replace(profile, origin=np.arange(9).reshape(3, 3) / 9)
    edit, outcomes = layer_edits(profile, torch.device("cpu"))[1], []
    for apply in (compiled_backend(8).shift, shift):
        torch.manual_seed(0)
        heads, carry = torch.randn(3, 40), torch.randn(3, 3 * coupled, 3)
        apply(heads, edit, torch.tensor([[0.0], [1], [-2]]), carry)
        outcomes.append(torch.cat([heads.flatten(), carry[1:].flatten()]))
    np.testing.assert_allclose(*outcomes, atol=1e-4)


@pytest.mark.parametrize(
    ("family", "options", "imitated"),
    [
        ("granite", {}, [True, True]),
        ("gemma2", {}, [True, True]),
        ("qwen3", {}, [False, False]),
        ("olmo", {"clip_qkv": 8.0}, [False, False]),
        ("cohere", {}, [False, False]),
        ("smollm3", {"no_rope_layers": [1, 0]}, [True, False]),
    ],
)
def test_only_plain_rotary_attention_is_replaced(family, options, imitated, needs_int8, tmp_path):
    from transformers import AutoConfig

    from cass_steering.architecture import Architecture
    from cass_steering.cpu.rotary import RotaryAttention

    AutoConfig.for_model(family, **TINY | options).save_pretrained(tmp_path)
    shape = Architecture.read(family, tmp_path)
    widths = [count * shape.head_size for count in (4, 2, 2)]
    layers = shape.model.base_model.layers
    found = [RotaryAttention.imitating(layer.self_attn, None, widths, shape.head_size) for layer in layers]
    assert [each is not None for each in found] == imitated


def test_draws_reach_every_block_of_the_vocabulary():
    chances, draws = {0: 0.1, 255: 0.2, 256: 0.3, 599: 0.4}, 2000
    logits = torch.full((600,), -torch.inf)
    logits[list(chances)] = torch.tensor(list(chances.values())).log()
    streams = [random.Random(seed) for seed in range(draws)]
    tokens = [token for token, _ in sample(logits.repeat(draws, 1), [Sampling(1)] * draws, streams)]
    assert {token: tokens.count(token) / draws for token in tokens} == pytest.approx(chances, abs=0.03)
