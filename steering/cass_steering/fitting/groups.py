"""What a profile is fitted on."""

from collections.abc import Callable
from dataclasses import dataclass

Progress = Callable[[str, int, int], None]
"""Called with a stage's name, and how many of how many things it has done."""


def quiet(_stage: str, _done: int, _total: int) -> None:
    pass


@dataclass(frozen=True)
class Group:
    """One task: a prompt, as from `Engine.render`, and whole answers to it with no end-of-text token.

    Tuning learns the first right answer. The paper's method needs two right ones and a wrong one.
    """

    prompt: str
    right: tuple[str, ...]
    wrong: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if isinstance(self.right, str) or isinstance(self.wrong, str) or not self.right:
            raise ValueError("right and wrong are tuples of answers, and right needs at least one")
