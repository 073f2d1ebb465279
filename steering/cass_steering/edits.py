"""Applies profiles to the rows of one step, each row with its own profile and strength."""

from dataclasses import dataclass
from functools import lru_cache

import torch
from torch import Tensor

from .profile import Profile
from .sequence import Sequence


@dataclass(frozen=True)
class _LayerEdit:
    index: int
    bias: Tensor
    read: Tensor
    origin: Tensor
    write: Tensor


@lru_cache(maxsize=8)
def _layer_edits(profile: Profile, device: torch.device) -> dict[int, _LayerEdit]:
    arrays = [
        torch.tensor(a, device=device) for a in (profile.bias, profile.read, profile.origin, profile.write)
    ]
    return {layer: _LayerEdit(i, *(array[i] for array in arrays)) for i, layer in enumerate(profile.layers)}


class Edit:
    """One profile, on the given rows. `rows` maps a row's number to its sequence."""

    def __init__(self, profile: Profile, rows: dict[int, Sequence], device: torch.device) -> None:
        self._layers = _layer_edits(profile, device)
        self._sequences = list(rows.values())
        self._rows = torch.tensor(list(rows), device=device)
        strengths = [[sequence.request.strength] for sequence in self._sequences]
        self._strengths = torch.tensor(strengths, dtype=torch.float32, device=device)
        self._carry = None
        if profile.coupled:
            fresh = torch.zeros(profile.origin.shape, device=device)
            self._carry = torch.stack([fresh if s.carry is None else s.carry for s in self._sequences])
            for sequence, carry in zip(self._sequences, self._carry, strict=True):
                sequence.carry = carry  # A view, which `apply` keeps up to date.

    def apply(self, layer: int, heads: Tensor) -> None:
        """Edit `heads`, which is [row, width], in place."""
        edit = self._layers.get(layer)
        if edit is None:
            return
        everyone = len(self._rows) == len(heads)
        z = torch.addmm(edit.origin, (heads if everyone else heads[self._rows]).float(), edit.read, beta=-1)
        if self._carry is not None:
            self._carry[:, edit.index] = z
            z = self._carry.sum(1)
        change = torch.addmm(edit.bias, z, edit.write)
        if everyone:
            heads.addcmul_(change, self._strengths)
        else:
            heads.index_add_(0, self._rows, (change * self._strengths).to(heads.dtype))
