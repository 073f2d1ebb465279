"""Turning a model's linears into int8 ones, whose weights are made once and then mapped from disk."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import torch
from filelock import FileLock
from torch import nn
from transformers.activations import SiLUActivation

from ..checkpoint import Status
from ..errors import ModelError, first_line
from ..norms import swap_norms
from ..weights import Weights
from .layers import CompiledNorm, FusedLinears, FusedPart, GatedMlp, Int8Linear, pack
from .reversible import ReversibleLinear
from .rotary import QKV, RotaryAttention
from .simd import BLOCK, BLOCK_BYTES, PANEL

_GATE_UP = ("gate_proj", "up_proj")


@dataclass(frozen=True)
class _Matrix:
    """Linears that read the same input, by name, to be stacked into one matrix."""

    linears: dict[str, nn.Linear]

    @property
    def name(self) -> str:
        return next(iter(self.linears))

    @property
    def widths(self) -> list[int]:
        return [linear.out_features for linear in self.linears.values()]

    @property
    def packed_shape(self) -> tuple[int, int, int]:
        return -(-sum(self.widths) // PANEL), self.linears[self.name].in_features // BLOCK, BLOCK_BYTES


def _matrices(model: Any) -> list[_Matrix]:
    matrices = []
    for prefix, module in model.named_modules():
        linears = {
            name: child
            for name, child in module.named_children()
            if type(child) is nn.Linear and child.in_features % BLOCK == 0
        }
        groups = [group for group in (QKV, _GATE_UP) if set(group) <= set(linears)]
        alone = [(name,) for name in linears if not any(name in group for group in groups)]
        matrices += [_Matrix({f"{prefix}.{n}".lstrip("."): linears[n] for n in g}) for g in (*groups, *alone)]
    return matrices


def size(model: Any) -> int:
    """Bytes that the converted model will take."""
    matrices = _matrices(model)
    packed = {f"{name}.weight" for matrix in matrices for name in matrix.linears}
    rest = sum(
        parameter.numel() * (2 if parameter is model.get_input_embeddings().weight else 4)
        for name, parameter in model.named_parameters(remove_duplicate=False)
        if name not in packed
    )
    return int(rest + sum(np.prod(matrix.packed_shape) for matrix in matrices))


def convert_for_gradients(model: Any, weights: Weights, cache: Path, status: Status) -> None:
    """Only the linears change. Each holds its transpose too, in memory, so gradients flow back in int8."""

    def reversible(matrix: _Matrix, linear: Int8Linear) -> nn.Module:
        return ReversibleLinear(
            linear, torch.cat([weights.read(f"{name}.weight") for name in matrix.linears])
        )

    _swap_linears(model, weights, cache, status, reversible)


def _swap_linears(
    model: Any,
    weights: Weights,
    cache: Path,
    status: Status,
    wrap: Callable[[_Matrix, Int8Linear], nn.Module],
) -> dict[str, Int8Linear]:
    matrices = _matrices(model)
    folder = cache / f"{weights.checkpoint.int8_stem}-{PANEL}"
    try:
        panels = _map(matrices, folder) or _quantise(matrices, weights, folder, status)
    except OSError as error:
        raise ModelError(
            f"cannot write {size(model) / 1e9:.1f} GB of int8 weights to {cache} ({first_line(error)}); "
            "free some disk space, or choose another cache folder"
        ) from error
    linears = {
        matrix.name: Int8Linear(packed, sum(matrix.widths), _bias(matrix, weights))
        for matrix, packed in zip(matrices, panels, strict=True)
    }
    for matrix in matrices:
        whole = wrap(matrix, linears[matrix.name])
        fused = FusedLinears(whole, matrix.widths)
        for index, name in enumerate(matrix.linears):
            model.set_submodule(name, FusedPart(fused, index) if len(matrix.linears) > 1 else whole)
    # The embedding stays mapped in 16 bits, and only the rows that are used come into memory.
    weights.fill(model, torch.float32, torch.device("cpu"), embedding_dtype=torch.bfloat16)
    model.get_input_embeddings().register_forward_hook(lambda _module, _inputs, output: output.float())
    return linears


def convert(model: Any, head_size: int, weights: Weights, cache: Path, status: Status) -> None:
    widths = {matrix.name: matrix.widths for matrix in _matrices(model)}
    linears = _swap_linears(model, weights, cache, status, lambda _matrix, linear: linear)
    for linear, following in pairwise([*linears.values(), *linears.values()][: len(linears) + 1]):
        linear.precede(following)
    swap_norms(model, CompiledNorm)
    for name, module in list(model.named_modules()):
        if _is_swiglu(module) and {f"{name}.gate_proj", f"{name}.down_proj"} <= set(linears):
            model.set_submodule(name, GatedMlp(linears[f"{name}.gate_proj"], linears[f"{name}.down_proj"]))
        elif (first := f"{name}.q_proj") in linears and len(widths[first]) == len(QKV):
            model.set_submodule(
                name, RotaryAttention.imitating(module, linears[first], widths[first], head_size) or module
            )


def _is_swiglu(module: nn.Module) -> bool:
    """Whether its forward pass uses these four children and nothing else, such as a multiplier or a clamp."""
    names = set(type(module).forward.__code__.co_names)
    return names == {*_GATE_UP, "down_proj", "act_fn"} and isinstance(module.act_fn, nn.SiLU | SiLUActivation)


def _bias(matrix: _Matrix, weights: Weights) -> torch.Tensor | None:
    if all(linear.bias is None for linear in matrix.linears.values()):
        return None
    return torch.cat(
        [
            torch.zeros(linear.out_features) if linear.bias is None else weights.read(f"{name}.bias").float()
            for name, linear in matrix.linears.items()
        ]
    )


def _map(matrices: list[_Matrix], folder: Path) -> list[Any]:
    """The cached matrices, or none if any is missing or cut short."""
    try:
        return [
            np.asarray(np.memmap(folder / matrix.name, np.uint8, "r", shape=matrix.packed_shape))
            for matrix in matrices
        ]
    except (FileNotFoundError, ValueError):
        return []


def _quantise(matrices: list[_Matrix], weights: Weights, folder: Path, status: Status) -> list[Any]:
    status(f"Quantising {weights.checkpoint.name} to int8 (first use only)")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_name(f".{folder.name}.lock")):
        if panels := _map(matrices, folder):  # Another process held the lock, and made them.
            return panels
        draft = folder.with_name(f".{folder.name}.draft")
        draft.mkdir(exist_ok=True)
        try:
            for matrix in matrices:
                parts = [weights.read(f"{name}.weight") for name in matrix.linears]
                (draft / matrix.name).write_bytes(pack(torch.cat(parts) if len(parts) > 1 else parts[0]).data)
            shutil.rmtree(folder, ignore_errors=True)
            draft.rename(folder)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    return _map(matrices, folder)
