"""Applies a profile to the rows of one step, each row with its own strength."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from .profile import Profile

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class LayerEdit:
    """`read` and `write` are both [rank, width]."""

    index: int
    bias: Tensor
    read: Tensor
    origin: Tensor
    write: Tensor

    @cached_property
    def arrays(self) -> tuple[Floats, Floats, Floats, Floats]:
        return self.bias.numpy(), self.read.numpy(), self.origin.numpy(), self.write.numpy()


@lru_cache(maxsize=8)
def layer_edits(profile: Profile, device: torch.device) -> dict[int, LayerEdit]:
    arrays = (profile.bias, profile.read.transpose(0, 2, 1), profile.origin, profile.write)
    tensors = [torch.tensor(array, device=device).contiguous() for array in arrays]
    return {layer: LayerEdit(i, *(each[i] for each in tensors)) for i, layer in enumerate(profile.layers)}


def shift(heads: Tensor, edit: LayerEdit, strengths: Tensor, carry: Tensor) -> None:
    """Edit `heads`, which is [row, width], in place.

    `carry` is a coupled profile's latest z, [row, layer, rank], and is kept up to date. For any other profile
    it has no layers.
    """
    z = torch.addmm(edit.origin, heads.float(), edit.read.T, beta=-1)
    if carry.shape[1]:
        carry[:, edit.index] = z
        z = carry.sum(1)
    heads.addcmul_(torch.addmm(edit.bias, z, edit.write), strengths)
