"""Profiles that need no gradients: the paper's, ITI, and the silencing of heads."""

import itertools
from collections import Counter
from collections.abc import Sequence

import numpy as np

from ..profile import ModelCard, Profile
from .readings import Floats, Head, Reading, best_heads, outputs, top


def fit_cass(
    card: ModelCard, readings: Sequence[Reading], heads: int = 30, rank: int = 10, alpha: float = 0.3
) -> Profile:
    """X += alpha * B Bᵀ (mean of the right answers - X), where X joins the best heads (equation 15)."""
    chosen = best_heads(readings, heads)
    right, wrong = outputs(readings, chosen)
    basis = subspace(right, wrong, rank)
    layers, read = _placed(card, chosen, basis)
    _, mean = _placed(card, chosen, right.mean(0))
    origin, write = np.einsum("lw,lwr->lr", mean, read), -alpha * read.transpose(0, 2, 1)
    return Profile(card.name, card.fingerprint, "cass", layers, 0 * mean, read, origin, write, coupled=True)


def subspace(right: Floats, wrong: Floats, rank: int) -> Floats:
    """[width, rank]: the principal components of both classes, each centred on its own mean (equation 12)."""
    pooled = np.concatenate([right - right.mean(0), wrong - wrong.mean(0)])
    return np.linalg.svd(pooled, full_matrices=False).Vh[: min(rank, len(pooled) - 2)].T


def fit_iti(card: ModelCard, readings: Sequence[Reading], heads: int = 30, alpha: float = 1.0) -> Profile:
    """Adds alpha * (mean right - mean wrong) to the heads whose linear probes are the most accurate."""
    accuracies = np.zeros((card.layers, card.heads), np.float32)
    for head in itertools.product(range(card.layers), range(card.heads)):
        # Each half of the tasks is judged by a probe that saw the other: one task's answers are much alike.
        for seen, unseen in itertools.permutations((readings[::2], readings[1::2])):
            right, wrong = probe(seen, unseen, [head])
            accuracies[head] += ((right > 0).mean() + (wrong <= 0).mean()) / 4
    chosen = top(accuracies, heads)
    right, wrong = outputs(readings, chosen)
    layers, bias = _placed(card, chosen, alpha * (right.mean(0) - wrong.mean(0)))
    read = np.zeros((*bias.shape, 0), np.float32)
    return Profile(
        card.name, card.fingerprint, "iti", layers, bias, read, read[:, 0], read.transpose(0, 2, 1)
    )


def probe(seen: Sequence[Reading], unseen: Sequence[Reading], heads: Sequence[Head]) -> tuple[Floats, Floats]:
    """A linear discriminant, fitted on `seen`: its values for the right and the wrong answers of `unseen`."""
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

    right, wrong = outputs(seen, heads)
    # Shrinkage, because there are about as many dimensions as answers, or more.
    model = LinearDiscriminantAnalysis("lsqr", shrinkage=0.5, priors=[0.5, 0.5])
    model.fit(np.concatenate([right, wrong]), [True] * len(right) + [False] * len(wrong))
    right, wrong = map(model.decision_function, outputs(unseen, heads))
    return right, wrong


def ablation(card: ModelCard, heads: Sequence[Head]) -> Profile:
    """Sets these heads' outputs to zero."""
    size, taken = card.head_size, Counter[int]()
    rank = size * max(Counter(layer for layer, _ in heads).values())
    picks = []
    for layer, _ in heads:
        picks.append(np.eye(size, rank, size * taken[layer], np.float32))
        taken[layer] += 1
    layers, read = _placed(card, heads, np.concatenate(picks))
    bias, origin = 0 * read[..., 0], 0 * read[:, 0]
    return Profile(
        card.name, card.fingerprint, "ablation", layers, bias, read, origin, -read.transpose(0, 2, 1)
    )


def _placed(card: ModelCard, heads: Sequence[Head], joined: Floats) -> tuple[tuple[int, ...], Floats]:
    """Their layers, and `joined`, whose rows are the heads' outputs, spread to [layer, width, ...]."""
    layers, rest = sorted({layer for layer, _ in heads}), joined.shape[1:]
    spread = np.zeros((len(layers), card.heads, card.head_size, *rest), np.float32)
    for (layer, head), part in zip(heads, np.split(joined, len(heads)), strict=True):
        spread[layers.index(layer), head] = part
    return tuple(layers), spread.reshape(len(layers), card.width, *rest)
