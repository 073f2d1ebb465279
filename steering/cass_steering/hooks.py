"""A profile on a plain transformers model."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from .checkpoint import fingerprint
from .edits import layer_edits, shift
from .profile import ModelCard, Profile


@contextmanager
def steer(model: Any, profile: Profile, strength: float = 1.0) -> Iterator[None]:
    """Inside the block, `model.generate` is steered as the engine would be. Pad a batch on the left.

    A call of the model itself is steered at its last position.
    """
    profile.check(_card(model, profile))
    hooks = _Hooks(profile, strength)
    with ExitStack() as undo:
        undo.enter_context(model.base_model.register_forward_pre_hook(hooks.at_pass, with_kwargs=True))
        for layer in profile.layers:
            o_proj = model.base_model.layers[layer].self_attn.o_proj
            undo.enter_context(o_proj.register_forward_pre_hook(partial(hooks.at_heads, layer)))
        if "generate" in vars(model):
            undo.callback(setattr, model, "generate", model.generate)
        else:
            undo.callback(delattr, model, "generate")
        model.generate = partial(hooks.generate, model.generate)
        yield


def _card(model: Any, profile: Profile) -> ModelCard:
    """A model that was never saved has no fingerprint, so only its shape can be checked."""
    name, layers = model.name_or_path, model.base_model.layers
    weights = (fingerprint(name) if name else None) or profile.fingerprint
    heads = model.config.num_attention_heads
    return ModelCard(name, weights, len(layers), heads, layers[0].self_attn.o_proj.in_features // heads)


class _Hooks:
    def __init__(self, profile: Profile, strength: float) -> None:
        self._profile, self._strength = profile, strength
        self._start: int | None = None  # the position of the prompt's last token, while generating
        self._first = -1  # the first position of this pass that is steered
        self._carry: Tensor | None = None

    def generate(self, generate: Any, *arguments: Any, **options: Any) -> Any:
        if self._profile.coupled and options.get("num_beams", 1) > 1:
            raise ValueError("a coupled profile cannot follow beams as they are reordered; set num_beams=1")
        given = [*arguments[:1], *(options.get(key) for key in ("inputs", "input_ids", "inputs_embeds"))]
        prompt = next((tensor for tensor in given if tensor is not None), None)
        self._start, self._carry = 0 if prompt is None else prompt.shape[1] - 1, None
        try:
            return generate(*arguments, **options | {"use_cache": True})
        finally:
            self._start = None

    def at_pass(self, _module: nn.Module, _arguments: Any, options: dict[str, Any]) -> None:
        cache = options.get("cache")
        seen = 0 if cache is None else int(cache.get_seq_length())
        self._first = -1 if self._start is None else max(0, self._start - seen)
        if not seen:
            self._carry = None

    def at_heads(self, layer: int, _module: nn.Module, inputs: tuple[Tensor]) -> Tensor:
        profile, heads = self._profile, inputs[0].clone()
        part = heads[:, self._first :]
        if profile.coupled and part.shape[1] > 1:
            raise ValueError("a coupled profile needs one new token in each pass; turn assisted decoding off")
        rows = part.flatten(0, 1).clone(memory_format=torch.contiguous_format)
        if self._carry is None or len(self._carry) != len(rows):
            self._carry = torch.zeros(len(rows), len(profile.layers) * profile.coupled, profile.rank)
        self._carry = self._carry.to(rows.device)
        strengths = torch.full((len(rows), 1), float(self._strength), device=rows.device)
        shift(rows, layer_edits(profile, rows.device)[layer], strengths, self._carry)
        part.copy_(rows.view(part.shape))
        return heads
