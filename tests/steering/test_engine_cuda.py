"""The CUDA path against transformers and against plain attention. These are skipped where there is no GPU."""

import numpy as np
import pytest
import torch
from test_engine_batching import answers, mixed_requests
from test_engine_models import ANSWER, FAMILIES, PROMPT, reference_answer, reference_logits, relative_error

from cass_steering import ModelError, Profile, Request, Sampling
from cass_steering.attention import KeyValueStore, Layout, PlainAttention
from cass_steering.cuda import backend

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs an NVIDIA GPU")


@pytest.mark.parametrize("family", FAMILIES)
def test_cuda_gives_the_logits_and_answers_of_transformers(family, tiny_model, load):
    folder, model = tiny_model(family)
    engine = load(folder, device="cuda", memory_gb=2)
    expected = reference_logits(folder, model, PROMPT, ANSWER)
    np.testing.assert_allclose(engine.capture(PROMPT, ANSWER).logits, expected, atol=1e-4)
    prompts = [PROMPT, PROMPT[:37] + "!", "A"]
    completions = engine.generate([Request(prompt, Sampling(max_tokens=20)) for prompt in prompts])
    assert [c.text for c in completions] == [reference_answer(folder, model, p, 20) for p in prompts]


@pytest.mark.parametrize("family", ["qwen2", "gemma2"])
def test_the_default_precision_stays_close(family, tiny_model, load):
    folder, model = tiny_model(family)
    engine = load(folder, None, device=None, memory_gb=2)
    assert (engine.device, engine.precision) == ("cuda", "bf16")
    logits = engine.capture(PROMPT, ANSWER).logits
    assert relative_error(logits, reference_logits(folder, model, PROMPT, ANSWER)) < 0.06


@pytest.mark.parametrize("triton", [True, False])
def test_a_steered_batch_is_as_on_the_processor(triton, engine, load, monkeypatch):
    if not triton:
        monkeypatch.setattr(backend, "_can_use_triton", lambda: False)
    requests, gpu = mixed_requests(engine.card) * 3, load(engine.name, device="cuda", memory_gb=2)
    assert answers(gpu.generate(requests)) == answers(engine.generate(requests))


def test_an_overflow_fails_only_its_own_job(tiny_model, load):
    engine = load(tiny_model()[0], device="cuda", memory_gb=2)
    sampling = Sampling(1, 0.5, 3)
    bad, good = engine.submit(
        [Request("a", sampling, Profile.random(engine.card), 1e300), Request("a", sampling)]
    )
    assert isinstance(bad.future.exception(), ModelError)
    assert good.future.result().finish == "length"


@pytest.mark.parametrize(("group", "size", "rows"), [(5, 128, 700), (1, 64, 3), (8, 256, 40)])
def test_triton_attention_matches_plain_attention_on_long_shared_prompts(group, size, rows):
    from cass_steering.cuda.attention import TritonAttention

    torch.manual_seed(0)
    tables = np.array([[*range(100), *range(100 + 50 * own, 150 + 50 * own)] for own in range(3)])
    layout = Layout(tables, np.array([0, 1, *[2] * rows]), np.array([1700, 2399, *range(1600, 1600 + rows)]))
    query = 3 * torch.randn(rows + 2, 2 * group, size, device="cuda").bfloat16()
    key, value = torch.randn(2, rows + 2, 2, size, device="cuda").bfloat16()
    held, outputs = torch.randn(2, 1, 251, 2, size * 16).bfloat16(), []
    for attention, dtype in ((TritonAttention, torch.bfloat16), (PlainAttention, torch.float32)):
        store = KeyValueStore(1, 250, 2, size, dtype, torch.device("cuda"))
        store.keys.flatten(-2)[:], store.values.flatten(-2)[:] = held
        planned = [torch.from_numpy(array).cuda() for array in attention.plan(layout, group)]
        inputs = (tensor.to(dtype) for tensor in (query, key, value))
        outputs.append(attention(store, planned)(0, *inputs, size**-0.5, 0, 0.0).float().cpu().numpy())
    assert relative_error(*outputs) < 0.01
