"""Rows that are too many for memory."""

import os
import tempfile
import weakref

import numpy as np
from numpy.typing import DTypeLike

from play_core.errors import PlayError
from play_core.geometry.poses import Array
from play_core.resources import cache_dir


class Table:
    """They are in a file that has no name. Unlike a memory map, what has been read does not stay resident."""

    def __init__(self, kind: DTypeLike = np.float32) -> None:
        cache_dir().mkdir(parents=True, exist_ok=True)
        self._file, self._kind = tempfile.TemporaryFile(dir=cache_dir()), np.dtype(kind)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._shape, self._count = tuple[int, ...](), 0

    def __len__(self) -> int:
        return self._count

    def extend(self, rows: Array) -> None:
        self._shape, self._count = rows.shape[1:], self._count + len(rows)
        try:
            self._file.write(rows.astype(self._kind).tobytes())
            self._file.flush()
        except OSError as error:
            raise PlayError(f"{cache_dir()}: cannot hold the training data: {error.strerror}") from None

    def __getitem__(self, rows: Array) -> Array:
        """As float32."""
        size, handle = self._kind.itemsize * int(np.prod(self._shape)), self._file.fileno()
        content = b"".join(os.pread(handle, size, size * row) for row in rows.ravel().tolist())
        return np.frombuffer(content, self._kind).astype(np.float32).reshape(*rows.shape, *self._shape)
