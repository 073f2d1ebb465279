"""Figures as one HTML page that loads nothing, and as PNG and CSV files."""

import base64
import csv
import io
from collections.abc import Sequence
from pathlib import Path

import jinja2

from .figure import Figure

PAGE = "analysis.html"

_TEMPLATE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>{{ title }}</title>
<style>body { font: 16px/1.5 system-ui; max-width: 60rem; margin: 2rem auto; padding: 0 1rem }
img { max-width: 100% }</style>
<h1>{{ title }}</h1>
{% for figure, png in figures %}
<h2>{{ figure.title }}</h2>
<p>{{ figure.caption }} <a href="{{ figure.name }}.csv">CSV</a>, <a href="{{ figure.name }}.png">PNG</a></p>
<img alt="{{ figure.title }}" src="data:image/png;base64,{{ png }}">
{% endfor %}
</html>
"""


def write_page(title: str, figures: Sequence[Figure], folder: Path) -> Path:
    from matplotlib.figure import Figure as Canvas

    folder.mkdir(parents=True, exist_ok=True)
    drawn = []
    for figure in figures:
        canvas, png = Canvas((9.6, 4.4), layout="constrained"), io.BytesIO()
        figure.draw(canvas, figure.columns)
        canvas.savefig(png, format="png")
        (folder / f"{figure.name}.png").write_bytes(png.getvalue())
        with (folder / f"{figure.name}.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([list(figure.columns), *zip(*figure.columns.values(), strict=True)])
        drawn.append((figure, base64.b64encode(png.getvalue()).decode()))
    page = jinja2.Template(_TEMPLATE, autoescape=True).render(title=title, figures=drawn)
    (folder / PAGE).write_text(page, encoding="utf-8")
    return folder / PAGE
