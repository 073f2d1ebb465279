"""The seam between the checker and whatever can judge a design's behaviour."""

from typing import Protocol

from cass_verify.design import Design
from cass_verify.verdict import Check

__all__ = ["Oracle"]


class Oracle(Protocol):
    def check(self, design: Design, trace: bool = False) -> Check:
        """Judge a design that compiles alone and is safe. It may be called from several threads at once.

        With `trace`, a failing check carries a waveform. Raises `CannotJudge` if the oracle is at fault.
        """
        ...
