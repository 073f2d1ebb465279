"""Which page of the key-value store holds which tokens: a tree of prompts, shared and recycled."""

from collections.abc import Sequence
from dataclasses import dataclass, field

PAGE = 16  # tokens


def common_length(a: Sequence[int], b: Sequence[int]) -> int:
    return next((i for i, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b)))


def pages_for(tokens: int) -> int:
    return -(-tokens // PAGE)


@dataclass(eq=False)
class Page:
    """A page with a `parent` is in the tree, and its first slots hold `tokens`."""

    index: int
    users: int = 0
    tokens: tuple[int, ...] = ()
    parent: "Page | None" = None
    children: dict[tuple[int, ...], "Page"] = field(default_factory=dict)


@dataclass(frozen=True)
class Match:
    """A prompt's first `length` tokens are known: `whole` pages to share, and a `partial` one to copy."""

    length: int
    whole: list[Page]
    partial: Page | None


class PageTree:
    def __init__(self, capacity: int) -> None:
        self._root = Page(-1)
        self._free = list(reversed(range(capacity)))  # A stack, so that memory never needed is never touched.
        self._idle: dict[Page, None] = {}  # Oldest first. A child is always older than its parent.

    def match(self, prompt: Sequence[int]) -> Match:
        whole: list[Page] = []
        node = self._root
        while True:
            start = len(whole) * PAGE
            chunk = tuple(prompt[start : start + PAGE])
            if len(chunk) < PAGE or chunk not in node.children:
                break
            node = node.children[chunk]
            whole.append(node)
        best = max(node.children.values(), key=lambda page: common_length(page.tokens, chunk), default=None)
        extra = common_length(best.tokens, chunk) if best else 0
        return Match(start + extra, whole, best if extra else None)

    def reserve(self, match: Match, tokens: int) -> list[Page] | None:
        """Pages for a sequence of `tokens` that begins with `match`, or None if it has to wait."""
        needed = pages_for(tokens) - len(match.whole)
        if needed > len(self._free) + len(self._idle) - sum(not page.users for page in match.whole):
            return None
        for page in match.whole:
            page.users += 1
            self._idle.pop(page, None)
        return match.whole + [
            Page(self._free.pop() if self._free else self._evict(), 1) for _ in range(needed)
        ]

    def publish(self, pages: list[Page], prompt: Sequence[int]) -> None:
        """Offer `prompt`, whose keys and values are now in `pages`, to later requests."""
        parent = self._root
        for page, start in zip(pages, range(0, len(prompt), PAGE), strict=False):
            chunk = tuple(prompt[start : start + PAGE])
            if parent.children.setdefault(chunk, page) is not page:
                return
            page.tokens, page.parent, parent = chunk, parent, page

    def release(self, pages: list[Page]) -> None:
        for page in reversed(pages):
            page.users -= 1
            if page.parent is None:
                self._free.append(page.index)
            elif not page.users:
                self._idle[page] = None

    def _evict(self) -> int:
        page = next(iter(self._idle))
        del self._idle[page]
        assert page.parent is not None
        del page.parent.children[page.tokens]
        return page.index
