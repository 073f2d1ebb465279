"""Seeded design tasks, each with a spec and two correct designs, on which steering is calibrated."""

from cass_agent.library.examiner import Examiner
from cass_agent.library.template import Exercise, Split, Template, templates

__all__ = ["Examiner", "Exercise", "Split", "Template", "templates"]
