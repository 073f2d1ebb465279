"""One profile from several. What each learned by chance is thinned, and what they share stays."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..errors import ModelError
from ..profile import Profile


def average(profiles: Sequence[Profile]) -> Profile:
    """Its edit is the mean of theirs, and its rank the sum."""
    first = profiles[0]
    if any(each.coupled or each.fingerprint != first.fingerprint for each in profiles):
        raise ModelError("only profiles of the same weights that do not couple layers can be averaged")
    layers = sorted({layer for each in profiles for layer in each.layers})

    def spread(name: str) -> list[np.ndarray]:
        """Each profile's array, with zeros for the layers that it leaves alone."""
        arrays = [np.zeros((len(layers), *getattr(each, name).shape[1:]), np.float32) for each in profiles]
        for array, each in zip(arrays, profiles, strict=True):
            array[np.searchsorted(layers, each.layers)] = getattr(each, name)
        return arrays

    return replace(
        first,
        layers=tuple(layers),
        bias=np.mean(spread("bias"), axis=0),
        read=np.concatenate(spread("read"), 2),
        origin=np.concatenate(spread("origin"), 1),
        write=np.concatenate(spread("write"), 1) / len(profiles),
    )
