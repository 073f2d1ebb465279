"""Decides which tokens go through the model next."""

from collections import deque
from collections.abc import Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from .pages import PAGE, PageTree, common_length, pages_for
from .sequence import Chunk, Sequence

if TYPE_CHECKING:
    from .attention import KeyValueStore

MAX_SEQUENCES = 128


@dataclass(frozen=True)
class Pace:
    """What suits a device, in rows."""

    step: int
    """Enough to reach the matmul limit, and few enough that a cancel or a new request is soon seen."""
    cheap: int
    """Up to here a step waits for the weights, so further rows cost little and are spent on guesses."""


class Scheduler:
    """First come, first served. A sequence starts only once pages for its longest answer are reserved."""

    def __init__(self, store: "KeyValueStore", pace: Pace) -> None:
        self._tree, self._store, self._pace = PageTree(store.pages), store, pace
        self.waiting: deque[Sequence] = deque()
        self.running: list[Sequence] = []

    def schedule(self) -> list[Chunk]:
        self._admit()
        decoding: dict[Hashable, Chunk] = {}
        for sequence in self.running:
            if sequence.ready == 1:
                alone = Chunk(sequence, sequence.fed, sequence.fed + 1)
                if (chunk := decoding.setdefault((sequence.lineage, sequence.fed), alone)) is not alone:
                    chunk.twins.append(sequence)
        chunks, rows = list(decoding.values()), len(decoding)
        for sequence in self.running:
            if sequence.ready > 1 and (count := min(sequence.ready, self._pace.step - rows)) > 0:
                chunks.append(Chunk(sequence, sequence.fed, sequence.fed + count))
                rows += count
        if rows < self._pace.cheap:
            _add_guesses(list(decoding.values()), self._pace.cheap - rows)
        self._store.clear(
            [page for c in chunks for page in c.sequence.table[pages_for(c.start) : pages_for(c.stop)]]
        )
        return chunks

    def advance(self, chunk: Chunk) -> None:
        """Count the chunk as fed, but for its guess, which the loop has yet to confirm."""
        sequence = chunk.sequence
        sequence.fed = chunk.stop - len(chunk.guess)
        if chunk.start < sequence.shareable <= chunk.stop:
            self._publish(sequence)
        for twin in chunk.twins:
            twin.fed, twin.carry = sequence.fed, sequence.carry
        written = slice(chunk.start // PAGE, pages_for(chunk.stop))
        targets = [page for twin in chunk.twins for page in twin.table[written]]
        self._store.copy(list(sequence.table[written]) * len(chunk.twins), targets)

    def remove(self, sequence: Sequence) -> None:
        if not sequence.pages:
            self.waiting.remove(sequence)
            return
        if sequence.fed < sequence.shareable:
            self._publish(sequence)  # Cancelled in mid-prompt: its siblings go on from here.
        self.running.remove(sequence)
        self._tree.release(sequence.pages)

    def _publish(self, sequence: Sequence) -> None:
        self._tree.publish(sequence.pages, sequence.tokens[: min(sequence.fed, sequence.shareable)])

    def _admit(self) -> None:
        while self.waiting and len(self.running) < MAX_SEQUENCES:
            if sum(sequence.ready for sequence in self.running) >= self._pace.step:
                return
            sequence = self.waiting[0]
            prompt = sequence.tokens[: sequence.shareable]
            match = self._tree.match(prompt)
            unread = (
                other.tokens[: other.shareable] for other in self.running if other.fed < other.shareable
            )
            if any(common_length(prompt, other) > match.length for other in unread):
                return  # More of this prompt is about to be known.
            pages = self._tree.reserve(match, sequence.limit)
            if pages is None:
                return
            if match.partial is not None:
                self._store.copy([match.partial.index], [pages[len(match.whole)].index])
            sequence.pages = pages
            sequence.table.extend(page.index for page in pages)
            sequence.fed = sequence.reused = match.length
            self.running.append(self.waiting.popleft())


def _add_guesses(chunks: list[Chunk], room: int) -> None:
    """Share out the spare rows. A guess's first token is the likeliest to be right, so those go first."""
    guesses = {chunk: chunk.sequence.guess() for chunk in chunks}
    wanted = sorted(
        ((depth, -len(guess), chunk) for chunk, guess in guesses.items() for depth in range(len(guess))),
        key=lambda item: item[:2],
    )
    for depth, _, chunk in wanted[:room]:
        if all(chunk.stop < twin.limit for twin in chunk.twins):
            chunk.guess, chunk.stop = guesses[chunk][: depth + 1], chunk.stop + 1
