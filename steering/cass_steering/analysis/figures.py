"""The measurements behind each figure. Heads and subspaces come from some tasks, and are judged on others."""

import itertools
import random
from collections.abc import Callable, Sequence

import numpy as np

from ..engine import Engine
from ..fitting import Group, Head, Progress, Reading, ablation, best_heads, fit_cass, read_groups
from ..fitting.closed_form import probe, subspace
from ..fitting.groups import quiet
from ..fitting.readings import Floats, head_scores, outputs, top
from ..profile import ModelCard, Profile
from ..scores import Results, pass_at_interval
from . import figure
from .figure import Figure, table

Scorer = Callable[[Sequence[Profile | None], int], Sequence[Results]]
"""For each profile, whether each of so many samples of each held-out task is right. One sample is greedy."""

_ALPHAS = (0.1, 0.2, 0.3, 0.5, 0.8)
_HEAD_COUNTS = (5, 10, 20, 30, 40)
_SPLITS = 20
_SHIFTED_TASKS = 10


def analyse(
    engine: Engine,
    fitted: Sequence[Group],
    held_out: Sequence[Group],
    score: Scorer,
    samples: int = 10,
    progress: Progress = quiet,
) -> list[Figure]:
    seen, unseen = (read_groups(engine, groups, progress) for groups in (fitted, held_out))
    heads = best_heads(seen)
    return [
        _divergences(seen[:5]),
        _scores(seen),
        _projections(seen, unseen, heads),
        _ablations(engine.card, heads, score),
        *_logit_shifts(engine, fit_cass(engine.card, seen, alpha=1), held_out[:_SHIFTED_TASKS], progress),
        _head_counts(engine.card, seen, score, samples),
        stability(seen, len(heads)),
        separation(seen, unseen, heads),
    ]


def _divergences(readings: Sequence[Reading]) -> Figure:
    rows = [
        (task, *head, style, reading.error[head])
        for task, reading in enumerate(readings, 1)
        for head, style in np.ndenumerate(reading.style)
    ]
    caption = "How far each head's attention, at an answer's end, moves between two answers to one task."
    columns = table("task layer head right_right right_wrong", rows)
    return Figure("2-divergence", "Divergence of attention", caption, columns, figure.heat_maps)


def _scores(readings: Sequence[Reading]) -> Figure:
    scores = head_scores(readings)
    rows = [(place, *head, scores[head]) for place, head in enumerate(top(scores, 100), 1)]
    caption = (
        f"Divergence from right to wrong less that from right to right, over {len(readings)} tasks. "
        f"{(scores > 0).sum()} of {scores.size} heads are above zero."
    )
    columns = table("place layer head score", rows)
    return Figure("3-head-scores", "The highest head scores", caption, columns, figure.bars("place", "score"))


def _projections(seen: Sequence[Reading], unseen: Sequence[Reading], heads: Sequence[Head]) -> Figure:
    basis = subspace(*outputs(seen, heads), rank=2)
    rows = [
        (answer, *point, value)
        for answer, x, values in zip(
            ("right", "wrong"), outputs(unseen, heads), probe(seen, unseen, heads), strict=True
        )
        for point, value in zip(x @ basis, values, strict=True)
    ]
    caption = f"The best {len(heads)} heads' outputs on {len(unseen)} held-out tasks, by PCA and by LDA."
    return Figure(
        "4-projections",
        "Right and wrong answers",
        caption,
        table("answer pc1 pc2 lda", rows),
        figure.projections,
    )


def _ablations(card: ModelCard, heads: Sequence[Head], score: Scorer) -> Figure:
    every = list(itertools.product(range(card.layers), range(card.heads)))
    others = random.Random(0).sample(every, len(heads))
    results = score([None, ablation(card, heads), ablation(card, others)], 1)
    estimates = zip(("none", "best", "random"), map(pass_at_interval, results), strict=True)
    columns = table("silenced pass@1 low high", [(name, e.value, e.low, e.high) for name, e in estimates])
    caption = f"Greedy answers to {len(results[0])} tasks with {len(heads)} heads at zero; 95% intervals."
    return Figure("5-ablation", "Silencing heads", caption, columns, figure.bars("silenced", "pass@1"))


def _logit_shifts(
    engine: Engine, profile: Profile, groups: Sequence[Group], progress: Progress
) -> list[Figure]:
    def wanted(group: Group, alpha: float) -> Floats:
        """Each right token's logit and log probability."""
        trace = engine.capture(group.prompt, group.right[0], profile, alpha)
        logits = trace.logits[range(len(trace.tokens)), trace.tokens]
        return np.stack([logits, logits - np.logaddexp.reduce(trace.logits[:-1], axis=-1)], 1)

    rows = []
    for done, group in enumerate(groups, 1):
        plain = wanted(group, 0)
        rows += [(alpha, *shift) for alpha in _ALPHAS for shift in wanted(group, alpha) - plain]
        progress("shifting logits", done, len(groups))
    each = table("alpha logit_shift logprob_shift", rows)
    means = [
        (alpha, name, each[f"{name}_shift"][each["alpha"] == alpha].mean())
        for name in ("logit", "logprob")
        for alpha in _ALPHAS
    ]
    caption = f"Over the right answers to {len(groups)} held-out tasks."
    warning = " A logit that rises with all the others changes nothing, so the log probability is beside it."
    mean, spread = figure.lines("alpha", "mean_shift", "of"), figure.histograms("logit_shift", "alpha")
    return [
        Figure(
            "6-mean-shift",
            "Mean shift of the right token",
            caption + warning,
            table("alpha of mean_shift", means),
            mean,
        ),
        Figure("7-shifts", "Spread of the logit shift", caption, each, spread),
    ]


def _head_counts(card: ModelCard, readings: Sequence[Reading], score: Scorer, samples: int) -> Figure:
    counts = sorted({len(best_heads(readings, count)) for count in _HEAD_COUNTS})
    results = score([None, *(fit_cass(card, readings, count) for count in counts)], samples)
    rows = [
        (count, k, pass_at_interval(each, k).value)
        for k in (1, 5, 10)
        for count, each in zip((0, *counts), results, strict=True)
        if k <= samples
    ]
    caption = (
        f"{samples} samples of each of {len(results[0])} held-out tasks. With 0 heads there is no steering."
    )
    columns = table("heads k pass@k", rows)
    return Figure(
        "8-head-count",
        "pass@k by the number of heads",
        caption,
        columns,
        figure.lines("heads", "pass@k", "k"),
    )


def stability(readings: Sequence[Reading], count: int) -> Figure:
    rng, rows = random.Random(0), []
    for split in range(1, _SPLITS + 1):
        mixed = rng.sample(readings, len(readings))
        first, second = (set(top(head_scores(half), count)) for half in (mixed[::2], mixed[1::2]))
        rows.append((split, len(first & second)))
    columns = table("split shared", rows)
    caption = (
        f"Two random halves of the tasks share {columns['shared'].mean():.1f} of their best {count} heads. "
        f"By chance they would share {count**2 / readings[0].scores.size:.1f}."
    )
    return Figure("stability", "Stability of the heads", caption, columns, figure.bars("split", "shared"))


def separation(seen: Sequence[Reading], unseen: Sequence[Reading], heads: Sequence[Head]) -> Figure:
    right, wrong = probe(seen, unseen, heads)
    rights = np.split(right, np.cumsum([len(reading.right) for reading in unseen])[:-1])
    wrongs = np.split(wrong, np.cumsum([len(reading.wrong) for reading in unseen])[:-1])
    columns = table("task auc", list(enumerate(map(_auc, rights, wrongs), 1)))
    caption = (
        f"The discriminant's AUC on held-out tasks is {columns['auc'].mean():.2f} within a task, and "
        f"{_auc(right, wrong):.2f} across tasks, where it also gains by spotting easy ones. Chance is 0.5."
    )
    return Figure("within-task", "Telling right from wrong", caption, columns, figure.histograms("auc"))


def _auc(right: Floats, wrong: Floats) -> float:
    return float(np.sign(right[:, None] - wrong).mean() + 1) / 2
