"""Reading, tuning, hooking and folding, on tiny models. They run on a GPU too, where there is one."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from cass_steering import ModelError, Profile, Request, Sampling, steer
from cass_steering.fitting import Group, Recipe, tune
from cass_steering.fitting.student import Student, TunedEdit
from cass_steering.folding import fold

PROMPT = "A prompt that is longer than a page and a window: "
GROUPS = [Group(f"{PROMPT}{word}?", ("yes",), ("no",)) for word in ("one", "two", "three", "four")]
DEVICES = ["cpu", *["cuda"] * torch.cuda.is_available()]


def logprobs(engine, prompt, answer, profile=None):
    trace = engine.capture(prompt, answer + engine.end_of_answer, profile)
    return torch.tensor(trace.logits).log_softmax(-1)[range(len(trace.tokens)), trace.tokens]


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("family", ["llama", "gemma2"])
def test_a_glimpse_is_the_end_tokens_attention_with_the_answer_pooled(family, device, tiny_model, load):
    folder, model = tiny_model(family)
    engine, answers = load(folder, device=device, memory_gb=2), ["yes", "a longer answer"]
    for answer, glimpse in zip(answers, engine.glimpse((PROMPT, a) for a in answers), strict=True):
        tokens, _ = engine.tokenise(PROMPT, answer + "</s>")
        whole = torch.cat(model(torch.tensor([tokens]), output_attentions=True).attentions)[:, :, -1]
        np.testing.assert_allclose(glimpse.attention[..., :-1], whole[..., : len(PROMPT) - 1], atol=1e-5)
        np.testing.assert_allclose(glimpse.attention.sum(-1), 1, atol=1e-5)
        np.testing.assert_allclose(
            glimpse.heads, engine.capture(PROMPT, answer + "</s>").heads[-1], atol=1e-4
        )


@pytest.mark.parametrize("family", ["granite", "gemma2"])
def test_the_student_is_the_engine_with_its_profile(family, tiny_model, load):
    engine = load(tiny_model(family)[0])
    edit = TunedEdit(engine.card, 2, [(0, 1), (1, 0), (1, 3)], 0)
    student = Student(engine, edit)
    edit.measure(student.squares(PROMPT, "yes"))
    edit.bias.data.normal_(0, 0.5)
    edit.write.data.normal_(0, 0.5)
    for prompt in (PROMPT + "and more", PROMPT, "x", "y"):
        expected = logprobs(engine, prompt, "an answer", edit.profile())
        np.testing.assert_allclose(student.logprobs(prompt, "an answer").detach(), expected, atol=1e-4)
    long = "an answer of more than one segment, " * 7
    expected = logprobs(engine, PROMPT, long, edit.profile())
    np.testing.assert_allclose(student.learn(PROMPT, long, lambda _: 1), expected, atol=1e-4)
    assert not edit.profile().bias[0, : engine.card.head_size].any()


def test_tuning_goes_on_from_a_profile_as_it_stands(tiny_model, load):
    engine = load(tiny_model()[0])
    start = Profile.random(engine.card, rank=2, scale=0.5)
    start = replace(start, origin=start.origin + 1)
    barely = tune(engine, GROUPS, Recipe(rank=3, rate=1e-6), start=start).profile
    assert barely.rank == 3
    np.testing.assert_allclose(
        logprobs(engine, PROMPT, "yes", barely), logprobs(engine, PROMPT, "yes", start), atol=1e-3
    )
    with pytest.raises(ModelError, match="couples layers"):
        tune(engine, GROUPS, start=replace(start, coupled=True))


def test_int8_gradients_follow_exact_ones(tiny_model, load, needs_int8):
    gradients = []
    for precision in ("int8", "fp32"):
        engine = load(tiny_model()[0], precision)
        edit = TunedEdit(engine.card, 2, None, 0)
        Student(engine, edit).learn(PROMPT, "an answer", lambda _: 1)
        gradients.append(torch.cat([edit.bias.grad.flatten(), edit.write.grad.flatten()]))
    assert 0 < (gradients[0] - gradients[1]).norm() < 0.08 * gradients[1].norm()


def test_weighing_by_a_power_of_the_probability_climbs_that_power(engine):
    def gradient(fill):
        edit = TunedEdit(engine.card, 2, None, 0)
        fill(Student(engine, edit))
        return edit.bias.grad

    weighed = gradient(lambda student: student.learn(PROMPT, "an answer", lambda chance: chance**0.4))
    direct = gradient(
        lambda student: (-(0.4 * next(student._segments(PROMPT, "an answer"))).exp().sum() / 0.4).backward()
    )
    assert (weighed - direct).norm() < 1e-3 * direct.norm()


@pytest.mark.parametrize("device", DEVICES)
def test_tuning_teaches_the_answer_for_a_new_prompt(device, tiny_model, load):
    engine = load(tiny_model()[0], None, device=device, memory_gb=2)
    tuned = tune(engine, GROUPS, Recipe(passes=15, batch=2, rate=8, contrast=1))
    assert (len(tuned.losses), tuned.groups, tuned.tokens) == (30, 4, 240)
    assert np.mean(tuned.losses[-4:]) < 0.8 * tuned.losses[0]
    plain, steered = (logprobs(engine, PROMPT + "five?", "yes", each).sum() for each in (None, tuned.profile))
    assert steered > plain + 3


def test_a_stopped_tuning_goes_on_to_the_same_profile(engine, tmp_path):
    recipe, seen = Recipe(batch=1), []

    def stop(_stage, done, _total):
        if done >= 50:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        tune(engine, GROUPS, recipe, saves=tmp_path, progress=stop)
    resumed = tune(
        engine, GROUPS, recipe, saves=tmp_path, progress=lambda _stage, done, _total: seen.append(done)
    )
    assert seen[0] == 25
    whole = tune(engine, GROUPS, recipe)
    assert resumed.losses == pytest.approx(whole.losses, abs=1e-4)
    np.testing.assert_allclose(resumed.profile.bias, whole.profile.bias, atol=1e-4)
    assert tune(engine, GROUPS[:3], recipe, saves=tmp_path).groups == 3
    assert tune(engine, GROUPS, recipe, seconds=1e-9).groups == 1


@pytest.mark.parametrize("coupled", [False, True])
def test_steer_makes_transformers_answer_as_the_engine_does(coupled, engine):
    model = AutoModelForCausalLM.from_pretrained(engine.name)
    tokenizer = AutoTokenizer.from_pretrained(engine.name, padding_side="left")
    profile, prompts = Profile.random(engine.card, scale=1, coupled=coupled), [PROMPT, "short"]
    batch = tokenizer(prompts, padding=True, return_tensors="pt")

    def texts():
        tokens = model.generate(**batch, max_new_tokens=12, do_sample=False, use_cache=False)
        return tokenizer.batch_decode(tokens[:, len(PROMPT) :])

    plain = texts()
    expected = [
        c.text for c in engine.generate(Request(p, Sampling(max_tokens=12), profile, 0.8) for p in prompts)
    ]
    with pytest.raises(ZeroDivisionError), steer(model, profile, 0.8):
        assert texts() == texts() == expected != plain
        raise ZeroDivisionError
    assert texts() == plain
    with (
        pytest.raises(ModelError, match="was fitted on"),
        steer(model, replace(profile, fingerprint="other")),
    ):
        pass


@pytest.mark.parametrize(("family", "shard"), [("granite", "60KB"), ("llama", "1GB")])
def test_a_folded_model_is_the_edit_at_every_position(family, shard, tiny_model, load, tmp_path):
    folder, model = tiny_model(family)
    model.save_pretrained(tmp_path / "source", max_shard_size=shard)
    AutoTokenizer.from_pretrained(folder).save_pretrained(tmp_path / "source")
    engine = load(tmp_path / "source")
    profile = replace(Profile.random(engine.card, scale=0.5), origin=np.full((2, 4), 0.3))
    fold(engine.name, profile, tmp_path / "folded")
    folded, report = AutoModelForCausalLM.from_pretrained(tmp_path / "folded", output_loading_info=True)
    assert not any(report.values())
    # After a prompt of one token, the engine too edits every position.
    logits = folded(torch.tensor([engine.tokenise("A", PROMPT)[0]])).logits[0].detach()
    np.testing.assert_allclose(logits, engine.capture("A", PROMPT, profile).logits, atol=1e-4)
    assert load(tmp_path / "folded").count_tokens("abc") == 3
    with pytest.raises(ModelError, match="is not an empty folder; name a new one"):
        fold(engine.name, profile, tmp_path / "folded")


def test_what_cannot_be_folded_is_refused(tiny_model, load, tmp_path):
    engine = load(tiny_model("qwen2")[0])
    with pytest.raises(ModelError, match="qwen2 has no o_proj bias to hold it"):
        fold(engine.name, Profile.random(engine.card), tmp_path / "folded")
    with pytest.raises(ModelError, match="couples its layers"):
        fold(engine.name, Profile.random(engine.card, coupled=True), tmp_path / "folded")
    assert not (tmp_path / "folded").exists()


def test_the_readme_example_prints_what_it_says(tmp_path, monkeypatch, capsys):
    readme = (Path(__file__).parents[2] / "steering" / "README.md").read_text()
    code = readme.partition("```python\n")[2].partition("```")[0]
    monkeypatch.chdir(tmp_path)
    exec(code, {})
    assert capsys.readouterr().out == code.rpartition("# ")[2]
