"""What a model's heads make of right and wrong answers, and which heads tell them apart."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..engine import Engine
from ..errors import ModelError
from ..request import Glimpse
from .groups import Group, Progress, quiet

Floats = NDArray[np.float32]
Head = tuple[int, int]
"""A layer, and a head in it."""

_FLOOR = 1e-9  # A sliding window leaves exact zeros, at other places for answers of other lengths.


@dataclass(frozen=True, eq=False)
class Reading:
    """One group. `right` and `wrong` are [answer, layer, head, head size], at each answer's end.

    `style` is the divergence of attention between right answers and `error` that from right to wrong ones,
    [layer, head], each a mean over the pairs (equation 6).
    """

    right: Floats
    wrong: Floats
    style: Floats
    error: Floats

    @property
    def scores(self) -> Floats:
        return self.error - self.style  # Equation 7


def read_groups(engine: Engine, groups: Sequence[Group], progress: Progress = quiet) -> list[Reading]:
    """Groups that lack a second right answer or a wrong one are passed over."""
    usable = [group for group in groups if len(set(group.right)) > 1 and group.wrong]
    if len(usable) < 2:
        raise ModelError("fewer than two groups have two right answers and a wrong one; give more")
    readings: list[Reading] = []
    for group in usable:
        progress("reading heads", len(readings), len(usable))
        readings.append(read_group(engine, group))
    progress("reading heads", len(usable), len(usable))
    return readings


def read_group(engine: Engine, group: Group) -> Reading:
    """It needs a wrong answer. With one right one it adds to the means and subspace, but scores no head."""
    glimpses = engine.glimpse((group.prompt, answer) for answer in (*group.right, *group.wrong))
    return reading_of(glimpses[: len(group.right)], glimpses[len(group.right) :])


def reading_of(right: Sequence[Glimpse], wrong: Sequence[Glimpse]) -> Reading:
    error = _divergence(itertools.product(right, wrong))
    return Reading(
        np.stack([glimpse.heads for glimpse in right]),
        np.stack([glimpse.heads for glimpse in wrong]),
        _divergence(itertools.permutations(right, 2)) if len(right) > 1 else error * np.nan,
        error,
    )


def _divergence(pairs: Iterable[tuple[Glimpse, ...]]) -> Floats:
    floored = ((p.attention + _FLOOR, q.attention + _FLOOR) for p, q in pairs)
    mean: Floats = np.mean([(p * np.log(p / q)).sum(-1) for p, q in floored], axis=0)
    return mean


def head_scores(readings: Sequence[Reading]) -> Floats:
    scores: Floats = np.nanmean([reading.scores for reading in readings], axis=0)  # Equation 8
    return scores


def top(scores: Floats, count: int) -> list[Head]:
    order = np.argsort(-scores, axis=None, kind="stable")[:count]
    return [divmod(int(index), scores.shape[1]) for index in order]


def best_heads(readings: Sequence[Reading], count: int = 30) -> list[Head]:
    """Best first. The paper keeps only positive scores; with none, there is nothing to prefer them to."""
    scores = head_scores(readings)
    return top(scores, min(count, int((scores > 0).sum()) or count))


def outputs(readings: Sequence[Reading], heads: Sequence[Head]) -> tuple[Floats, Floats]:
    """The right answers' and the wrong answers' outputs of these heads, side by side (equation 10)."""
    layers, numbers = map(list, zip(*heads, strict=True))
    right = np.concatenate([reading.right[:, layers, numbers] for reading in readings])
    wrong = np.concatenate([reading.wrong[:, layers, numbers] for reading in readings])
    return right.reshape(len(right), -1), wrong.reshape(len(wrong), -1)
