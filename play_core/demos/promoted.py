"""The demos that a session has made of its own attempts, as they are on disk right now."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from play_core.demos.demo import Demo, read_demo
from play_core.files import list_folder


class PromotedDemos(Mapping[str, Demo]):
    """One node writes them and others use them, so the folder is listed each time."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._read: dict[str, Demo] = {}

    def __iter__(self) -> Iterator[str]:
        paths = list_folder(self._folder) if self._folder.is_dir() else []
        return iter([path.name for path in paths if path.is_dir()])

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __getitem__(self, name: str) -> Demo:
        if name not in self._read:
            if name not in list(self):
                raise KeyError(name)
            self._read[name] = read_demo(self._folder / name)
        return self._read[name]
