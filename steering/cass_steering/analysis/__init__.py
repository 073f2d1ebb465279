"""The evidence for steering a model: the paper's Figures 2 to 8, and two checks that it lacks."""

from .figure import Figure
from .figures import Scorer, analyse
from .page import write_page

__all__ = ["Figure", "Scorer", "analyse", "write_page"]
