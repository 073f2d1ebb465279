"""Decides which tokens go through the model next. It knows nothing of tensors."""

from collections import deque
from collections.abc import Callable

from .pages import PageTree, common_length, pages_for
from .sequence import Chunk, Sequence

MAX_SEQUENCES = 128
# Enough rows to reach the matmul limit, and few enough that a cancel or a new request is soon seen.
STEP_TOKENS = 128


class Scheduler:
    """First come, first served. A sequence starts only once pages for its longest answer are reserved."""

    def __init__(self, pages: int, begin_page: Callable[[int, int | None], None]) -> None:
        self._tree = PageTree(pages)
        self._begin_page = begin_page
        self.waiting: deque[Sequence] = deque()
        self.running: list[Sequence] = []

    def schedule(self) -> list[Chunk]:
        self._admit()
        chunks, room = [], STEP_TOKENS - sum(sequence.ready == 1 for sequence in self.running)
        for sequence in self.running:
            count = 1
            if sequence.ready > 1:
                count = min(sequence.ready, room)
                room -= count
            if count > 0:
                chunks.append(Chunk(sequence, sequence.fed, sequence.fed + count))
        for chunk in chunks:
            for page in chunk.sequence.pages[pages_for(chunk.start) : pages_for(chunk.stop)]:
                self._begin_page(page.index, None)
        return chunks

    def advance(self, chunk: Chunk) -> None:
        sequence = chunk.sequence
        sequence.fed = chunk.stop
        if chunk.start < sequence.shareable <= chunk.stop:
            self._publish(sequence)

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
            if sum(sequence.ready for sequence in self.running) >= STEP_TOKENS:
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
                self._begin_page(pages[len(match.whole)].index, match.partial.index)
            sequence.pages = pages
            sequence.fed = sequence.reused = match.length
            self.running.append(self.waiting.popleft())
