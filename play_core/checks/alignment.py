"""Finds the small rigid motion that brings one depth picture onto another."""

import numpy as np
from scipy.spatial.transform import Rotation

from play_core.checks.sight import Sight, error_m
from play_core.geometry.points import voxel_labels
from play_core.geometry.poses import Array, invert, make_pose, transform

_REACHES_M = (0.1, 0.1, 0.07, 0.07, 0.05, 0.05, 0.035, 0.035, 0.025, 0.025, 0.02, 0.02, 0.015, 0.015)
_POINTS = 1200
_LEAST_PAIRS = 20
_ALIKE_COSINE = 0.75
_DAMPING = 2e-3
_LEVER_M = 0.3


def align(moving: Sight, fixed: Sight) -> tuple[Array, Array]:
    """Point-to-plane ICP. What the surfaces leave free, such as a slide along a bare table, stays put.

    Returns:
        The correction, to go before `moving.base_from_camera`; and the base-frame points of `moving`,
        uncorrected, that it brings onto `fixed`.
    """
    start = invert(fixed.base_from_camera) @ moving.base_from_camera
    own_m, own_normals = _telling_points(moving, fixed, start)
    target, pose, paired = fixed.surfaces, start, np.zeros(0, int)
    for reach_m in _REACHES_M if len(own_m) else ():
        points_m = transform(pose, own_m)
        gaps_m, nearest = target.tree.query(points_m, distance_upper_bound=reach_m)
        paired = np.flatnonzero(np.isfinite(gaps_m))
        facing = np.sum(own_normals[paired] @ pose[:3, :3].T * target.normals[nearest[paired]], axis=1)
        paired = paired[facing > _ALIKE_COSINE]
        if len(paired) < _LEAST_PAIRS:
            return np.eye(4), np.empty((0, 3))
        errors_m = error_m(own_m[paired, 2]) + error_m(points_m[paired, 2])
        matched_m, normals = target.points_m[nearest[paired]], target.normals[nearest[paired]]
        pose = _step(points_m[paired], matched_m, normals, errors_m, reach_m) @ pose
    correction = fixed.base_from_camera @ pose @ invert(moving.base_from_camera)
    return correction, transform(moving.base_from_camera, own_m[paired])


def shift_m(correction: Array, points_m: Array) -> float:
    """How far a correction moves the typical one of those points."""
    if len(points_m) == 0:
        return 0.0
    return float(np.median(np.linalg.norm(transform(correction, points_m) - points_m, axis=1)))


def _telling_points(moving: Sight, fixed: Sight, fixed_from_moving: Array) -> tuple[Array, Array]:
    """Points near the other's, with normals of every direction alike, or a table would outvote all on it."""
    solid = np.flatnonzero(moving.surfaces.normals.any(axis=1))
    if len(solid) == 0 or len(fixed.surfaces.points_m) == 0:
        return np.empty((0, 3)), np.empty((0, 3))
    normals = moving.surfaces.normals[solid]
    labels = voxel_labels(normals, 0.5)
    lots = np.random.default_rng(0).exponential(size=len(solid)) * np.bincount(labels)[labels] ** 0.75
    order = solid[np.argsort(lots)]
    points_m = transform(fixed_from_moving, moving.surfaces.points_m[order])
    lower_m, upper_m = fixed.surfaces.tree.mins - _REACHES_M[0], fixed.surfaces.tree.maxes + _REACHES_M[0]
    boxed = np.flatnonzero(((points_m > lower_m) & (points_m < upper_m)).all(axis=1))[: 4 * _POINTS]
    gaps_m = fixed.surfaces.tree.query(points_m[boxed], eps=0.5, distance_upper_bound=_REACHES_M[0])[0]
    chosen = order[boxed[np.isfinite(gaps_m)][:_POINTS]]
    return moving.surfaces.points_m[chosen], moving.surfaces.normals[chosen]


def _step(points_m: Array, matched_m: Array, normals: Array, errors_m: Array, reach_m: float) -> Array:
    centre_m = points_m.mean(axis=0)
    misses_m = np.sum((matched_m - points_m) * normals, axis=1)
    weights = 1 / (errors_m**2 * (1 + (2 * misses_m / reach_m) ** 2) ** 2)
    jacobian = np.column_stack([np.cross(points_m - centre_m, normals) / _LEVER_M, normals])
    weighted = jacobian.T * (weights / weights.sum())
    twist_m = np.linalg.solve(weighted @ jacobian + _DAMPING * np.eye(6), weighted @ misses_m)
    turn = Rotation.from_rotvec(twist_m[:3] / _LEVER_M)
    return make_pose(centre_m + twist_m[3:] - turn.apply(centre_m), turn)
