"""From a model's name to a runner: fetch, check, budget, then load."""

import json
from pathlib import Path

import torch

from . import hardware
from .architecture import Architecture
from .attention import KeyValueStore, PagedAttention
from .checkpoint import Checkpoint, Status, download, locate
from .pages import PAGE
from .runner import Runner
from .scheduler import MAX_SEQUENCES
from .weights import Weights

_LOGIT_COPIES = 6  # alive at once while sampling
_MAX_TOKENS = 1 << 20  # kept at once, however small the model


def open_model(model: str, status: Status) -> tuple[Checkpoint, Architecture]:
    folder = locate(model) or download(model, status, lambda config: Architecture.read(model, config))
    return Checkpoint.open(model, folder), Architecture.read(model, folder)


def end_tokens(
    checkpoint: Checkpoint, architecture: Architecture, of_tokenizer: int | None
) -> frozenset[int]:
    """Chat models often name the end of a turn in only one of three places."""
    named = [of_tokenizer, getattr(architecture.model.config, "eos_token_id", None)]
    if (path := checkpoint.folder / "generation_config.json").is_file():
        named.append(json.loads(path.read_bytes()).get("eos_token_id"))
    lists = (entry if isinstance(entry, list) else [entry] for entry in named if entry is not None)
    return frozenset(token for tokens in lists for token in tokens)


def load_runner(
    checkpoint: Checkpoint,
    architecture: Architecture,
    device: torch.device,
    precision: hardware.Precision,
    memory_gb: float | None,
    cache: Path,
    status: Status,
) -> Runner:
    model, attention = architecture.model, PagedAttention
    weights = Weights(checkpoint, model)
    dtype = stored = torch.bfloat16 if precision == "bf16" else torch.float32
    size = weights.count() * dtype.itemsize
    if precision == "int8":
        from .cpu import convert, simd
        from .cpu.attention import CompiledAttention

        size = convert.size(model)
        if architecture.head_size % simd.SPAN == 0:
            attention, stored = CompiledAttention, torch.float16
    per_token = 2 * architecture.layers * architecture.key_heads * architecture.head_size * stored.itemsize
    size += _LOGIT_COPIES * MAX_SEQUENCES * model.config.vocab_size * 4
    available = hardware.available_memory(device)
    tokens = hardware.token_capacity(
        checkpoint.name, size, per_token, memory_gb, available, device.type == "cuda"
    )
    hardware.keep_freed_memory()
    if precision == "int8":
        convert.convert(model, weights, cache, status)
    else:
        weights.fill(model, dtype, device, embedding_dtype=dtype)
    pages = min(tokens, _MAX_TOKENS) // PAGE
    store = KeyValueStore(
        architecture.layers, pages, architecture.key_heads, architecture.head_size, stored, device
    )
    return Runner(architecture, store, attention)
