"""Every question put to a language model, with its pictures, its reply and its cost."""

import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path

from play_core.errors import PlayError
from play_core.files import write_atomically
from play_core.store.sqlite import insert, transaction

_SCHEMA = """
CREATE TABLE IF NOT EXISTS queries (
    number INTEGER PRIMARY KEY,
    time TEXT NOT NULL,
    attempt INTEGER NOT NULL,
    role TEXT NOT NULL,
    model TEXT NOT NULL,
    prompt TEXT NOT NULL,
    reply TEXT,
    problem TEXT NOT NULL,
    seconds REAL NOT NULL,
    cost_usd REAL NOT NULL
);
"""

Prompt = list[str | bytes]
"""Texts and JPEG pictures, in the order in which the model gets them."""


@dataclass(frozen=True)
class Query:
    """One request. `reply` is None if there was none, and `problem` says why it is of no use."""

    attempt: int
    role: str
    model: str
    prompt: Prompt
    reply: str | None
    problem: str
    seconds: float
    cost_usd: float


class QueryLog:
    """A table in an SQLite file. The pictures are kept beside it, once each."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def create(self) -> None:
        with transaction(self.path, may_create=True) as connection:
            connection.executescript(_SCHEMA)

    def add(self, query: Query) -> None:
        parts = [
            {"text": one} if isinstance(one, str) else {"image": self._kept(one)} for one in query.prompt
        ]
        with transaction(self.path) as connection:
            insert(connection, "queries", {**asdict(query), "prompt": json.dumps(parts)})

    def spent_usd(self) -> float:
        with transaction(self.path) as connection:
            if not connection.execute("PRAGMA table_info(queries)").fetchone():
                return 0.0
            return float(connection.execute("SELECT total(cost_usd) FROM queries").fetchone()[0])

    def replies(self, role: str, model: str) -> dict[int, int]:
        """How many replies that model has given about each attempt that has any."""
        with transaction(self.path) as connection:
            if not connection.execute("PRAGMA table_info(queries)").fetchone():
                return {}
            query = "SELECT attempt, count(reply) FROM queries WHERE role = ? AND model = ? GROUP BY attempt"
            return {attempt: count for attempt, count in connection.execute(query, (role, model)) if count}

    def _kept(self, jpeg: bytes) -> str:
        name = f"queries/{hashlib.sha256(jpeg).hexdigest()[:20]}.jpg"
        try:
            if not (path := self.path.parent / name).exists():
                path.parent.mkdir(exist_ok=True)
                write_atomically(path, jpeg)
        except OSError as error:
            raise PlayError(f"{path}: cannot be written: {error.strerror}") from None
        return name
