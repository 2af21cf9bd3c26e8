"""A session's SQLite file: its runs, attempts and events. Every count derives from these rows."""

import json
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass, fields
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from play_core.errors import BadInput, PlayError
from play_core.play.attempt import Attempt, Result

_SCHEMA = """
CREATE TABLE IF NOT EXISTS runs (number INTEGER PRIMARY KEY, time TEXT NOT NULL, description TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS attempts (
    id TEXT PRIMARY KEY,
    number INTEGER NOT NULL UNIQUE,
    run INTEGER REFERENCES runs,
    time TEXT NOT NULL,
    task TEXT NOT NULL,
    target TEXT NOT NULL,
    demo TEXT NOT NULL,
    result TEXT NOT NULL,
    reason TEXT NOT NULL,
    start_stamp_s REAL NOT NULL,
    end_stamp_s REAL NOT NULL,
    robot_seconds REAL NOT NULL,
    wall_seconds REAL NOT NULL,
    bag TEXT NOT NULL,
    true_success INTEGER
);
CREATE TABLE IF NOT EXISTS events (
    number INTEGER PRIMARY KEY, time TEXT NOT NULL, kind TEXT NOT NULL, detail TEXT NOT NULL
);
"""
_BUSY_TIMEOUT_S = 20.0


@dataclass(frozen=True)
class Row:
    """`bag` is a path from the session's folder. `true_success` is the referee's word, where there is one."""

    attempt: Attempt
    bag: str
    true_success: bool | None


class Database:
    """Each call is a transaction on a connection of its own, so any thread or process may read."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def create(self) -> None:
        with self._connect("rwc") as connection:
            connection.executescript(_SCHEMA)

    def add_run(self, description: Mapping[str, Any]) -> None:
        with self._connect() as connection:
            connection.execute("INSERT INTO runs VALUES (NULL, ?, ?)", (_now(), json.dumps(description)))

    def add_attempt(self, row: Row) -> None:
        values = {**asdict(row.attempt), "bag": row.bag, "true_success": row.true_success, "time": _now()}
        names, slots = ", ".join(values), ", ".join(f":{name}" for name in values)
        with self._connect() as connection:
            query = f"INSERT INTO attempts (run, {names}) VALUES ((SELECT max(number) FROM runs), {slots})"
            connection.execute(query, values)

    def add_event(self, kind: str, detail: str) -> None:
        with self._connect() as connection:
            connection.execute("INSERT INTO events VALUES (NULL, ?, ?, ?)", (_now(), kind, detail))

    def rows(self) -> list[Row]:
        names = [field.name for field in fields(Attempt)]
        with self._connect() as connection:
            query = f"SELECT {', '.join(names)}, bag, true_success FROM attempts ORDER BY number"
            found = connection.execute(query).fetchall()
        rows = []
        for *values, bag, truth in found:
            named = dict(zip(names, values, strict=True))
            if named["result"] not in tuple(Result):
                raise BadInput(
                    f"{self.path}: attempt {named['number']}: result must be one of {', '.join(Result)}"
                )
            attempt = Attempt(**{**named, "result": Result(named["result"])})
            rows.append(Row(attempt, bag, None if truth is None else bool(truth)))
        return rows

    def count_events(self, kind: str) -> int:
        with self._connect() as connection:
            return int(
                connection.execute("SELECT count(*) FROM events WHERE kind = ?", (kind,)).fetchone()[0]
            )

    @contextmanager
    def _connect(self, mode: str = "rw") -> Iterator[sqlite3.Connection]:
        # Readers open for writing too, which lets them roll back what a killed writer left half done.
        if mode == "rw" and not self.path.is_file():
            raise BadInput(f"{self.path}: no such file; restore it from a copy")
        try:
            address = f"{self.path.resolve().as_uri()}?mode={mode}"
            with closing(sqlite3.connect(address, _BUSY_TIMEOUT_S, uri=True)) as connection, connection:
                yield connection
        except sqlite3.Error as error:
            if error.sqlite_errorcode in (
                sqlite3.SQLITE_NOTADB,
                sqlite3.SQLITE_CORRUPT,
                sqlite3.SQLITE_ERROR,
            ):
                raise BadInput(f"{self.path}: is damaged ({error}); restore it from a copy") from None
            raise PlayError(f"{self.path}: {error}") from None


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
