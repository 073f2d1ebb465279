"""The frozen model with an edit that gradients can reach."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from transformers import DynamicCache

from ..engine import Engine
from ..errors import ModelError
from ..hardware import available_memory
from ..loading import open_model
from ..norms import RmsNorm, swap_norms
from ..pages import common_length
from ..profile import ModelCard, Profile
from ..weights import Weights
from .readings import Head

_SEGMENT = 192  # tokens of an answer at a time: for a 2B model, each keeps about 10 MB for its gradient
_COPIES = 3  # of the int8 weights' size: their transposes, and what the gradients keep
_PROMPTS_KEPT = 8  # for the openings that later prompts share with them


class TunedEdit(nn.Module):
    """In each layer, x += s * (b + (x / s) V U), where s is each head's root mean square output.

    In those units one learning rate suits every head. It starts as no edit at all.
    """

    scale: Tensor
    mask: Tensor

    def __init__(self, card: ModelCard, rank: int, heads: Sequence[Head] | None, seed: int) -> None:
        super().__init__()
        noise = torch.randn(card.layers, card.width, rank, generator=torch.Generator().manual_seed(seed))
        self.bias = nn.Parameter(torch.zeros(card.layers, card.width))
        self.read = nn.Parameter(noise * card.width**-0.5)
        self.write = nn.Parameter(torch.zeros(card.layers, rank, card.width))
        mask = torch.full((card.layers, card.heads, card.head_size), float(heads is None))
        for head in heads or ():
            mask[head] = 1
        self.register_buffer("mask", mask.flatten(1))
        self.register_buffer("scale", torch.ones(card.layers, card.width))
        self._card = card

    def measure(self, squares: Tensor) -> None:
        """Set s, from each coordinate's mean square."""
        by_head = squares.unflatten(1, (self._card.heads, -1)).mean(-1).sqrt()
        self.scale = by_head.clamp_min(1e-4 * by_head.max()).repeat_interleave(self._card.head_size, 1)

    @torch.no_grad()
    def become(self, profile: Profile) -> None:
        """Do what `profile` does, in the units that were measured. Any further rank still does nothing."""
        if profile.coupled:
            raise ModelError(
                f"profile {profile.id} couples layers, so tuning cannot go on from it; start afresh"
            )
        arrays = (profile.bias, profile.read, profile.origin, profile.write)
        bias, read, origin, write = (torch.tensor(array, device=self.scale.device) for array in arrays)
        layers = list(profile.layers)
        scale = self.scale[layers]
        self.bias[layers] = (bias - torch.einsum("lr,lrw->lw", origin, write)) / scale
        self.read[layers, :, : profile.rank] = read * scale[..., None]
        self.write[layers, : profile.rank] = write / scale[:, None]

    def arrays(self) -> tuple[Tensor, Tensor, Tensor]:
        """The bias, read and write of a profile."""
        out = self.mask * self.scale
        return self.bias * out, self.read * (self.mask / self.scale)[..., None], self.write * out[:, None]

    def profile(self) -> Profile:
        layers = self.mask.any(1).nonzero()[:, 0]
        bias, read, write = (array[layers].detach().cpu().numpy() for array in self.arrays())
        name, fingerprint = self._card.name, self._card.fingerprint
        return Profile(name, fingerprint, "tuned", tuple(layers.tolist()), bias, read, 0 * read[:, 0], write)


class Student:
    """A second copy of the engine's model, at the same precision and on the same device."""

    def __init__(self, engine: Engine, edit: TunedEdit) -> None:
        self._engine, self._edit, self._model = engine, edit.to(engine.device), _load(engine)
        self._arrays: list[tuple[Tensor, ...]] = []
        self._squares: list[Tensor] = []
        self._prompts: dict[tuple[int, ...], list[tuple[Tensor, Tensor]]] = {}
        for index, layer in enumerate(self._model.base_model.layers):
            layer.self_attn.o_proj.register_forward_pre_hook(partial(self._at_heads, index))

    def learn(self, prompt: str, answer: str, weight: Callable[[Tensor], Tensor | float]) -> Tensor:
        """Add the gradient of each token's negative log probability, times `weight` of that probability.

        Returns `logprobs`.
        """
        parts = []
        for part in self._segments(prompt, answer):
            (-weight(part.detach().exp()) * part).sum().backward()
            parts.append(part.detach())
        return torch.cat(parts)

    @torch.no_grad()
    def logprobs(self, prompt: str, answer: str) -> Tensor:
        """Of each token of the answer, and of its end."""
        return torch.cat(list(self._segments(prompt, answer)))

    @torch.no_grad()
    def squares(self, prompt: str, answer: str) -> Tensor:
        """[layer, width]: the mean square of the heads' outputs, over the answer's first segment."""
        next(self._segments(prompt, answer))
        return torch.stack(self._squares)

    def _segments(self, prompt: str, answer: str) -> Iterator[Tensor]:
        """The prompt is not edited, so it needs no gradients. Nor do any pass from one segment to another."""
        tokens, length = self._engine.tokenise(prompt, answer + self._engine.end_of_answer)
        cache = self._read(tokens[: length - 1])
        for start in range(length - 1, len(tokens) - 1, _SEGMENT):
            ids = torch.tensor([tokens[start : start + _SEGMENT + 1]], device=self._engine.device)
            self._arrays, self._squares = list(zip(*self._edit.arrays(), strict=True)), []
            try:
                logits = self._model(ids[:, :-1], cache=cache, use_cache=True).logits[0]
            finally:
                self._arrays = []
            for layer in cache.layers:
                layer.keys, layer.values = layer.keys.detach(), layer.values.detach()
            yield -nn.functional.cross_entropy(logits.float(), ids[0, 1:], reduction="none")

    def _at_heads(self, layer: int, _module: nn.Module, inputs: tuple[Tensor]) -> Tensor | None:
        if not self._arrays:
            return None
        x, (bias, read, write) = inputs[0].float(), self._arrays[layer]
        if not torch.is_grad_enabled():
            self._squares.append(x[0].square().mean(0))
        return (x + bias + x @ read @ write).to(inputs[0].dtype)

    @torch.no_grad()
    def _read(self, tokens: tuple[int, ...]) -> Any:
        """A cache that holds `tokens`. With no config, it keeps what a sliding window would drop."""
        cache = DynamicCache()
        nearest = max(self._prompts, key=lambda known: common_length(known, tokens), default=())
        if shared := common_length(nearest, tokens):
            for layer, (keys, values) in enumerate(self._prompts.pop(nearest)):
                cache.update(keys[:, :, :shared], values[:, :, :shared], layer)
        if rest := tokens[shared:]:
            self._model.base_model(
                torch.tensor([rest], device=self._engine.device), cache=cache, use_cache=True
            )
        self._prompts[tokens] = [(layer.keys, layer.values) for layer in cache.layers]
        if len(self._prompts) > _PROMPTS_KEPT:
            del self._prompts[next(iter(self._prompts))]
        return cache


def _load(engine: Engine) -> Any:
    checkpoint, shape = open_model(engine.name, lambda _message: None)
    model, weights = shape.model, Weights(checkpoint, shape.model)
    capped = getattr(model.config, "attn_logit_softcapping", None)  # which SDPA would drop
    model.config._attn_implementation = "eager" if capped else "sdpa"
    if engine.precision == "int8":
        from ..cpu.convert import convert_for_gradients, size

        needed, free = _COPIES * size(model), available_memory(torch.device("cpu"))
        if needed > free:
            raise ModelError(
                f"tuning {engine.name} takes {needed / 1e9:.1f} GB more memory, and "
                f"{free / 1e9:.1f} GB is free; close other programs"
            )
        convert_for_gradients(model, weights, engine.cache, lambda _message: None)
    else:
        dtype = torch.bfloat16 if engine.precision == "bf16" else torch.float32
        weights.fill(model, dtype, torch.device(engine.device), embedding_dtype=dtype)
    swap_norms(model, RmsNorm)
    return model
