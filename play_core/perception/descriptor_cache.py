"""Keeps the descriptors of demos' keypoints, in memory and on disk. Each is a few kilobytes."""

import hashlib
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np

from play_core.geometry.poses import Array
from play_core.resources import cache_dir


class DescriptorCache:
    """A file that is damaged, or cannot be written, only costs the time to compute it again."""

    def __init__(self) -> None:
        self._kept: dict[str, Array] = {}

    def get(self, key: str, compute: Callable[[], Array]) -> Array:
        """`key` must name everything that the descriptors depend on."""
        if key not in self._kept:
            path = cache_dir() / "descriptors" / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.npz"
            descriptors = _read(path, key)
            if descriptors is None:
                descriptors = compute()
                _write(path, key, descriptors)
            self._kept[key] = descriptors
        return self._kept[key]


def _read(path: Path, key: str) -> Array | None:
    # zipfile, which checks the contents' CRC, and numpy's header parser share no base class of errors.
    with suppress(Exception), path.open("rb") as file, np.load(file, allow_pickle=False) as saved:
        if saved["key"] == key:
            return np.asarray(saved["descriptors"])
    return None


def _write(path: Path, key: str, descriptors: Array) -> None:
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            draft = Path(scratch, path.name)
            np.savez(draft, key=key, descriptors=descriptors)
            draft.replace(path)
