"""Whether a camera sees the robot where the kinematics put it.

Collision shapes hold the links, with room to spare, and cables or anything else may be in front. So the
only thing that counts against a camera is seeing right through the middle of a link.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from play_core.checks.sight import Sight, Surfaces, error_m
from play_core.geometry.poses import Array, invert, transform
from play_core.motion.kinematics import Kinematics, Role
from play_core.motion.shapes import Convex
from play_core.sensing import ArmState

_ROOM_M = 0.04
"""How far behind the front of its collision shape a link's real surface may be."""
# A shape's core, which the real link is taken to fill, is this far inside it.
_CORE_SHARE, _LEAST_CORE_M = 0.6, 0.025
_NEAREST_M = 0.02
_BESIDE_PX = (7, 15)
_LEAST_PIXELS, _LEAST_CORE_PIXELS = 60, 20


@dataclass(frozen=True)
class BodyMatch:
    """Counts of the pixels with depth in which the robot should appear.

    Attributes:
        seen: Those that show a surface within a collision shape.
        snug: Those that show one at the shape's very front.
        core: Those on the middle of a link that nothing hides.
        core_holes: How many more there would be, but for holes in the depth.
        through: Those of `core` that show something behind the link.
        stands_out: Whether what is beside the shapes is at another depth, unlike a wall through them.
    """

    expected: int
    seen: int
    snug: int
    core: int
    core_holes: int
    through: int
    stands_out: bool

    @property
    def is_pierced(self) -> bool:
        return self.through >= max(_LEAST_CORE_PIXELS, 0.1 * (self.core + self.core_holes))

    @property
    def is_refuted(self) -> bool:
        return self.is_pierced and self.through > 0.5 * self.core + 0.2 * self.core_holes

    @property
    def is_confirmed(self) -> bool:
        is_seen = self.seen >= max(_LEAST_PIXELS, 0.4 * self.expected)
        return is_seen and self.stands_out and self.through <= 0.25 * self.core


class Body:
    """The robot's collision shapes, in the base frame, at one moment."""

    def __init__(self, kinematics: Kinematics, state: ArmState) -> None:
        poses = kinematics.link_poses(state.positions_rad, state.gripper_width_m)
        self._parts = [(part.role, part.shape.moved(poses[part.link])) for part in kinematics.parts]

    def match(self, sight: Sight, slack: float = 1.0) -> BodyMatch:
        """`slack` multiplies the error that the camera is allowed."""
        front_m, back_m, core = self._cast(sight, fingers=True)
        stands_out = _stands_out(front_m, sight.surfaces.depth_m)
        shown = np.isfinite(front_m) & np.isfinite(sight.surfaces.depth_m)
        core_holes = int(core[~shown].sum())
        front_m, back_m, core = front_m[shown], back_m[shown], core[shown]
        depth_m, allowed_m = sight.surfaces.depth_m[shown], slack * error_m(front_m)
        clear = depth_m >= front_m - allowed_m
        seen = clear & (depth_m <= np.minimum(back_m, front_m + _ROOM_M) + allowed_m)
        snug = clear & (depth_m <= front_m + 2 * allowed_m)
        through = core & (sight.surfaces.nearest_m[shown] > back_m + allowed_m)
        return BodyMatch(
            len(depth_m),
            int(seen.sum()),
            int(snug.sum()),
            int(core[clear].sum()),
            core_holes,
            int(through.sum()),
            stands_out,
        )

    def picture(self, sight: Sight) -> Sight:
        """The shapes as that camera would see them, less the fingers, which labs replace with their own."""
        front_m = self._cast(sight, fingers=False)[0]
        depth_m = np.where(np.isfinite(front_m), front_m, np.nan)
        return Sight(Surfaces(sight.surfaces.camera, depth_m), sight.base_from_camera)

    def outside_m(self, points_m: Array, within_m: float) -> Array:
        """The signed distance of base-frame points from the shapes, capped at `within_m`."""
        return np.asarray(np.min([shape.distances_m(points_m, within_m) for _, shape in self._parts], axis=0))

    def _cast(self, sight: Sight, fingers: bool) -> tuple[Array, Array, Array]:
        """For each pixel: the depths at which it first enters and last leaves a shape; if it meets a core."""
        size = sight.surfaces.depth_m.shape
        front_m, back_m = np.full(size, np.inf, np.float32), np.zeros(size, np.float32)
        core = np.zeros(size, bool)
        camera_from_base = invert(sight.base_from_camera)
        for role, placed in self._parts:
            if (role is Role.FINGER and not fingers) or (window := _window(sight, placed)) is None:
                continue
            shape = placed.moved(camera_from_base)
            if (shape.offsets_m > 0).all():
                continue  # A camera on the hand may well be inside a roomy shape.
            rays = sight.surfaces.rays[window]
            slopes = shape.normals.astype(np.float32) @ rays.reshape(-1, 3).T.astype(np.float32)
            enter_m, leave_m = (one.reshape(rays.shape[:2]) for one in _crossing(slopes, shape.offsets_m))
            hit = (enter_m < leave_m) & (enter_m > _NEAREST_M)
            front_m[window] = np.minimum(front_m[window], np.where(hit, enter_m, np.inf))
            back_m[window] = np.maximum(back_m[window], np.where(hit, leave_m, 0))
            thickness_m = (shape.offsets_m - shape.normals @ shape.vertices_m.mean(axis=0)).min()
            if role is not Role.FINGER and thickness_m > _LEAST_CORE_M:
                inset_m = max(_CORE_SHARE * thickness_m, _LEAST_CORE_M)
                inner = np.less(*_crossing(slopes[:, hit.ravel()], shape.offsets_m - inset_m))
                core[window][hit] |= inner
        return front_m, back_m, core


def _stands_out(front_m: Array, depth_m: Array) -> bool:
    near_m, wide_m = (
        cv2.erode(np.minimum(front_m, 1e3), np.ones((side, side), np.uint8)) for side in _BESIDE_PX
    )
    beside = (near_m == 1e3) & (wide_m < 1e3)
    flush = np.abs(depth_m[beside] - wide_m[beside]) < _ROOM_M
    return bool(beside.any() and flush.mean() < 0.5)


def _window(sight: Sight, shape: Convex) -> tuple[slice, slice] | None:
    """The rows and columns in which a base-frame shape can appear."""
    camera = sight.camera
    local_m = transform(invert(camera.base_from_camera), shape.vertices_m)
    if local_m[:, 2].max() <= _NEAREST_M:
        return None
    local_m[:, 2] = np.maximum(local_m[:, 2], 1e-3)
    pixels = (local_m @ camera.matrix.T)[:, :2] / local_m[:, 2:]
    size = camera.width, camera.height
    left, top = np.clip(np.ceil(pixels.min(axis=0)), 0, size).astype(int)
    right, bottom = np.clip(np.floor(pixels.max(axis=0)) + 1, 0, size).astype(int)
    return (slice(top, bottom), slice(left, right)) if left < right and top < bottom else None


def _crossing(slopes: Array, offsets_m: Array) -> tuple[Array, Array]:
    """Where rays from the origin enter and leave planes' common inside, from normal·ray for each of them.

    In inverse depth, each plane that has the origin outside is an upper bound, and each other a lower one.
    """
    offsets_m = np.where(np.abs(offsets_m) < 1e-6, 1e-6, offsets_m).astype(np.float32)
    bounds = slopes / offsets_m[:, None]
    nearest = bounds[offsets_m < 0].min(axis=0, initial=1e6)
    farthest = bounds[offsets_m > 0].max(axis=0, initial=1e-6)
    return 1 / np.maximum(nearest, 1e-6), 1 / farthest
