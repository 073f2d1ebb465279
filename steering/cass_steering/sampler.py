"""Draws the next token of each sequence, from that sequence's own random stream."""

import random
from collections.abc import Sequence

import torch
from torch import Tensor

from .request import Sampling

_COLDEST = 1e-5  # Below this temperature, dividing by it overflows and the draw is greedy anyway.


def sample(
    logits: Tensor, settings: Sequence[Sampling], streams: Sequence[random.Random]
) -> list[tuple[int, float]]:
    """For each row of `logits`, a token and its log probability at temperature 1."""
    logprobs = logits.log_softmax(-1, dtype=torch.float32)
    tokens = torch.empty(len(logits), dtype=torch.long, device=logits.device)
    warm = [row for row, sampling in enumerate(settings) if sampling.temperature >= _COLDEST]
    if cold := sorted(set(range(len(logits))) - set(warm)):
        tokens[cold] = logprobs[cold].argmax(-1)
    if warm:
        temperatures = logprobs.new_tensor([[settings[row].temperature] for row in warm])
        top_p = logprobs.new_tensor([settings[row].top_p for row in warm])
        probabilities = (logprobs[warm] / temperatures).softmax(-1)
        tokens[warm] = _draw_from_nucleus(probabilities, top_p, [streams[row] for row in warm])
    return list(zip(tokens.tolist(), logprobs.gather(1, tokens[:, None])[:, 0].tolist(), strict=True))


def _draw_from_nucleus(weights: Tensor, top_p: Tensor, streams: list[random.Random]) -> Tensor:
    """Top-p with no sort. A token is in the nucleus if the likelier ones weigh less than `top_p`.

    A draw from outside it is repeated among those likelier ones, which still include the whole nucleus.
    """
    cumulative = weights.cumsum(-1)
    targets = cumulative[:, -1:] * weights.new_tensor([[1 - stream.random()] for stream in streams])
    tokens = torch.searchsorted(cumulative, targets).clamp_(max=weights.shape[1] - 1)[:, 0]
    if bool((top_p == 1).all()):
        return tokens
    likelier = weights * (weights > weights.gather(1, tokens[:, None]))
    mass = likelier.sum(-1)
    if again := ((mass >= top_p) & (mass > 0) & (top_p < 1)).nonzero()[:, 0].tolist():
        tokens[again] = _draw_from_nucleus(likelier[again], top_p[again], [streams[row] for row in again])
    return tokens
