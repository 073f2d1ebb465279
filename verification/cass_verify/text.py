"""Reading the files that users bring."""

import json
import re
import unicodedata
from pathlib import Path

from cass_verify.verdict import CannotJudge

__all__ = ["MAX_FILE_BYTES", "decode", "read_text"]

MAX_FILE_BYTES = 16 << 20

# What word processors and web pages leave in pasted text: odd spaces, and marks of no width.
_PASTED = {code: " " for code in range(0x80, 0x3001) if unicodedata.category(chr(code)) == "Zs"}
_PASTED |= dict.fromkeys((0x1A, 0x200B, 0x200E, 0x200F, 0x2060, 0xFEFF), "")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")  # what a terminal leaves


def decode(data: bytes, name: str) -> str:
    """`data` as text with plain newlines. `name` is for the error."""
    if len(data) > MAX_FILE_BYTES:
        raise CannotJudge(f"{name} is larger than {MAX_FILE_BYTES >> 20} MB; split it")
    text = data.decode(json.detect_encoding(data), errors="replace")
    if "\0" in text or text.startswith("%PDF-"):
        raise CannotJudge(f"{name} is not a text file; save it as plain text")
    return _COLOUR.sub("", text).replace("\r\n", "\n").replace("\r", "\n").translate(_PASTED)


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return decode(file.read(MAX_FILE_BYTES + 1), str(path))
    except OSError as error:
        raise CannotJudge(f"cannot read {path}: {error.strerror}; check the path") from None
