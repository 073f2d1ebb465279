"""Labelled groups of answers in, a profile out."""

from .averaging import average
from .closed_form import ablation, fit_cass, fit_iti
from .groups import Group, Progress, quiet
from .readings import Head, Reading, best_heads, read_group, read_groups
from .tuning import Recipe, Tuned, tune

__all__ = [
    "Group",
    "Head",
    "Progress",
    "Reading",
    "Recipe",
    "Tuned",
    "ablation",
    "average",
    "best_heads",
    "fit_cass",
    "fit_iti",
    "quiet",
    "read_group",
    "read_groups",
    "tune",
]
