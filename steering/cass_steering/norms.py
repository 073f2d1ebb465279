"""A model's RMS norms in one pass each, in place of six."""

from typing import Any

import torch
from torch import Tensor, nn


class RmsNorm(nn.Module):
    def __init__(self, gain: Tensor, epsilon: float) -> None:
        super().__init__()
        self.gain, self.epsilon = gain, epsilon

    def forward(self, x: Tensor) -> Tensor:
        return nn.functional.rms_norm(x, self.gain.shape, self.gain, self.epsilon)


def swap_norms(model: Any, kind: type[RmsNorm]) -> None:
    """Only those that a trial shows to compute the same thing."""
    for name, norm in list(model.named_modules()):
        epsilon = getattr(norm, "variance_epsilon", getattr(norm, "eps", None))
        weight = getattr(norm, "weight", None)
        if (
            not type(norm).__name__.endswith("RMSNorm")
            or epsilon is None
            or weight is None
            or weight.ndim != 1
        ):
            continue
        # Families store the gain differently (Gemma stores it less one), so read it off a constant input.
        gain = norm(torch.full_like(weight, 2.0**20)[None])[0]
        trial = torch.linspace(-0.01, 0.03, len(gain))[None].to(weight)
        tolerance = max(1e-4, 4 * torch.finfo(weight.dtype).eps)
        if torch.allclose(RmsNorm(gain, epsilon)(trial), norm(trial), rtol=tolerance, atol=1e-6):
            model.set_submodule(name, kind(gain, float(epsilon)))
