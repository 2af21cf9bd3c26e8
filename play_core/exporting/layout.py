"""What all the episodes of one data set must share."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from play_core.errors import BadInput
from play_core.store.episode import Episode

FORMAT_VERSION = 1
"""Of what we add to a data set, and of what its columns mean."""


@dataclass(frozen=True)
class Layout:
    """`sizes` holds each camera's width and height."""

    fps: int
    sizes: Mapping[str, tuple[int, int]]
    joint_names: tuple[str, ...]

    @classmethod
    def of(cls, episode: Episode, fps: int, size: tuple[int, int] | None) -> Self:
        sizes = {name: size or (one.first.width, one.first.height) for name, one in episode.footage.items()}
        return cls(fps, sizes, episode.joint_names)

    def check(self, episode: Episode, bag: Path) -> None:
        """Raises BadInput. Pictures of another size are scaled, and further cameras are left out."""
        if lacking := self.sizes.keys() - episode.footage.keys():
            raise BadInput(f"{bag}: has no stream from camera {min(lacking)}, which the others have")
        if len(episode.joint_names) != len(self.joint_names):
            raise BadInput(f"{bag}: is of an arm with {len(episode.joint_names)} joints, unlike the others")
