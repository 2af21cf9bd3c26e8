"""Transactions on a session's SQLite file. The launchers need this with only the standard library."""

import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from play_core.errors import BadInput, PlayError

_BUSY_TIMEOUT_S = 20.0


@contextmanager
def transaction(path: Path, *, may_create: bool = False) -> Iterator[sqlite3.Connection]:
    """On a connection of its own, so that any thread or process may have one."""
    if not (may_create or path.is_file()):
        raise BadInput(f"{path}: no such file; restore it from a copy")
    # Readers open for writing too, which lets them roll back what a killed writer left half done.
    address = f"{path.resolve().as_uri()}?mode={'rwc' if may_create else 'rw'}"
    try:
        with closing(sqlite3.connect(address, _BUSY_TIMEOUT_S, uri=True)) as connection, connection:
            connection.row_factory = sqlite3.Row
            yield connection
    except sqlite3.Error as error:
        if error.sqlite_errorcode in (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_ERROR):
            raise BadInput(f"{path}: is damaged ({error}); restore it from a copy") from None
        raise PlayError(f"{path}: {error}") from None


def insert(connection: sqlite3.Connection, table: str, values: Mapping[str, Any]) -> None:
    """A row with these columns, and with `time` set to now."""
    row = {**values, "time": datetime.now(UTC).isoformat(timespec="seconds")}
    names, slots = ", ".join(row), ", ".join(f":{name}" for name in row)
    connection.execute(f"INSERT INTO {table} ({names}) VALUES ({slots})", row)
