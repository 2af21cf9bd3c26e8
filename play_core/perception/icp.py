"""Point-to-plane ICP from many starts at once, with a choice of what may turn, which Open3D lacks."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from play_core.geometry.poses import Array, make_pose, transform
from play_core.perception.cloud import LAB_WEIGHTS, VOXEL_M, Cloud

SHIFT, YAW, LEAN, TILT = np.array([[0, 0, 0], [0, 0, 1], [1, 1, 0], [1, 1, 1]], bool)
"""The axes about which a fit may turn."""

_DAMPING = 0.01
# Surfaces that face more than this apart are not one: they may be the two sides of a thin wall.
_FACING_RAMP = (0.0, 0.6)
_OTHER_COLOUR = 25.0


class Target:
    """A cloud to lay others on. With `by_colour`, points of another colour do not attract."""

    def __init__(self, cloud: Cloud, *, by_colour: bool = False) -> None:
        self.cloud, self._by_colour = cloud, by_colour

    def settle(
        self, model: Cloud, normals: Array, poses: Array, scales_m: Sequence[float], axes: Array
    ) -> Array:
        """Improve the model's poses (K, 4, 4), one step for each scale beyond which pairs fade out."""
        middle_m = model.points_m.mean(axis=0)
        radius_m = max(float(np.linalg.norm(model.points_m - middle_m, axis=1).max()), VOXEL_M)
        for scale_m in scales_m:
            moved_m, pivots_m = transform(poses, model.points_m), transform(poses, middle_m[None])
            distances_m, nearest = self.nearest(moved_m, 3 * scale_m + VOXEL_M)
            facing = self.cloud.normals_at(nearest)
            agreement = np.sum(facing * (normals @ poses[:, :3, :3].transpose(0, 2, 1)), axis=-1)
            weights = np.interp(agreement, _FACING_RAMP, (0.02, 1)) / (
                1 + (distances_m / (scale_m + VOXEL_M / 2)) ** 4
            )
            if self._by_colour:
                weights /= 1 + (self.contrast(model, nearest) / _OTHER_COLOUR) ** 4
            weights /= weights.sum(axis=1, keepdims=True).clip(min=1.0)
            residuals_m = np.sum((self.cloud.points_m[nearest] - moved_m) * facing, axis=-1)
            jacobians = np.concatenate([facing, np.cross(moved_m - pivots_m, facing) / radius_m * axes], -1)
            weighted = (jacobians * weights[..., None]).transpose(0, 2, 1)
            steps = np.linalg.solve(
                weighted @ jacobians + _DAMPING * np.eye(6), weighted @ residuals_m[..., None]
            )[..., 0]
            turns = Rotation.from_rotvec(steps[:, 3:] / radius_m)
            poses = make_pose(pivots_m[:, 0] - turns.apply(pivots_m[:, 0]) + steps[:, :3], turns) @ poses
        return poses

    def nearest(self, points_m: Array, within_m: float) -> tuple[Array, Array]:
        """Distances, which are infinite beyond `within_m`, and indices, which are always valid."""
        distances_m, nearest = self.cloud.tree.query(points_m, distance_upper_bound=within_m)
        return distances_m, nearest % len(self.cloud)

    def contrast(self, model: Cloud, nearest: Array) -> Array:
        """How much each of the model's points differs in colour from its partner."""
        return np.asarray(np.linalg.norm((self.cloud.lab[nearest] - model.lab) * LAB_WEIGHTS, axis=-1))
