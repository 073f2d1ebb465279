"""File lists (`-f`), as simulators take them."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from cass_verify.text import read_text
from cass_verify.verdict import CannotJudge

__all__ = ["FileList", "read_filelist"]

_MAX_DEPTH = 16
_COMMENT = re.compile(r"/\*\s.*?\*/|(?:^|(?<=\s))(?://|#)[^\n]*", re.DOTALL | re.MULTILINE)


@dataclass
class FileList:
    files: list[Path] = field(default_factory=list)
    include_dirs: list[Path] = field(default_factory=list)
    defines: list[str] = field(default_factory=list)


def read_filelist(path: Path, into: FileList, depth: int = 0) -> None:
    """Add what `path` lists. A relative name is sought beside the list, then in the working folder."""
    if depth > _MAX_DEPTH:
        raise CannotJudge(f"file lists nest more than {_MAX_DEPTH} deep at {path}; does it name itself?")

    def located(name: str) -> Path:
        given = Path(os.path.expandvars(re.sub(r"\$\((\w+)\)", r"${\1}", name))).expanduser()
        return given if given.exists() and not (path.parent / given).exists() else path.parent / given

    for line in _COMMENT.sub("", read_text(path)).replace("\\", "/").splitlines():
        if line.strip() and len(line) < 255 and located(line.strip()).is_file():
            into.files.append(located(line.strip()))  # its name may hold spaces
            continue
        words = iter(re.findall(r'"[^"]*"|\S+', line))
        for word in words:
            word = word.strip('"') if word.startswith('"') else word
            if word.startswith("+incdir+"):
                into.include_dirs += [located(name) for name in word.split("+")[2:] if name]
            elif word.startswith("+define+"):
                into.defines += filter(None, word.split("+")[2:])
            elif word.startswith("-I"):
                into.include_dirs.append(located(word[2:] or next(words, ".")))
            elif word.startswith("-D"):
                into.defines.append(word[2:] or next(words, ""))
            elif word in ("-f", "-F", "-c"):
                read_filelist(located(next(words, "").strip('"')), into, depth + 1)
            elif word in ("-v", "-sv", "-sverilog") or word.startswith("+libext+"):
                continue  # the file after -v is read like any other
            elif word.startswith(("-", "+")):
                raise CannotJudge(
                    f"{path}: {word} is not supported; list files, +incdir+, +define+ and -f only"
                )
            else:
                into.files.append(located(word))
