"""Reads a session's bags while they are being written, so that watching costs play nothing."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from play_core.store.bag import mcap_of
from play_core.store.bag_reader import Record, records_in
from play_core.store.session import Session

_POLL_S = 0.1


def follow(session: Session, is_over: Callable[[], bool]) -> Iterator[Iterator[Record]]:
    """The records of the newest bag and then of each new one, until `is_over` and all have been read."""
    seen = set(session.bag_folders()[:-1])
    while True:
        was_over = is_over()
        if bag := next((one for one in session.bag_folders() if one not in seen), None):
            seen.add(bag)
            # One that is dropped, or cut off by a crash, is never closed.
            yield read_growing(bag, lambda: is_over() or not seen.issuperset(session.bag_folders()))
        elif was_over:
            return
        else:
            time.sleep(_POLL_S)


def read_growing(bag: Path, is_over: Callable[[], bool] = lambda: True) -> Iterator[Record]:
    """Nothing, if the bag is gone."""
    while not (mcap_of(bag).exists() or is_over()):
        time.sleep(_POLL_S)
    with suppress(FileNotFoundError), mcap_of(bag).open("rb") as file:
        patient: Any = _Patient(file, is_over)
        yield from records_in(patient)


class _Patient:
    """A file that waits for what has not yet been written."""

    def __init__(self, file: IO[bytes], is_over: Callable[[], bool]) -> None:
        self._file, self._is_over = file, is_over

    def read(self, size: int) -> bytes:
        data = self._file.read(size)
        while len(data) < size:
            if self._is_over():
                return data + self._file.read(size - len(data))
            time.sleep(_POLL_S)
            data += self._file.read(size - len(data))
        return data
