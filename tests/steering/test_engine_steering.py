"""Profiles: what they do to a model, and their files."""

import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors import safe_open
from safetensors.numpy import load_file, save_file
from transformers import AutoTokenizer

from cass_steering import ModelCard, ModelError, Profile, Request, Sampling

PROMPT, ANSWER = "A prompt of more than one page: ", "and its answer"
CARD = ModelCard("some/model", "0123", layers=3, heads=2, head_size=8)


def hooked_logits(folder, model, edit):
    """transformers' logits, token by token, with `edit(layer, x)` wherever it predicts the answer."""
    ids = AutoTokenizer.from_pretrained(folder)(PROMPT + ANSWER, return_tensors="pt").input_ids
    output = model(ids[:, : len(PROMPT) - 1], use_cache=True)
    cache = output.cache
    hooks = [
        layer.self_attn.o_proj.register_forward_pre_hook(
            lambda _, x, i=i: torch.tensor(edit(i, x[0][0, 0].numpy()), dtype=torch.float32)[None, None]
        )
        for i, layer in enumerate(model.model.layers)
    ]
    try:
        steps = ids[:, len(PROMPT) - 1 :].split(1, dim=1)
        return torch.cat([model(step, cache=cache).logits[0] for step in steps]).numpy()
    finally:
        for hook in hooks:
            hook.remove()


def test_an_edit_within_each_layer(engine, tiny_model):
    profile = Profile.random(engine.card, scale=0.5)

    def edit(i, x):
        return x + 0.7 * (profile.bias[i] + x @ profile.read[i] @ profile.write[i])

    logits = engine.capture(PROMPT, ANSWER, profile, 0.7).logits
    np.testing.assert_allclose(logits, hooked_logits(*tiny_model(), edit), atol=1e-4)
    assert abs(logits - engine.capture(PROMPT, ANSWER).logits).max() > 0.1


def test_a_coupled_edit_is_a_projection_across_layers(engine, tiny_model):
    """X += alpha * B Bᵀ (mean - X), where X joins all layers and holds each one's latest output."""
    rng, card, alpha = np.random.default_rng(0), engine.card, 0.9
    basis = np.linalg.qr(rng.standard_normal((2 * card.width, 10)))[0]
    mean = rng.standard_normal((2, card.width))
    latest = mean.copy()

    def edit(i, x):
        latest[i] = x
        return x + alpha * (basis @ basis.T @ (mean - latest).ravel()).reshape(2, -1)[i]

    read = basis.reshape(2, card.width, 10)
    origin = np.einsum("lw,lwr->lr", mean, read)
    write = -read.transpose(0, 2, 1)
    profile = Profile(
        card.name, card.fingerprint, "cass", (0, 1), 0 * mean, read, origin, write, coupled=True
    )
    logits = engine.capture(PROMPT, ANSWER, profile, alpha).logits
    np.testing.assert_allclose(logits, hooked_logits(*tiny_model(), edit), atol=1e-4)


def test_an_offset_alone_on_one_layer(engine, tiny_model):
    blank = Profile.random(replace(engine.card, layers=1), rank=0, scale=3)
    profile = replace(blank, layers=(1,))
    expected = hooked_logits(*tiny_model(), lambda i, x: x + i * profile.bias[0])
    np.testing.assert_allclose(engine.capture(PROMPT, ANSWER, profile).logits, expected, atol=1e-4)


@pytest.mark.parametrize("precision", [None, "bf16", "fp32"])
def test_strength_zero_changes_nothing_beside_a_steered_row(precision, load, tiny_model):
    engine = load(tiny_model()[0], precision)
    profile, sampling = Profile.random(engine.card, scale=1), Sampling(max_tokens=16)
    requests = [Request("a", sampling), Request("a", sampling, profile, 0), Request("a", sampling, profile)]
    plain, zero, steered = engine.generate(requests)
    assert zero.text == plain.text != steered.text
    assert zero.logprob == pytest.approx(plain.logprob, abs=1e-4)
    assert engine.generate(requests[2:])[0].text[:2] == steered.text[:2]


def test_a_profile_that_overflows_fails_only_its_own_job(engine):
    profile = Profile.random(engine.card)
    bad, good = engine.submit(
        [Request("a", Sampling(1, max_tokens=3), profile, 1e300), Request("a", Sampling(1, 0.5, 3))]
    )
    with pytest.raises(ModelError, match="not a number; lower the profile's strength"):
        bad.future.result()
    assert good.future.result().finish == "length"


def test_a_profile_is_refused_on_other_weights_of_the_same_shape(engine, load, tiny_model):
    other = load(tiny_model(seed=1)[0])
    with pytest.raises(ModelError, match=r"was fitted on .*, not on .*; use that model, or fit a profile"):
        other.submit([Request("a", profile=Profile.random(engine.card))])


def test_a_profile_follows_its_weights_to_another_folder(engine, load, tiny_model, tmp_path):
    folder, model = tiny_model()
    model.save_pretrained(tmp_path / "copy", max_shard_size="100KB")
    AutoTokenizer.from_pretrained(folder).save_pretrained(tmp_path / "copy")
    request = Request("a", Sampling(max_tokens=4), Profile.random(engine.card))
    assert load(tmp_path / "copy").generate([request])[0].text == engine.generate([request])[0].text


@pytest.mark.parametrize("rank", [0, 4])
def test_a_profile_survives_its_file(rank, tmp_path):
    profile = Profile.random(CARD, rank=rank, coupled=True)
    profile.save(tmp_path / "new" / "p.safetensors")
    loaded = Profile.load(tmp_path / "new" / "p.safetensors")
    assert (loaded, loaded.model, loaded.method, loaded.coupled) == (profile, "some/model", "random", True)
    assert loaded != Profile.random(CARD, rank=rank, seed=1, coupled=True)
    assert not loaded.bias.flags.writeable


@pytest.mark.parametrize(
    "damage",
    [lambda b: b"", lambda b: b[:-9], lambda b: b[:-4] + bytes(4), lambda b: b.replace(b"cass_", b"mass_")],
)
def test_a_damaged_profile_is_refused(damage, tmp_path):
    path = tmp_path / "p"
    Profile.random(CARD).save(path)
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(ModelError, match=r"is damaged or not a profile \(.*\); copy or fit it again"):
        Profile.load(path)


def test_a_missing_or_newer_profile_is_refused(tmp_path):
    with pytest.raises(ModelError, match="there is no profile file at"):
        Profile.load(tmp_path / "p")
    Profile.random(CARD).save(tmp_path / "p")
    with safe_open(tmp_path / "p", "numpy") as file:
        header = json.loads(file.metadata()["cass_profile"]) | {"version": 2}
    save_file(load_file(tmp_path / "p"), tmp_path / "q", {"cass_profile": json.dumps(header)})
    with pytest.raises(ModelError, match="has format 2, and this release reads format 1; upgrade"):
        Profile.load(tmp_path / "q")
