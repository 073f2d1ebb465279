"""The engine against transformers' own forward pass and `generate`."""

import numpy as np
import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from cass_steering import Request, Sampling

FAMILIES = ["llama", "qwen2", "qwen3", "mistral", "gemma", "gemma2", "gemma3_text", "phi3", "granite"]
# Longer than a step, a page and every sliding window.
PROMPT = "The quick brown fox jumps over the lazy dog, and then does so again. " * 2
ANSWER = "It never tires of it, though the dog does."


def reference_logits(folder, model, prompt, answer):
    tokenizer = AutoTokenizer.from_pretrained(folder)
    ids = tokenizer(prompt + answer, add_special_tokens=False, return_tensors="pt").input_ids
    with torch.no_grad():
        return model(ids).logits[0, len(tokenizer.encode(prompt, add_special_tokens=False)) - 1 :].numpy()


def reference_answer(folder, model, prompt, length):
    tokenizer = AutoTokenizer.from_pretrained(folder)
    ids = tokenizer(prompt, add_special_tokens=False, return_tensors="pt").input_ids
    tokens = model.generate(ids, max_new_tokens=length, do_sample=False)[0, ids.shape[1] :]
    return tokenizer.decode(tokens).removesuffix(tokenizer.eos_token)


def relative_error(ours, theirs):
    return np.linalg.norm(ours - theirs) / np.linalg.norm(theirs)


@pytest.mark.parametrize("family", FAMILIES)
def test_fp32_gives_the_logits_and_answers_of_transformers(family, tiny_model, load):
    folder, model = tiny_model(family)
    engine = load(folder)
    expected = reference_logits(folder, model, PROMPT, ANSWER)
    np.testing.assert_allclose(engine.capture(PROMPT, ANSWER).logits, expected, atol=1e-4)
    prompts = [PROMPT, PROMPT[:37] + "!", "A"]
    completions = engine.generate([Request(prompt, Sampling(max_tokens=20)) for prompt in prompts])
    assert [c.text for c in completions] == [reference_answer(folder, model, p, 20) for p in prompts]


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("precision", ["int8", "bf16"])
def test_lower_precisions_stay_close(family, precision, tiny_model, load, request):
    if precision == "int8":
        request.getfixturevalue("needs_int8")
    folder, model = tiny_model(family)
    logits = load(folder, precision).capture(PROMPT, ANSWER).logits
    assert 0 < relative_error(logits, reference_logits(folder, model, PROMPT, ANSWER)) < 0.06


@pytest.mark.parametrize("family", ["llama", "qwen3"])
def test_captured_heads_are_the_input_of_o_proj(family, tiny_model, load):
    folder, model = tiny_model(family)
    seen = []
    with model.model.layers[1].self_attn.o_proj.register_forward_pre_hook(lambda _, x: seen.append(x[0][0])):
        reference_logits(folder, model, PROMPT, ANSWER)
    trace = load(folder).capture(PROMPT, ANSWER)
    config = model.config
    assert len(trace.tokens) == len(ANSWER)
    assert trace.heads.shape == (len(ANSWER) + 1, 2, config.num_attention_heads, config.head_dim)
    expected = seen[0][len(PROMPT) - 1 :]
    np.testing.assert_allclose(trace.heads[:, 1].reshape(expected.shape), expected, atol=1e-4)


def test_a_real_model_answers_as_in_transformers(small_model, load):
    engine = load(small_model)
    model = AutoModelForCausalLM.from_pretrained(small_model, dtype=torch.float32)
    prompt = engine.render("Be brief.", "What is the capital of France?")
    [completion] = engine.generate([Request(prompt, Sampling(max_tokens=20))])
    assert (completion.text, completion.finish) == (reference_answer(small_model, model, prompt, 20), "eos")
    logits = reference_logits(small_model, model, prompt, completion.text + "<|im_end|>")
    trace = engine.capture(prompt, completion.text + "<|im_end|>")
    np.testing.assert_allclose(trace.logits, logits, atol=2e-3)
    logprobs = torch.tensor(logits).log_softmax(-1)[range(len(trace.tokens)), trace.tokens]
    assert completion.logprob == pytest.approx(float(logprobs.sum()), abs=1e-2)
    assert completion.answer_tokens == len(trace.tokens)


def test_a_real_model_answers_in_int8_whatever_the_batch(small_model, load, needs_int8):
    engine = load(small_model, "int8")
    request = Request(engine.render("Be brief.", "What is the capital of France?"), Sampling(max_tokens=20))
    [alone] = engine.generate([request])
    crowded = engine.generate([Request("Once upon a time", Sampling(max_tokens=5))] * 6 + [request])[-1]
    assert "Paris" in alone.text
    assert (crowded.text, crowded.logprob) == (alone.text, pytest.approx(alone.logprob, abs=1e-4))
