"""Finds the rigid motion that lays one region on another, and the turns that leave a region unchanged.

Two views of a thing overlap only in part. So a point without a neighbour in the other region counts
against a fit mainly where the other's cameras saw empty space.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.spatial import cKDTree

from play_core.geometry.points import thin
from play_core.geometry.poses import Array, invert, make_pose, transform, turn_about
from play_core.perception.cloud import VOXEL_M
from play_core.perception.layout import Region

_STARTS = 12
_SEARCH_POINTS = 250
_FINE_POINTS = 1200
# Residuals beyond these scales fade out. They shrink, since a start may be off by a good part of the size.
_ROBUST_SCALES_M = (0.02, 0.015, 0.01, 0.007, 0.005, 0.004, 0.003, 0.003)
_DAMPING = 0.01
_FAR_M = 0.015
_UNSEEN_WEIGHT = 0.1
# Round and flat things fit about as well tilted as not, so a tilt must earn its place.
_TILT_GAIN = 0.6
_TILT_RANGE_RAD = (np.radians(4), np.radians(35))
_SYMMETRIC_M = 0.00035


@dataclass(frozen=True, eq=False)
class Fit:
    """`error_m` is the mean misplacement of the points that the other region contradicts."""

    scene_from_demo: Array
    error_m: float


def register(model: Region, target: Region, *, is_round: bool) -> Fit:
    """Lay `model` on `target`. A round model is not turned, since every turn would fit alike."""
    pair = _Pair(model, target)
    yaws_rad = np.zeros(1) if is_round else np.arange(_STARTS) * 2 * np.pi / _STARTS
    poses = pair.settle(pair.starts(yaws_rad), _SEARCH_POINTS, may_turn=not is_round)
    best = poses[[pair.errors_m(poses, _SEARCH_POINTS).argmin()]]
    upright = pair.settle(best, _FINE_POINTS, may_turn=not is_round, scales_m=_ROBUST_SCALES_M[-4:])[0]
    tilted = pair.refine_freely(upright)
    upright_m, tilted_m = pair.errors_m(np.stack([upright, tilted]), _FINE_POINTS)
    tilt_rad = np.arccos(np.clip(tilted[2, 2], -1, 1))
    if _TILT_RANGE_RAD[0] < tilt_rad < _TILT_RANGE_RAD[1] and tilted_m < _TILT_GAIN * upright_m:
        return Fit(tilted, float(tilted_m))
    return Fit(upright, float(upright_m))


def symmetries_of(region: Region) -> Array:
    """The turns about the vertical (K, 4, 4) that lay a region on itself, from the identity on."""
    pair = _Pair(region, region)
    poses = pair.settle(pair.starts(np.arange(_STARTS) * 2 * np.pi / _STARTS), _SEARCH_POINTS, may_turn=False)
    poses[0] = np.eye(4)
    fits = pair.errors_m(poses, _FINE_POINTS, unseen_weight=0.0) < _SYMMETRIC_M
    fits[0] = True
    step = next(step for step in range(1, _STARTS + 1) if _STARTS % step == 0 and fits[::step].all())
    return poses[::step]


def is_round(symmetries: Array) -> bool:
    return len(symmetries) == _STARTS


class _Pair:
    def __init__(self, model: Region, target: Region) -> None:
        self._model, self._target = model, target
        self._model_tree, self._target_tree = cKDTree(model.points_m), cKDTree(target.points_m)
        self._target_cloud = _open3d_cloud(target.points_m)
        self._target_cloud.estimate_normals()
        self._normals = np.asarray(self._target_cloud.normals)

    def starts(self, yaws_rad: Array) -> Array:
        shift = make_pose(self._target.top_centre_m - self._model.top_centre_m)
        return shift @ turn_about(self._model.top_centre_m, yaws_rad)

    def settle(
        self, poses: Array, count: int, *, may_turn: bool, scales_m: tuple[float, ...] = _ROBUST_SCALES_M
    ) -> Array:
        """Point-to-plane ICP from many starts at once, in position and yaw only, which Open3D lacks."""
        points_m, centre_m, radius_m = (
            thin(self._model.points_m, count),
            self._target.top_centre_m,
            self._target.circle[1],
        )
        for scale_m in scales_m:
            moved_m = transform(poses, points_m)
            distances_m, nearest = self._target_tree.query(moved_m)
            normals = self._normals[nearest]
            residuals_m = np.sum((self._target.points_m[nearest] - moved_m) * normals, axis=-1)
            leverage = np.cross(moved_m - centre_m, normals)[..., 2:] / radius_m * may_turn
            jacobians = np.concatenate([normals, leverage], axis=-1)
            weights = 1 / (1 + (distances_m / (scale_m + VOXEL_M / 2)) ** 4)
            weighted = (jacobians * (weights / weights.sum(axis=1, keepdims=True))[..., None]).transpose(
                0, 2, 1
            )
            steps = np.linalg.solve(
                weighted @ jacobians + _DAMPING * np.eye(4), weighted @ residuals_m[..., None]
            )
            poses = make_pose(steps[:, :3, 0]) @ turn_about(centre_m, steps[:, 3, 0] / radius_m) @ poses
        return poses

    def refine_freely(self, pose: Array) -> Array:
        """Point-to-plane ICP in all six degrees of freedom."""
        from open3d.pipelines import registration

        source = _open3d_cloud(thin(self._model.points_m, _FINE_POINTS))
        for reach_m in (_FAR_M, 1.5 * VOXEL_M):
            method = registration.TransformationEstimationPointToPlane(registration.TukeyLoss(reach_m))
            limit = registration.ICPConvergenceCriteria(max_iteration=12)
            pose = registration.registration_icp(
                source, self._target_cloud, reach_m, pose, method, limit
            ).transformation
        return np.array(pose) if np.isfinite(pose).all() else np.eye(4)

    def errors_m(self, poses: Array, count: int, unseen_weight: float = _UNSEEN_WEIGHT) -> Array:
        errors_m = np.zeros(len(poses))
        for moves, source, other, tree in (
            (poses, self._model, self._target, self._target_tree),
            (invert(poses), self._target, self._model, self._model_tree),
        ):
            moved_m = transform(moves, thin(source.points_m, count)).reshape(-1, 3)
            distances_m = np.minimum(tree.query(moved_m, distance_upper_bound=_FAR_M)[0], _FAR_M)
            weights = np.where(other.free_space.contains(moved_m), 1.0, unseen_weight)
            errors_m += (distances_m * weights).reshape(len(poses), -1).mean(axis=1) / 2
        return errors_m


def _open3d_cloud(points_m: Array) -> Any:
    import open3d

    # The clouds are small, so that more threads would only wait for each other.
    open3d.utility.set_max_threads(1)
    return open3d.geometry.PointCloud(open3d.utility.Vector3dVector(np.array(points_m, dtype=float)))
