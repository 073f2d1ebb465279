"""Timing transformers' own forward pass and cache, with SDPA, greedy, and none of `generate`'s overhead."""

import copy
from typing import Any

from cass_bench.speed.workload import PREFILL, Rates, Setup, best, timed
from cass_verify.verdict import CannotJudge

__all__ = ["time_transformers"]


def time_transformers(setup: Setup) -> Rates:
    """It keeps a copy of the prompt for each sequence, so a batch that would not fit is left out."""
    import torch
    from transformers import AutoModelForCausalLM, logging

    from cass_steering.hardware import available_memory

    logging.disable_progress_bar()
    torch.set_num_threads(setup.threads)
    torch.set_grad_enabled(False)
    device, dtype = torch.device(setup.device), _faster_type(setup.device)
    needed = sum(file.stat().st_size for file in setup.folder.glob("*.safetensors")) * dtype.itemsize / 2
    if needed > available_memory(device):
        raise CannotJudge(f"it needs {needed / 1e9:.0f} GB of free memory")
    model = AutoModelForCausalLM.from_pretrained(setup.folder, dtype=dtype, local_files_only=True).to(device)

    def feed(rows: int, length: int, cache: Any = None) -> Any:
        tokens = torch.randint(model.config.vocab_size, (rows, length), device=device)
        output = model(tokens, cache=cache, use_cache=True, logits_to_keep=1)
        output.logits.argmax(-1).tolist()  # Reading the token waits for the device.
        return output.cache

    def decode_rate(cache: Any, batch: int) -> float:
        cache = copy.deepcopy(cache)
        cache.batch_repeat_interleave(batch)
        return setup.decode_rate(batch, lambda _: feed(batch, 1, cache))

    def one_pass() -> Rates:
        rates, caches = {}, []
        for length in setup.workload.prompts:
            rates[length, PREFILL] = length / timed(lambda count: caches.append(feed(1, count)), length)
            cache = caches.pop()
            size = sum(layer.keys.nbytes + layer.values.nbytes for layer in cache.layers)
            rates |= {(length, b): decode_rate(cache, b) for b in setup.workload.batches if b * size < room}
        return rates

    feed(1, 16)
    room = 0.7 * available_memory(device)
    return best(one_pass() for _ in range(setup.passes))


def _faster_type(device: str) -> Any:
    """bf16 is the faster only where the processor has instructions for it."""
    import torch

    if device != "cpu":
        return torch.bfloat16
    weights = [torch.randn(1024, 1024).to(dtype) for dtype in (torch.bfloat16, torch.float32)]
    return min(
        weights, key=lambda w: min(timed(torch.nn.functional.linear, w[:32], w) for _ in range(5))
    ).dtype
