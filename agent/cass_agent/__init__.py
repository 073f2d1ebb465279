"""The workflow that takes a spec to checked RTL."""

from cass_agent.attempt import Attempt
from cass_agent.generator import Generator
from cass_agent.run import Run, solve
from cass_agent.task import Budget, Solution, Task

__all__ = ["Attempt", "Budget", "Generator", "Run", "Solution", "Task", "solve"]
