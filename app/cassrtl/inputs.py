"""Arguments of the Python API that may be a path, several paths, or the text itself."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from cass_verify.preprocess import File
from cass_verify.text import decode

__all__ = ["Paths", "Text", "as_file", "as_paths"]

_PATH_LIKE = re.compile(r"\S+|.*\.(md|txt|rst|s?vh?)")

Text = str | os.PathLike[str]
Paths = Text | Iterable[Text] | None


def as_paths(value: Paths) -> tuple[Path, ...]:
    if isinstance(value, str | os.PathLike):
        return (Path(value),)
    return tuple(map(Path, value or ()))


def as_file(value: Text | File, name: str) -> File:
    """A string is the text itself, and is called `name`, unless it reads as a path."""
    if isinstance(value, File):
        return value
    if isinstance(value, str) and not _PATH_LIKE.fullmatch(value) and not os.path.exists(value):  # noqa: PTH110
        return File(Path(name), decode(value.encode(errors="replace"), name))
    return File.read(Path(value))
