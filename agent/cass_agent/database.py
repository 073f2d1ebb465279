"""The one way to open a store of the user's."""

import contextlib
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from cass_verify.verdict import CannotJudge

__all__ = ["transaction"]


@contextlib.contextmanager
def transaction(file: Path, contents: str, version: int, schema: str) -> Iterator[sqlite3.Connection]:
    """`contents` names what it holds, for messages. A new or older file gets `schema`, as format `version`.

    Each format only adds to the one before, so `schema` makes what is missing and changes nothing else.
    """
    home = file.parent.parent
    try:
        # The folder is the user's alone: specs are confidential.
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with contextlib.closing(sqlite3.connect(file, timeout=60)) as database:
            database.row_factory = sqlite3.Row
            database.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON")
            found = database.execute("PRAGMA user_version").fetchone()[0]
            if found > version:
                raise CannotJudge(f"the {contents} in {home} are from a newer cassrtl; upgrade it")
            if found < version:
                database.executescript(f"BEGIN IMMEDIATE; {schema} PRAGMA user_version = {version}; COMMIT;")
            with database:
                yield database
    except (OSError, sqlite3.Error) as error:
        raise CannotJudge(f"cannot keep {contents} in {home}: {error}; set CASSRTL_HOME elsewhere") from None
