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
_PATH = re.compile(r"[^\\\n\0]{1,1000}(\.\w{1,8}|/)")


def locate_data(literal: str, folders: Sequence[Path], found: dict[str, Path]) -> str:
    """Add to `found` the files that a string may name, and return the string to use in its place.

    Any string may be a file name, since names reach `$readmemh` through parameters and tasks. One with
    a format in it (`vec%0d.hex`), or that ends in a slash, stands for every file that fits.
    """
    if not _PATH.fullmatch(literal):
        return literal
    pattern = "*".join(map(glob.escape, _FORMAT.split(literal))) + "*" * literal.endswith("/")
    if pattern.startswith("*/"):
        pattern = "*/" + pattern.rpartition("/")[2]
    for folder in folders:
        names = [name for name in glob.glob(pattern, root_dir=folder) if (folder / name).is_file()]  # noqa: PTH207
        if not names:
            continue
        outside = re.match(r"/|(.*/)?\.\./|", literal)
        assert outside
        if not outside[0]:
            found.update({os.path.normpath(name): folder / name for name in names})
            return literal
        # A path that leaves the folder would leave the scratch folder too, so it gets a short one inside.
        base = (folder / outside[0]).resolve()
        alias = hashlib.sha256(os.fsencode(base)).hexdigest()[:2] + "/"
        found.update({alias + name[outside.end() :]: folder / name for name in names})
        return alias + literal[outside.end() :]
    return literal


def copy_data(data: Mapping[str, Path], folder: Path) -> None:
    try:
        if sum(path.stat().st_size for path in data.values()) > MAX_DATA_BYTES:
            raise CannotJudge(f"the data files come to more than {MAX_DATA_BYTES >> 30} GB; use smaller ones")
        for name, path in data.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, folder / name)
    except OSError as error:
        raise CannotJudge(f"cannot copy {error.filename}: {error.strerror}; check the file") from None
