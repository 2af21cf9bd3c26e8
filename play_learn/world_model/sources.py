"""Finds the episodes that have pictures: in sessions, LeRobot data sets and Ctrl-World's folders."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from play_core.errors import BadInput
from play_core.files import list_folder
from play_core.importing.droid import read_ctrl_world_frames
from play_core.importing.lerobot import INFO
from play_core.importing.recording import Hints
from play_core.store.selection import BagFinder
from play_core.store.session import Session
from play_learn.policy.episodes import Episode, EpisodeSource, find_episodes, motion_of

_ANNOTATION = "annotation.json"


@dataclass(frozen=True)
class VideoSource:
    """Its `success` is not to be trusted, so each counts as a demo that worked."""

    path: Path
    hints: Hints

    @property
    def files(self) -> list[Path]:
        return [file for file in list_folder(self.path) if file.is_file()]

    def read(self) -> Episode:
        found = read_ctrl_world_frames(self.path, self.hints)
        return Episode("", found.instruction, True, motion_of(found.trajectory), None, found.pictures)


Source = EpisodeSource | VideoSource


def find_sources(folders: Sequence[Path], finder: BagFinder, hints: Hints, rate_hz: float) -> list[Source]:
    """Raises BadInput."""
    others, found = [], list[Source]()
    for folder in dict.fromkeys(folders):
        if (session := Session(folder)).exists:
            recording = session.read().get("settings", {}).get("recording", {})
            if (own_hz := recording.get("frame_rate_hz", rate_hz)) < rate_hz:
                raise BadInput(f"{folder}: its frame rate is {own_hz:g} Hz, under the model's {rate_hz:g}")
        if session.exists or (folder / INFO).is_file():
            others.append(folder)
            continue
        inside = [folder, *list_folder(folder)]
        if not (videos := [VideoSource(one, hints) for one in inside if (one / _ANNOTATION).is_file()]):
            raise BadInput(
                f"{folder}: is no play session or LeRobot data set, and holds no folder with an {_ANNOTATION}"
            )
        found += videos
    return [*(find_episodes(others, finder, hints) if others else ()), *found]
