"""From a model's name to a runner: fetch, check, budget, then load."""

import json
from pathlib import Path

import torch

from . import hardware
from .architecture import Architecture
from .attention import KeyValueStore
from .backend import Backend
from .checkpoint import Checkpoint, Status, download, locate
from .norms import RmsNorm, swap_norms
from .pages import PAGE
from .runner import Runner
from .scheduler import MAX_SEQUENCES, Pace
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
    model, backend = architecture.model, _backend(architecture, device, precision)
    weights = Weights(checkpoint, model)
    dtype = torch.bfloat16 if precision == "bf16" else torch.float32
    stored, size = backend.attention.stored or dtype, weights.count() * dtype.itemsize
    if precision == "int8":
        from .cpu import convert

        size = convert.size(model)
    per_token = 2 * architecture.layers * architecture.key_heads * architecture.head_size * stored.itemsize
    size += _LOGIT_COPIES * MAX_SEQUENCES * model.config.vocab_size * 4
    available = hardware.available_memory(device)
    tokens = hardware.token_capacity(
        checkpoint.name, size, per_token, memory_gb, available, device.type == "cuda"
    )
    hardware.keep_freed_memory()
    if precision == "int8":
        convert.convert(model, architecture.head_size, weights, cache, status)
    else:
        weights.fill(model, dtype, device, embedding_dtype=dtype)
        swap_norms(model, RmsNorm)
    pages = min(tokens, _MAX_TOKENS) // PAGE
    store = KeyValueStore(
        architecture.layers, pages, architecture.key_heads, architecture.head_size, stored, device
    )
    return Runner(architecture, store, backend)


def _backend(architecture: Architecture, device: torch.device, precision: hardware.Precision) -> Backend:
    if precision == "int8":
        from .cpu.backend import compiled_backend

        return compiled_backend(architecture.head_size)
    if device.type == "cuda":
        from .cuda.backend import cuda_backend

        return cuda_backend(architecture.model.config)
    return Backend(Pace(step=128, cheap=4))
