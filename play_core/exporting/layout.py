"""What all the episodes of one data set must share."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from play_core.errors import BadInput
from play_core.geometry.poses import Array, pose_rows
from play_core.store.episode import Episode

FORMAT_VERSION = 1
"""Of what we add to a data set, and of what its columns mean."""


def signed_rows(poses: Array) -> Array:
    """As `pose_rows`, with one sign in every episode: a hand that points down has qx or qy near ±1."""
    rows = pose_rows(poses)
    rows[:, 3:] *= np.copysign(1.0, rows[0, 3:] @ (1.0, 0.5, 0.25, 0.125))
    return rows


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
