"""Tells what kind of recording a path is, and finds those that a folder holds."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from play_core.errors import BadInput
from play_core.files import list_folder
from play_core.importing.droid import read_ctrl_world, read_droid, read_tether
from play_core.importing.lerobot import INFO, lerobot_sources
from play_core.importing.recording import Hints, Recording, Source
from play_core.importing.rosbag import read_rosbag
from play_core.store.bag import is_heap

# In order: a Tether folder has DROID's file too.
_READERS = {
    "metadata.yaml": read_rosbag,
    "trajectory.npz": read_tether,
    "trajectory.h5": read_droid,
    "annotation.json": read_ctrl_world,
}
_BAG_FILES = (".mcap", ".db3")
_DEEPEST = 6


def find_sources(path: Path, hints: Hints) -> list[Source]:
    """Raises BadInput if there are none."""
    if not path.exists():
        raise BadInput(f"{path}: no such file or folder")
    if not (found := list(_within(path.parent if path.name in _READERS else path, hints, _DEEPEST))):
        raise BadInput(
            f"{path}: holds no recording; give a rosbag2, a LeRobot data set with {INFO}, or folders with "
            "DROID's trajectory.h5, Tether's trajectory.npz or Ctrl-World's annotation.json"
        )
    return found


def _within(path: Path, hints: Hints, depth: int) -> Iterator[Source]:
    if not path.is_dir():
        if path.suffix.lower() in _BAG_FILES:
            yield Source(path.stem, partial(read_rosbag, path, hints))
    elif (path / INFO).is_file():
        try:
            yield from lerobot_sources(path, hints)
        except BadInput as error:
            yield Source(path.resolve().name, partial(_refuse, error))
    elif (read := _reader_of(path)) and not is_heap(path):
        yield Source(path.resolve().name, partial(read, path, hints))
    elif depth:
        for entry in list_folder(path):
            yield from _within(entry, hints, depth - 1)


def _reader_of(folder: Path) -> Callable[[Path, Hints], Recording] | None:
    return next((read for name, read in _READERS.items() if (folder / name).is_file()), None)


def _refuse(error: BadInput) -> Recording:
    """When its turn comes, so that the others are still read."""
    raise error
