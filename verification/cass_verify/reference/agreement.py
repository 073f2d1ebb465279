"""Sorting designs by what they do, where no oracle can say which is right."""

from dataclasses import dataclass, field

from cass_verify.design import Design
from cass_verify.reference.bench import Stopped, bench
from cass_verify.reference.comparison import Comparison
from cass_verify.reference.plan import constants, make_plan
from cass_verify.reference.stimulus import StimulusWriter
from cass_verify.settings import Settings
from cass_verify.verdict import Mismatch

__all__ = ["Conduct", "Course"]


@dataclass(frozen=True)
class Conduct:
    """What one design did on a course. Designs that did the same have equal ones."""

    words: tuple[str, ...] = field(repr=False)
    known: bool = field(compare=False)
    """By the second half of the course, its outputs were free of x."""
    varied: bool = field(compare=False)


class Course:
    """One sequence of inputs, made for `design`, that any design with its ports can be put through."""

    def __init__(self, design: Design, settings: Settings, cycles: int = 400) -> None:
        self._plan, self._settings = make_plan(design), settings
        writer = StimulusWriter(self._plan, constants(design), seed=0)
        writer.mixed(cycles)
        self._stimulus = writer.finish()

    def run(self, design: Design) -> Conduct | None:
        """None if it hangs, or has other ports."""
        sources = [*design.sources, self._plan.pins.wrapper(design.top)]
        try:
            with bench(sources, self._plan, self._settings) as ready:
                words = tuple(ready.run(self._stimulus).words[self._stimulus.start :])
        except Stopped:
            return None
        late = words[len(words) // 2 :]
        known = not any("x" in word for word in late) and any("z" not in word for word in late)
        return Conduct(words, known, len(set(words)) > 1)

    def difference(self, first: Conduct, second: Conduct) -> Mismatch | None:
        """Where `second` first departs from a known value of `first`, which stands as the expected one."""
        lead = [""] * self._stimulus.start
        comparison = Comparison(self._plan, self._stimulus, [*lead, *first.words], [*lead, *second.words])
        if not comparison.wrong:
            return None
        return comparison.mismatch()
