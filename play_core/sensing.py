"""What the robot senses: camera views, and the arm's own state."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from play_core.geometry.camera import Camera
from play_core.geometry.poses import Array


@dataclass(frozen=True, eq=False)
class View:
    """One camera's undistorted picture.

    `rgb` is (H, W, 3) uint8. `depth_m` is (H, W) float32, aligned to it and NaN where unknown.
    """

    camera: Camera
    rgb: Array
    depth_m: Array | None = None

    def points_m(self, stride: int = 1) -> Array:
        """The base-frame point of every `stride`-th pixel, as (h, w, 3) float32, NaN where unknown."""
        camera = self.camera
        rows, columns = np.ogrid[: camera.height : stride, : camera.width : stride]
        by_column, by_row, first = (camera.base_from_camera[:3, :3] @ np.linalg.inv(camera.matrix)).T[
            ..., None, None
        ]
        # One float32 plane for each axis is several times faster than `Camera.back_project`.
        planes_m = np.add(by_column * columns, by_row * rows + first, dtype=np.float32)
        planes_m *= np.nan if self.depth_m is None else self.depth_m[::stride, ::stride]
        planes_m += camera.position_m[:, None, None].astype(np.float32)
        return np.asarray(np.moveaxis(planes_m, 0, -1))

    @cached_property
    def digest(self) -> str:
        """Equal for views with equal content, so that work on a view can be cached across processes."""
        digest = hashlib.sha1(usedforsecurity=False)
        for array in (
            self.rgb,
            self.depth_m,
            self.camera.matrix,
            self.camera.base_from_camera.round(6) + 0.0,
        ):
            if array is not None:
                digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()


@dataclass(frozen=True, eq=False)
class Observation:
    """Views taken at one moment, by camera name. `stamp_s` is rig time."""

    views: Mapping[str, View]
    stamp_s: float = 0.0

    @property
    def has_depth(self) -> bool:
        return any(
            view.depth_m is not None and np.isfinite(view.depth_m).any() for view in self.views.values()
        )

    @property
    def digest(self) -> str:
        return "-".join(sorted(view.digest[:16] for view in self.views.values()))


@dataclass(frozen=True, eq=False)
class ArmState:
    """The arm as measured at `stamp_s`, in rig time.

    `base_from_tcp` is the point between the fingertips, z along the fingers, opening along y.
    `contact_force_n` is the size of the outside force at the hand, as estimated from joint torques.
    `target_rad` is what the servo was aiming at, on an arm that may have run ahead of its last block.
    """

    stamp_s: float
    positions_rad: Array
    velocities_rad_s: Array
    torques_nm: Array
    gripper_width_m: float
    base_from_tcp: Array
    contact_force_n: float
    target_rad: Array | None = None


class Cameras(Protocol):
    def observe(self) -> Observation:
        """Full-size views from every camera, none older than this call."""
        ...
