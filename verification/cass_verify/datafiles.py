"""Data files that a source names. A simulation gets copies, so it can never change the user's own."""

import glob
import hashlib
import os
import re
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from cass_verify.verdict import CannotJudge

__all__ = ["MAX_DATA_BYTES", "copy_data", "locate_data"]

MAX_DATA_BYTES = 1 << 30

_FORMAT = re.compile(r"%[-0-9]*[a-zA-Z]|\{[^{}]*\}")
_PATH = re.compile(r"[^\\\n\0]{0,1000}(\.\w{1,8}|/)")


def locate_data(literal: str, folders: Sequence[Path], found: dict[str, Path]) -> str:
    """Add to `found` the files that a string may name, and return the string to use in its place.

    Any string may be a file name, since names reach `$readmemh` through parameters and tasks. One with a
    format in it (`vec%0d.hex`), or that is the start or end of a path, stands for every file that fits.
    One that names no file may be of a file to be written, so its folder is added.
    """
    parts = _FORMAT.split(literal)
    if not _PATH.fullmatch(literal) or not re.search(r"\w|\./", "".join(parts)):
        return literal
    pattern = "*".join(map(glob.escape, parts)) + "*" * literal.endswith("/")
    if re.fullmatch(r"/[^/]+|\.\w+", literal):
        pattern = "*" + pattern
    for sought, is_kind in ((pattern, Path.is_file), (os.path.dirname(pattern), Path.is_dir)):  # noqa: PTH120
        for folder in folders:
            names = [n for n in glob.glob(sought, root_dir=folder) if is_kind(folder / n)]  # noqa: PTH207
            if not names:
                continue
            # A path that leaves the folder would leave the scratch folder too, so it gets a short one inside.
            outside = next(iter(re.findall(r"^(?:.*\.\./|/)", pattern)), "")
            alias = hashlib.sha256(os.fsencode((folder / outside).resolve())).hexdigest()[:2] + "/"
            alias *= bool(outside)
            found.update({os.path.normpath(alias + name[len(outside) :]): folder / name for name in names})
            return alias + literal[len(outside) :]
    return literal


def copy_data(data: Mapping[str, Path], folder: Path) -> None:
    try:
        if sum(path.stat().st_size for path in data.values()) > MAX_DATA_BYTES:
            raise CannotJudge(f"the data files come to more than {MAX_DATA_BYTES >> 30} GB; use smaller ones")
        for name, path in data.items():
            copy = folder / name
            if not copy.resolve().is_relative_to(folder):
                continue
            (copy if path.is_dir() else copy.parent).mkdir(parents=True, exist_ok=True)
            if not path.is_dir():
                shutil.copyfile(path, copy)
    except OSError as error:
        raise CannotJudge(f"cannot copy {error.filename}: {error.strerror}; check the file") from None
