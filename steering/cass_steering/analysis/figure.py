"""A figure is a table, and a way to draw it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Columns = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Figure:
    name: str
    """Of its files."""
    title: str
    caption: str
    columns: Columns
    draw: Callable[[Any, Columns], None]
    """Onto a matplotlib figure."""


def table(headings: str, rows: Sequence[Sequence[Any]]) -> Columns:
    return dict(zip(headings.split(), map(np.array, zip(*rows, strict=True)), strict=True))


def heat_maps(canvas: Any, columns: Columns) -> None:
    shape = (-1, columns["layer"].max() + 1, columns["head"].max() + 1)
    maps = np.stack([columns[name].reshape(shape) for name in ("right_right", "right_wrong")])
    grid = canvas.subplots(*maps.shape[:2], squeeze=False, sharex=True, sharey=True)
    for (kind, task), axes in np.ndenumerate(grid):
        image = axes.imshow(
            maps[kind, task], cmap="Blues", vmin=0, vmax=np.percentile(maps, 99.5), aspect="auto"
        )
        axes.set_title(f"task {task + 1}: right, {('right', 'wrong')[kind]}", size=9)
    canvas.colorbar(image, ax=grid, label="KL divergence")
    canvas.supxlabel("head")
    canvas.supylabel("layer")


def bars(x: str, y: str) -> Callable[[Any, Columns], None]:
    def draw(canvas: Any, columns: Columns) -> None:
        errors = [columns[y] - columns["low"], columns["high"] - columns[y]] if "low" in columns else None
        canvas.subplots(subplot_kw={"xlabel": x, "ylabel": y}).bar(
            columns[x], columns[y], yerr=errors, capsize=4
        )

    return draw


def lines(x: str, y: str, series: str | None = None) -> Callable[[Any, Columns], None]:
    def draw(canvas: Any, columns: Columns) -> None:
        axes = canvas.subplots(subplot_kw={"xlabel": x, "ylabel": y})
        for label, rows in _split(columns, series):
            axes.plot(columns[x][rows], columns[y][rows], "o-", label=label)
        if series:
            axes.legend(title=series)

    return draw


def histograms(x: str, series: str | None = None) -> Callable[[Any, Columns], None]:
    def draw(canvas: Any, columns: Columns) -> None:
        _histograms(canvas.subplots(), columns, x, series)

    return draw


def projections(canvas: Any, columns: Columns) -> None:
    left, right = canvas.subplots(1, 2)
    for label, rows in _split(columns, "answer"):
        left.scatter(columns["pc1"][rows], columns["pc2"][rows], s=14, alpha=0.7, label=label)
    left.set(xlabel="first component", ylabel="second component")
    left.legend()
    _histograms(right, columns, "lda", "answer")


def _histograms(axes: Any, columns: Columns, x: str, series: str | None) -> None:
    edges = np.histogram_bin_edges(columns[x], 40)
    for label, rows in _split(columns, series):
        axes.hist(columns[x][rows], edges, histtype="step", linewidth=1.5, label=label)
    axes.set(xlabel=x, ylabel="count")
    if series:
        axes.legend(title=series)


def _split(columns: Columns, series: str | None) -> list[tuple[str, Any]]:
    if series is None:
        return [("", slice(None))]
    return [(str(value), columns[series] == value) for value in np.unique(columns[series])]
