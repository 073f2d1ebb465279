"""Filling a weightless model from its checkpoint, one tensor at a time."""

from typing import Any

import torch
from safetensors import safe_open
from torch import Tensor, nn

from .architecture import unsupported
from .checkpoint import Checkpoint
from .errors import ModelError


class Weights:
    """The checkpoint's tensors, by the model's names for them."""

    def __init__(self, checkpoint: Checkpoint, model: Any) -> None:
        self.checkpoint = checkpoint
        self._shapes = {name: p.shape for name, p in model.named_parameters(remove_duplicate=False)}
        self._keys = {name: name for name in self._shapes}
        for tied, source in model.all_tied_weights_keys.items():
            for name, other in ((tied, source), (source, tied)):
                if name not in checkpoint.files:
                    self._keys[name] = other
        if missing := [name for name, key in self._keys.items() if key not in checkpoint.files]:
            raise unsupported(checkpoint.name, f"its weights have no {missing[0]}")

    def read(self, name: str) -> Tensor:
        """The file is mapped anew for each tensor, so its pages leave memory with the tensor."""
        with safe_open(self.checkpoint.files[self._keys[name]], "pt") as file:
            tensor: Tensor = file.get_tensor(self._keys[name])
        if tensor.shape != self._shapes[name]:
            raise ModelError(
                f"{name} of {self.checkpoint.name} does not have the shape that config.json gives it; "
                "fetch or save the model again"
            )
        return tensor

    def count(self) -> int:
        return sum(self._shapes[key].numel() for key in set(self._keys.values()))

    def fill(
        self, model: Any, dtype: torch.dtype, device: torch.device, embedding_dtype: torch.dtype
    ) -> None:
        """Give a value to every parameter and buffer that has none."""
        loaded: dict[tuple[str, torch.dtype], nn.Parameter] = {}
        for prefix, module in model.named_modules():
            buffers = dict(module.named_buffers(recurse=False))
            for name, buffer in buffers.items():
                setattr(module, name, torch.zeros_like(buffer, device=device))
            if buffers:
                model._init_weights(
                    module
                )  # Computes what checkpoints leave out, such as rotary frequencies.
            kind = embedding_dtype if isinstance(module, nn.Embedding) else dtype
            for name, _ in list(module.named_parameters(prefix, recurse=False)):
                key = self._keys[name], kind
                if key not in loaded:
                    loaded[key] = nn.Parameter(self.read(name).to(device, kind), requires_grad=False)
                setattr(module, name.rpartition(".")[2], loaded[key])
