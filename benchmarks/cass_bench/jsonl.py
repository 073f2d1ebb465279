"""Reading JSON Lines that people bring."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cass_verify.verdict import CannotJudge

__all__ = ["MAX_JSONL_BYTES", "read_rows"]

MAX_JSONL_BYTES = 512 << 20


def read_rows(path: Path, *keys: str) -> Iterator[dict[str, Any]]:
    """The file's objects. Each must have text under all of `keys`."""
    try:
        if path.stat().st_size > MAX_JSONL_BYTES:
            raise CannotJudge(f"{path} is larger than {MAX_JSONL_BYTES >> 20} MB; split it")
        data = path.read_bytes()
    except OSError as error:
        raise CannotJudge(f"cannot read {path}: {error.strerror}; check the path") from None
    # Not splitlines(): it also breaks at characters that JSON allows inside a string.
    for number, line in enumerate(data.decode(json.detect_encoding(data), "replace").split("\n"), 1):
        if not line.strip():
            continue
        try:
            row = json.loads(line)
        except (ValueError, RecursionError):
            raise CannotJudge(f"{path}:{number} is not JSON; write one JSON object on each line") from None
        for key in keys:
            if not isinstance(row, dict) or not isinstance(row.get(key), str):
                wanted = " and ".join(map(json.dumps, keys))
                raise CannotJudge(f'{path}:{number} has no text under "{key}"; each line needs {wanted}')
        yield row
