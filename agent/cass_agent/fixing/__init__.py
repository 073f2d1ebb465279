"""Improving a candidate without the model."""

from cass_agent.fixing.draft import differences
from cass_agent.fixing.mending import mend
from cass_agent.fixing.search import Found, search

__all__ = ["Found", "differences", "mend", "search"]
