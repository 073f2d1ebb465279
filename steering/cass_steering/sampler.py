"""Draws the next token of each sequence, from that sequence's own random stream."""

import random
from collections.abc import Sequence

import torch
from torch import Tensor

from .request import Sampling

_COLDEST = 1e-5  # Below this temperature, dividing by it overflows and the draw is greedy anyway.
_BLOCK = 256


def sample(
    logits: Tensor, settings: Sequence[Sampling], streams: Sequence[random.Random]
) -> list[tuple[int, float]]:
    """For each row of `logits`, a token and its log probability at temperature 1."""
    logprobs = logits.log_softmax(-1, dtype=torch.float32)
    tokens = torch.empty(len(logits), dtype=torch.long, device=logits.device)
    warm = [row for row, sampling in enumerate(settings) if sampling.temperature >= _COLDEST]
    if cold := sorted(set(range(len(logits))) - set(warm)):
        tokens[cold] = (logprobs[cold] if warm else logprobs).max(-1).indices
    if warm:
        temperatures = logprobs.new_tensor([[settings[row].temperature] for row in warm])
        scaled = logprobs.new_full((len(warm), -(-logits.shape[1] // _BLOCK) * _BLOCK), -torch.inf)
        torch.div(logprobs[warm] if cold else logprobs, temperatures, out=scaled[:, : logits.shape[1]])
        top_p = logprobs.new_tensor([settings[row].top_p for row in warm])
        drawn = _draw_from_nucleus(scaled.softmax(-1), top_p, [streams[row] for row in warm])
        tokens[warm] = drawn.clamp_(max=logits.shape[1] - 1)
    return list(zip(tokens.tolist(), logprobs.gather(1, tokens[:, None])[:, 0].tolist(), strict=True))


def _draw_from_nucleus(weights: Tensor, top_p: Tensor, streams: list[random.Random]) -> Tensor:
    """Top-p with no sort. A token is in the nucleus if the likelier ones weigh less than `top_p`.

    A draw from outside it is repeated among those likelier ones, which still include the whole nucleus.
    """
    tokens = _draw(weights, streams)
    own = weights.gather(1, tokens[:, None])
    if doubtful := (own[:, 0] < 1 - top_p).nonzero()[:, 0].tolist():
        likelier = weights[doubtful]
        mass = likelier.mul_(likelier > own[doubtful]).sum(-1)
        if outside := ((mass >= top_p[doubtful]) & (mass > 0)).nonzero()[:, 0].tolist():
            again = [doubtful[index] for index in outside]
            tokens[again] = _draw_from_nucleus(
                likelier[outside], top_p[again], [streams[row] for row in again]
            )
    return tokens


def _draw(weights: Tensor, streams: list[random.Random]) -> Tensor:
    """First a block of the vocabulary and then a token in it, since a running sum over all of it is slow."""
    blocks = weights.view(len(weights), -1, _BLOCK)
    chances = weights.new_tensor([[1 - stream.random(), 1 - stream.random()] for stream in streams])
    block = _pick(blocks.sum(-1), chances[:, :1])
    return block * _BLOCK + _pick(
        blocks[torch.arange(len(blocks), device=block.device), block], chances[:, 1:]
    )


def _pick(weights: Tensor, chances: Tensor) -> Tensor:
    cumulative = weights.cumsum(-1)
    return torch.searchsorted(cumulative, cumulative[:, -1:] * chances).clamp_(max=weights.shape[1] - 1)[:, 0]
