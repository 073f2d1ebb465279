"""Candidates that no oracle tells apart, grouped by what they do. It ranks them, and verifies nothing."""

from collections import Counter
from collections.abc import Callable, Sequence

from cass_agent.attempt import DOUBT
from cass_agent.fixing.draft import names
from cass_verify.design import Design
from cass_verify.reference.agreement import Conduct, Course
from cass_verify.settings import Settings

__all__ = ["Poll"]


class Poll:
    def __init__(self, design: Callable[[str], Design], settings: Settings) -> None:
        self._design, self._settings = design, settings
        self._course: Course | None = None
        self._conducts: dict[str, Conduct | None] = {}
        self._deaf: dict[str, bool] = {}
        self._votes: Counter[Conduct] = Counter()
        self._voters = 0
        self.support: dict[str, float] = {}
        """By code: its group's size, cut down if it ignores an input or its outputs are x or never change."""

    def take(self, codes: Sequence[str]) -> None:
        """Each is one candidate's, so the same code may come more than once."""
        if len(codes) < 2:
            return
        for code in dict.fromkeys(codes):
            if code not in self._conducts:
                design = self._design(code)
                self._course = self._course or Course(design, self._settings)
                self._conducts[code] = self._course.run(design)
                read = {name.valueText for member in design.module.members for name in names(member)}
                self._deaf[code] = not all(port.name in read for port in design.interface.inputs)
        self._voters = len(codes)
        self._votes = Counter(filter(None, map(self._conducts.get, codes)))
        self.support = {
            code: self._weight(conduct) / (DOUBT if self._deaf[code] else 1)
            for code in codes
            if (conduct := self._conducts[code])
        }

    def _weight(self, conduct: Conduct) -> float:
        return self._votes[conduct] / (1 if conduct.known else 1000) / (1 if conduct.varied else 10)

    def account(self, code: str) -> str | None:
        """How many agree with `code`, and an input on which the next group differs from it."""
        if not self._course or not (own := self._conducts.get(code)):
            return None
        told = f"{self._votes[own]} of {self._voters} candidates that nothing contradicts behave like this"
        for rival in sorted(self._votes.keys() - {own}, key=lambda c: (-self._weight(c), c.words)):
            if found := self._course.difference(own, rival):
                inputs = ", ".join(f"{name}={value}" for name, value in found.inputs.items()) or "no inputs"
                return (
                    f"{told}. At {found.time_ns:g} ns of a random run, with {inputs}, it gives "
                    f"{found.signal}={found.expected}, where a group of {self._votes[rival]} gives "
                    f"{found.actual}. Check that case against the spec."
                )
        return f"{told}. That is no evidence that it is right."
