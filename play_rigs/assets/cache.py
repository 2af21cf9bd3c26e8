"""Folders in the cache that are either complete or absent."""

import fcntl
import hashlib
import shutil
from collections.abc import Callable
from pathlib import Path

from play_core.errors import PlayError
from play_core.resources import cache_dir


def digest_of(*parts: str | bytes) -> str:
    """A short name for a cache entry that depends on these."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def source_digest(*paths: Path) -> str:
    """Stands for those files, and for the Python files in those folders."""
    files = (file for path in paths for file in (sorted(path.rglob("*.py")) if path.is_dir() else [path]))
    return digest_of(*(file.read_bytes() for file in files))


def cached_folder(folder: Path, fill: Callable[[Path], None]) -> Path:
    """Return `folder`, which lies under `cache_dir()`. If it is absent, `fill` writes its content first.

    The content appears at once, by renaming. Of several processes one fills while the others wait; the
    lock dies with its holder, and whoever comes next starts afresh.
    """
    if folder.is_dir():
        return folder
    partial = cache_dir() / "partial" / digest_of(str(folder.relative_to(cache_dir())))
    try:
        partial.parent.mkdir(parents=True, exist_ok=True)
        with partial.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not folder.is_dir():
                shutil.rmtree(partial, ignore_errors=True)
                partial.mkdir()
                fill(partial)
                folder.parent.mkdir(parents=True, exist_ok=True)
                partial.rename(folder)
    except OSError as error:
        raise PlayError(f"cannot write {folder}: {error}; set ROBOT_PLAY_CACHE to another folder") from error
    return folder
