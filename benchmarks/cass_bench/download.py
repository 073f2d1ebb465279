"""Fetching a benchmark's public data once. What is in the cache is whole, or is not there."""

import http.client
import sys
import tarfile
import tempfile
import urllib.request
from collections.abc import Callable
from pathlib import Path

from cass_verify.verdict import CannotJudge

__all__ = ["MAX_DOWNLOAD_BYTES", "fetch_archive", "fetch_file"]

MAX_DOWNLOAD_BYTES = 1 << 30

_PATIENCE_SECONDS = 30


def fetch_file(url: str, path: Path, advice: str) -> Path:
    """`path`, downloaded if it is missing. `url` and `path` both name the revision.

    `advice` ends the error: what to pass instead, as in "pass --data with ...".
    """
    return _fetch(url, path, advice, lambda downloaded: downloaded)


def fetch_archive(url: str, folder: Path, advice: str) -> Path:
    """Like `fetch_file`, for a tar archive of one folder, such as GitHub makes of a revision."""
    return _fetch(url, folder, advice, _unpack)


def _fetch(url: str, target: Path, advice: str, finish: Callable[[Path], Path]) -> Path:
    if target.exists():
        return target
    from filelock import FileLock

    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{target}.lock"), tempfile.TemporaryDirectory(dir=target.parent) as scratch:
            if not target.exists():
                print(f"Fetching {url} (first use only)", file=sys.stderr)
                finish(_download(url, Path(scratch) / "download")).rename(target)
    except (OSError, EOFError, http.client.HTTPException, tarfile.TarError) as error:
        cause = str(getattr(error, "reason", error)).partition("\n")[0]
        raise CannotJudge(f"could not fetch {url} ({cause}); {advice}") from None
    return target


def _download(url: str, path: Path) -> Path:
    with urllib.request.urlopen(url, timeout=_PATIENCE_SECONDS) as response, path.open("wb") as file:
        while chunk := response.read(1 << 20):
            file.write(chunk)
            if file.tell() > MAX_DOWNLOAD_BYTES:
                raise OSError(f"it is larger than {MAX_DOWNLOAD_BYTES >> 20} MB")
        # Reading in pieces does not notice a connection that closes early.
        if response.length:
            raise OSError("the connection closed early")
    return path


def _unpack(archive: Path) -> Path:
    unpacked = archive.with_name("unpacked")
    with tarfile.open(archive) as tar:
        tar.extractall(unpacked, filter="data")
    folders = list(unpacked.iterdir())
    if len(folders) != 1:
        raise tarfile.TarError("the archive is not of one folder")
    return folders[0]
