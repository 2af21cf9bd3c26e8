"""Has a file or a folder appear whole, or not at all."""

import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from play_core.errors import BadInput


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """A path to make it at, which becomes `target` if the block ends well.

    What `kill -9` leaves is hidden, and the next try clears it. Raises BadInput if another is under way.
    """
    target = Path(os.path.realpath(target))
    workshop = target.with_name(f".{target.name}.partial")
    workshop.mkdir(parents=True, exist_ok=True)
    lock = os.open(workshop, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(lock)
        raise BadInput(f"{target}: another command is writing this; wait for it to end") from None
    try:
        draft = workshop / "draft"
        shutil.rmtree(draft, ignore_errors=True)
        draft.unlink(missing_ok=True)
        yield draft
        _sync(draft)
        draft.rename(target)
    finally:
        shutil.rmtree(workshop, ignore_errors=True)
        os.close(lock)


def _sync(root: Path) -> None:
    """So that a loss of power cannot leave the name without the content."""
    for path in (root, *root.rglob("*")):
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
