"""The scheduled chunks as flat arrays: one row for each token, with no padding between sequences."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .attention import Layout
from .pages import pages_for
from .profile import Profile
from .sequence import Chunk, Sequence


@dataclass(frozen=True)
class Step:
    tokens: NDArray[np.int64]
    layout: Layout
    predicting: dict[int, Sequence]
    """By row. These rows get logits, and are steered."""

    @classmethod
    def of(cls, chunks: list[Chunk], rows: int, spare_page: int) -> "Step":
        """Rows beyond the chunks' own are filler, which touches only `spare_page`."""
        tokens: list[int] = []
        predicting: dict[int, Sequence] = {}
        tables = np.full((len(chunks) + 1, max(pages_for(chunk.stop) for chunk in chunks)), spare_page)
        for table, chunk in zip(tables, chunks, strict=False):
            tokens += chunk.tokens
            predicting |= dict.fromkeys(range(len(tokens) - chunk.predicting, len(tokens)), chunk.sequence)
            used = pages_for(chunk.stop)
            table[:used] = chunk.sequence.table[:used]
        filler = [0] * (rows - len(tokens))
        owners = np.repeat(np.arange(len(tables)), [*(c.stop - c.start for c in chunks), len(filler)])
        positions = [position for chunk in chunks for position in range(chunk.start, chunk.stop)]
        return cls(
            np.array(tokens + filler), Layout(tables, owners, np.array(positions + filler)), predicting
        )

    def steered(self) -> dict[Profile, dict[int, Sequence]]:
        rows: dict[Profile, dict[int, Sequence]] = defaultdict(dict)
        for row, sequence in self.predicting.items():
            if sequence.profile is not None:
                rows[sequence.profile][row] = sequence
        return dict(sorted(rows.items(), key=lambda item: item[0].id))

    def steering(self, profile: Profile, rows: dict[int, Sequence]) -> list[NDArray[Any]]:
        """Each row's strength, and its z from the token before. Other rows have 0."""
        strengths = np.zeros((len(self.tokens), 1), np.float32)
        carry = np.zeros((len(self.tokens), len(profile.layers) * profile.coupled, profile.rank), np.float32)
        with np.errstate(over="ignore"):  # An infinite strength fails its own job, further on.
            strengths[list(rows), 0] = [sequence.request.strength for sequence in rows.values()]
        for row, sequence in rows.items():
            if sequence.carry is not None:
                carry[row] = sequence.carry
        return [strengths, carry]
